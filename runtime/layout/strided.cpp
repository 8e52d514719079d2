#include "layout/strided.h"

#include <climits>
#include <cstring>
#include <ranges>

namespace xmp {
namespace {

/// `levels` run from the innermost, whose count is a line's bytes.
void addLevels(Pattern& pattern, Index begin, std::span<const Level> levels) {
  if (levels.size() > 3) {
    for (Index step = 0; step < levels.back().count; ++step)
      addLevels(pattern, begin + (step * levels.back().pitch), levels.first(levels.size() - 1));
    return;
  }
  Strided block{begin, levels[0].count};
  if (levels.size() > 1) block = {begin, block.width, levels[1].count, levels[1].pitch};
  if (levels.size() > 2)
    block = {begin, block.width, block.rows, block.rowPitch, levels[2].count, levels[2].pitch};
  pattern.push_back(block);
}

void addClipped(Pattern& pattern, const Strided& block, Interval bytes) {
  const Interval inside = block.hull().intersect(bytes);
  if (inside.empty()) return;
  if (block.isContiguous()) return pattern.push_back({inside.begin, inside.size()});
  if (inside == block.hull()) return pattern.push_back(block);

  // Only the first and the last of the planes, or of the rows, can be cut.
  const bool hasPlanes = block.planes > 1;
  const Index pitch = hasPlanes ? block.planePitch : block.rowPitch;
  const auto part = [&](Index from, Index count) {
    Strided some = block;
    some.begin += from * pitch;
    (hasPlanes ? some.planes : some.rows) = count;
    return some;
  };
  const Index first = (inside.begin - block.begin) / pitch;
  const Index last = (inside.end - 1 - block.begin) / pitch;
  const bool firstIsWhole = bytes.contains(part(first, 1).hull());
  const bool lastIsWhole = bytes.contains(part(last, 1).hull());
  const Interval whole{first + (firstIsWhole ? 0 : 1), last + (lastIsWhole ? 1 : 0)};
  if (!firstIsWhole) addClipped(pattern, part(first, 1), bytes);
  if (!whole.empty()) pattern.push_back(part(whole.begin, whole.size()));
  if (!lastIsWhole && last != first) addClipped(pattern, part(last, 1), bytes);
}

Strided planeOf(const Strided& block, Index plane) {
  return {block.begin + (plane * block.planePitch), block.width, block.rows, block.rowPitch};
}

/// One row of every plane.
Strided rowOf(const Strided& block, Index row) {
  return {block.begin + (row * block.rowPitch), block.width, block.planes,
          block.planes > 1 ? block.planePitch : block.width};
}

void addRectangles(std::vector<PackedBlock>& blocks, const Strided& place, const Strided& packed) {
  const bool areRowsNear = place.rowPitch <= INT_MAX || place.isContiguous();
  const bool hasWholeRows =
      place.planePitch % place.rowPitch == 0 && place.planePitch >= place.rows * place.rowPitch;
  if (areRowsNear && hasWholeRows) return blocks.push_back({place, packed});
  const bool byRows = place.planes == 1 ? !areRowsNear : place.rows < place.planes;
  for (Index each = 0; each < (byRows ? place.rows : place.planes); ++each)
    byRows ? addRectangles(blocks, rowOf(place, each), rowOf(packed, each))
           : addRectangles(blocks, planeOf(place, each), planeOf(packed, each));
}

template <class Width, class Visit>
void forEachLine(const Strided& block, Width width, Visit& visit) {
  for (Index plane = 0; plane < block.planes; ++plane) {
    char* line = pointerTo(block.begin + (plane * block.planePitch));
    for (Index row = 0; row < block.rows; ++row, line += block.rowPitch) visit(line, width);
  }
}

template <class Visit>
void forEachLine(const Pattern& pattern, Visit visit) {
  for (const Strided block : pattern)
    withWidth(block.width, [&](auto width) { forEachLine(block, width, visit); });
}

}  // namespace

Pattern patternOf(std::span<const Level> levels, Index elementBytes, Index address) {
  std::vector<Level> merged{{elementBytes, 1}};
  for (const Level level : levels | std::views::reverse) {
    if (level.count == 0) return {};
    if (merged.back().count * merged.back().pitch == level.pitch) {
      merged.back().count *= level.count;
    } else if (level.count != 1) {
      merged.push_back(level);
    }
  }
  Pattern pattern;
  addLevels(pattern, address, merged);
  return pattern;
}

Pattern patternOf(const Box& stored, const Box& box, Index elementBytes, Index address) {
  std::vector<Level> levels(box.size());
  Index pitch = elementBytes;
  for (auto axis = box.size(); axis-- > 0; pitch *= stored[axis].size()) {
    address += (box[axis].begin - stored[axis].begin) * pitch;
    levels[axis] = {box[axis].size(), pitch};
  }
  return patternOf(levels, elementBytes, address);
}

Pattern clip(const Pattern& pattern, Interval bytes) {
  Pattern clipped;
  for (const Strided& block : pattern) addClipped(clipped, block, bytes);
  return clipped;
}

Index bytesOf(std::span<const Strided> pattern) {
  Index bytes = 0;
  for (const Strided& block : pattern) bytes += block.bytes();
  return bytes;
}

std::vector<PackedBlock> rectanglesOf(const Pattern& pattern) {
  std::vector<PackedBlock> blocks;
  Index packed = 0;
  for (const Strided& block : pattern) {
    addRectangles(blocks, block, {packed, block.width, block.rows, block.width, block.planes});
    packed += block.bytes();
  }
  return blocks;
}

void pack(const Pattern& pattern, char* packed) {
  forEachLine(pattern, [packed](const char* line, auto width) mutable {
    std::memcpy(packed, line, width);
    packed += width;
  });
}

void unpack(const Pattern& pattern, const char* packed) {
  forEachLine(pattern, [packed](char* line, auto width) mutable {
    std::memcpy(line, packed, width);
    packed += width;
  });
}

}  // namespace xmp
