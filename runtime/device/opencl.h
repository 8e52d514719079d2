#pragma once

#include <starpu.h>

#include <map>
#include <string>

#include "abi.h"
#include "device/discovery.h"

namespace xmp {

template <class Value>
Value deviceInfo(cl_device_id device, cl_device_info what) {
  Value value{};
  clGetDeviceInfo(device, what, sizeof value, &value, nullptr);
  return value;
}

/// The kernels built for one OpenCL device. Each program is built once and kept.
class OpenClKernels {
 public:
  struct Built {
    cl_kernel kernel = nullptr;
    std::string error;  ///< Why `kernel` is null.
  };

  explicit OpenClKernels(int device) : device_(device) {}
  const Built& get(const xmp_rt_kernel& kernel);

 private:
  struct Program {
    cl_program program = nullptr;
    std::string error;
  };
  Program build(const char* source) const;

  int device_;
  std::map<const char*, Program> programs_;
  std::map<const xmp_rt_kernel*, Built> kernels_;
};

}  // namespace xmp
