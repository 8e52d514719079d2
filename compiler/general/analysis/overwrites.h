#pragma once

#include "general/analysis/accesses.h"
#include "general/analysis/loops.h"

namespace xmp::general {

/// Stores with which each iteration fills an element of its own, before it could fail. The element starts at
/// `root + constant`, plus the terms, and the iterations' elements adjoin if only their numbers differ.
struct Overwrite {
  Value* root = nullptr;
  std::vector<std::pair<Value*, long>> terms;  ///< With their factors.
  long constant = 0, bytes = 0;
  BasicBlock* where = nullptr;  ///< Of one of the stores.
  /// The branches that lead to the stores, with where each must go.
  std::vector<std::pair<BasicBlock*, BasicBlock*>> edges;
};

std::vector<Overwrite> overwritesOf(const Kernel& kernel, const PointsTo& pointers);

}  // namespace xmp::general
