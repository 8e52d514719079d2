#include "device/storage.h"

#include <array>
#include <ranges>

#include "device/engine.h"

namespace xmp {

/// Keeps every element as well aligned on a device as it is on the host.
Index Storage::padding() const { return span_.begin % 256; }

Interval Storage::rounded(Interval bytes) const {
  const Interval inside = bytes.intersect(span_).shift(-span_.begin);
  if (inside.empty()) return {span_.begin, span_.begin};
  return Interval{inside.begin / unit_ * unit_, ceilDiv(inside.end, unit_) * unit_}.shift(span_.begin);
}

auto Storage::piecesOf(Interval bytes) {
  bytes = rounded(bytes);
  const auto last = pieces_.lower_bound(bytes.end);
  return std::ranges::subrange(bytes.empty() ? last : std::prev(pieces_.upper_bound(bytes.begin)), last) |
         std::views::values;
}

std::unique_ptr<Storage> Storage::create(Interval span, Index unit, const std::vector<Device>& devices) {
  if (span.size() / unit > UINT32_MAX) return nullptr;
  std::unique_ptr<Storage> storage(new Storage(span, unit));
  const Index padding = storage->padding();
  const Awake awake;
  for (const Device& device : devices) {
    // StarPU aborts on a request that OpenCL calls too large.
    const Index bytes = padding + span.size();
    const uintptr_t handle =
        bytes > device.largestBuffer ? 0 : starpu_malloc_on_node(device.memoryNode, bytes);
    if (handle == 0) return nullptr;
    storage->buffers_.push_back({device.memoryNode, handle});
  }
  starpu_vector_data_register(&storage->root_, STARPU_MAIN_RAM, span.begin, span.size() / unit, unit);
  for (const auto& [node, handle] : storage->buffers_) {
    const uintptr_t pointer = starpu_node_get_kind(node) == STARPU_CUDA_RAM ? handle + padding : 0;
    starpu_vector_ptr_register(storage->root_, node, pointer, handle, padding);
  }
  storage->pieces_[span.begin] = {storage->root_, span.end};
  return storage;
}

Storage::~Storage() {
  const Awake awake;
  if (root_ != nullptr) {
    if (pieces_.size() > 1) starpu_data_unpartition(root_, STARPU_MAIN_RAM);
    starpu_data_unregister(root_);
  }
  for (const auto& [node, handle] : buffers_) starpu_free_on_node(node, handle, padding() + span_.size());
}

DeviceAddress Storage::on(size_t device, Index address) const {
  return {buffers_[device].handle, padding() + address - span_.begin};
}

void Storage::cutAt(Index address) {
  if (!span_.contains(address) || pieces_.contains(address)) return;
  auto& [begin, piece] = *std::prev(pieces_.upper_bound(address));
  std::array<long, 2> lengths{(address - begin) / unit_, (piece.end - address) / unit_};
  starpu_data_filter filter{};
  filter.filter_func = starpu_vector_filter_list_long;
  filter.nchildren = lengths.size();
  filter.filter_arg_ptr = lengths.data();
  const Awake awake;
  starpu_data_partition(piece.handle, &filter);
  Piece& second = pieces_[address] = piece;
  second.handle = starpu_data_get_child(piece.handle, 1);
  piece.handle = starpu_data_get_child(piece.handle, 0);
  piece.end = address;
}

void Storage::cut(Interval bytes) {
  cutAt(rounded(bytes).begin);
  cutAt(rounded(bytes).end);
}

void Storage::list(Interval bytes, starpu_data_access_mode mode, PieceModes& task) {
  const bool writes = (mode & STARPU_W) != 0;
  for (Piece& piece : piecesOf(bytes)) {
    task[piece.handle] |= mode;
    piece.onDevice = resident_ = true;
    piece.hostIsStale |= writes;
    piece.exposed &= !writes;
  }
}

void Storage::expose() {
  for (Piece& piece : piecesOf(span_)) piece.exposed = piece.onDevice;
}

void Storage::trustHost(Interval bytes) {
  std::vector<Interval> exposed;
  for (const auto& [begin, piece] : pieces_)
    if (piece.exposed) exposed.push_back(bytes.intersect({begin, piece.end}));
  for (const Interval part : exposed) acquire(part, STARPU_W);
}

void Storage::acquire(Interval bytes, starpu_data_access_mode mode) {
  const bool writes = (mode & STARPU_W) != 0;
  const auto needsStarpu = [&](const Piece& piece) { return writes ? piece.onDevice : piece.hostIsStale; };
  if (!resident_ || std::ranges::none_of(piecesOf(bytes), needsStarpu)) return;
  const Awake awake;
  cut(bytes);
  for (Piece& piece : piecesOf(bytes)) {
    if (!needsStarpu(piece)) continue;
    starpu_data_acquire(piece.handle, mode);
    starpu_data_release(piece.handle);
    piece.hostIsStale = false;
    piece.onDevice = !writes;
    piece.exposed &= !writes;
  }
  resident_ = std::ranges::any_of(pieces_ | std::views::values, &Piece::onDevice);
}

}  // namespace xmp
