#pragma once

#include <map>

#include "comm/node_set.h"
#include "memory/coherence.h"

namespace xmp {

/// For a loop that nodes share as host code: which iteration last wrote each byte of some temporaries.
class LastWriters {
 public:
  /// An iteration is known by `count` numbers, which compare as the serial program orders the iterations.
  LastWriters(const xmp_rt_site* loop, Coherence& memory, int count)
      : loop_(loop), memory_(memory), iteration_(count, XMP_RT_ABSENT) {}

  /// As xmp_rt_loop_watch, xmp_rt_loop_iteration, xmp_rt_loop_wrote and xmp_rt_loop_share.
  void watch(const xmp_rt_scratch& variable, bool isNoted);
  void startIteration(const Index* numbers);
  void noteWrite(Interval bytes, Index base);
  void share(const xmp_rt_scratch& pointee);
  /// Collective. Gives each byte the value of its last writer, if it has one. A variable whose size
  /// differs between the nodes has no serial value, and is left alone.
  void settle(const NodeSet& nodes);

 private:
  struct Watched {
    Index origin = 0;
    Index bytes = -1;  ///< Negative if unknown.
    const xmp_rt_label* label = nullptr;
    Index stride = 1;
    std::vector<Index> pointers{};
    bool isVariable = false;
    std::vector<char> seen{};
    bool isComparedWhole = true;  ///< After each iteration. Otherwise only as far as `recorded` goes.
    Interval recorded{};          ///< Offsets from `origin`.
    /// For each of those: its writer's numbers, and then room for its value.
    std::vector<Index> records{};
  };

  static Watched describe(const xmp_rt_scratch& scratch);
  void cover(Watched& scratch, Interval offsets) const;
  void note(Watched& scratch, Interval offsets) const;
  void noteChanges(Watched& variable, Index bytes) const;
  /// The offsets that this node may use.
  Interval roomOf(Watched& scratch) const;
  /// The offsets of the pointers that have records, and lie within some room.
  static std::vector<Index> pointersIn(const Watched& scratch, Interval room);
  /// Completes the records of what this node wrote.
  void recordValues(Watched& scratch, Interval room) const;
  void settle(Watched& scratch, const NodeSet& nodes) const;
  Index recordLength() const { return std::ssize(iteration_) + 1; }
  std::span<Index> recordOf(Watched& scratch, Index offset) const {
    return std::span(scratch.records)
        .subspan((offset - scratch.recorded.begin) * recordLength(), recordLength());
  }

  const xmp_rt_site* loop_;
  Coherence& memory_;
  std::vector<Watched> watched_;
  std::map<Index, Watched> pointees_;  ///< By origin, until they are shared.
  std::vector<Index> iteration_;
};

}  // namespace xmp
