#include "device/opencl.h"

#include <fmt/core.h>

#include <vector>

namespace xmp {
namespace {

cl_device_id idOf(int device) {
  cl_device_id id = nullptr;
  starpu_opencl_get_device(device, &id);
  return id;
}

}  // namespace

OpenClKernels::Program OpenClKernels::build(const char* source) const {
  cl_context context = nullptr;
  starpu_opencl_get_context(device_, &context);
  cl_device_id id = idOf(device_);
  const bool roundsCorrectly = (deviceInfo<cl_device_fp_config>(id, CL_DEVICE_SINGLE_FP_CONFIG) &
                                CL_FP_CORRECTLY_ROUNDED_DIVIDE_SQRT) != 0;
  const char* options = roundsCorrectly ? "-w -cl-fp32-correctly-rounded-divide-sqrt" : "-w";
  cl_program program = clCreateProgramWithSource(context, 1, &source, nullptr, nullptr);
  if (clBuildProgram(program, 1, &id, options, nullptr, nullptr) == CL_SUCCESS) return {program, ""};
  size_t length = 0;
  clGetProgramBuildInfo(program, id, CL_PROGRAM_BUILD_LOG, 0, nullptr, &length);
  std::vector<char> log(length + 1);
  clGetProgramBuildInfo(program, id, CL_PROGRAM_BUILD_LOG, length, log.data(), nullptr);
  clReleaseProgram(program);
  return {nullptr, fmt::format("its kernel did not build: {}", log.data())};
}

const OpenClKernels::Built& OpenClKernels::get(const xmp_rt_kernel& kernel) {
  const auto [entry, isNew] = kernels_.try_emplace(&kernel);
  Built& built = entry->second;
  if (!isNew) return built;
  if (!programs_.contains(kernel.opencl)) programs_[kernel.opencl] = build(kernel.opencl);
  const Program& program = programs_[kernel.opencl];
  if (program.program == nullptr) return built = {nullptr, program.error};
  cl_kernel handle = clCreateKernel(program.program, kernel.name, nullptr);
  size_t mostThreads = 0;
  clGetKernelWorkGroupInfo(handle, idOf(device_), CL_KERNEL_WORK_GROUP_SIZE, sizeof mostThreads, &mostThreads,
                           nullptr);
  if (mostThreads >= static_cast<size_t>(kernel.group_threads)) return built = {handle, ""};
  return built = {nullptr,
                  fmt::format("the device cannot run its kernel in groups of {}", kernel.group_threads)};
}

}  // namespace xmp
