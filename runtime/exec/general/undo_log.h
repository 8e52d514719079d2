#pragma once

#include "memory/coherence.h"

namespace xmp {

/// The values that some of the program's bytes had before a launch, so that the loop can start again if an
/// iteration fails. The caller holds the gate.
class UndoLog {
 public:
  explicit UndoLog(Coherence& memory) : memory_(memory) {}

  void save(Interval bytes);
  void restore() const;

 private:
  Coherence& memory_;
  std::vector<std::pair<Interval, std::vector<char>>> saved_;
};

}  // namespace xmp
