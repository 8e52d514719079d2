#include "backend/starpu/worker.h"

#include <starpu.h>
#include <sys/prctl.h>

#include <utility>

#include "backend/starpu/engine.h"
#include "base/messages.h"

#ifndef STARPU_NON_BLOCKING_DRIVERS
#error "StarPU must not be configured with --enable-blocking-drivers"
#endif

namespace xmp {

starpu_driver driverOf(const Device& device) {
  starpu_driver driver{};
  if (device.id.kind == DeviceKind::Cuda) {
    driver.type = STARPU_CUDA_WORKER;
    driver.id.cuda_id = device.id.index;
  } else {
    driver.type = STARPU_OPENCL_WORKER;
    driver.id.opencl_id = static_cast<cl_device_id>(device.openClId);
  }
  return driver;
}

starpu_driver cpuDriver() {
  starpu_driver driver{};
  driver.type = STARPU_CPU_WORKER;
  return driver;
}

StarPuWorker::StarPuWorker()
    : driver_(std::make_shared<starpu_driver>(cpuDriver())),
      id_(starpu_worker_get_by_type(STARPU_CPU_WORKER, 0)) {
  // StarPU names the thread, and the main thread's name is the one that `ps` shows for the program.
  std::array<char, 16> name{};
  prctl(PR_GET_NAME, name.data());
  starpu_driver_init(driver_.get());
  prctl(PR_SET_NAME, name.data());
}

StarPuWorker::StarPuWorker(const Device& device)
    : driver_(std::make_shared<starpu_driver>(driverOf(device))), id_(workerOf(device)) {
  starpu_driver_init(driver_.get());
}

void StarPuWorker::run(const xmp_rt_site& site, const std::function<void()>& work) {
  static starpu_codelet codelet = [] {
    starpu_codelet made{};
    starpu_codelet_init(&made);
    made.name = "device loop";
    made.cpu_funcs[0] = made.cuda_funcs[0] = made.opencl_funcs[0] = [](void**, void* self) {
      (*std::exchange(static_cast<StarPuWorker*>(self)->work_, nullptr))();
    };
    made.cuda_flags[0] = STARPU_CUDA_ASYNC;
    made.opencl_flags[0] = STARPU_OPENCL_ASYNC;
    return made;
  }();
  std::string& name = names_[&site];
  if (name.empty()) name = placeOf(&site);
  starpu_task* task = starpu_task_create();
  task->name = name.c_str();
  task->file = site.file;
  task->line = site.line;
  task->cl = &codelet;
  task->cl_arg = task->callback_arg = this;
  task->callback_func = [](void* self) { --static_cast<StarPuWorker*>(self)->unfinished_; };
  task->execute_on_a_specific_worker = 1;
  task->workerid = id_;
  work_ = &work;
  ++unfinished_;
  if (starpu_task_submit(task) != 0) fail(&site, "StarPU has refused a task of this loop");
  while (work_ != nullptr) poll();
}

void StarPuWorker::poll() { starpu_driver_run_once(driver_.get()); }

}  // namespace xmp
