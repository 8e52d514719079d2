#pragma once

#include "general/analysis/loops.h"
#include "general/kernel.h"
#include "general/symbols.h"
#include "support/linear_forms.h"

namespace xmp::general {

/// Translates the integers, addresses and branches of a kernel's iteration to linear forms. Its atoms are
/// words, symbols and what those point to, as if the loop changed none of them.
class LinearValues {
 public:
  LinearValues(const Kernel& kernel, const Symbols& symbols) : kernel_(kernel), symbols_(symbols) {}

  /// An address is the sum of an atom and an offset.
  linear::Form of(Value* value, BasicBlock* user);
  /// The iterations, and the turns of inner loops, in which a block runs.
  linear::Form domainOf(BasicBlock* block);
  /// The atom from which an address counts.
  std::optional<int> pointerOf(Value* address);

  /// The counter that numbers the iterations.
  static constexpr int kIteration = 1;
  /// One that can stand for a subscript from data.
  static constexpr int kAnyElement = 2;
  /// Each is an unsigned long in C++, made of the launch's arguments and of earlier atoms, which are called
  /// `atomN`.
  std::vector<std::string> atoms;

 private:
  int atomOf(const std::string& text);
  std::optional<int> fixedOf(Value* value);
  std::optional<std::string> textOf(Instruction& instruction);
  linear::Form find(Value* value, BasicBlock* user);
  linear::Form ofArithmetic(llvm::BinaryOperator& operation, BasicBlock* user);
  linear::Form ofPhi(llvm::PHINode* phi, BasicBlock* user);
  linear::Form where(Value* condition, bool holds, BasicBlock* user);
  linear::Form whereContinues(llvm::Loop* loop);
  linear::Form findDomain(BasicBlock* block);
  /// Whether control must come to a block before the iteration ends, or the earlier one runs again.
  bool isCertainAfter(BasicBlock* earlier, const BasicBlock* block);
  int counterOf(const llvm::Loop* loop);

  const Kernel& kernel_;
  const Symbols& symbols_;
  Loops loops_;
  std::set<const BasicBlock*> live_ = liveBlocksOf(*kernel_.iteration);
  linear::Counters counters_{kAnyElement};
  std::map<const llvm::Loop*, int> counterOfLoop_;
  std::map<const Value*, std::optional<int>> fixed_;
  std::map<std::pair<const Value*, const llvm::Loop*>, linear::Form> forms_;
  std::map<const BasicBlock*, linear::Form> domains_;
};

}  // namespace xmp::general
