#pragma once

#include <starpu.h>

namespace xmp {

template <class Value>
Value deviceInfo(cl_device_id device, cl_device_info what) {
  Value value{};
  clGetDeviceInfo(device, what, sizeof value, &value, nullptr);
  return value;
}

}  // namespace xmp
