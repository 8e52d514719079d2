#pragma once

#include "general/llvm.h"

namespace xmp::general {

/// A value that each turn of a loop moves on.
struct Induction {
  struct Step {
    Instruction* instruction = nullptr;
    Value* amount = nullptr;
    long scale = 1;
  };
  Value* start = nullptr;
  BasicBlock* entry = nullptr;  ///< From which it has that.
  std::vector<Step> steps{};    ///< A turn may take any of them, any number of times, unless:
  bool isRegular = false;       ///< it takes the only one, once.
};

/// A loop that runs while its counter, which ascends by a constant, is below a bound.
struct Count {
  llvm::PHINode* counter = nullptr;
  Value* start = nullptr;
  Value* bound = nullptr;
  long step = 1;
  bool isInclusive = false;
  BasicBlock* body = nullptr;
};

/// The control flow of a kernel's functions, which must not change meanwhile.
class Loops {
 public:
  const llvm::DominatorTree& dominatorsOf(BasicBlock* block) { return factsOf(block).dominators; }
  llvm::Loop* around(BasicBlock* block) { return factsOf(block).loops.getLoopFor(block); }
  std::optional<Induction> inductionOf(llvm::PHINode* phi);
  std::optional<Count> countOf(llvm::Loop* loop);
  /// The pointer that an ascending one must be short of, for its loop to come to a block. Null if none is
  /// known.
  Value* endOf(llvm::PHINode* pointer, BasicBlock* where);
  /// The block from which the loops around one start, or itself if there are none. Null if a turn may skip
  /// it.
  BasicBlock* beforeItsLoops(BasicBlock* block);
  /// Whether only the loops around it can keep a block from running.
  bool isUnconditional(BasicBlock* block);

 private:
  struct Facts {
    explicit Facts(Function& function) : dominators(function), loops(dominators) {}
    llvm::DominatorTree dominators;
    llvm::LoopInfo loops;
  };
  Facts& factsOf(BasicBlock* block) {
    return facts_.try_emplace(block->getParent(), *block->getParent()).first->second;
  }

  std::map<const Function*, Facts> facts_;
};

inline Value* withoutExtension(Value* value) {
  return isa<llvm::SExtInst>(value) ? cast<Instruction>(value)->getOperand(0) : value;
}

}  // namespace xmp::general
