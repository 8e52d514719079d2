#pragma once

#include "comm/node_set.h"
#include "memory/coherence.h"

namespace xmp {

/// For a loop that nodes share as host code: which iteration last wrote each byte of some variables.
class LastWriters {
 public:
  /// An iteration is known by `count` numbers, which compare as the serial program orders the iterations.
  LastWriters(Coherence& memory, int count) : memory_(memory), iteration_(count, XMP_RT_ABSENT) {}

  /// `isNoted`: as far as the compiler sees, noteWrite() is called for each write to it.
  void watch(Interval variable, bool isNoted);
  void startIteration(const Index* numbers);
  /// A write that changes a byte needs no note.
  void noteWrite(Interval bytes);
  /// Collective. Gives each byte the value of its last writer, if it has one. A variable whose size
  /// differs between the nodes has no serial value, and is left alone.
  void settle(const NodeSet& nodes);

 private:
  struct Watched {
    Interval bytes;
    std::vector<char> seen;
    bool isComparedWhole = true;  ///< After each iteration. Otherwise only as far as `records` go.
    /// For each byte up to the last written: its writer's numbers, and then room for its value.
    std::vector<Index> records{};
  };

  void note(Watched& variable, Interval offsets) const;
  void noteChanges(Watched& variable, Index bytes) const;
  void settle(Watched& variable, const NodeSet& nodes) const;
  Index recordLength() const { return std::ssize(iteration_) + 1; }
  Index recordsOf(const Watched& variable) const { return std::ssize(variable.records) / recordLength(); }

  Coherence& memory_;
  std::vector<Watched> variables_;
  std::vector<Index> iteration_;
};

}  // namespace xmp
