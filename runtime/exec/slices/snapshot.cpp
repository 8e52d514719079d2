#include "exec/slices/snapshot.h"

#include <cstring>

#include "balance/split.h"

namespace xmp {

bool isSameAsCopy(CpuPool& cpus, Interval bytes, const char* copy) {
  constexpr Index kLeastBytesPerWorker = 64 << 10;
  const auto isSame = [&](Interval part) {
    return std::memcmp(pointerTo(part.begin), copy + (part.begin - bytes.begin), part.size()) == 0;
  };
  const auto count = static_cast<int>(std::min<Index>(bytes.size() / kLeastBytesPerWorker, cpus.workers()));
  if (count <= 1) return isSame(bytes);
  std::atomic<bool> differs = false;
  cpus.run(count, [&](int worker) {
    if (!isSame(evenPart(bytes, count, worker))) differs = true;
  });
  return !differs;
}

Snapshot::Snapshot(Workers& workers, Interval bytes) : bytes_(bytes) {
  workers.memory.acquire(bytes, XMP_RT_READ);
  copy_.assign(pointerTo(bytes.begin), pointerTo(bytes.end));
}

bool Snapshot::isSame(Workers& workers, Interval part) const {
  workers.memory.acquire(part, XMP_RT_READ);
  return isSameAsCopy(*workers.cpus, part, copy_.data() + (part.begin - bytes_.begin));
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
