#pragma once

#include "general/analysis/accesses.h"
#include "general/analysis/loops.h"

namespace xmp::general {

/// The steps of an address program, each of which is made once.
class Steps {
 public:
  int add(int kind, int a = 0, int b = 0, long value = 0);
  int constant(long value) { return add(XMP_RT_STEP_CONSTANT, 0, 0, value); }
  int anything() { return add(XMP_RT_STEP_ANYTHING); }
  int operate(int a, long op, int b) { return add(XMP_RT_STEP_OPERATE, a, b, op); }

  std::vector<xmp_rt_step> all;

 private:
  std::map<std::tuple<int, int, int, long>, int> known_;
};

/// Makes the steps that bound a kernel's integers. A value's bounds depend on where it is used, since the
/// conditions that lead there narrow them.
class Numbers {
 public:
  /// `loader` gives the step for the integer that a load reads.
  Numbers(const Kernel& kernel, Steps& steps, std::function<int(llvm::LoadInst*)> loader)
      : kernel_(kernel), steps_(steps), loader_(std::move(loader)) {}

  int of(Value* value, BasicBlock* where) { return of(value, factsIn(where)); }
  /// How far an induction has moved from its start, as seen from a block, which may be null. A pointer moves
  /// by bytes.
  int distanceOf(llvm::PHINode* phi, const Induction& induction, BasicBlock* where);
  /// Steps that are empty if the iterations cannot reach a block.
  std::vector<int> guardsOf(BasicBlock* where);
  /// One such step, which also reads what it needs from memory.
  int reachOf(BasicBlock* where);
  /// A step that is empty only if a branch is sure to go to `to`. It reads no memory.
  int detourOf(BasicBlock* from, BasicBlock* to);

  Loops loops;

 private:
  /// A comparison that holds, after those that held before it.
  struct Fact {
    Value *left, *right;
    llvm::CmpInst::Predicate predicate;
    const Fact* earlier;
    BasicBlock* where;
  };

  const Fact* factsIn(BasicBlock* block);
  const Fact* with(const Fact* earlier, Value* condition, bool holds, BasicBlock* where);
  const Fact* with(const Fact* earlier, llvm::SwitchInst& choice, BasicBlock* where);
  int of(Value* value, const Fact* facts);
  int unrefined(Instruction* instruction, const Fact* facts);
  int ofPhi(llvm::PHINode* phi, const Fact* facts);
  int arithmetic(llvm::BinaryOperator* binary, const Fact* facts);
  int refined(int range, Value* value, llvm::CmpInst::Predicate predicate, int other);
  bool isFormula(Value* value, int depth = 0) const;

  const Kernel& kernel_;
  Steps& steps_;
  std::function<int(llvm::LoadInst*)> loader_;
  std::deque<Fact> facts_;
  llvm::DenseMap<const BasicBlock*, const Fact*> byBlock_;
  llvm::DenseMap<std::pair<const Value*, const Fact*>, int> known_;
  std::set<const Value*> open_;
};

}  // namespace xmp::general
