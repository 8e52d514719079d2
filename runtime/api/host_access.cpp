// Host code's announcements, and the data directives.
#include "api/process.h"

using namespace xmp;

namespace {

/// A bare pointer stands for the replicated data that it points into.
Interval bytesOf(const Residency& residency, const xmp_rt_memory& item) {
  const Interval bytes = addressesOf(item.data, item.bytes);
  return item.bytes >= 0 ? bytes : residency.replicatedAround(bytes.begin);
}

}  // namespace

void xmp_rt_host_object(const volatile void* data, xmp_rt_index bytes, int write) {
  Process::get().useOnHost(addressesOf(data, bytes), write != 0);
}

void xmp_rt_host_pointer(const volatile void* pointer, int write) {
  Residency* residency = Process::get().residency();
  if (residency == nullptr) return;
  // It may point just past its object.
  const Index address = addressesOf(pointer, 0).begin;
  residency->acquire(residency->replicatedAround(address).hull(residency->replicatedAround(address - 1)),
                     accessMode(write != 0));
}

void xmp_rt_host_any(int write) {
  xmp_rt_expect(XMP_RT_RETURN_UNREPLICATED);
  if (Residency* residency = Process::get().residency()) residency->acquireUnreplicated(write != 0);
}

void xmp_rt_expect(int returned) { Process::get().returned = returned; }

int xmp_rt_function_begin() { return Process::get().returned; }

void xmp_rt_function_end(const int* returned) {
  if (*returned != XMP_RT_RETURN_NOTHING) xmp_rt_host_any(1);
  if (*returned == XMP_RT_RETURN_ALL) Process::get().useOnHost(kAnywhere, true);
  xmp_rt_expect(*returned);
}

int xmp_rt_replicate_begin(int count, const xmp_rt_memory* items) {
  Residency* residency = Process::get().residency();
  if (residency == nullptr) return 0;
  for (const xmp_rt_memory& item : std::span(items, count))
    residency->beginReplicating(bytesOf(*residency, item));
  return count;
}

void xmp_rt_replicate_end(const int* count) {
  if (*count > 0) Process::get().residency()->endReplicating(*count);
}

void xmp_rt_sync_in(xmp_rt_memory item) {
  if (Residency* residency = Process::get().residency()) residency->trustHost(bytesOf(*residency, item));
}

void xmp_rt_sync_out(xmp_rt_memory item) {
  if (Residency* residency = Process::get().residency())
    residency->acquire(bytesOf(*residency, item), STARPU_R);
}
