#include "memory/protection.h"

#include <sched.h>
#include <sys/mman.h>

#include <cstring>

#include "base/inside_runtime.h"
#include "base/messages.h"
#include "memory/blocks/blocks.h"

namespace xmp {
namespace {

bool protect(Interval pages, Memories level) {
  const int allowed = level == Protection::Open       ? PROT_READ | PROT_WRITE
                      : level == Protection::Readable ? PROT_READ
                                                      : PROT_NONE;
  const InsideRuntime inside;
  return mprotect(pointerTo(pages.begin), pages.size(), allowed) == 0;
}

}  // namespace

class Protection::Lock {
 public:
  explicit Lock(const Protection& protection) : flag_(protection.isLocked_) {
    while (flag_.test_and_set(std::memory_order_acquire)) sched_yield();
  }
  ~Lock() { flag_.clear(std::memory_order_release); }
  Lock(Lock&&) = delete;

 private:
  InsideRuntime inside_;
  std::atomic_flag& flag_;
};

Protection::InUse::InUse(Protection& protection, Interval bytes) : protection_(protection) {
  const Lock lock(protection);
  auto* const free = std::ranges::find_if(protection.inUse_, &Interval::empty);
  if (free == protection.inUse_.end() || bytes.empty()) return;
  *(slot_ = free) = pagesAround(bytes);
  ++protection.inUseCount_;
}

Protection::InUse::~InUse() {
  if (slot_ == nullptr) return;
  const Lock lock(protection_);
  *slot_ = {};
  --protection_.inUseCount_;
}

std::vector<Interval> Protection::pagesInUse() const {
  std::vector<Interval> pages;
  if (inUseCount_ == 0) return pages;
  const Lock lock(*this);
  std::ranges::remove_copy_if(inUse_, std::back_inserter(pages), &Interval::empty);
  return pages;
}

bool Protection::allows(Interval bytes, Level level) const {
  const Lock lock(*this);
  return levels_.areIn(~lessOpenThan(level), bytes);
}

std::vector<Interval> Protection::below(Interval bytes, Level level) const {
  std::vector<Interval> parts;
  if (!isAnyLowered_ || levels_.areIn(~lessOpenThan(level), bytes)) return parts;
  for (const auto& [part, own] : levels_.of(bytes))
    if ((own & lessOpenThan(level)) != 0) parts.push_back(part);
  return parts;
}

Interval Protection::runAround(Index address) const { return levels_.stretchAround(address); }

Interval Protection::readableAround(Index address) const {
  return blocks::readableAround(address, [&](Interval pages) { return !allows(pages, Readable); });
}

void Protection::note(Interval pages, Level level) {
  levels_.change(pages, 0, level);
  isAnyLowered_ = level != Open || !levels_.areIn(Open, kAnywhere);
  ++generation_;
}

std::vector<Interval> Protection::lower(Interval pages, Level level) {
  std::vector<Interval> refused;
  if (levels_.areIn(level | lessOpenThan(level), pages)) return refused;
  for (const auto& [stretch, own] : levels_.of(pages)) {
    if (own >= level) continue;
    // A system call either finds the new level, or has its pages spared.
    const Lock lock(*this);
    const std::vector<Interval> used(inUse_.begin(), inUseCount_ > 0 ? inUse_.end() : inUse_.begin());
    for (const Interval each : used)
      if (each.overlaps(stretch)) refused.push_back(each.intersect(stretch));
    for (const Interval part : subtract(stretch, used))
      protect(part, level) ? note(part, level) : refused.push_back(part);
  }
  return refused;
}

std::vector<Interval> Protection::trip(Interval bytes) {
  std::vector<Interval> pages;
  for (Tripwire* wire : wires_)
    for (const Interval each : wire->pages)
      if (each.overlaps(bytes)) {
        wire->hasTripped = true;
        pages.push_back(each);
      }
  return pages;
}

bool Protection::isTripped(const Tripwire& wire) {
  trip({lowestPassed_.exchange(XMP_RT_FAR), highestPassed_.exchange(0) + 1});
  return wire.hasTripped;
}

void Protection::addTripwire(Tripwire& wire) {
  // Pages that have been opened in passing would let a write by.
  isTripped(wire);
  restore();
  wires_.push_back(&wire);
}

void Protection::raise(Interval pages, Level level) {
  if (level == Open) trip(pages);
  for (const Interval part : below(pages, level)) {
    const Lock lock(*this);
    if (!protect(part, level)) fail(nullptr, "cannot unprotect an array: {}", std::strerror(errno));
    note(part, level);
  }
}

void Protection::abandon() {
  // A thread that the child lacks may have been asking.
  isLocked_.clear();
  raise(kAnywhere, Open);
  isOn = false;
}

void Protection::openInPassing(Index address) {
  protect(pagesAround({address, address + 1}), Open);
  hasPassed_ = true;
  for (Index known = lowestPassed_;
       address < known && !lowestPassed_.compare_exchange_weak(known, address);) {
  }
  for (Index known = highestPassed_;
       address > known && !highestPassed_.compare_exchange_weak(known, address);) {
  }
}

void Protection::restore() {
  if (!hasPassed_.exchange(false)) return;
  for (const auto& [pages, level] : levels_.of(kAnywhere))
    if (level != Open) protect(pages, level);
}

}  // namespace xmp
