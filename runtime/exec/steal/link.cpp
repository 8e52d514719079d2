#include "exec/steal/link.h"

namespace xmp {

const char* Link::name() const {
  if (kind == Kind::Mapped) return hasAtomics ? "in host memory" : "in host memory, by loads and stores";
  return kind == Kind::Peer ? "in device memory" : "through the host";
}

Link linkBetween(Workers& workers, Memories devices) {
  std::vector<Accelerator*> chosen;
  for (size_t device = 0; device < workers.devices.size(); ++device)
    if ((devices & memoryOf(device)) != 0) chosen.push_back(&workers.devices[device]);
  if (chosen.empty()) return {};
  const Device& first = chosen.front()->device();
  const auto all = [&](const auto& holds) { return std::ranges::all_of(chosen, holds); };
  const bool isAlone = chosen.size() == 1;
  if (workers.settings.stealing == Stealing::ThroughHost ||
      !all([&](const Accelerator* each) { return each->device().id.kind == first.id.kind; }))
    return {isAlone ? Link::Kind::Peer : Link::Kind::ThroughHost};

  const bool maps = all([&](const Accelerator* each) {
    return each->device().mapping >= (isAlone ? HostMapping::Own : HostMapping::Any);
  });
  if (maps && all([](const Accelerator* each) { return each->device().hasHostAtomics; })) return {};
  if (!isAlone && all([&](Accelerator* each) { return each == chosen.front() || each->reaches(first); }))
    return {Link::Kind::Peer};
  if (maps) return {Link::Kind::Mapped, false};
  return {isAlone ? Link::Kind::Peer : Link::Kind::ThroughHost};
}

Memories worthStealing(Workers& workers, Memories devices) {
  Memories local = devices;
  double remoteSpeed = 0;
  for (size_t number = 0; number < workers.devices.size(); ++number) {
    const Device& device = workers.devices[number].device();
    if ((devices & memoryOf(number)) == 0 || !device.isRemote()) continue;
    local &= ~memoryOf(number);
    remoteSpeed += device.likelySpeed;
  }
  const bool pays = workers.settings.deviceRatio || remoteSpeed > workers.cpus->workers();
  return local == devices || pays || !linkBetween(workers, local).admitsCpu() ? devices : local;
}

}  // namespace xmp
