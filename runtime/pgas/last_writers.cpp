#include "pgas/last_writers.h"

#include <array>
#include <cstring>
#include <utility>

namespace xmp {

void LastWriters::watch(Interval variable, bool isNoted) {
  constexpr Index kCheapToCompare = 64L * 1024;
  if (std::ranges::count(variables_, variable, &Watched::bytes) != 0) return;
  memory_.acquire(variable, XMP_RT_WRITE);
  variables_.push_back({variable,
                        {pointerTo(variable.begin), pointerTo(variable.end)},
                        !isNoted || variable.size() <= kCheapToCompare});
}

void LastWriters::startIteration(const Index* numbers) {
  for (Watched& variable : variables_)
    noteChanges(variable, variable.isComparedWhole ? variable.bytes.size() : recordsOf(variable));
  std::copy_n(numbers, iteration_.size(), iteration_.begin());
}

void LastWriters::noteWrite(Interval bytes) {
  for (Watched& variable : variables_)
    if (variable.bytes.overlaps(bytes))
      note(variable, variable.bytes.intersect(bytes).shift(-variable.bytes.begin));
}

void LastWriters::note(Watched& variable, Interval offsets) const {
  if (offsets.end > recordsOf(variable)) variable.records.resize(offsets.end * recordLength(), XMP_RT_ABSENT);
  for (Index at = offsets.begin; at < offsets.end; ++at)
    std::ranges::copy(iteration_, &variable.records[at * recordLength()]);
}

void LastWriters::noteChanges(Watched& variable, Index bytes) const {
  constexpr Index kBlock = 1024;
  const char* current = pointerTo(variable.bytes.begin);
  for (Index start = 0; start < bytes; start += kBlock) {
    const Index end = std::min(start + kBlock, bytes);
    if (std::memcmp(&variable.seen[start], current + start, end - start) == 0) continue;
    for (Index at = start; at < end; ++at)
      if (std::exchange(variable.seen[at], current[at]) != current[at]) note(variable, {at, at + 1});
  }
}

void LastWriters::settle(const NodeSet& nodes) {
  for (Watched& variable : variables_) noteChanges(variable, variable.bytes.size());
  for (Watched& variable : variables_) settle(variable, nodes);
}

void LastWriters::settle(Watched& variable, const NodeSet& nodes) const {
  std::array<Index, 3> most{variable.bytes.size(), -variable.bytes.size(), recordsOf(variable)};
  nodes.reduce({most.data(), most.size(), XMP_RT_I64, XMP_RT_MAX, 0, nullptr, nullptr});
  const auto [largest, minusSmallest, count] = most;
  if (largest != -minusSmallest || count == 0) return;

  const Index length = recordLength();
  std::vector<Index>& records = variable.records;
  records.resize(count * length, XMP_RT_ABSENT);
  const auto recordOf = [&](auto* all, Index at) { return std::span(all + (at * length), length); };
  for (Index at = 0; at < count; ++at)
    recordOf(records.data(), at).back() = static_cast<unsigned char>(variable.seen[at]);
  nodes.reduce({reinterpret_cast<char*>(records.data()), records.size() * sizeof(Index)},
               [&](char* whole, const char* part) {
                 for (Index at = 0; at < count; ++at) {
                   const std::span one = recordOf(reinterpret_cast<Index*>(whole), at);
                   const std::span other = recordOf(reinterpret_cast<const Index*>(part), at);
                   if (std::ranges::lexicographical_compare(one, other))
                     std::ranges::copy(other, one.begin());
                 }
               });
  memory_.acquire(variable.bytes, XMP_RT_WRITE);
  for (Index at = 0; at < count; ++at)
    if (const std::span record = recordOf(records.data(), at); record.front() != XMP_RT_ABSENT)
      pointerTo(variable.bytes.begin)[at] = static_cast<char>(record.back());
}

}  // namespace xmp
