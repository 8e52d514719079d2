#include "plan/launch_planner.h"

#include "plan/interior.h"
#include "plan/results.h"

namespace xmp {

LaunchPlanner::LaunchPlanner(Residency& residency, const FootprintAnalysis& footprints,
                             const xmp_rt_site& site, const xmp_rt_launch& request, Client& client,
                             bool isReproducible)
    : residency_(residency),
      footprints_(footprints),
      site_(site),
      request_(request),
      client_(client),
      terms_{isReproducible || request.schedule == XMP_RT_STATIC              ? CpuTerms::Even
             : request.schedule == XMP_RT_DYNAMIC || request.costs != nullptr ? CpuTerms::Dynamic
                                                                              : CpuTerms::Adaptive,
             std::abs(request.step), request.chunk} {
  fegetmode(&terms_.modes);
}

bool LaunchPlanner::place(size_t device, const Share& reach, Holding holding, Index residentGroups) {
  Placement& placement = placements_[device] = {residentGroups};
  if (request_.kernel->reductions > 0) {
    // A general kernel's threads have their records in their slots.
    const Index records = footprints_.isInspected() ? 1 : mostGroups(request_);
    placement.results = borrowRoom(residency_, device, records * recordBytes(request_));
    if (!placement.results) return false;
  }
  if (makeRoom(residency_, device, needsOf(residency_, reach.footprint), holding == Holding::Chunks))
    return true;
  if (holding != Holding::Everything && !footprints_.isInspected())
    placement.windows = makeWindows(residency_, footprints_, device, reach);
  return !placement.windows.empty();
}

bool LaunchPlanner::usesWindows() const {
  return std::ranges::any_of(placements_, [](const auto& each) { return !each.second.windows.empty(); });
}

Task LaunchPlanner::kernelFor(size_t device, const Share& share) {
  const xmp_rt_kernel& kernel = *request_.kernel;
  const Placement& placement = placements_.at(device);
  const Arguments arguments(request_, share.tile);
  KernelCall call{
      &site_,
      &kernel,
      {},
      std::vector<DeviceAddress>(kernel.arrays),
      arguments.indices(),
      planThreadGrid(share.across, share.down, kernel.group_threads,
                     inWholeWaves(mostGroups(request_), placement.residentGroups), kernel.group_width)};
  call.values.reserve(kernel.values);
  for (int value = 0; value < kernel.values; ++value)
    call.values.emplace_back(static_cast<const char*>(arguments.get()[value]), kernel.value_bytes[value]);
  std::vector<TaskAccess> accesses;
  accesses.reserve(share.footprint.size() + 2);
  for (const Run& run : share.footprint) {
    const Storage& storage = *residency_.find(run.bytes.begin);
    if (!footprints_.isInspected())
      call.pointers[run.array] = storage.on(device, addressesOf(request_.arrays[run.array].data, 0).begin);
    accesses.push_back(
        TaskAccess::on(device, storage.on(device, run.bytes.begin), run.bytes.size(), run.written()));
  }
  for (int reduction = 0; reduction < kernel.reductions; ++reduction)
    call.pointers.push_back(placement.results.address() + resultOffset(request_, reduction));
  if (kernel.reductions > 0) {
    const Index bytes = recordBytes(request_);
    call.results = addressesOf(records_.emplace_back(ceilDiv(bytes, sizeof(std::max_align_t))).data(), bytes);
    accesses.push_back(TaskAccess::on(device, placement.results.address(), placement.results.bytes(), true));
  }
  if (residency_.graph.machine.traits[device].isRemote) {
    call.terms = terms_;
    for (const xmp_rt_reduction& each : std::span(request_.reductions, kernel.reductions))
      call.fields.push_back(
          {resultOffset(request_, static_cast<int>(call.fields.size())), each.count, each.type, each.op});
  }
  return {device, Stream::Kernels, std::move(call), "", std::move(accesses)};
}

void LaunchPlanner::fetch(Memories memory, const Share& share, RecordCopies& copies) {
  const auto bring = [&](const Footprint& footprint) {
    memory == kHost ? residency_.bringHome(footprint) : residency_.bringTo(firstDeviceOf(memory), footprint);
  };
  // Another thread would see the stale bytes on the pages that had to be opened.
  if (!footprints_.isIndirect() || (memory == kHost && residency_.pool.isWatched))
    return bring(share.footprint);
  Footprint whole;
  std::map<int, Interval> listed;  // By array.
  for (const Run& run : share.footprint) {
    const Storage* storage = residency_.find(run.bytes.begin);
    if (!run.written() && storage != nullptr && storage->span().contains(listed[run.array].hull(run.bytes)) &&
        footprints_.selectionOf(run.array, share.tile.iterations)) {
      listed[run.array] = listed[run.array].hull(run.bytes);
    } else {
      whole.push_back(run);
    }
  }
  bring(whole);
  for (const auto& [array, bytes] : listed)
    if (!bytes.empty())
      copies.supply(memory, footprints_.selectionOf(array, share.tile.iterations).value(), bytes);
}

void LaunchPlanner::addKernel(size_t device, const Share& share) {
  Task task = kernelFor(device, share);
  client_.amend(task, share);
  residency_.markWritten(memoryOf(device), share.footprint);
  placements_.at(device).lastKernel = residency_.graph.add(std::move(task));
}

void LaunchPlanner::addChunk(size_t device, const Share& chunk) {
  const auto fetchAndRun = [&](const Share& share) {
    residency_.bringTo(device, share.footprint);
    addKernel(device, share);
  };
  const std::vector<StreamedWindow>& windows = placements_.at(device).windows;
  residency_.graph.machine.beginBatch(true);
  if (windows.empty()) fetchAndRun(chunk);
  for (const auto& [iterations, needs] : windows) {
    if (!iterations.overlaps(chunk.tile.iterations)) continue;
    for (const Need& need : needs) need.storage->slide(device, need.bytes);
    fetchAndRun(footprints_.shareOf({iterations.intersect(chunk.tile.iterations), chunk.tile.windows}));
  }
  residency_.graph.machine.endBatch();
}

HostTask LaunchPlanner::planChunk(const Share& chunk, std::vector<TaskAccess>& accesses) {
  residency_.bringHome(chunk.footprint);
  residency_.markWritten(kHost, chunk.footprint);
  accesses = residency_.hostAccessesOf(chunk.footprint);
  return residency_.graph.plan({HostTask::Kind::Share, accesses});
}

std::vector<Share> LaunchPlanner::piecesOf(size_t device, const Share& share) const {
  const DeviceTraits& traits = residency_.graph.machine.traits[device];
  if (footprints_.isInspected() || bytesIn(share.footprint) < traits.leastOverlappedBytes) return {};
  const std::optional<Interval> interior =
      heldInterior(footprints_, residency_, share, memoryOf(device), traits.threads);
  if (!interior || *interior == share.tile.iterations) return {};
  std::vector<Share> pieces{footprints_.shareOf({*interior, share.tile.windows})};
  for (const Interval edge : subtract(share.tile.iterations, {*interior}))
    pieces.push_back(footprints_.shareOf({edge, share.tile.windows}));
  return pieces;
}

void LaunchPlanner::computeOnCpus(const Division& division, Interval iterations) {
  if (iterations.empty()) return;
  const Share& all = division.cpu;
  const bool isAll = iterations == all.tile.iterations;
  const Footprint part = isAll ? Footprint() : footprints_.shareOf({iterations, all.tile.windows}).footprint;
  const Footprint& footprint = isAll ? all.footprint : part;
  const std::vector<TaskAccess> accesses = residency_.hostAccessesOf(footprint);
  residency_.graph.run({HostTask::Kind::Share, accesses, division.devices.empty() ? nullptr : &site_}, [&] {
    residency_.open(footprint);
    client_.compute(division.cpuTiles, iterations);
  });
}

void LaunchPlanner::add(const Division& division) {
  const auto isWhole = [this](const Division::DeviceShare& each) {
    return placements_.at(each.device).windows.empty();
  };
  std::map<size_t, std::vector<Share>> pieces;  // By device.
  for (const auto& [device, share] : division.devices | std::views::filter(isWhole))
    if (std::vector<Share> own = piecesOf(device, share); !own.empty()) pieces[device] = std::move(own);
  const Interval all = division.cpu.tile.iterations;
  // An edge is one worker's, and the others wait for it.
  constexpr Index kLeastIterationsEach = 8;
  const bool peels =
      !pieces.empty() && all.size() >= kLeastIterationsEach * (std::ssize(division.cpuTiles) - 1);
  const Interval early =
      peels ? heldInterior(footprints_, residency_, division.cpu, kHost, 1).value_or(all) : all;

  // Footprints are only bounds. A copy that was planned after a kernel might wait for it, for bytes that it
  // leaves alone.
  residency_.graph.machine.beginBatch(false);
  RecordCopies copies(residency_);
  fetch(kHost, division.cpu, copies);
  for (const auto& [device, share] : division.devices | std::views::filter(isWhole))
    fetch(memoryOf(device), share, copies);
  for (const auto& [device, share] : division.devices | std::views::filter(isWhole)) {
    const auto found = pieces.find(device);
    for (const Share& piece :
         found != pieces.end() ? std::span<const Share>(found->second) : std::span(&share, 1))
      addKernel(device, piece);
  }
  for (const Division::DeviceShare& each : division.devices)
    if (!isWhole(each)) addChunk(each.device, each.share);
  residency_.graph.machine.endBatch();
  copies.finish();
  residency_.markWritten(kHost, division.cpu.footprint);
  computeOnCpus(division, early);
  if (early != all)
    for (const Interval edge : subtract(all, {early})) computeOnCpus(division, edge);
}

Events LaunchPlanner::lastKernels() const {
  Events events;
  for (const auto& [device, placement] : placements_)
    if (placement.lastKernel.number > 0) events.push_back(placement.lastKernel);
  return events;
}

void LaunchPlanner::fold() {
  if (records_.empty()) return;
  std::vector<TaskAccess> accesses;
  for (const auto& record : records_) accesses.push_back({addressesOf(record.data(), recordBytes(request_))});
  residency_.graph.run({HostTask::Kind::Fold, accesses}, [this] {
    for (const auto& record : records_) combineRecord(request_, record.data());
  });
}

}  // namespace xmp
