#include "device/lifetimes.h"

#include "core/stack.h"

namespace xmp {
namespace {

/// The compiler does not announce the host's uses of scalars, which are this large at most.
constexpr Index kScalarBytes = 32;

}  // namespace

Lifetimes::Lifetimes() : stack_(ownStack()) {}

Interval Lifetimes::endReplicating() {
  const Interval bytes = regions_.back().bytes;
  regions_.pop_back();
  return bytes;
}

void Lifetimes::allocate(Replica replica) {
  if (std::ranges::count(allocated_, replica) == 0) allocated_.push_back(replica);
}

void Lifetimes::forget(Interval bytes) {
  std::erase_if(allocated_, [&](const Replica& each) { return each.bytes.overlaps(bytes); });
  for (Replica& region : regions_)
    if (region.bytes.overlaps(bytes)) region = {};
}

std::vector<Interval> Lifetimes::replicated() const {
  std::vector<Interval> all;
  for (const auto* replicas : {&regions_, &allocated_})
    for (const Replica& each : *replicas) all.push_back(each.bytes);
  return all;
}

Interval Lifetimes::replicatedThrough(Index pointer) const {
  Interval through = replicatedAround(pointer);
  for (const auto* replicas : {&regions_, &allocated_})
    for (const auto& [bytes, origin] : *replicas)
      if (origin == pointer && origin != 0) through = through.hull(bytes);
  return through;
}

Interval Lifetimes::replicatedAround(Index address) const {
  Interval around;
  for (const Interval bytes : replicated())
    if (bytes.contains(address)) around = around.hull(bytes);
  return around;
}

Interval Lifetimes::bytesOf(const xmp_rt_memory& item) const {
  const Interval bytes = addressesOf(item.data, item.bytes);
  return item.bytes >= 0 ? bytes : replicatedThrough(bytes.begin);
}

int Lifetimes::beginLocal(const xmp_rt_memory& local) {
  locals_.push_back(local);
  return static_cast<int>(locals_.size()) - 1;
}

Interval Lifetimes::endLocal(int depth) {
  const Interval bytes = addressesOf(locals_[depth].data, locals_[depth].bytes);
  locals_.resize(depth);
  return bytes;
}

void Lifetimes::distrustBelow(Index address) {
  for (xmp_rt_memory& local : locals_)
    if (addressesOf(local.data, 0).begin < address) local.label = nullptr;
}

const xmp_rt_memory* Lifetimes::localAt(Index address) const {
  const auto found = std::ranges::find_if(locals_, [&](const xmp_rt_memory& local) {
    return local.label != nullptr && addressesOf(local.data, local.bytes).contains(address);
  });
  return found == locals_.end() ? nullptr : &*found;
}

Interval Lifetimes::localAround(Index address) const {
  const xmp_rt_memory* local = localAt(address);
  return local != nullptr ? addressesOf(local->data, local->bytes) : Interval();
}

const xmp_rt_label* Lifetimes::labelOfLocal(Index address) const {
  const xmp_rt_memory* local = localAt(address);
  return local != nullptr ? local->label : nullptr;
}

bool Lifetimes::mayStayAbroad(Interval bytes, bool isWhole) const {
  if (isOnStack(bytes) && labelOfLocal(bytes.begin) != nullptr) return true;
  if (!isWhole && bytes.size() <= kScalarBytes) return false;
  return !isOnStack(bytes) || bytes.begin >= outerStack || replicatedAround(bytes.begin).contains(bytes);
}

}  // namespace xmp
