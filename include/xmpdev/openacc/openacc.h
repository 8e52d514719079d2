/* OpenACC's routines, for programs that are compiled with --device-loops=openacc. Such a program has one
   device, the whole node, which shares the host's memory and whose work is done, as far as it can tell, once
   started. */
#ifndef XMPDEV_OPENACC_H
#define XMPDEV_OPENACC_H

#include <stddef.h>

#pragma GCC diagnostic push
#pragma GCC diagnostic ignored "-Wunused-parameter"
#define XMP_ACC static __inline__ __attribute__((__unused__))

typedef enum acc_device_t {
  acc_device_current = -1,
  acc_device_none,
  acc_device_default,
  acc_device_host,
  acc_device_not_host = 4,
  acc_device_nvidia,
  acc_device_radeon = 8
} acc_device_t;
typedef enum acc_device_property_t {
  acc_property_memory = 1,
  acc_property_free_memory,
  acc_property_shared_memory_support,
  acc_property_name = 0x10001,
  acc_property_vendor,
  acc_property_driver
} acc_device_property_t;
enum { acc_async_noval = -1, acc_async_sync = -2, acc_async_default = -3 };

XMP_ACC int acc_get_num_devices(acc_device_t type) { return type != acc_device_none; }
XMP_ACC acc_device_t acc_get_device_type(void) { return acc_device_host; }
XMP_ACC void acc_set_device_type(acc_device_t type) {}
XMP_ACC int acc_get_device_num(acc_device_t type) { return 0; }
XMP_ACC void acc_set_device_num(int number, acc_device_t type) {}
XMP_ACC int acc_on_device(acc_device_t type) { return type == acc_device_host; }
XMP_ACC size_t acc_get_property(int number, acc_device_t type, acc_device_property_t property) {
  return property == acc_property_shared_memory_support;
}
XMP_ACC const char* acc_get_property_string(int number, acc_device_t type, acc_device_property_t property) {
  return property == acc_property_name  ? "this node's cores and devices"
         : property < acc_property_name ? (const char*)0
                                        : "xmpdev";
}
XMP_ACC void acc_init(acc_device_t type) {}
XMP_ACC void acc_init_device(int number, acc_device_t type) {}
XMP_ACC void acc_shutdown(acc_device_t type) {}
XMP_ACC void acc_shutdown_device(int number, acc_device_t type) {}

__attribute__((__weak__)) int xmp_rt_acc_queue;
XMP_ACC int acc_get_default_async(void) { return xmp_rt_acc_queue; }
XMP_ACC void acc_set_default_async(int queue) { xmp_rt_acc_queue = queue == acc_async_default ? 0 : queue; }
XMP_ACC int acc_async_test(int queue) { return 1; }
XMP_ACC int acc_async_test_device(int queue, int number) { return 1; }
XMP_ACC int acc_async_test_all(void) { return 1; }
XMP_ACC int acc_async_test_all_device(int number) { return 1; }
XMP_ACC void acc_wait(int queue) {}
XMP_ACC void acc_wait_device(int queue, int number) {}
XMP_ACC void acc_wait_async(int awaited, int queue) {}
XMP_ACC void acc_wait_device_async(int awaited, int queue, int number) {}
XMP_ACC void acc_wait_all(void) {}
XMP_ACC void acc_wait_all_device(int number) {}
XMP_ACC void acc_wait_all_async(int queue) {}
XMP_ACC void acc_wait_all_device_async(int queue, int number) {}
XMP_ACC int acc_wait_any(int count, int* queues) {
  int first = 0;
  while (first < count && queues[first] == acc_async_sync) ++first;
  return first < count ? first : -1;
}
XMP_ACC int acc_wait_any_device(int count, int* queues, int number) { return acc_wait_any(count, queues); }
#define acc_async_wait acc_wait
#define acc_async_wait_all acc_wait_all

XMP_ACC void* acc_malloc(size_t bytes) { return bytes != 0 ? __builtin_malloc(bytes) : (void*)0; }
XMP_ACC void acc_free(void* data) { __builtin_free(data); }
XMP_ACC void* acc_deviceptr(void* data) { return data; }
XMP_ACC void* acc_hostptr(void* data) { return data; }
XMP_ACC int acc_is_present(void* data, size_t bytes) { return 1; }
XMP_ACC void* acc_copyin(void* data, size_t bytes) { return data; }
XMP_ACC void acc_copyin_async(void* data, size_t bytes, int queue) {}
XMP_ACC void* acc_create(void* data, size_t bytes) { return data; }
XMP_ACC void acc_create_async(void* data, size_t bytes, int queue) {}
#define acc_pcopyin acc_copyin
#define acc_present_or_copyin acc_copyin
#define acc_pcreate acc_create
#define acc_present_or_create acc_create

#define XMP_ACC_HINT(name)                       \
  XMP_ACC void name(void* data, size_t bytes) {} \
  XMP_ACC void name##_async(void* data, size_t bytes, int queue) {}
XMP_ACC_HINT(acc_copyout)
XMP_ACC_HINT(acc_copyout_finalize)
XMP_ACC_HINT(acc_delete)
XMP_ACC_HINT(acc_delete_finalize)
XMP_ACC_HINT(acc_update_device)
XMP_ACC_HINT(acc_update_self)
XMP_ACC void acc_attach(void** pointer) {}
XMP_ACC void acc_attach_async(void** pointer, int queue) {}
XMP_ACC void acc_detach(void** pointer) {}
XMP_ACC void acc_detach_async(void** pointer, int queue) {}
XMP_ACC void acc_detach_finalize(void** pointer) {}
XMP_ACC void acc_detach_finalize_async(void** pointer, int queue) {}

#define XMP_ACC_COPY(name)                                \
  XMP_ACC void name(void* to, void* from, size_t bytes) { \
    if (to != from) __builtin_memmove(to, from, bytes);   \
  }                                                       \
  XMP_ACC void name##_async(void* to, void* from, size_t bytes, int queue) { name(to, from, bytes); }
XMP_ACC_COPY(acc_memcpy_to_device)
XMP_ACC_COPY(acc_memcpy_from_device)
XMP_ACC_COPY(acc_memcpy_device)
XMP_ACC void acc_memcpy_d2d(void* to, void* from, size_t bytes, int to_number, int from_number) {
  acc_memcpy_device(to, from, bytes);
}

/* The default stream, which `host_data` waits for. */
XMP_ACC void* acc_get_cuda_stream(int queue) { return (void*)0; }

void acc_map_data(void* host, void* device, size_t bytes) __attribute__((
    __unavailable__("the device shares the host's memory, so data cannot be given another address")));
void acc_unmap_data(void* host) __attribute__((__unavailable__("the device shares the host's memory")));

#undef XMP_ACC_COPY
#undef XMP_ACC_HINT
#undef XMP_ACC
#pragma GCC diagnostic pop

#endif
