#include "device/kernel_task.h"

#include <fmt/core.h>

#include <cstdlib>

#include "core/messages.h"

namespace xmp {

KernelTask::KernelTask(const Device& device, KernelCall call, const PieceModes& pieces)
    : call_(std::move(call)), task_(starpu_task_create()) {
  static starpu_codelet codelet = [] {
    starpu_codelet made{};
    starpu_codelet_init(&made);
    made.name = "xmp device loop";
    made.nbuffers = STARPU_VARIABLE_NBUFFERS;
    made.cuda_funcs[0] = [](void**, void* self) { static_cast<KernelTask*>(self)->runCuda(); };
    made.cuda_flags[0] = STARPU_CUDA_ASYNC;
    made.opencl_funcs[0] = [](void**, void* self) { static_cast<KernelTask*>(self)->runOpenCl(); };
    return made;
  }();
  task_->cl = &codelet;
  task_->cl_arg = task_->callback_arg = this;
  task_->callback_func = [](void* argument) {
    auto* self = static_cast<KernelTask*>(argument);
    self->finishedAt_ = xmp_rt_now();
    self->awake_.reset();
  };
  task_->execute_on_a_specific_worker = 1;
  task_->workerid = device.worker;
  task_->detach = 0;
  // StarPU frees both lists with the task.
  task_->dyn_handles = static_cast<starpu_data_handle_t*>(std::calloc(pieces.size() + 1, sizeof(void*)));
  task_->dyn_modes =
      static_cast<starpu_data_access_mode*>(std::calloc(pieces.size() + 1, sizeof *task_->dyn_modes));
  for (const auto& [handle, mode] : pieces) {
    task_->dyn_handles[task_->nbuffers] = handle;
    task_->dyn_modes[task_->nbuffers++] = static_cast<starpu_data_access_mode>(mode);
  }
  if (starpu_task_submit(task_) != 0) fail(nullptr, fmt::format("StarPU refused a task for {}", device.name));
}

std::string KernelTask::wait() {
  const Awake awake;
  return starpu_task_wait(task_) == 0 ? error_ : "StarPU lost the task";
}

void KernelTask::runCuda() {
#ifdef STARPU_USE_CUDA
  std::vector<uintptr_t> pointers;
  pointers.reserve(call_.pointers.size());
  for (const auto& [buffer, offset] : call_.pointers) pointers.push_back(buffer + offset);
  std::vector<const void*> arguments(call_.values, call_.values + call_.kernel->values);
  for (const uintptr_t& pointer : pointers) arguments.push_back(&pointer);
  arguments.insert(arguments.end(), {&call_.first, &call_.end});
  const auto& [threads, groups] = call_.grid;
  // StarPU's streams do not wait for the default one.
  const cudaError_t status =
      cudaLaunchKernel(*call_.kernel->cuda, dim3(groups[0], groups[1]), dim3(threads[0], threads[1]),
                       const_cast<void**>(arguments.data()), 0, starpu_cuda_get_local_stream());
  if (status != cudaSuccess) error_ = cudaGetErrorString(status);
#endif
}

void KernelTask::runOpenCl() {
  cl_int status = CL_SUCCESS;
  cl_uint position = 0;
  const auto pass = [&](const void* value, size_t bytes) {
    if (status == CL_SUCCESS) status = clSetKernelArg(call_.opencl, position++, bytes, value);
  };
  for (int value = 0; value < call_.kernel->values; ++value)
    pass(call_.values[value], call_.kernel->value_bytes[value]);
  for (const auto& [buffer, offset] : call_.pointers) {
    pass(&buffer, sizeof buffer);
    pass(&offset, sizeof offset);
  }
  pass(&call_.first, sizeof call_.first);
  pass(&call_.end, sizeof call_.end);

  std::array<size_t, 2> local{};
  std::array<size_t, 2> global{};
  for (size_t axis = 0; axis < local.size(); ++axis) {
    local[axis] = call_.grid.threads[axis];
    global[axis] = local[axis] * call_.grid.groups[axis];
  }
  cl_command_queue queue = nullptr;
  starpu_opencl_get_current_queue(&queue);
  if (status == CL_SUCCESS)
    status = clEnqueueNDRangeKernel(queue, call_.opencl, local.size(), nullptr, global.data(), local.data(),
                                    0, nullptr, nullptr);
  // Blocking here leaves the core to the device's own threads; StarPU would spin on it.
  if (status == CL_SUCCESS) status = clFinish(queue);
  if (status != CL_SUCCESS) error_ = starpu_opencl_error_string(status);
}

}  // namespace xmp
