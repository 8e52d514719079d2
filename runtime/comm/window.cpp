#include "comm/window.h"

#include <utility>

#include "base/messages.h"
#include "base/report/trace.h"
#include "comm/node_set.h"
#include "comm/vendors.h"

namespace xmp {

Window::Window(std::optional<Interval> memory) {
  MPI_Comm all = NodeSet::everyone().communicator();
  MPI_Comm_set_errhandler(all, MPI_ERRORS_RETURN);
  const int status =
      memory ? MPI_Win_create(pointerTo(memory->begin), memory->size(), 1, MPI_INFO_NULL, all, &window_)
             : MPI_Win_create_dynamic(MPI_INFO_NULL, all, &window_);
  MPI_Comm_set_errhandler(all, MPI_ERRORS_ARE_FATAL);
  if (status != MPI_SUCCESS) window_ = MPI_WIN_NULL;
  if (isOpen()) MPI_Win_lock_all(MPI_MODE_NOCHECK, window_);
}

void Window::close() {
  if (!isOpen()) return;
  MPI_Win_unlock_all(window_);
  MPI_Win_free(&window_);
}

void Window::requireOpen(const xmp_rt_site* site) const {
  if (!isOpen())
    fail(site, "MPI has no one-sided communication over this network" + vendors::oneSidedAdvice());
}

void Window::attach(Interval bytes) {
  if (isOpen() && !bytes.empty()) MPI_Win_attach(window_, pointerTo(bytes.begin), bytes.size());
}

void Window::detach(Interval bytes) {
  if (isOpen() && !bytes.empty()) MPI_Win_detach(window_, pointerTo(bytes.begin));
}

void Window::synchronise() {
  if (isOpen()) MPI_Win_sync(window_);
}

template <class Byte, class Call>
void Window::transfer(const char* name, int peer, std::span<const Strided> theirs, Byte* packed, Call call) {
  const MpiSpan span(name, bytesOf(theirs));
  for (const Strided& block : theirs) {
    if (block.isContiguous() && block.width <= kMostMessageBytes) {
      const auto bytes = static_cast<int>(block.width);
      call(std::exchange(packed, packed + bytes), bytes, MPI_BYTE, peer, block.begin, bytes, MPI_BYTE,
           window_);
      continue;
    }
    const Index width = std::min(block.width, kMostMessageBytes);
    const Index mostRows = kMostMessageBytes / width;
    for (Index plane = 0; plane < block.planes; ++plane)
      for (Index row = 0; row < block.rows; row += mostRows)
        for (Index done = 0; done < block.width; done += width) {
          const auto rows = static_cast<int>(std::min(mostRows, block.rows - row));
          const auto bytes = static_cast<int>(std::min(width, block.width - done));
          MPI_Datatype lines = MPI_DATATYPE_NULL;
          MPI_Type_create_hvector(rows, bytes, block.rowPitch, MPI_BYTE, &lines);
          MPI_Type_commit(&lines);
          call(packed, rows * bytes, MPI_BYTE, peer,
               block.begin + (plane * block.planePitch) + (row * block.rowPitch) + done, 1, lines, window_);
          MPI_Type_free(&lines);
          packed += rows * bytes;
        }
  }
  MPI_Win_flush(peer, window_);
}

void Window::get(int peer, std::span<const Strided> theirs, char* packed) {
  transfer("MPI_Get", peer, theirs, packed, MPI_Get);
}

void Window::put(int peer, std::span<const Strided> theirs, const char* packed) {
  transfer("MPI_Put", peer, theirs, packed, MPI_Put);
}

Index Window::exchange(int peer, Interval place, std::optional<Index> value) {
  const std::array types{MPI_INT8_T, MPI_INT16_T, MPI_INT32_T, MPI_INT64_T};
  const Index given = value.value_or(0);
  Index old = 0;
  MPI_Fetch_and_op(&given, &old, types.at(std::countr_zero<size_t>(place.size())), peer, place.begin,
                   value ? MPI_REPLACE : MPI_NO_OP, window_);
  MPI_Win_flush(peer, window_);
  return old;
}

int Window::exchangeIf(int peer, Index place, int expected, int value) {
  int old = 0;
  MPI_Compare_and_swap(&value, &expected, &old, MPI_INT, peer, place, window_);
  MPI_Win_flush(peer, window_);
  return old;
}

}  // namespace xmp
