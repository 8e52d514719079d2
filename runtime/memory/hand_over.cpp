// The half of Residency that lets the host use memory: through acquires, and through page protection where
// the compiler has placed none.
#include "memory/residency.h"

namespace xmp {

void Residency::acquire(Interval bytes, xmp_rt_use use) {
  if (graph.machine.traits.empty() && !protection.isAnyLowered() && held.empty()) return;
  const std::lock_guard working(gate);
  acquireForLaunch(bytes, use);
}

void Residency::acquireForLaunch(Interval bytes, xmp_rt_use use) {
  const auto mustPrecede = [&](const Run& run) {
    return run.bytes.overlaps(bytes) && (run.written() || use != XMP_RT_READ);
  };
  if (std::ranges::any_of(held, mustPrecede)) runHeld();
  if (use != XMP_RT_READ) openWatched(bytes);
  if (graph.machine.traits.empty()) return pool.raise(pagesAround(bytes), Protection::levelFor(use));
  if (lent.empty()) return acquireAll(bytes, use);
  for (const Interval part : subtract(bytes, lent)) acquireAll(part, use);
  pool.raise(pagesAround(bytes), Protection::levelFor(use));
}

void Residency::openWatched(Interval bytes) {
  for (const Interval pages : protection.trip(pagesAround(bytes))) {
    std::vector<Interval> guarding;
    forEachIn(pool.active, pages, [&](const Storage& each) { guarding.push_back(pagesAround(each.span())); });
    for (const Interval part : subtract(pages, std::move(guarding))) protection.raise(part, Protection::Open);
  }
}

void Residency::acquireAll(Interval bytes, xmp_rt_use use) {
  claimBeside(bytes, use);
  claim(bytes, use);
  graph.acquire(pool.isWatched ? pagesAround(bytes) : bytes, use != XMP_RT_READ);
  pool.raise(pagesAround(bytes), Protection::levelFor(use));
}

void Residency::claim(Interval bytes, xmp_rt_use use) {
  forEachIn(pool.active, bytes, [&](Storage& storage) {
    if (use != XMP_RT_OVERWRITE) storage.bringHome(bytes);
    if (use != XMP_RT_READ) storage.markWritten(kHost, bytes);
  });
}

void Residency::claimBeside(Interval bytes, xmp_rt_use use) {
  if (!pool.isWatched) return;
  for (const Interval pages : protection.below(pagesAround(bytes), Protection::levelFor(use)))
    for (const Interval beside : subtract(pages, {bytes}))
      claim(beside, use == XMP_RT_READ ? use : XMP_RT_WRITE);
}

void Residency::bringHome(const Footprint& footprint) {
  for (const Run& run : footprint)
    if (run.use != XMP_RT_OVERWRITE) claim(run.bytes, XMP_RT_READ);
  for (const Run& run : footprint) claimBeside(run.bytes, run.use);
}

std::vector<TaskAccess> Residency::hostAccessesOf(const Footprint& footprint) const {
  std::vector<TaskAccess> accesses;
  accesses.reserve(footprint.size());
  for (const Run& run : footprint)
    accesses.push_back({pool.isWatched ? pagesAround(run.bytes) : run.bytes, run.written()});
  return accesses;
}

void Residency::open(const Footprint& footprint) {
  for (const Run& run : footprint) pool.raise(pagesAround(run.bytes), Protection::levelFor(run.use));
}

void Residency::expose(const void* user, Interval bytes, xmp_rt_use use) {
  const auto [first, end] = exposed.equal_range(user);
  if (std::none_of(first, end, [&](const auto& each) { return each.second == bytes; }))
    exposed.emplace(user, bytes);
  acquire(bytes, use);
  forEachIn(pool.active, pagesAround(bytes), [](Storage& storage) { storage.setLoose(true); });
  handOver(true);
}

void Residency::giveToStream(Interval bytes) {
  if (std::ranges::count(streamed_, bytes) == 0) streamed_.push_back(bytes);
  expose(pointerTo(bytes.begin), bytes, XMP_RT_WRITE);
}

void Residency::beginWatching() {
  pool.isWatched = true;
  handOver(true);
}

std::vector<Interval> Residency::withoutPagesInUse(Interval pages) const {
  if (!protection.isOn) return {};
  std::vector<Interval> spared = protection.pagesInUse();
  for (const auto& [user, bytes] : exposed) spared.push_back(pagesAround(bytes));
  for (const Interval bytes : lent) spared.push_back(pagesAround(bytes));
  return subtract(pages, std::move(spared));
}

std::vector<Interval> Residency::protect(const Storage& storage, const std::vector<Interval>& spared) {
  std::vector<Interval> done;
  std::vector<Interval> refused;
  for (const Interval pages : withoutPagesInUse(storage.home.pages.intersect(pagesAround(storage.span()))))
    for (const Interval part : subtract(pages, spared)) {
      for (const auto& [bytes, holders] : storage.stretchesOf(part))
        if ((holders & kDevices) != 0)
          std::ranges::copy(protection.lower(pagesAround(bytes), (holders & kHost) != 0 ? Protection::Readable
                                                                                        : Protection::Closed),
                            std::back_inserter(refused));
      done.push_back(part);
    }
  std::ranges::copy(subtract(storage.span(), std::move(done)), std::back_inserter(refused));
  return refused;
}

void Residency::protectAfterLaunch(const Footprint& all, const Footprint& onCpus) {
  if (pool.isWatched) return handOver(true);
  for (const Interval bytes : streamed_) handOver(true, bytes);
  if (!protection.isOn) return;
  protection.restore();
  std::vector<Interval> spared;
  for (const Run& run : onCpus) spared.push_back(pagesAround(run.bytes));
  const Storage* last = nullptr;
  for (const Run& run : all)
    forEachIn(pool.loose, run.bytes, [&](const Storage& storage) {
      if (std::exchange(last, &storage) != &storage && !storage.home.pages.empty()) protect(storage, spared);
    });
}

void Residency::handOver(bool write, Interval within) {
  const std::lock_guard working(gate);
  if (std::ranges::any_of(held, [&](const Run& run) { return run.bytes.overlaps(within); })) runHeld();
  protection.restore();
  std::vector<Storage*> due;
  forEachIn(write ? pool.loose : pool.looseToReads, within,
            [&](Storage& storage) { due.push_back(&storage); });
  for (Storage* each : due) {
    Storage& storage = *each;
    if (storage.home.kind != Home::Kind::Constant)
      for (const Interval bytes : protect(storage, {})) acquire(bytes, write ? XMP_RT_WRITE : XMP_RT_READ);
    if (write && !storage.home.isEndSeen && !storage.isPermanent()) storage.unpin();
    if (!isLent(storage)) write ? storage.setLoose(false) : storage.allowReads();
  }
}

Interval Residency::widenFault(Index address, Protection::Level level) {
  constexpr Index kMostBytes = 32 << 20;
  constexpr Index kScattered = 32;
  const Interval page = pagesAround({address, address + 1});
  const Interval run = protection.runAround(address);
  const auto near = storages_.upper_bound(page.begin);
  if (near == storages_.end()) return page;
  Storage& storage = *near->second;
  const Index earned = std::min(storage.faultedBytes, kMostBytes);
  // A sweep gets as much again as it has had. Faults that jump about earn more slowly.
  const auto openBeside = [&](Index beside) {
    return protection.allows({beside, beside + 1}, level)
               ? std::min(protection.runAround(beside).size(), earned)
               : 0;
  };
  const Index around = earned / kScattered;
  const Interval wanted = pagesWithin(page.widen(std::max(openBeside(page.end) - kPageBytes, around),
                                                 std::max(openBeside(page.begin - 1) - kPageBytes, around)));
  const Interval pages = wanted.intersect(run).intersect(pagesAround(storage.span()).hull(page));
  storage.faultedBytes += pages.size();
  return pages;
}

void Residency::acquireUnseen(Interval bytes, xmp_rt_use use) {
  const Interval pages = pagesAround(bytes);
  for (const Interval part : protection.below(pages, Protection::levelFor(use))) acquire(part, use);
  // A large download opens its pages to writes too, and so does pinning.
  forEachIn(pool.loose, pages, [&](const Storage& storage) { protect(storage, {}); });
}

void Residency::serveFault(Index address, xmp_rt_use use) {
  const Protection::Level level = Protection::levelFor(use);
  if (!protection.allows({address, address + 1}, level)) acquireUnseen(widenFault(address, level), use);
}

}  // namespace xmp
