#pragma once

#include <cstring>
#include <unordered_map>

#include "plan/inspect/address_space.h"
#include "plan/inspect/walk.h"

namespace xmp {

/// Some bytes, and what holds them.
struct Piece {
  enum class Owner {
    Object,
    Variable,  ///< One whose size the compiler gave.
    Stranger,  ///< An object beside the pointer's own. It is likely to be someone else's, who may write it.
    None
  };
  Interval bytes, around;
  Owner owner = Owner::None;
};

/// Values that an evaluation has read: `count` of `width` bytes, `stride` apart.
struct Scan {
  Index first = 0, stride = 0, count = 0;
  int width = 0;
  bool isOfPointers = false;

  Interval hull() const { return {first, first + ((count - 1) * stride) + width}; }
};

/// Runs a general kernel's address program on the host's memory. Its results may be too large, but never too
/// small, if the iterations change nothing that it reads.
class Evaluator {
 public:
  /// Is asked before anything is read. It may refuse integers, which can then be anything.
  using Reader = std::function<bool(const Scan&, const Piece&)>;

  /// It works out only what `accesses` need. The arguments must outlive it.
  Evaluator(const xmp_rt_general_kernel& kernel, std::span<const Index> words, AddressSpace& space,
            std::span<const xmp_rt_access> accesses, Reader reader);

  /// `nodes`, unless null, gets the small blocks that a walk only reads. They are then among no access's
  /// pieces, and the reader is not asked about their pointers.
  void run(Interval iterations, Nodes* nodes = nullptr);
  /// The words that the results depend on.
  std::vector<Index> usedWords() const;
  Range numberAt(int step) const { return numbers_[step]; }
  void forEachPiece(const xmp_rt_access& access, const std::function<void(const Piece&)>& visit);
  /// The bytes that so many iterations certainly fill, by an access of that kind. They are those of the last
  /// run.
  Interval filledBy(const xmp_rt_access& overwrite, Index iterations) const;
  /// Those of a step's addresses that lie among a loaded file's code and constants.
  std::vector<Index> pointsAt(int step) const;
  /// Whether a step's addresses come from walking a list or a tree.
  static std::vector<bool> walkedSteps(const xmp_rt_general_kernel& kernel);
  /// Whether it reads pointers from places that the data bound, or that nothing does.
  static bool mayReadUnusedPointers(const xmp_rt_general_kernel& kernel);

  bool isUnbounded = false;  ///< Some access could reach any memory.
  /// Some pointer stands past its object's start, and its subscripts may leave it. It may be meant for
  /// another.
  bool guessesObjects = false;
  /// Whether a pointer to a block's end is meant for that block alone, if another pointer leads into it.
  bool trustsEnds = false;

 private:
  struct Addresses : Lattice {
    Index pointer = 0;  ///< From which they were reached.
    Interval object{};
    bool isVariable = false;
    bool isFromStart = false;  ///< They count from a pointer to the object's start, so cannot leave it.
  };
  struct Set {
    std::vector<Addresses> all;
    std::unordered_map<Index, size_t> byObject;  ///< Once there are many.
    size_t taken = 0;                            ///< How many of its operand's it has had.
    bool isRead = false;                         ///< So its members can no longer change.
  };

  /// Ranges of addresses, in ascending order. Each reaches as high as any before it.
  using Ends = std::vector<Range>;

  static Ends endsIn(const Set& set);
  Range numberOf(const xmp_rt_step& step, Interval iterations);
  bool isAstray(const Set& set) const;
  Range load(const xmp_rt_step& step);
  /// Whether the step had anything new to take.
  bool advance(int place, Walk* walk);
  Addresses pointingAt(Index pointer);
  /// Includes the pointer that lies at an address.
  void follow(Set& set, Index link);
  bool endsVector(Index link, Interval elements);
  bool isEndOfUsed(const Addresses& addresses) const;
  static void include(Set& set, Addresses more);
  template <class Visit>
  void resolve(const Addresses& addresses, Index bytes, bool mayStray, Visit visit);
  template <class Visit>
  bool scan(const Addresses& addresses, int width, bool isOfPointers, Visit visit);

  std::span<const xmp_rt_step> steps_;
  std::span<const Index> words_;
  std::span<const xmp_rt_access> accesses_;
  AddressSpace& space_;
  Reader reader_;
  std::vector<int> needed_;
  std::vector<Range> numbers_;
  std::vector<Set> sets_;
  bool hasCycles_ = false;
  std::vector<bool> isWalked_;
};

inline bool stores(const xmp_rt_access& access) {
  return access.kind == XMP_RT_STORES || access.kind == XMP_RT_STORES_REALS;
}

inline bool isOfEnds(const xmp_rt_access& access) {
  return access.kind == XMP_RT_LOADS_ENDS || access.kind == XMP_RT_STORES_ENDS;
}

/// The signed integer of this many bytes.
Index integerAt(const void* address, Index bytes);

inline Index pointerAt(Index address) {
  Index pointer = 0;
  std::memcpy(&pointer, pointerTo(address), sizeof pointer);
  return pointer;
}
inline bool mayBePointer(Index value) { return value > 0 && value < XMP_RT_FAR / 2; }

}  // namespace xmp
