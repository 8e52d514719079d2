#pragma once

#include "general/analysis/loops.h"
#include "general/kernel.h"

namespace xmp::general {

/// How an address differs between iterations.
class Variance {
 public:
  enum class Kind {
    Fixed,    ///< All have the same ones.
    Follows,  ///< It is a formula in which the index stands as it does where each has elements of its own.
    Unknown,
  };

  explicit Variance(const Kernel& kernel) : kernel_(kernel) {}
  Kind of(Value* address);

  Loops loops;

 private:
  enum Traits : unsigned { kLinear = 1, kOpaque = 2, kQuotient = 4, kRemainder = 8 };

  unsigned traitsOf(Value* value);
  unsigned traitsOfPhi(llvm::PHINode* phi);
  unsigned findTraits(Instruction* instruction);

  const Kernel& kernel_;
  llvm::DenseMap<const Value*, unsigned> known_;
};

}  // namespace xmp::general
