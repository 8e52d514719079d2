#include "copies.h"

#include <climits>
#include <cstring>
#include <memory>

#include "machine.h"
#include "memory.h"

namespace simulated_gpu {
namespace {

Place placeOf(const cudaPitchedPtr& side, const cudaExtent& extent) {
  const bool isLine = extent.height == 1 && extent.depth == 1;
  if (!isLine && (side.pitch < extent.width || side.pitch > INT_MAX))
    refuse(cudaErrorInvalidPitchValue, "a copy's pitch is less than its width, or too large");
  if (extent.depth > 1 && side.ysize < extent.height)
    refuse(cudaErrorInvalidValue, "a copy's planes have fewer rows than it takes");
  const size_t lastRow = ((extent.depth - 1) * side.ysize) + extent.height - 1;
  const Place place = locate(side.ptr, (lastRow * side.pitch) + extent.width);
  if (place.kind == Place::Invalid)
    refuse(cudaErrorInvalidValue, "a copy leaves its allocation, or its host memory is only partly pinned");
  return place;
}

void moveLines(const Copy& copy) {
  const auto& [to, from, extent, kind] = copy;
  char* const target = placeOf(to, extent).bytes;
  const char* const source = placeOf(from, extent).bytes;
  for (size_t plane = 0; plane < extent.depth; ++plane)
    for (size_t row = 0; row < extent.height; ++row)
      std::memcpy(target + (((plane * to.ysize) + row) * to.pitch),
                  source + (((plane * from.ysize) + row) * from.pitch), extent.width);
}

}  // namespace

void startCopy(const Copy& copy, Stream& stream, bool isAsync) {
  const auto [width, height, depth] = copy.extent;
  if (width * height * depth == 0) return;
  const Place::Kind to = placeOf(copy.to, copy.extent).kind;
  const Place::Kind from = placeOf(copy.from, copy.extent).kind;
  const cudaMemcpyKind kind = from == Place::Device
                                  ? (to == Place::Device ? cudaMemcpyDeviceToDevice : cudaMemcpyDeviceToHost)
                                  : (to == Place::Device ? cudaMemcpyHostToDevice : cudaMemcpyHostToHost);
  if (copy.kind != cudaMemcpyDefault && copy.kind != kind)
    refuse(cudaErrorInvalidValue, "a copy's direction is not that of its addresses");

  Machine& machine = Machine::get();
  if (from != to && (from == Place::Device || to == Place::Device))
    machine.hostBytes += width * height * depth;
  if (kind == cudaMemcpyDeviceToDevice &&
      placeOf(copy.to, copy.extent).device != placeOf(copy.from, copy.extent).device)
    machine.peerBytes += width * height * depth;
  if (!isAsync || to == Place::Pageable) ++machine.blockingCalls;

  if (from == Place::Pageable && to == Place::Device) {
    if (!isAsync) stream.mark().wait();
    const auto staged = std::make_shared_for_overwrite<char[]>(width * height * depth);
    const cudaPitchedPtr dense{staged.get(), width, width, height};
    moveLines({dense, copy.from, copy.extent});
    stream.enqueue([staged, rest = Copy{copy.to, dense, copy.extent}] { moveLines(rest); });
    return;
  }
  const Mark done = stream.enqueue([copy] { moveLines(copy); });
  if (to == Place::Pageable || kind == cudaMemcpyHostToHost || (!isAsync && kind != cudaMemcpyDeviceToDevice))
    done.wait();
}

}  // namespace simulated_gpu
