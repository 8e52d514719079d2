#pragma once

#include "plan/inspect/evaluator.h"

namespace xmp {

/// What a general kernel may use for some arguments, as found by running its address program. It holds until
/// something that the program read changes.
class Inspection {
 public:
  struct Request {
    std::vector<Index> words;
    Index iterations = 0;
    bool wantsFootprint = false;
    bool testsUpdates = false;  ///< Those that could be atomic instead.
    bool testsOthers = false;
  };

  /// Of a loop that uses nothing.
  Inspection() = default;
  /// Unless it `fetchesIntegers`, a subscript or a bound whose newest value is on a device can be anything.
  Inspection(const xmp_rt_general_kernel& kernel, Request request, AddressSpace& space, bool fetchesIntegers);

  bool answers(const Request& request) const;
  /// Whether the memory that it found is as it was. It may be used only in a launch that has asked this.
  bool stillHolds(AddressSpace& space);
  /// The runs' arrays are the `objects`.
  const Footprint& footprintOf(Interval iterations) const;
  size_t bytesKept() const { return scanned_.size(); }

  std::vector<xmp_rt_memory> objects;  ///< Those that get a storage each, in ascending order.
  /// The rest: small blocks, and memory of no known object. They ascend.
  std::vector<Interval> mirrored, mirroredWrites;
  const xmp_rt_label* unbounded = nullptr;  ///< A pointer that could lead anywhere.
  const xmp_rt_label* conflict = nullptr;   ///< An array in which iterations may meet.
  const xmp_rt_label* omitted = nullptr;    ///< A call that the kernel lacks, and that may be reached.
  bool updatesMeet = false;
  bool hasUnknownCallee = false;
  Index allocatedBytes = 0;  ///< By an iteration. XMP_RT_FAR if that is unknown.
  bool hasFetched = false;   ///< Integers that it read were on a device when it was last asked.

 private:
  struct Touch {
    Piece piece;
    int access = 0;
  };

  std::span<const xmp_rt_access> accesses() const {
    return {kernel_->accesses, static_cast<size_t>(kernel_->access_count)};
  }
  Evaluator evaluatorFor(std::span<const xmp_rt_access> wanted) const;
  bool isRefused(const Scan& scan) const;
  bool record(const Scan& scan, const Piece& piece);
  void noteOwner(const Piece& piece);
  std::vector<Touch> touchesOf(Evaluator& evaluator, std::span<const xmp_rt_access> wanted);
  /// Refuses the integers that the loop may write. False if it had read none.
  bool refuseWritten(std::span<const Touch> touches, std::span<const xmp_rt_access> wanted);
  void chooseObjects(std::span<const Touch> touches, std::span<const xmp_rt_access> wanted);
  void addRun(Footprint& footprint, Interval bytes, const xmp_rt_access& access) const;
  bool isReached(const xmp_rt_access& call) const;
  void test();

  const xmp_rt_general_kernel* kernel_ = nullptr;
  Request request_;
  AddressSpace* space_ = nullptr;
  bool fetchesIntegers_ = true;
  std::vector<Scan> scans_;
  std::vector<char> scanned_;
  std::vector<Interval> refused_;
  std::vector<Interval> blocks_, regions_;  ///< What held the bytes that it found.
  std::vector<xmp_rt_access> divided_;      ///< The accesses that are worked out anew for each share.
  Footprint common_;                        ///< What the others add to every share.
  mutable std::map<std::pair<Index, Index>, Footprint> footprints_;
};

}  // namespace xmp
