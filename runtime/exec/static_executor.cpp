#include "exec/static_executor.h"

#include "plan/interior.h"

namespace xmp {

StaticExecutor::StaticExecutor(Execution& execution, std::span<const Interval> shares, const Tile& tile)
    : execution_(execution) {
  Tile all{{}, tile.windows};
  for (size_t worker = 0; worker < shares.size(); ++worker) {
    const Tile part{shares[worker].intersect(tile.iterations), tile.windows};
    if (part.iterations.empty()) continue;
    if (worker >= execution.threads) {
      devices_.push_back({worker, {execution.footprints.shareOf(part)}});
      continue;
    }
    cpuTiles_.resize(worker + 1);
    cpuTiles_.back() = part;
    all.iterations = all.iterations.hull(part.iterations);
  }
  cpu_ = !devices_.empty() || execution.workers.memory.residency.isDeviceResident()
             ? execution.footprints.shareOf(all)
             : Share{std::move(all)};
}

bool StaticExecutor::writesMeet() const {
  if (devices_.empty()) return false;
  Footprint earlier = cpu_.footprint;
  for (const DevicePart& part : devices_) {
    const Share& share = part.pieces.front();
    if (xmp::writesMeet(earlier, share.footprint)) return true;
    earlier.insert(earlier.end(), share.footprint.begin(), share.footprint.end());
  }
  return false;
}

Accelerator& StaticExecutor::deviceOf(const DevicePart& part) const {
  return execution_.workers.devices[execution_.team[part.worker].device];
}

Interval StaticExecutor::hideSeams() {
  const auto isRemote = [this](const DevicePart& part) { return deviceOf(part).device().isRemote; };
  if (std::ranges::none_of(devices_, isRemote)) return {};
  const Residency& residency = execution_.workers.memory.residency;
  const std::optional<Interval> onCpu = heldInterior(execution_.footprints, residency, cpu_, kHost);
  if (!onCpu) return {};
  for (DevicePart& part : devices_ | std::views::filter(isRemote)) {
    const Tile whole = part.pieces.front().tile;
    const std::optional<Interval> interior = heldInterior(
        execution_.footprints, residency, part.pieces.front(), memoryOf(execution_.team[part.worker].device));
    if (!interior) continue;
    part.pieces = {execution_.footprints.shareOf({*interior, whole.windows})};
    for (const Interval edge : subtract(whole.iterations, {*interior}))
      part.pieces.push_back(execution_.footprints.shareOf({edge, whole.windows}));
    part.isDiverted = true;
    deviceOf(part).divert();
  }
  return *onCpu;
}

void StaticExecutor::compute(Interval iterations) {
  if (iterations.empty()) return;
  execution_.workers.cpus->run(static_cast<int>(cpuTiles_.size()), [&](int worker) {
    const Tile tile{cpuTiles_[worker].iterations.intersect(iterations), cpuTiles_[worker].windows};
    if (!tile.iterations.empty()) execution_.compute(worker, tile);
  });
  for (size_t worker = 0; worker < cpuTiles_.size(); ++worker)
    if (cpuTiles_[worker].iterations.overlaps(iterations)) execution_.combineFrom(worker);
}

void StaticExecutor::run() {
  Residency& residency = execution_.workers.memory.residency;
  const Interval early = hideSeams();
  // A transfer waits behind a running kernel, so every transfer is queued before any kernel.
  const Events downloads = execution_.fetchHome(cpu_);
  for (const DevicePart& part : devices_)
    for (const Share& piece : part.pieces) execution_.fetch(part.worker, piece);
  for (const DevicePart& part : devices_) {
    if (part.isDiverted) deviceOf(part).endDiversion();
    execution_.submit(part.worker, part.pieces.front());
    if (part.isDiverted) deviceOf(part).rejoin();
    for (const Share& edge : part.pieces | std::views::drop(1)) execution_.submit(part.worker, edge);
  }
  residency.markWritten(kHost, cpu_.footprint);
  compute(early);
  waitFor(downloads);
  if (early.empty()) return compute(cpu_.tile.iterations);
  for (const Interval edge : subtract(cpu_.tile.iterations, {early})) compute(edge);
}

}  // namespace xmp
