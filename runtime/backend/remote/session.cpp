#include "backend/remote/session.h"

#include <fmt/core.h>

#include <bit>
#include <vector>

#include "backend/opencl_info.h"
#include "backend/remote/client.h"

namespace xmp {
namespace {

/// A daemon holds a whole message in memory, and answers nobody while it makes room for one.
constexpr Index kLargestMessage = 16 << 20;

bool isConnected(cl_device_id device) { return deviceInfo<cl_bool>(device, CL_DEVICE_AVAILABLE) != 0; }

cl_ulong timeOf(cl_event event, cl_profiling_info what) {
  cl_ulong time = 0;
  clGetEventProfilingInfo(event, what, sizeof time, &time, nullptr);
  return time;
}

}  // namespace

std::vector<std::shared_ptr<Session>> Session::open(std::span<const RemoteDevice> devices) {
  std::vector<std::shared_ptr<Session>> sessions(devices.size());
  for (size_t first = 0; first < devices.size(); ++first) {
    if (sessions[first]) continue;
    std::vector<size_t> places;
    std::vector<int> indices;
    for (size_t each = first; each < devices.size(); ++each) {
      if (devices[each].address() != devices[first].address()) continue;
      places.push_back(each);
      indices.push_back(devices[each].index);
    }
    const auto daemon = std::make_shared<const Daemon>(devices[first]);
    const std::vector<cl_device_id> ids = connectClient(*daemon, indices);
    daemon->watch([id = ids.front()] { return isConnected(id); });
    for (size_t each = 0; each < ids.size(); ++each)
      sessions[places[each]] = std::make_shared<Session>(daemon, ids[each]);
  }
  return sessions;
}

Session::Session(std::shared_ptr<const Daemon> daemon, cl_device_id device)
    : daemon_(std::move(daemon)), device_(device) {
  const auto makeQueue = [this] {
    const std::array<cl_queue_properties, 3> properties{CL_QUEUE_PROPERTIES, CL_QUEUE_PROFILING_ENABLE, 0};
    cl_command_queue queue =
        clCreateCommandQueueWithProperties(context_, device_, properties.data(), nullptr);
    if (queue == nullptr) daemon_->lose("cannot give its device a command queue");
    return queue;
  };
  context_ = clCreateContext(nullptr, 1, &device_, nullptr, nullptr, nullptr);
  queue_ = makeQueue();
  std::ranges::generate(sideQueues_, makeQueue);
}

void Session::requireConnected() const {
  daemon_->requireOpen();
  if (!isConnected(device_)) daemon_->lose("has closed its connection");
}

std::string Session::await(cl_int status, cl_event event) const {
  const bool isQueued = status == CL_SUCCESS;
  if (isQueued) status = clWaitForEvents(1, &event);
  // PoCL reports as complete a command that failed at the daemon, or was under way when the daemon died. Only
  // the daemon's times tell: they are then all alike.
  const bool hasRun = status == CL_SUCCESS &&
                      timeOf(event, CL_PROFILING_COMMAND_START) != timeOf(event, CL_PROFILING_COMMAND_QUEUED);
  if (isQueued) clReleaseEvent(event);
  requireConnected();
  return hasRun                 ? ""
         : status != CL_SUCCESS ? starpu_opencl_error_string(status)
                                : "its daemon could not run it";
}

uintptr_t Session::allocate(Index bytes) {
  cl_mem buffer = clCreateBuffer(context_, CL_MEM_READ_WRITE, bytes, nullptr, nullptr);
  // A device finds out only at a buffer's first use that it has no room.
  const char any = 0;
  cl_event event = nullptr;
  const cl_int status = clEnqueueWriteBuffer(queue_, buffer, CL_FALSE, 0, 1, &any, 0, nullptr, &event);
  if (await(status, event).empty()) return std::bit_cast<uintptr_t>(buffer);
  clReleaseMemObject(buffer);
  return 0;
}

void Session::free(uintptr_t buffer, Index /*bytes*/) { clReleaseMemObject(std::bit_cast<cl_mem>(buffer)); }

std::function<void()> Session::begin(const Transfer& transfer, cl_command_queue queue) const {
  const auto& [host, there, bytes, isUpload] = transfer;
  std::vector<std::pair<cl_int, cl_event>> messages;
  for (Index done = 0; done < bytes; done += kLargestMessage) {
    auto& [status, event] = messages.emplace_back();
    const auto enqueue = [&](auto command) {
      return command(queue, std::bit_cast<cl_mem>(there.buffer), CL_FALSE, there.offset + done,
                     std::min(bytes - done, kLargestMessage), static_cast<char*>(host) + done, 0, nullptr,
                     &event);
    };
    status = isUpload ? enqueue(clEnqueueWriteBuffer) : enqueue(clEnqueueReadBuffer);
  }
  return [this, messages] {
    for (const auto& [status, event] : messages)
      if (const std::string error = await(status, event); !error.empty())
        daemon_->lose("failed in a transfer: " + error);
  };
}

void Session::transfer(const Transfer& transfer) { begin(transfer, queue_)(); }

std::function<void()> Session::beginAside(const Transfer& transfer) {
  return begin(transfer, sideQueues_[turn_++ % sideQueues_.size()]);
}

void Session::move(DeviceAddress from, DeviceAddress to, Index bytes) {
  cl_int status =
      clEnqueueCopyBuffer(queue_, std::bit_cast<cl_mem>(from.buffer), std::bit_cast<cl_mem>(to.buffer),
                          from.offset, to.offset, bytes, 0, nullptr, nullptr);
  if (status == CL_SUCCESS) status = clFinish(queue_);
  requireConnected();
  if (status != CL_SUCCESS)
    daemon_->lose(fmt::format("failed in a copy: {}", starpu_opencl_error_string(status)));
}

}  // namespace xmp
