#include "layout/copies.h"

#include <gtest/gtest.h>

#include <climits>
#include <map>
#include <numeric>
#include <utility>

#include "layout/strided.h"
#include "random.h"

namespace xmp {
namespace {

TEST(Copies, AgreeWithOneMaskForEachByte) {
  Random random;
  const Interval span{100, 140};
  Copies copies(span);
  std::vector<Memories> expected(span.size(), kHost);
  for (int round = 0; round < 3000; ++round) {
    const Interval bytes{random.between(95, 145), random.between(95, 145)};
    const Memories kept = random.coin() ? ~Memories{0} : 0;
    const Memories added = 1U << random.between(0, 2);
    copies.change(bytes, kept, added);
    for (Index byte = span.begin; byte < span.end; ++byte)
      if (bytes.contains(byte)) expected[byte - span.begin] = (expected[byte - span.begin] & kept) | added;
    std::vector<Memories> found;
    for (const auto& [stretch, holders] : copies.of(span.widen(3, 3))) {
      ASSERT_TRUE(found.empty() || found.back() != holders);
      found.insert(found.end(), stretch.size(), holders);
    }
    ASSERT_EQ(found, expected);
  }
}

TEST(Strided, AClippedBoxPacksItsOwnBytesInOrder) {
  Random random;
  for (int round = 0; round < 2000; ++round) {
    Box stored;
    Box box;
    std::vector<Index> expected{0};
    Index size = 1;
    for (int axis = random.between(1, 4); axis > 0; --axis) {
      const int extent = random.between(1, 4);
      const int first = random.between(0, extent - 1);
      stored.push_back({-1, extent - 1});
      box.push_back(Interval{first, random.between(first + 1, extent)}.shift(-1));
      for (const Index outer : std::exchange(expected, {}))
        for (Index at = box.back().begin; at < box.back().end; ++at)
          expected.push_back((outer * extent) + at + 1);
      size *= extent;
    }
    std::vector<Index> memory(size);
    std::iota(memory.begin(), memory.end(), 0);
    const Interval kept{random.between(0, static_cast<int>(size)), random.between(0, static_cast<int>(size))};
    std::erase_if(expected, [&](Index at) { return !kept.contains(at); });
    const Index address = addressesOf(memory.data(), 0).begin;
    const Pattern pattern =
        clip(patternOf(stored, box, 8, address), Interval{kept.begin * 8, kept.end * 8}.shift(address));
    std::vector<Index> packed(bytesOf(pattern) / 8);
    pack(pattern, reinterpret_cast<char*>(packed.data()));
    ASSERT_EQ(packed, expected);
  }
}

/// Each line's offset, in order.
std::vector<Index> linesOf(const Strided& block) {
  std::vector<Index> lines;
  for (Index plane = 0; plane < block.planes; ++plane)
    for (Index row = 0; row < block.rows; ++row)
      lines.push_back(block.begin + (plane * block.planePitch) + (row * block.rowPitch));
  return lines;
}

TEST(Strided, RectanglesAreThoseThatADeviceCanCopy) {
  Random random;
  for (int round = 0; round < 2000; ++round) {
    const Index gap = random.coin() ? 1 : Index{1} << 30;
    Strided block{random.between(0, 9), random.between(1, 4), random.between(1, 5)};
    block.rowPitch = block.width + (gap * random.between(0, 4));
    block.planes = random.between(1, 5);
    block.planePitch = ((block.rows - 1) * block.rowPitch) + block.width + (gap * random.between(0, 9));
    std::map<Index, Index> expected;
    for (const Index line : linesOf(block)) expected.emplace(line, std::ssize(expected) * block.width);

    std::map<Index, Index> copied;
    for (const auto& [place, packed] : rectanglesOf({block})) {
      for (const Strided& side : {place, packed}) {
        ASSERT_EQ(side.planePitch % side.rowPitch, 0);
        ASSERT_GE(side.planePitch, side.rows * side.rowPitch);
        ASSERT_TRUE(side.isContiguous() || side.rowPitch <= INT_MAX);
      }
      for (size_t line = 0; line < linesOf(place).size(); ++line)
        ASSERT_TRUE(copied.emplace(linesOf(place)[line], linesOf(packed)[line]).second);
    }
    ASSERT_EQ(copied, expected);
  }
}

}  // namespace
}  // namespace xmp
