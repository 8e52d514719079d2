#include "exec/slices/scatters.h"

#include <cstring>

#include "base/floating_point.h"

namespace xmp {
namespace {

/// Which elements of one size have been stored to, in one array.
class StoredElements {
 public:
  StoredElements(int array, Index offset, int bytes) : array_(array), bytes_(bytes), origin_(offset) {}

  bool isOf(int array, int bytes) const { return array == array_ && bytes == bytes_; }
  /// Those before the first that was seen take the odd places.
  size_t placeOf(Index offset) const {
    const Index distance = (offset - origin_) >> std::countr_zero<unsigned>(bytes_);
    return distance >= 0 ? 2 * distance : (-2 * distance) - 1;
  }
  bool has(size_t place) const { return place < isStored_.size() && isStored_[place]; }
  void add(size_t place) {
    if (place >= isStored_.size()) isStored_.resize(std::bit_ceil(place + 1));
    isStored_[place] = true;
  }

 private:
  int array_, bytes_;
  Index origin_;
  std::vector<bool> isStored_;
};

/// Grows to take in the stores, until one is in doubt.
class Marks : public xmp_rt_marks {
 public:
  Marks()
      : xmp_rt_marks{0, 0, 0, nullptr, [](xmp_rt_marks* self, Index offset, int size) {
                       static_cast<Marks*>(self)->takeIn(offset, size);
                     }} {}

  bool isInDoubt = false;

 private:
  void takeIn(Index offset, int size) {
    constexpr Index kLeast = 4096, kMost = Index{1} << 30;
    if (marks_.empty()) low = offset, bytes = size;
    const Interval had{0, std::ssize(marks_)};
    const Index place = offset >= low ? (offset - low) / size : -ceilDiv(low - offset, size);
    isInDoubt =
        isInDoubt || size != bytes || had.contains(place) || had.hull({place, place + 1}).size() > kMost;
    if (isInDoubt) return;
    const Index more = std::max(had.size(), kLeast);
    const Interval wanted = had.hull(place < 0 ? Interval{place - more, 0} : Interval{0, place + more});
    marks_.insert(marks_.begin(), -wanted.begin, 0);
    marks_.resize(wanted.size());
    marks_[place - wanted.begin] = 1;
    low += wanted.begin * size;
    count = marks_.size();
    at = marks_.data();
  }

  std::vector<unsigned char> marks_;
};

/// False also if one iteration stores to an element twice.
bool areAllDistinct(const xmp_rt_slice& slice, const xmp_rt_launch& request) {
  std::vector<Marks> marks(request.kernel->arrays);
  std::vector<xmp_rt_marks*> byArray;
  for (Marks& each : marks) byArray.push_back(&each);
  const WithoutTraps quiet;
  slice.mark(
      Arguments(request, {{0, Iterations(request).count()}}, std::vector<void*>(request.kernel->reductions))
          .get(),
      byArray.data());
  return std::ranges::none_of(marks, &Marks::isInDoubt);
}

int findRepeatedArray(const xmp_rt_slice& slice, const xmp_rt_launch& request) {
  if (areAllDistinct(slice, request)) return -1;
  constexpr size_t kMostPlaces = size_t{1} << 36;
  std::deque<StoredElements> all;
  std::vector<std::pair<StoredElements*, size_t>> own;  // An iteration may store to its elements again.
  int repeated = -1;
  Observer observer;
  observer.onEnter = [&](int, Index, int, int) {
    for (const auto& [elements, place] : own) elements->add(place);
    own.clear();
  };
  observer.onStore = [&](int array, Index offset, int bytes) {
    if (repeated >= 0) return;
    const auto known =
        std::ranges::find_if(all, [&](const StoredElements& each) { return each.isOf(array, bytes); });
    StoredElements& elements = known != all.end() ? *known : all.emplace_back(array, offset, bytes);
    const size_t place = elements.placeOf(offset);
    if (place >= kMostPlaces || elements.has(place)) {
      repeated = array;
    } else {
      own.emplace_back(&elements, place);
    }
  };
  runSlice(slice, request, observer);
  return repeated;
}

std::string argumentsUsedBy(const xmp_rt_slice& slice, const xmp_rt_launch& request) {
  std::string bytes;
  const auto add = [&](Interval value) { bytes.append(pointerTo(value.begin), value.size()); };
  for (const Index* bound : {&request.first, &request.last, &request.step})
    add(addressesOf(bound, sizeof *bound));
  const xmp_rt_kernel& kernel = *request.kernel;
  for (int value = 0; value < kernel.values; ++value)
    if (slice.uses[value] == 'r') add(bytesOfValue(request, value));
  for (int array = 0; array < kernel.arrays; ++array)
    if (slice.uses[kernel.values + array] == 'r')
      add(addressesOf(static_cast<const void*>(&request.arrays[array].data), sizeof(void*)));
  return bytes;
}

}  // namespace

int ScatterTests::repeatedArray(const xmp_rt_slice& slice, const xmp_rt_launch& request) {
  // A loop may run over each of many regions, or stages, in turn.
  constexpr size_t kAlwaysKept = 3, kMostKept = 64;
  constexpr Index kMostBytes = 64 << 20;
  if (Iterations(request).count() == 0) return -1;
  const SliceInputs inputs(slice, request, workers_.memory.residency);
  if (inputs.areWritten) {
    const char* const uses = slice.uses + request.kernel->values;
    return static_cast<int>(std::strchr(uses, 's') - uses);
  }
  if (!inputs.areKnown) {
    workers_.memory.acquire(kAnywhere, XMP_RT_READ);
    return findRepeatedArray(slice, request);
  }
  std::list<Verdict>& kept = verdicts_[&slice];
  Verdict verdict{argumentsUsedBy(slice, request), {}};
  if (const auto known = std::ranges::find(kept, verdict.arguments, &Verdict::arguments);
      known != kept.end()) {
    if (std::ranges::equal(known->inputs, inputs.bytes, {}, &Snapshot::bytes) &&
        std::ranges::all_of(known->inputs, [&](Snapshot& each) { return each.holds(workers_); })) {
      kept.splice(kept.begin(), kept, known);
      return known->array;
    }
    kept.erase(known);
  }
  size_t count = 0;
  Index bytes = 0;
  std::erase_if(kept, [&](const Verdict& each) {
    for (const Snapshot& input : each.inputs) bytes += input.bytes().size();
    ++count;
    return count > kAlwaysKept && (count >= kMostKept || bytes > kMostBytes);
  });
  for (const Interval input : inputs.bytes) verdict.inputs.emplace_back(workers_, input);
  verdict.array = findRepeatedArray(slice, request);
  return kept.emplace_front(std::move(verdict)).array;
}

}  // namespace xmp
