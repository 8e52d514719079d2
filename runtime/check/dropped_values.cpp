#include "check/dropped_values.h"

#include <cstring>

#include "base/messages.h"

namespace xmp {
namespace {

constexpr char kMark = '\xa7';
/// The program might well store the mark in a smaller number.
constexpr Index kLeastMarkedBytes = 4;

}  // namespace

void DroppedValues::drop(const Watched& variable, const xmp_rt_site& loop) {
  for (const Interval number : variable.changes()) {
    if (number.size() < kLeastMarkedBytes) continue;
    std::memset(pointerTo(number.begin), kMark, number.size());
    loops_[number.begin] = &loop;
  }
}

void DroppedValues::note(const Access& access) const {
  const auto loop = loops_.find(access.bytes.begin);
  if (loop == loops_.end() || !access.is(XMP_RT_READS) || access.bytes.size() < kLeastMarkedBytes ||
      access.probe->type == XMP_RT_TYPES ||
      !std::all_of(pointerTo(access.bytes.begin), pointerTo(access.bytes.end),
                   [](char each) { return each == kMark; }))
    return;
  access.refuse(
      fmt::format(", which has no value: the loop at {} keeps its own copies there, and not the last",
                  placeOf(loop->second)));
}

}  // namespace xmp
