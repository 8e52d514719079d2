// Patterns: the bytes of an array section, in a form that can be packed and copied in few steps.
#pragma once

#include <array>
#include <span>

#include "base/interval.h"

namespace xmp {

/// Lines of `width` bytes, in rows and planes. Each pitch is at least what it steps over.
struct Strided {
  Index begin = 0;
  Index width = 0;
  Index rows = 1, rowPitch = width;
  Index planes = 1, planePitch = rows * rowPitch;

  Index bytes() const { return width * rows * planes; }
  Interval hull() const {
    return Interval{0, ((planes - 1) * planePitch) + ((rows - 1) * rowPitch) + width}.shift(begin);
  }
  bool isContiguous() const { return rows == 1 && planes == 1; }
};
/// Ascending bytes of one array.
using Pattern = std::vector<Strided>;

/// The bytes of `box`, in an array at `address` that holds `stored` in C order.
Pattern patternOf(const Box& stored, const Box& box, Index elementBytes, Index address);
/// `count` things, each `pitch` bytes after the last.
struct Level {
  Index count = 1, pitch = 0;
};
/// The bytes of nested levels, outermost first, whose pitches are positive.
Pattern patternOf(std::span<const Level> levels, Index elementBytes, Index address);
inline Pattern patternOf(Interval bytes) { return {{bytes.begin, bytes.size()}}; }
inline bool isContiguous(const Pattern& pattern) {
  return pattern.size() == 1 && pattern.front().isContiguous();
}
/// The part of a pattern that lies within `bytes`.
Pattern clip(const Pattern& pattern, Interval bytes);
Index bytesOf(std::span<const Strided> pattern);
inline Interval hullOf(const Pattern& pattern) { return pattern.front().hull().hull(pattern.back().hull()); }

/// Some of a pattern's bytes, and their offsets once it is packed.
struct PackedBlock {
  Strided place, packed;
};
/// Divides a pattern into blocks that a device's rectangle copy takes: on both sides, a plane's pitch is a
/// whole number of rows and no fewer than it has, and a row's pitch fits in an `int` unless there is one row.
std::vector<PackedBlock> rectanglesOf(const Pattern& pattern);

/// Calls `visit` with a number of bytes, as a constant if it is an element's: a copy of that is one
/// instruction.
template <class Visit>
void withWidth(Index bytes, Visit visit) {
  switch (bytes) {
    case 4: return visit(std::integral_constant<Index, 4>());
    case 8: return visit(std::integral_constant<Index, 8>());
    case 16: return visit(std::integral_constant<Index, 16>());
    default: return visit(bytes);
  }
}

/// Copy between a pattern of host addresses and consecutive bytes.
void pack(const Pattern& pattern, char* packed);
void unpack(const Pattern& pattern, const char* packed);

}  // namespace xmp
