// Each node turns its own part over, and a gmove does the rest.
#include <cstring>

#include "pgas/procedures/call.h"

namespace xmp {
namespace {

/// A tile at a time, so that both sides stay in the cache. `pitch` is that of the source's rows, in bytes.
template <class Bytes>
void turnOver(const char* from, Index rows, Index columns, Index pitch, Bytes bytes, char* to) {
  constexpr Index kTile = 32;
  for (Index top = 0; top < rows; top += kTile)
    for (Index left = 0; left < columns; left += kTile)
      for (Index column = left; column < std::min(left + kTile, columns); ++column)
        for (Index row = top; row < std::min(top + kTile, rows); ++row)
          std::memcpy(to + (((column * rows) + row) * bytes), from + (row * pitch) + (column * bytes), bytes);
}

}  // namespace

void transpose(const RoutineCall& call, void* result, void* matrix) {
  const Array& target = call.array(result, 2);
  const Array& source = call.array(matrix, 2);
  call.requireAlike(target, source);
  ArrayLayout layout = withoutShadows(source.layout);
  std::ranges::reverse(layout.axes);
  call.requireShape(target, shapeOf(layout));

  const Scratch turned(call, layout, source.elementBytes);
  const Interval rows = source.layout.owned(0, world::rank());
  const Interval columns = source.layout.owned(1, world::rank());
  const Index pitch = source.extent[1] * source.elementBytes;
  const char* first = pointerTo(addressesOf(source.origin, 0).begin + (rows.begin * pitch) +
                                (columns.begin * source.elementBytes));
  call.acquire(source.addresses(), XMP_RT_READ);
  withWidth(source.elementBytes,
            [&](auto bytes) { turnOver(first, rows.size(), columns.size(), pitch, bytes, turned.at(0)); });
  call.move(wholeOf(target), turned);
}

}  // namespace xmp
