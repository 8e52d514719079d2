#include "device/wave.h"

namespace xmp {

Wave::Wave(Execution& execution, std::span<const Interval> shares, const Tile& tile) : execution_(execution) {
  Tile all{{}, tile.windows};
  for (size_t worker = 0; worker < shares.size(); ++worker) {
    const Tile part{shares[worker].intersect(tile.iterations), tile.windows};
    if (part.iterations.empty()) continue;
    if (worker >= execution.threads) {
      devices_.emplace_back(worker, execution.surveyor.survey(part));
      continue;
    }
    cpuTiles_.resize(worker + 1);
    cpuTiles_.back() = part;
    all.iterations = all.iterations.hull(part.iterations);
  }
  if (!devices_.empty() || execution.workers.residency.isAbroad()) cpu_ = execution.surveyor.survey(all);
}

bool Wave::writesMeet() const {
  if (devices_.empty()) return false;
  Footprint earlier = cpu_.footprint;
  for (const auto& [worker, share] : devices_) {
    if (xmp::writesMeet(earlier, share.footprint)) return true;
    earlier.insert(earlier.end(), share.footprint.begin(), share.footprint.end());
  }
  return false;
}

void Wave::run() {
  Residency& residency = execution_.workers.residency;
  // A transfer waits behind a running kernel, so every transfer is queued before any kernel.
  Tickets downloads;
  residency.bringHome(cpu_.footprint, downloads);
  for (const auto& [worker, share] : devices_) execution_.fetch(worker, share);
  for (const auto& [worker, share] : devices_) execution_.submit(worker, share);
  residency.markWritten(kHost, cpu_.footprint);
  waitFor(downloads);
  if (cpuTiles_.empty()) return;
  execution_.workers.cpus->run(static_cast<int>(cpuTiles_.size()), [&](int worker) {
    if (!cpuTiles_[worker].iterations.empty()) execution_.compute(worker, cpuTiles_[worker]);
  });
  for (size_t worker = 0; worker < cpuTiles_.size(); ++worker)
    if (!cpuTiles_[worker].iterations.empty()) execution_.combineFrom(worker);
}

}  // namespace xmp
