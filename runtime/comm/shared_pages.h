#pragma once

#include <vector>

#include "base/interval.h"

namespace xmp {

/// Lets the nodes of a host load and store each other's copies of variables.
class SharedPages {
 public:
  /// Collective. The variable starts a page, and shares its last one with nothing. It keeps its address and
  /// its values. Returns, by rank, where this node sees each copy, or null.
  std::vector<char*> share(Interval bytes);
  /// A child of `fork` must get pages of its own.
  void beforeFork();
  void inParentOfFork();
  void inChildOfFork();

 private:
  struct Moved {
    Interval pages;
    std::vector<char> copy{};  ///< During a fork.
  };
  std::vector<Moved> moved_;
};

}  // namespace xmp
