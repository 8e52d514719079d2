#include "pgas/last_writers.h"

#include <utility>

namespace xmp {

void LastWriters::watch(Interval variable) {
  if (std::ranges::count(variables_, variable, &Watched::bytes) != 0) return;
  memory_.acquire(variable, XMP_RT_WRITE);
  variables_.push_back({variable,
                        {pointerTo(variable.begin), pointerTo(variable.end)},
                        std::ssize(records_) / recordLength()});
  records_.resize(records_.size() + (variable.size() * recordLength()), XMP_RT_ABSENT);
}

void LastWriters::startIteration(const Index* numbers) {
  noteChanges();
  std::copy_n(numbers, iteration_.size(), iteration_.begin());
}

void LastWriters::noteWrite(Interval bytes) {
  for (const Watched& variable : variables_) {
    const Interval part = variable.bytes.intersect(bytes).shift(variable.firstRecord - variable.bytes.begin);
    for (Index record = part.begin; record < part.end; ++record)
      std::ranges::copy(iteration_, &records_[record * recordLength()]);
  }
}

void LastWriters::noteChanges() {
  for (auto& [bytes, seen, firstRecord] : variables_) {
    const char* current = pointerTo(bytes.begin);
    for (Index at = 0; at < bytes.size(); ++at)
      if (std::exchange(seen[at], current[at]) != current[at])
        noteWrite(Interval{at, at + 1}.shift(bytes.begin));
  }
}

void LastWriters::settle(const NodeSet& nodes) {
  noteChanges();
  const Index length = recordLength();
  const auto recordOf = [&](const Watched& variable, Index at) {
    return std::span(records_).subspan((variable.firstRecord + at) * length, length);
  };
  for (const Watched& variable : variables_)
    for (Index at = 0; at < variable.bytes.size(); ++at)
      recordOf(variable, at).back() = static_cast<unsigned char>(variable.seen[at]);
  nodes.reduce({reinterpret_cast<char*>(records_.data()), records_.size() * sizeof(Index)},
               [&](char* whole, const char* part) {
                 for (Index start = 0; start < std::ssize(records_); start += length) {
                   const std::span one(reinterpret_cast<Index*>(whole) + start, length);
                   const std::span other(reinterpret_cast<const Index*>(part) + start, length);
                   if (std::ranges::lexicographical_compare(one, other))
                     std::ranges::copy(other, one.begin());
                 }
               });
  for (const Watched& variable : variables_) {
    memory_.acquire(variable.bytes, XMP_RT_WRITE);
    for (Index at = 0; at < variable.bytes.size(); ++at)
      if (const std::span record = recordOf(variable, at); record.front() != XMP_RT_ABSENT)
        pointerTo(variable.bytes.begin)[at] = static_cast<char>(record.back());
  }
}

}  // namespace xmp
