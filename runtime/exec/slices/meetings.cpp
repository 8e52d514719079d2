#include "exec/slices/meetings.h"

#include "base/floating_point.h"
#include "exec/slices/findings.h"
#include "plan/dependences/element_uses.h"
#include "plan/footprint_analysis.h"

namespace xmp {
namespace {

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

int findMeeting(const xmp_rt_slice& slice, const xmp_rt_launch& request, unsigned levels) {
  if (slice.mark != nullptr && areAllDistinct(slice, request)) return -1;
  ElementUses uses;
  int found = -1;
  Observer observer;
  observer.onEnter = [&](int depth, Index key, int, int) {
    if ((levels >> depth & 1U) != 0) key == XMP_RT_FAR ? uses.leave(depth) : uses.enter(depth);
  };
  observer.onUse = [&](int array, Index offset, int bytes, bool isStore) {
    if (uses.meets(array, offset, bytes, isStore)) found = array;
    return found >= 0;
  };
  runSlice(slice, request, observer);
  return found;
}

}  // namespace

std::optional<int> meetingArray(Workers& workers, const xmp_rt_slice& slice, const xmp_rt_launch& request,
                                unsigned levels) {
  if (slice.run == nullptr) return std::nullopt;
  const std::optional<Finding> found = KeptFindings::of(slice).get(
      workers, request, [&] { return Finding{findMeeting(slice, request, levels)}; });
  return found ? std::optional(found->array) : std::nullopt;
}

bool changesPivots(Workers& workers, const xmp_rt_slice& slice, const xmp_rt_launch& request,
                   Interval iterations) {
  if (slice.run == nullptr) return true;
  workers.chain.run();
  if (xmp_rt_device_resident != 0) {
    FootprintAnalysis footprints(workers.memory.residency, request);
    for (const Run& run : footprints.shareOf({iterations}).footprint)
      if (isRead(slice, request, run.array)) workers.memory.acquire(run.bytes, XMP_RT_READ);
  }
  bool changes = false;
  Observer observer;
  observer.onUse = [&](auto...) { return changes = true; };
  runSlice(slice, request, iterations, observer);
  return changes;
}

}  // namespace xmp
