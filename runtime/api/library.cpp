// The routines of xmp.h.
#include "api/process.h"
#include "comm/world.h"
#include "xmp.h"

using namespace xmp;

int xmp_num_nodes() { return Process::get().executing.taskNodes().size(); }
int xmp_node_num() { return xmpc_node_num() + 1; }
int xmpc_node_num() { return Process::get().executing.taskNodes().positionOf(world::rank()); }

int xmp_all_num_nodes() {
  xmp_rt_start();
  return world::size();
}
int xmp_all_node_num() { return xmpc_all_node_num() + 1; }
int xmpc_all_node_num() {
  xmp_rt_start();
  return world::rank();
}

double xmp_wtime() { return xmp_rt_now(); }
double xmp_wtick() { return std::chrono::duration<double>(std::chrono::steady_clock::duration(1)).count(); }

int xmp_num_devices() { return static_cast<int>(Process::get().workers().devices.size()); }
double xmp_cpu_time() { return Process::get().lastLoop.cpuSeconds; }
double xmp_gpu_time() { return Process::get().lastLoop.deviceSeconds; }

double xmp_device_ratio() {
  const LoopTotals& loop = Process::get().lastLoop.totals;
  const Index offloaded = loop.cuda + loop.opencl;
  return offloaded == 0 ? 0 : static_cast<double>(offloaded) / static_cast<double>(offloaded + loop.cpu);
}
