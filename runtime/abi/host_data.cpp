// `device host_data`: arrays lent to the program's own CUDA code.
#include "abi/process.h"
#include "base/messages.h"
#include "memory/room.h"
#include "xmp.h"

using namespace xmp;

namespace {

struct Loan {
  Interval bytes;
  xmp_rt_use use = XMP_RT_READ;
  Index distance = 0;
};

std::vector<Loan>& loans() {
  static auto& open = *new std::vector<Loan>;  // Outlives the program's exit handlers.
  return open;
}

/// The number of the first CUDA device among the node's.
std::optional<size_t> borrowerOf(Workers& workers) {
  const auto& devices = workers.withDevices(false).devices;
  const auto found = std::ranges::find(devices, DeviceKind::Cuda,
                                       [](const Accelerator& each) { return each.device().id.kind; });
  if (found == devices.end() || workers.withDevices(true).hasLeftDevices() || !(*found).hasStarted())
    return std::nullopt;
  return found - devices.begin();
}

void gather(const xmp_rt_site* site, Workers& workers, size_t device,
            const std::vector<Residency::Object>& objects) {
  Residency& residency = workers.memory.residency;
  workers.memory.shadows.finish();
  residency.cover(objects);
  // A loop within the construct must not have to move what is lent.
  Footprint storages;
  for (const Residency::Object& object : objects)
    if (!object.span.empty()) storages.push_back({residency.find(object.span.begin)->span()});
  if (!makeRoom(residency, device, needsOf(residency, storages)))
    fail(site, "these arrays do not fit in the device's memory");
  for (Loan& loan : std::span(loans()).last(objects.size())) {
    if (loan.bytes.empty()) continue;
    residency.bringTo(device, {{loan.bytes}});
    loan.distance = residency.find(loan.bytes.begin)->on(device, loan.bytes.begin).flat() - loan.bytes.begin;
  }
  residency.graph.waitForAll();
  useCudaDevice(workers.devices[device].device().id.index);
}

}  // namespace

int xmp_cuda_device() {
  Workers& workers = Process::get().workers;
  const std::optional<size_t> device = borrowerOf(workers);
  return device ? workers.devices[*device].device().id.index : -1;
}

int xmp_rt_host_data_begin(const xmp_rt_site* site, int count, const xmp_rt_memory* items,
                           const xmp_rt_use* uses) {
  Workers& workers = Process::at(site).workers;
  const std::lock_guard working(workers.memory.gate);
  const auto first = static_cast<int>(loans().size());
  const std::optional<size_t> device = borrowerOf(workers);
  std::vector<Residency::Object> objects;
  for (const xmp_rt_memory& item : std::span(items, count)) {
    const Lifetimes& lifetimes = workers.memory.residency.lifetimes;
    Interval bytes = lifetimes.bytesOf(item);
    if (item.bytes < 0 && bytes.empty()) bytes = extentOf(addressesOf(item.data, 0).begin, lifetimes);
    if (item.bytes < 0 && bytes.empty() && item.data != nullptr) {
      if (device)
        fail(site, "the length of '{0}' is unknown; write a section such as '{0}[0:n]'", item.label->name);
      xmp_rt_host_any(1);
    }
    objects.push_back({bytes, item.label, false});
    loans().push_back({bytes, *uses++});
    if (!device) workers.memory.acquire(bytes, loans().back().use);
  }
  if (!device) return first;
  gather(site, workers, *device, objects);
  for (const Residency::Object& object : objects) workers.memory.residency.lent.push_back(object.span);
  workers.noteResidency();
  return first;
}

void xmp_rt_host_data_end(const int* first) {
  Workers& workers = Process::get().workers;
  const std::lock_guard working(workers.memory.gate);
  Residency& residency = workers.memory.residency;
  const std::vector<Loan> ended(loans().begin() + *first, loans().end());
  loans().resize(*first);
  const std::optional<size_t> device = borrowerOf(workers);
  if (!device) return;
  if (const std::string error = finishCudaWork(workers.devices[*device].device().id.index); !error.empty())
    fail(nullptr, "work that 'host_data' started has failed: " + error);
  residency.lent.resize(*first);
  for (const Loan& loan : ended) {
    residency.markWritten(memoryOf(*device), {{loan.bytes, 0, loan.use}});
    if (!residency.lifetimes.mayStayOnDevices(loan.bytes, false)) residency.acquire(loan.bytes, XMP_RT_WRITE);
  }
  if (residency.pool.isWatched) residency.handOver(true);
  workers.noteResidency();
}

xmp_rt_index xmp_rt_distance(int item) { return loans()[item].distance; }
