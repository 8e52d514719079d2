#include "backend/starpu/engine.h"

#include <starpu.h>

#include <cstdlib>
#include <cstring>

#include "backend/starpu/bus_files.h"
#include "backend/starpu/worker.h"
#include "base/environment.h"
#include "base/messages.h"

namespace xmp {
namespace {

starpu_conf configure(const std::vector<Device>& devices) {
  starpu_conf conf{};
  starpu_conf_init(&conf);
  starpu_conf_noworker(&conf);
  conf.ncpus = 1;
  conf.reserve_ncpus = 0;
  conf.precedence_over_environment_variables = 1;
  conf.catch_signals = 0;
  conf.bus_calibrate = 0;
  conf.sched_policy_name = "eager";
  for (const Device& device : devices) {
    if (device.id.kind == DeviceKind::Cuda) {
      conf.workers_cuda_gpuid[conf.ncuda++] = device.id.index;
    } else {
      conf.workers_opencl_gpuid[conf.nopencl++] = device.id.index;
    }
  }
  conf.use_explicit_workers_cuda_gpuid = conf.ncuda > 0 ? 1 : 0;
  conf.use_explicit_workers_opencl_gpuid = conf.nopencl > 0 ? 1 : 0;
  return conf;
}

}  // namespace

void startEngine(const Discovery& discovery, bool verbose) {
  const BusFiles buses(discovery.cudaCount, discovery.openClCount);
  setEnvironment("STARPU_OPENCL_ON_CPUS", "1");
  setEnvironment("STARPU_WORKERS_NOBIND", "1");  // Every rank of a host would bind to the same cores.
  // Each device has one thread, and all of its tasks run.
  for (const char* name : {"STARPU_CUDA_THREAD_PER_DEV", "STARPU_CUDA_THREAD_PER_WORKER",
                           "STARPU_NWORKER_PER_CUDA", "STARPU_WORKERS_CUDAID", "STARPU_WORKERS_OPENCLID",
                           "STARPU_DISABLE_KERNELS", "STARPU_LIMIT_MAX_SUBMITTED_TASKS"})
    unsetenv(name);
  for (const char* name : {"STARPU_CUDA_PIPELINE", "STARPU_OPENCL_PIPELINE"})
    setEnvironment(name, std::to_string(StarPuWorker::kDepth));
  setEnvironment("STARPU_SILENT", verbose ? "0" : "1");
  starpu_conf conf = configure(discovery.chosen);
  std::vector<starpu_driver> drivers{cpuDriver()};
  std::ranges::transform(discovery.chosen, std::back_inserter(drivers), driverOf);
  conf.not_launched_drivers = drivers.data();
  conf.n_not_launched_drivers = drivers.size();
  const int error = starpu_init(&conf);
  if (error != 0) fail(nullptr, "StarPU did not start: {}", std::strerror(-error));
}

int workerOf(const Device& device) {
  return starpu_worker_get_by_devid(driverOf(device).type, device.id.index);
}

void printEngineStatistics() { starpu_profiling_worker_helper_display_summary(); }

}  // namespace xmp
