// The routines of xmp.h.
#include <climits>

#include "abi/process.h"
#include "balance/split.h"
#include "base/messages.h"
#include "base/reduction.h"
#include "xmp.h"

using namespace xmp;

namespace {

const CallLog::Last& lastLoop() {
  xmp_rt_wait();
  return Process::get().workers.calls.last();
}

}  // namespace

void xmp_rt_calling(const char* file, int line) { Process::get().caller = Process::siteAt(file, line); }

int xmp_num_nodes() { return Process::get().executing.taskNodes().size(); }
int xmp_node_num() { return xmpc_node_num() + 1; }
int xmpc_node_num() { return Process::get().executing.taskNodes().positionOf(world::rank()); }

int xmp_num_images() { return xmp_num_nodes(); }
int xmpc_this_image() { return xmpc_node_num(); }

int xmp_all_num_nodes() {
  Process::get();
  return world::size();
}
int xmp_all_node_num() { return xmpc_all_node_num() + 1; }
int xmpc_all_node_num() {
  Process::get();
  return world::rank();
}

double xmp_wtime() {
  XMP_RT_HOST(xmp_rt_wait());
  return xmp_rt_now();
}
double xmp_wtick() { return std::chrono::duration<double>(std::chrono::steady_clock::duration(1)).count(); }

int xmp_num_devices() { return static_cast<int>(Process::get().workers.withDevices(false).devices.size()); }
double xmp_cpu_time() { return lastLoop().cpuSeconds; }
double xmp_gpu_time() { return lastLoop().deviceSeconds; }
double xmp_device_ratio() { return lastLoop().deviceRatio; }

// The runtime's half of xmp_balanced_blocks. The other half is a device loop, in ../linked/yardstick.c.
double xmp_rt_measured_speed() {
  constexpr double kLeastSeconds = 0.005;
  Process& process = Process::at(nullptr);
  process.workers.wait();
  // The workers' usual speeds stand in for a measurement.
  if (process.workers.settings.isReproducible) {
    const Workers& workers = process.workers.started();
    double guess = workers.cpus->workers();
    for (const Accelerator& each : workers.devices) guess += each.device().likelySpeed;
    return guess;
  }
  const NodeSet& nodes = process.executing.nodes();
  const auto& loops = process.workers.calls.totals();
  const auto nameOf = [](const xmp_rt_site* site) { return std::hash<std::string>()(placeOf(site)); };
  const auto longest =
      std::ranges::max_element(loops, {}, [](const auto& loop) { return loop.second.seconds; });
  size_t name =
      longest == loops.end() || longest->second.seconds < kLeastSeconds ? 0 : nameOf(longest->first);
  nodes.broadcast(&name, sizeof name, nodes.ranks().front());
  double speed = 0;
  for (const auto& [site, totals] : loops)
    if (nameOf(site) == name && totals.seconds > 0)
      speed = static_cast<double>(totals.iterations()) / totals.seconds;
  double least = speed;
  nodes.reduce(reductionOf(&least, 1, XMP_RT_F64, XMP_RT_MIN));
  return least > 0 ? speed : 0;
}

void xmp_rt_share_blocks(xmp_rt_index count, double speed, int* sizes) {
  const NodeSet& nodes = Process::at(nullptr).executing.nodes();
  std::vector<double> speeds(nodes.size());
  speeds[nodes.positionOf(world::rank())] = speed;
  nodes.reduce(reductionOf(speeds.data(), nodes.size(), XMP_RT_F64, XMP_RT_SUM));
  const std::vector<Index> blocks = balancedBlocks(std::max<Index>(count, 0), speeds);
  if (count < 0 || std::ranges::max(blocks) > INT_MAX)
    fail(nullptr, "xmp_balanced_blocks cannot divide {} indices into blocks whose sizes fit an int", count);
  std::ranges::copy(blocks, sizes);
}
