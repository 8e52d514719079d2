#pragma once

#include "comm/node_set.h"
#include "memory/coherence.h"

namespace xmp {

/// For a loop that nodes share as host code: which iteration last wrote each byte of some variables.
class LastWriters {
 public:
  /// An iteration is known by `count` numbers, which compare as the serial program orders the iterations.
  LastWriters(Coherence& memory, int count) : memory_(memory), iteration_(count, XMP_RT_ABSENT) {}

  void watch(Interval variable);
  void startIteration(const Index* numbers);
  /// A write that changes a byte needs no note.
  void noteWrite(Interval bytes);
  /// Collective. Gives each byte the value of its last writer, if it has one.
  void settle(const NodeSet& nodes);

 private:
  void noteChanges();
  Index recordLength() const { return std::ssize(iteration_) + 1; }

  struct Watched {
    Interval bytes;
    std::vector<char> seen;
    Index firstRecord = 0;
  };
  Coherence& memory_;
  std::vector<Watched> variables_;
  std::vector<Index> iteration_;
  std::vector<Index> records_;  ///< For each byte, its writer's numbers, and then room for its value.
};

}  // namespace xmp
