// Questions to an OpenCL device. One that fails gives zeros.
#pragma once

#include <starpu.h>

namespace xmp {

template <class Value>
Value deviceInfo(cl_device_id device, cl_device_info what) {
  Value value{};
  clGetDeviceInfo(device, what, sizeof value, &value, nullptr);
  return value;
}

inline bool isCpu(cl_device_id device) {
  return (deviceInfo<cl_device_type>(device, CL_DEVICE_TYPE) & CL_DEVICE_TYPE_CPU) != 0;
}

/// Whether it has fine-grained shared buffers with atomics.
inline bool mapsHost(cl_device_id device) {
  constexpr cl_device_svm_capabilities kNeeded = CL_DEVICE_SVM_FINE_GRAIN_BUFFER | CL_DEVICE_SVM_ATOMICS;
  return (deviceInfo<cl_device_svm_capabilities>(device, CL_DEVICE_SVM_CAPABILITIES) & kNeeded) == kNeeded;
}

}  // namespace xmp
