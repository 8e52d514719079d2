#include "backend/remote/session.h"

#include <vector>

#include "backend/opencl_info.h"
#include "backend/remote/client.h"

namespace xmp {
namespace {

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
    : daemon_(std::move(daemon)),
      device_(device),
      context_(clCreateContext(nullptr, 1, &device_, nullptr, nullptr, nullptr)) {}

void Session::requireConnected() const {
  daemon_->requireOpen();
  if (!isConnected(device_)) daemon_->lose("has closed its connection");
}

std::string Session::outcomeOf(cl_int status, cl_event event) const {
  // PoCL reports as complete a command that failed at the daemon, or was under way when the daemon died. Only
  // the daemon's times tell: they are then all alike.
  const bool hasRun = status == CL_SUCCESS &&
                      timeOf(event, CL_PROFILING_COMMAND_START) != timeOf(event, CL_PROFILING_COMMAND_QUEUED);
  requireConnected();
  return hasRun                 ? ""
         : status != CL_SUCCESS ? starpu_opencl_error_string(status)
                                : "its daemon could not run it";
}

}  // namespace xmp
