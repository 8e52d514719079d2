// The buffers of the program's own non-blocking MPI calls. Once a send's bytes are home, whatever later comes
// home on top of them is the same, so only receives need following.
#include "abi/linked.h"
#include "abi/process.h"

using namespace xmp;

namespace {

std::map<MPI_Request, xmp_rt_buffer>& persistent() {
  static auto& known = *new std::map<MPI_Request, xmp_rt_buffer>;  // Outlives the program's exit handlers.
  return known;
}

}  // namespace

void xmp_rt_buffer_begin(xmp_rt_buffer buffer, MPI_Request request, int is_persistent) {
  Workers* workers = Process::mainWorkers();
  const Interval bytes{buffer.begin, buffer.end};
  if (workers == nullptr || bytes.empty()) return;
  if (request == MPI_REQUEST_NULL)
    return workers->memory.acquire(bytes, buffer.is_written != 0 ? XMP_RT_WRITE : XMP_RT_READ);
  if (is_persistent != 0) persistent()[request] = buffer;
  if (is_persistent == 0 && buffer.is_written != 0) workers->memory.arriving.emplace(request, bytes);
}

void xmp_rt_request_start(MPI_Request request, MPI_Request now) {
  if (Process::mainWorkers() == nullptr || !persistent().contains(request)) return;
  const xmp_rt_buffer buffer = persistent()[request];
  xmp_rt_buffer_end(request, 1);
  xmp_rt_buffer_begin(buffer, MPI_REQUEST_NULL, 0);
  xmp_rt_buffer_begin(buffer, now, 0);
  xmp_rt_buffer_begin(buffer, now, 1);
}

void xmp_rt_buffer_end(MPI_Request request, int is_freed) {
  Workers* workers = Process::mainWorkers();
  if (workers == nullptr) return;
  // A loop may have taken a copy meanwhile.
  while (const auto ended = workers->memory.arriving.extract(request))
    workers->memory.acquire(ended.mapped(), XMP_RT_WRITE);
  if (is_freed != 0) persistent().erase(request);
}

int xmp_rt_has_requests() {
  const Workers* workers = Process::mainWorkers();
  return workers != nullptr && (!workers->memory.arriving.empty() || !persistent().empty()) ? 1 : 0;
}
