// A sample sort. Equal values are told apart by their places, so that no node gets much more than its share.
#include <cmath>
#include <utility>

#include "base/reduction.h"
#include "comm/requests.h"
#include "pgas/procedures/call.h"

namespace xmp {
namespace {

/// What is no number comes last.
template <class T>
bool isLess(T first, T second) {
  if constexpr (std::floating_point<T>) return first < second || (std::isnan(second) && !std::isnan(first));
  return first < second;
}

template <class T>
struct Sample {
  T value;
  Index place;

  bool operator<(const Sample& other) const {
    return isLess(value, other.value) || (!isLess(other.value, value) && place < other.place);
  }
};

/// Cuts each node's sorted values into one list for each node. `start` is the place of this one's first.
template <class T>
std::vector<std::vector<T>> deal(const NodeSet& nodes, std::span<const T> sorted, Index start) {
  const Index count = std::min<Index>(std::ssize(sorted), std::clamp(nodes.size(), 32, 256));
  const auto sampleAt = [&](Index position) { return Sample<T>{sorted[position], start + position}; };
  std::vector<Sample<T>> samples;
  for (Index at = 0; at < count; ++at)
    samples.push_back(sampleAt(((2 * at) + 1) * std::ssize(sorted) / (2 * count)));
  const auto gathered = allToAll(nodes, std::vector(nodes.size(), samples));
  samples.clear();
  for (const auto& some : gathered) samples.insert(samples.end(), some.begin(), some.end());
  std::sort(samples.begin(), samples.end());

  std::vector<std::vector<T>> lists;
  auto begin = sorted.begin();
  for (size_t node = 1; node <= gathered.size(); ++node) {
    const size_t next = node * samples.size() / gathered.size();
    const auto end = std::partition_point(begin, sorted.end(), [&](const T& value) {
      return next == samples.size() || sampleAt(&value - sorted.data()) < samples[next];
    });
    lists.emplace_back(std::exchange(begin, end), end);
  }
  return lists;
}

template <class T>
void sortAs(const RoutineCall& call, const Operand& target, const Array& source) {
  const auto less = [](T first, T second) { return isLess(first, second); };
  std::vector<std::vector<T>> lists;
  {
    const Scratch block(call, call.blocks({source.whole[0]}), sizeof(T));
    call.move(block, wholeOf(source));
    const std::span values(reinterpret_cast<T*>(block.at(0)), block.count());
    std::ranges::sort(values, less);
    lists = deal<T>(call.nodes, values, block.layout.owned(0, world::rank()).begin);
  }
  lists = allToAll(call.nodes, std::move(lists));
  std::vector<Index> ends{0};
  for (const std::vector<T>& list : lists) ends.push_back(ends.back() + std::ssize(list));
  const Scratch merged(call, call.blocks({source.whole[0]}, call.nodes.gather(ends.back())), sizeof(T));
  T* const values = reinterpret_cast<T*>(merged.at(0));
  const size_t runs = lists.size();
  for (size_t run = 0; run < runs; ++run)
    std::ranges::copy(std::exchange(lists[run], {}), values + ends[run]);
  for (size_t width = 1; width < runs; width *= 2)
    for (size_t run = 0; run + width < runs; run += 2 * width)
      std::inplace_merge(values + ends[run], values + ends[run + width],
                         values + ends[std::min(run + (2 * width), runs)], less);
  call.move(target, merged);
}

}  // namespace

void sort(const RoutineCall& call, bool descends, void* result, void* given) {
  const Array& target = call.array(result, 1);
  const Array& source = call.array(given, 1);
  call.requireAlike(target, source);
  call.requireShape(target, shapeOf(source.layout));
  if (source.type >= XMP_RT_COMPLEX_F32)
    call.refuse(fmt::format("the elements of '{}' have no order", source.label->name));
  if (source.whole[0] == 0) return;
  Operand places = wholeOf(target);
  if (descends) places.slices[0] = places.slices[0].reversed();
  withType(source.type == XMP_RT_BOOL ? XMP_RT_U8 : source.type, [&]<class T>(T*) {
    if constexpr (std::is_arithmetic_v<T> && !std::is_same_v<T, bool>) sortAs<T>(call, places, source);
  });
}

}  // namespace xmp
