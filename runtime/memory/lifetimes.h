#pragma once

#include "abi.h"
#include "memory/protection.h"

namespace xmp {

/// What the program has told of its memory: the extents that `replicate` gives, and which stack arrays report
/// their end.
class Lifetimes {
 public:
  struct Replica {
    Interval bytes;
    Index origin = 0;  ///< As in xmp_rt_replica.
    bool operator==(const Replica&) const = default;
  };

  /// For the calling thread's stack.
  Lifetimes();

  void beginReplicating(Replica replica) { regions_.push_back(replica); }
  /// Returns what the innermost region replicated.
  Interval endReplicating();
  void allocate(Replica replica);
  /// The object is gone, and so is any hint about it.
  void forget(Interval bytes);
  std::vector<Interval> replicated() const;
  /// The hull of the replicated ranges that hold an address. Empty if none does.
  Interval replicatedAround(Index address) const;
  /// The same, with those whose subscripts count from a pointer.
  Interval replicatedThrough(Index pointer) const;

  /// A bare pointer stands for the replicated data that it points into.
  Interval bytesOf(const xmp_rt_memory& item) const;

  /// Returns the depth to end it with.
  int beginLocal(const xmp_rt_memory& local);
  /// Returns its bytes. Also ends those that a `longjmp` left.
  Interval endLocal(int depth);
  int localCount() const { return static_cast<int>(locals_.size()); }
  /// Forgets those that a `longjmp` left.
  void dropLocalsFrom(int depth) { locals_.resize(depth); }
  /// Stack arrays below this address may be dead, although they have not ended.
  void distrustBelow(Index address);
  /// The stack array that holds an address, and its label. Empty, and null, if none does.
  Interval localAround(Index address) const;
  const xmp_rt_label* labelOfLocal(Index address) const;

  bool isOnStack(Interval bytes) const { return stack_.overlaps(bytes); }
  /// Whether the program acquires these bytes for every use, and reports their end, so that they may stay on
  /// devices. `isWhole`: they are an array or a struct, rather than a pointer's reach.
  bool mayStayOnDevices(Interval bytes, bool isWhole) const;

  /// The stack from here up belongs to callers that get their data back on return.
  Index outerStack = XMP_RT_FAR;

 private:
  const xmp_rt_memory* localAt(Index address) const;

  Interval stack_;
  std::vector<Replica> regions_, allocated_;
  std::vector<xmp_rt_memory> locals_;  ///< One that is distrusted has no label.
};

/// The memory that a loop can validly use through a pointer.
struct Reach {
  Interval bytes;
  /// If not, the bytes can only be read, and some may belong to others, who never acquire them.
  bool isOneObject = false;
};

/// `used` bounds the addresses that the loop's subscripts give. A test on data may skip any of them.
Reach reachOf(Index pointer, Interval used, const Lifetimes& lifetimes, const Protection& protection);
/// The same where the subscripts have no bound. Empty if nothing tells.
Interval extentOf(Index pointer, const Lifetimes& lifetimes);

}  // namespace xmp
