#include "backend/starpu/engine.h"

#include <starpu.h>

#include <cstdlib>
#include <cstring>

#include "backend/starpu/bus_files.h"
#include "base/messages.h"

namespace xmp {
namespace {

starpu_conf configure(const std::vector<Device>& devices) {
  starpu_conf conf{};
  starpu_conf_init(&conf);
  starpu_conf_noworker(&conf);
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

void initialise(const Discovery& discovery, bool verbose) {
  const BusFiles buses(discovery.cudaCount, discovery.openClCount);
  setenv("STARPU_OPENCL_ON_CPUS", "1", 1);
  setenv("STARPU_WORKERS_NOBIND", "1", 1);  // Every rank of a host would bind to the same cores.
  // A queue keeps its thread, so each device needs its own.
  for (const char* name :
       {"STARPU_CUDA_THREAD_PER_DEV", "STARPU_CUDA_THREAD_PER_WORKER", "STARPU_NWORKER_PER_CUDA"})
    unsetenv(name);
  for (const char* name : {"STARPU_WORKERS_CUDAID", "STARPU_WORKERS_OPENCLID"}) unsetenv(name);
  setenv("STARPU_SILENT", verbose ? "0" : "1", 1);
  starpu_conf conf = configure(discovery.chosen);
  const int error = starpu_init(&conf);
  if (error != 0) fail(nullptr, "StarPU did not start: {}", std::strerror(-error));
}

class StarPuMemory : public DeviceMemory {
 public:
  explicit StarPuMemory(unsigned node) : node_(node) {}

  uintptr_t allocate(Index bytes) override { return starpu_malloc_on_node_flags(node_, bytes, 0); }
  void free(uintptr_t buffer, Index bytes) override { starpu_free_on_node_flags(node_, buffer, bytes, 0); }

  void transfer(const Transfer& transfer) override {
    const auto& [host, there, bytes, isUpload] = transfer;
    const auto here = reinterpret_cast<uintptr_t>(host);
    if (isUpload) {
      starpu_interface_copy(here, 0, STARPU_MAIN_RAM, there.buffer, there.offset, node_, bytes, nullptr);
    } else {
      starpu_interface_copy(there.buffer, there.offset, node_, here, 0, STARPU_MAIN_RAM, bytes, nullptr);
    }
  }

  void move(DeviceAddress from, DeviceAddress to, Index bytes) override {
    starpu_interface_copy(from.buffer, from.offset, node_, to.buffer, to.offset, node_, bytes, nullptr);
  }

 private:
  unsigned node_;
};

/// StarPU would abort on host memory that the program has pinned in part.
class CudaMemory : public StarPuMemory {
 public:
  using StarPuMemory::StarPuMemory;
  void transfer(const Transfer& transfer) override {
    if (const std::string error = transferWithCuda(transfer); !error.empty())
      fail(nullptr, "a copy to or from a GPU failed: " + error);
  }
};

}  // namespace

std::vector<Device> startEngine(const Discovery& discovery, const Settings& settings) {
  if (discovery.chosen.empty()) return {};
  initialise(discovery, settings.verbose);
  std::vector<Device> started;
  for (Device device : discovery.chosen) {
    const auto type = device.id.kind == DeviceKind::Cuda ? STARPU_CUDA_WORKER : STARPU_OPENCL_WORKER;
    device.worker = starpu_worker_get_by_devid(type, device.id.index);
    if (device.worker < 0) {
      // Unless it is patched, StarPU takes a CUDA device and an OpenCL device of one number for the same.
      const std::string refusal =
          fmt::format("this build of StarPU will not use {}:{} ({}) beside the other devices",
                      nameOf(device.id.kind), device.id.index, device.name);
      if (!settings.devices.listed.empty()) fail(nullptr, refusal);
      warn(nullptr, refusal);
      continue;
    }
    const unsigned node = starpu_worker_get_memory_node(device.worker);
    device.memory = type == STARPU_CUDA_WORKER ? std::make_shared<CudaMemory>(node)
                                               : std::make_shared<StarPuMemory>(node);
    started.push_back(device);
  }
  return started;
}

void occupyWorker(const Device& device, Queue& queue) {
  static starpu_codelet codelet = [] {
    starpu_codelet made{};
    starpu_codelet_init(&made);
    made.name = "xmp queue";
    made.cuda_funcs[0] =
        made.opencl_funcs[0] = [](void**, void* served) { static_cast<Queue*>(served)->serve(); };
    return made;
  }();
  starpu_task* task = starpu_task_create();
  task->cl = &codelet;
  task->cl_arg = &queue;
  task->execute_on_a_specific_worker = 1;
  task->workerid = device.worker;
  if (starpu_task_submit(task) != 0) fail(nullptr, "StarPU refused a task for {}", device.name);
}

}  // namespace xmp
