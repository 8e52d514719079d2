#include "pgas/indirect/readings.h"

#include "memory/blocks/blocks.h"

namespace xmp::indirect {

Interval Readings::objectAround(Interval bytes) {
  if (const Interval block = blocks::allocatedAround(bytes.begin); block.contains(bytes)) return block;
  const auto holds = [&](Interval each) { return each.contains(bytes); };
  if (std::ranges::any_of(readable_, holds)) return pagesAround(bytes);
  if (const Interval variable = blocks::staticAround(bytes.begin); holds(variable)) return variable;
  const Interval mapped = protection_.readableAround(bytes.begin);
  if (!holds(mapped)) return {};
  // Static variables may lie there too.
  if (!blocks::isWritableStatic(bytes)) readable_.push_back(mapped);
  return pagesAround(bytes);
}

void Readings::settle(size_t number) {
  const xmp_rt_reading& reading = recent_[number];
  Expression& expression = expressions_[number];
  if (reading.limit == 0) return;
  Interval& range = expression.ranges[expression.object.begin];
  range = range.hull(Interval{0, static_cast<Index>(reading.span) + expression.bytes}.shift(
      static_cast<Index>(reading.low)));
}

Index Readings::load(xmp_rt_reading& reading, Interval bytes) {
  const size_t number = &reading - recent_.data();
  Expression& expression = expressions_[number];
  Interval used = bytes;
  if (expression.object.contains(bytes)) {
    used.end = static_cast<Index>(reading.low + reading.span) + bytes.size();
  } else {
    const Interval object = objectAround(bytes);
    if (object.empty()) {
      const Index count = ceilDiv(bytes.size(), sizeof(std::max_align_t));
      if (zeros_.empty() || std::ssize(zeros_.back()) < count) zeros_.emplace_back(count);
      return addressesOf(zeros_.back().data(), 0).begin;
    }
    settle(number);
    expression.object = object;
    expression.bytes = bytes.size();
  }
  reading = {static_cast<size_t>(used.begin), static_cast<size_t>(used.size() - bytes.size()),
             static_cast<size_t>(expression.object.end - bytes.size() - used.begin + 1)};
  return bytes.begin;
}

std::vector<Interval> Readings::ranges() {
  std::vector<Interval> all;
  for (size_t number = 0; number < expressions_.size(); ++number) {
    settle(number);
    const size_t earlier = all.size();
    for (const auto& [object, range] : expressions_[number].ranges) {
      if (all.size() == earlier || all.back().end < range.begin) all.push_back(range);
      all.back() = all.back().hull(range);
    }
  }
  return all;
}

}  // namespace xmp::indirect
