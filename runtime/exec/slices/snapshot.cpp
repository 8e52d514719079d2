#include "exec/slices/snapshot.h"

#include <cstring>

namespace xmp {

Snapshot::Snapshot(Workers& workers, Interval bytes) : bytes_(bytes) {
  workers.memory.acquire(bytes, XMP_RT_READ);
  copy_.assign(pointerTo(bytes.begin), pointerTo(bytes.end));
}

bool Snapshot::isSame(Workers& workers, Interval part) const {
  constexpr Index kLeastBytesPerWorker = 64 << 10;
  workers.memory.acquire(part, XMP_RT_READ);
  const auto count =
      static_cast<int>(std::clamp<Index>(part.size() / kLeastBytesPerWorker, 1, workers.cpus->workers()));
  std::atomic<bool> differs = false;
  const auto compare = [&](int worker) {
    const Interval own{part.begin + (part.size() * worker / count),
                       part.begin + (part.size() * (worker + 1) / count)};
    if (std::memcmp(pointerTo(own.begin), &copy_[own.begin - bytes_.begin], own.size()) != 0) differs = true;
  };
  count == 1 ? compare(0) : workers.cpus->run(count, compare);
  return !differs;
}

bool Snapshot::holds(Workers& workers) {
  workers.chain.run();
  if (xmp_rt_device_resident != 0) workers.memory.shadows.finish(bytes_);
  const Storage* storage = workers.memory.residency.find(bytes_.begin);
  if (storage == nullptr || !storage->span().contains(bytes_)) return isSame(workers, bytes_);
  if (std::exchange(version_, storage->version) != storage->version) return isSame(workers, bytes_);
  return std::ranges::all_of(storage->stretchesOf(bytes_), [&](const Copies::Stretch& each) {
    const auto& [part, holders] = each;
    return holders != kHost || isSame(workers, part);
  });
}

}  // namespace xmp
