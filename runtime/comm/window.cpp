#include "comm/window.h"

#include "comm/node_set.h"
#include "comm/world.h"
#include "core/clock.h"
#include "report/trace.h"

namespace xmp {

Window::Window() : directories_(world::size()) {
  MPI_Comm all = NodeSet::everyone().communicator();
  MPI_Comm_set_errhandler(all, MPI_ERRORS_RETURN);
  if (MPI_Win_create_dynamic(MPI_INFO_NULL, all, &window_) != MPI_SUCCESS) window_ = MPI_WIN_NULL;
  MPI_Comm_set_errhandler(all, MPI_ERRORS_ARE_FATAL);
  if (!isOpen()) return;
  MPI_Win_lock_all(MPI_MODE_NOCHECK, window_);
  MPI_Win_attach(window_, &directory_, sizeof directory_);
  const Index address = addressesOf(&directory_, 0).begin;
  MPI_Allgather(&address, 1, MPI_LONG, directories_.data(), 1, MPI_LONG, all);
}

void Window::close() {
  if (!isOpen()) return;
  MPI_Win_unlock_all(window_);
  MPI_Win_free(&window_);
}

size_t Window::expose(size_t name, Interval bytes) {
  auto* const vacant = std::ranges::find(directory_, 0, &Region::key);
  if (!isOpen() || vacant == directory_.end()) return 0;
  while (name == 0 || std::ranges::count(directory_, name, &Region::key) != 0) ++name;
  if (!bytes.empty()) MPI_Win_attach(window_, pointerTo(bytes.begin), bytes.size());
  // A node that sees the key must see the address.
  vacant->bytes = bytes;
  MPI_Win_sync(window_);
  return vacant->key = name;
}

void Window::withdraw(size_t key) {
  if (!isOpen() || key == 0) return;
  Region& region = *std::ranges::find(directory_, key, &Region::key);
  if (!region.bytes.empty()) MPI_Win_detach(window_, pointerTo(region.bytes.begin));
  region = {};
}

std::vector<Interval> Window::exposed() const {
  std::vector<Interval> all;
  for (const Region& region : directory_)
    if (region.key != 0) all.push_back(region.bytes);
  return all;
}

std::optional<Index> Window::addressOn(int peer, size_t key) {
  constexpr double kPatience = 60;
  for (const double deadline = now() + kPatience; key != 0 && now() < deadline;) {
    Directory theirs;
    get(peer, {{directories_[peer], sizeof theirs}}, reinterpret_cast<char*>(&theirs));
    const auto* const region = std::ranges::find(theirs, key, &Region::key);
    if (region != theirs.end() && !region->bytes.empty()) return region->bytes.begin;
  }
  return std::nullopt;
}

template <class Byte, class Call>
void Window::transfer(const char* name, int peer, const Pattern& theirs, Byte* packed, Call call) {
  const MpiSpan span(name, bytesOf(theirs));
  for (const Strided& block : theirs) {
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

void Window::get(int peer, const Pattern& theirs, char* packed) {
  transfer("MPI_Get", peer, theirs, packed, MPI_Get);
}

void Window::put(int peer, const Pattern& theirs, const char* packed) {
  transfer("MPI_Put", peer, theirs, packed, MPI_Put);
}

}  // namespace xmp
