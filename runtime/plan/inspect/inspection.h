#pragma once

#include "plan/inspect/seams.h"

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
    bool testsEnds = false;
    Index seamStretches = 0;  ///< Unless 0, it finds the `seams`, in so many stretches.
  };

  /// Of a loop that uses nothing.
  Inspection() = default;
  /// Unless it `fetchesIntegers`, a subscript or a bound whose newest value is on a device can be anything.
  Inspection(const xmp_rt_general_kernel& kernel, Request request, AddressSpace& space, bool fetchesIntegers);

  bool answers(const Request& request) const;
  /// Whether the memory that it found is as it was. It may be used only in a launch that has asked this.
  /// `isSame` compares some bytes with a copy.
  bool stillHolds(AddressSpace& space, const std::function<bool(Interval, const char*)>& isSame);
  /// Each launch must call it first. Only an object that is all home counts as overwritten: if an iteration
  /// fails, the host then still has the old values of those that have not run.
  void noteHomes(const Residency& residency);
  /// The runs' arrays are the `objects`.
  Footprint footprintOf(Interval iterations) const;
  /// All that the iterations may write, if it has a footprint.
  std::vector<Interval> written() const;
  size_t bytesKept() const { return scanned_.size() + nodes_->bytesKept(); }

  std::vector<xmp_rt_memory> objects;  ///< Those that get a storage each, in ascending order.
  /// The rest: small blocks, and memory of no known object. They ascend.
  std::vector<Interval> mirrored, mirroredWrites;
  const xmp_rt_label* unbounded = nullptr;  ///< A pointer that could lead anywhere.
  const xmp_rt_label* conflict = nullptr;   ///< An array in which iterations may meet.
  const xmp_rt_label* aliased =
      nullptr;  ///< A private variable that a pointer may reach, or the first of several.
  const xmp_rt_label* omitted = nullptr;  ///< A call that the kernel lacks, and that may be reached.
  bool updatesMeet = false;
  bool isRepeatable = false;    ///< It has a footprint, and loads nothing that it stores.
  bool guessesObjects = false;  ///< As an Evaluator's, until a device has tried the guesses.
  Seams seams;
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
  /// Finds the footprint of all iterations, and adds what has no storage to the mirror.
  void placeTouches(std::span<const Touch> touches, std::span<const xmp_rt_access> wanted,
                    const Evaluator& evaluator);
  void addRun(Footprint& footprint, Interval bytes, const xmp_rt_access& access) const;
  /// Joins its runs, and cuts out what is overwritten. `evaluator` has run for so many iterations.
  Footprint finished(Footprint footprint, const Evaluator& evaluator, Index iterations) const;
  const Footprint& keptFootprintOf(Interval iterations) const;
  bool isReached(const xmp_rt_access& call) const;
  void test();

  const xmp_rt_general_kernel* kernel_ = nullptr;
  Request request_;
  AddressSpace* space_ = nullptr;
  bool fetchesIntegers_ = true;
  std::vector<Index> usedWords_;
  std::vector<bool> isAtHome_;  ///< By object.
  std::unique_ptr<Nodes> nodes_ = std::make_unique<Nodes>();
  std::vector<Scan> scans_;
  std::vector<char> scanned_;
  std::vector<Interval> refused_;
  std::vector<Interval> blocks_, regions_;  ///< What held the bytes that it found.
  size_t uncountedBlocks_ = 0;  ///< The other blocks come last, and live on while `countedEnds_` is current.
  long countedEnds_ = -1;
  std::vector<xmp_rt_access> divided_;  ///< The accesses that are worked out anew for each share.
  Footprint common_;                    ///< What the others add to every share.
  mutable std::map<std::pair<Index, Index>, Footprint> footprints_;
};

}  // namespace xmp
