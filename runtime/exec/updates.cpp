#include "exec/updates.h"

#include <utility>

#include "balance/split.h"
#include "base/reduction.h"
#include "memory/room.h"

int xmp_rt_updates_meet = 0;

namespace xmp {
namespace {

constexpr Index kMostPrivateBytes = 64L << 20;  ///< Of all CPU workers together.
constexpr Index kLeastBytesPerFolder = 1 << 18;

}  // namespace

std::vector<Updates::Target> Updates::targetsOf(const xmp_rt_launch& request, const Footprint& whole) {
  std::vector<Target> targets;
  Index offset = 0;
  for (const xmp_rt_update& update : std::span(request.kernel->update_list, request.kernel->updates)) {
    Interval bytes;
    for (const Run& run : whole)
      if (run.array == update.array) bytes = bytes.hull(run.bytes);
    if (bytes.empty()) continue;
    targets.push_back({update, bytes, offset});
    if (isBounded({bytes})) offset += ceilDiv(bytes.size(), 64) * 64;
  }
  return targets;
}

Index Updates::bytesFor(const xmp_rt_launch& request, const Footprint& whole) {
  const std::vector<Target> targets = targetsOf(request, whole);
  if (!std::ranges::all_of(targets, [](const Target& each) { return isBounded({each.bytes}); })) return -1;
  return targets.empty() ? 0 : targets.back().offset + targets.back().bytes.size();
}

Updates::Updates(Workers& workers, const xmp_rt_launch& request, const Footprint& whole, const Team& team)
    : workers_(workers),
      request_(request),
      team_(team),
      targets_(targetsOf(request, whole)),
      bytes_(bytesFor(request, whole)),
      hasBegun_(team.size()) {
  const Index threads = threadsOf(team);
  const bool areTooMany =
      threads > 2 && threads * bytes_ > kMostPrivateBytes && !workers.settings.isReproducible;
  xmp_rt_updates_meet = bytes_ < 0 || areTooMany ? 1 : 0;
  workers.updateRooms.resize(std::max(workers.updateRooms.size(), team.size()));
  if (bytes_ >= 0 && areTooMany) clearRoom(0);
  if (bytes_ >= 0) return;
  for (const Target& target : std::exchange(targets_, {})) {
    workers.memory.shadows.finish(target.bytes);
    workers.memory.residency.acquire(target.bytes, XMP_RT_WRITE);
  }
}

xmp_rt_reduction Updates::elementsAt(char* first, Index bytes, const Target& target) {
  return reductionOf(first, bytes / sizeOf(target.update.type), target.update.type, target.update.op);
}

char* Updates::roomOf(size_t worker, const Target& target) const {
  return workers_.updateRooms[worker].data() + target.offset;
}

void Updates::clearRoom(size_t worker) {
  std::vector<char>& room = workers_.updateRooms[worker];
  if (std::ssize(room) < bytes_) room.resize(bytes_);
  for (const Target& target : targets_)
    clear(elementsAt(roomOf(worker, target), target.bytes.size(), target));
  hasBegun_[worker] = 1;
}

std::vector<xmp_rt_memory> Updates::arraysFor(size_t worker) {
  std::vector<xmp_rt_memory> arrays(request_.arrays, request_.arrays + request_.kernel->arrays);
  if (targets_.empty()) return arrays;
  if (xmp_rt_updates_meet != 0) worker = 0;
  if (hasBegun_[worker] == 0) clearRoom(worker);
  for (const Target& target : targets_) {
    const volatile void*& data = arrays[target.update.array].data;
    data = pointerTo(addressesOf(roomOf(worker, target), 0).begin + addressesOf(data, 0).begin -
                     target.bytes.begin);
  }
  return arrays;
}

bool Updates::makeRoom(size_t worker) {
  return static_cast<bool>(deviceRooms_[worker] =
                               borrowRoom(workers_.memory.residency, team_[worker].device, bytes_));
}

void Updates::redirect(size_t worker, Task& kernel) {
  constexpr Index kSeedBytes = 4096;
  TaskGraph& graph = workers_.memory.graph;
  std::vector<DeviceAddress>& pointers = std::get<KernelCall>(kernel.command).pointers;
  for (const Target& target : targets_) {
    const DeviceAddress start = deviceRooms_.at(worker).address() + target.offset;
    kernel.accesses.push_back(TaskAccess::on(kernel.device, start, target.bytes.size(), true));
    const xmp_rt_memory& array = request_.arrays[target.update.array];
    pointers[target.update.array] = start + (addressesOf(array.data, 0).begin - target.bytes.begin);
    if (hasBegun_[worker] != 0) continue;
    // The device copies a few identities onwards by itself.
    const Index bytes = target.bytes.size();
    std::vector<char> seed(std::min(bytes, kSeedBytes));
    clear(elementsAt(seed.data(), std::ssize(seed), target));
    workers_.memory.traffic[array.label].toDevices += std::ssize(seed);
    graph.upload(kernel.device, array.label->name, {addressesOf(seed.data(), std::ssize(seed)), start, true});
    for (Index done = kSeedBytes; done < bytes; done *= 2)
      graph.move(kernel.device, start, start + done, std::min(done, bytes - done));
  }
  hasBegun_[worker] = 1;
}

void Updates::fold() {
  TaskGraph& graph = workers_.memory.graph;
  std::vector<size_t> begun;
  for (size_t worker = 0; worker < team_.size(); ++worker)
    if (hasBegun_[worker] != 0) begun.push_back(worker);
  RecordCopies copies(workers_.memory.residency);
  std::vector<Target> onHost;
  for (const Target& target : targets_) {
    workers_.memory.shadows.finish(target.bytes);
    if (!foldByLists(target, begun, copies)) onHost.push_back(target);
  }
  copies.finish();
  std::vector<TaskAccess> rooms;
  for (const size_t worker : begun)
    for (const Target& target : team_[worker].isDevice() ? onHost : std::span<const Target>()) {
      workers_.updateRooms[worker].resize(bytes_);
      const xmp_rt_label* label = request_.arrays[target.update.array].label;
      rooms.push_back({addressesOf(roomOf(worker, target), target.bytes.size())});
      graph.download(team_[worker].device, label->name,
                     {deviceRooms_.at(worker).address() + target.offset, rooms.back().bytes});
      workers_.memory.traffic[label].fromDevices += target.bytes.size();
    }
  graph.run({HostTask::Kind::Fold, rooms}, [&] {
    for (const Target& target : onHost) {
      workers_.memory.residency.acquire(target.bytes, XMP_RT_WRITE);
      combineRooms(begun, target, target.bytes, pointerTo(target.bytes.begin));
    }
  });
}

bool Updates::foldByLists(const Target& target, std::span<const size_t> begun, RecordCopies& copies) {
  Residency& residency = workers_.memory.residency;
  const auto usedBy = [&](Interval iterations) {
    return footprints_->selectionOf(target.update.array, iterations);
  };
  const std::optional<Selection> any = plan_ == nullptr || plan_->isChunked ? std::nullopt : usedBy({});
  const Storage* storage = any ? residency.find(target.bytes.begin) : nullptr;
  if (storage == nullptr || !storage->span().contains(target.bytes) ||
      any->recordBytes % sizeOf(target.update.type) != 0)
    return false;
  const Folding folding{target.update.type, target.update.op};
  const Index toOrigin = any->origin - target.bytes.begin;
  const std::span threads(begun.begin(), std::ranges::lower_bound(begun, threadsOf(team_)));
  for (const size_t worker : begun.subspan(threads.size()))
    copies.write(usedBy(plan_->shares[worker]).value(), target.bytes,
                 {team_[worker].device, deviceRooms_.at(worker).address() + (target.offset + toOrigin)},
                 folding);
  if (threads.empty()) return true;
  Interval onCpus;
  for (const Interval share : std::span(plan_->shares).first(threadsOf(team_))) onCpus = onCpus.hull(share);
  char* const gathered = roomOf(threads.front(), target);
  for (const auto& [bytes, holders] : copies.stretchesOf(target.bytes, sizeOf(folding.type))) {
    if (holders == kHost) {
      residency.acquire(bytes, XMP_RT_WRITE);
      combineRooms(threads, target, bytes, pointerTo(target.bytes.begin));
    } else {
      combineRooms(threads.subspan(1), target, bytes, gathered);
      copies.write(usedBy(onCpus).value(), bytes,
                   RecordPlace::onHost(addressesOf(gathered, 0).begin + toOrigin), folding);
    }
  }
  return true;
}

void Updates::combineRooms(std::span<const size_t> workers, const Target& target, Interval bytes,
                           char* first) const {
  const Index size = sizeOf(target.update.type);
  const auto folders =
      static_cast<int>(std::clamp<Index>(bytes.size() / kLeastBytesPerFolder, 1, workers_.cpus->workers()));
  if (workers.empty()) return;
  workers_.cpus->run(folders, [&](int folder) {
    const Interval part = evenPart({0, bytes.size() / size}, folders, folder);
    const Index offset = bytes.begin - target.bytes.begin + (part.begin * size);
    for (const size_t worker : workers)
      combineChanged(elementsAt(first + offset, part.size() * size, target), roomOf(worker, target) + offset);
  });
}

}  // namespace xmp
