#include "general/analysis/loops.h"

namespace xmp::general {
namespace {

/// The second is null unless the loop's header ends in a comparison.
std::pair<llvm::BranchInst*, llvm::ICmpInst*> headTestOf(const llvm::Loop& loop) {
  auto* branch = dyn_cast<llvm::BranchInst>(loop.getHeader()->getTerminator());
  return {branch, branch != nullptr && branch->isConditional()
                      ? dyn_cast<llvm::ICmpInst>(branch->getCondition())
                      : nullptr};
}

}  // namespace

std::optional<Induction> Loops::inductionOf(llvm::PHINode* phi) {
  const llvm::Loop* loop = around(phi->getParent());
  if (loop == nullptr || loop->getHeader() != phi->getParent() || loop->getLoopPredecessor() == nullptr ||
      (phi->getType()->isIntegerTy() ? phi->getType()->getIntegerBitWidth() < 32
                                     : !phi->getType()->isPointerTy()))
    return std::nullopt;
  Induction found{phi->getIncomingValueForBlock(loop->getLoopPredecessor()), loop->getLoopPredecessor()};
  llvm::SetVector<Value*> chain;
  for (unsigned at = 0; at < phi->getNumIncomingValues(); ++at)
    if (loop->contains(phi->getIncomingBlock(at))) chain.insert(phi->getIncomingValue(at));
  const bool hasOneWayBack = chain.size() == 1;
  for (size_t next = 0; next < chain.size(); ++next) {
    if (chain[next] == phi) continue;
    auto* link = dyn_cast<Instruction>(chain[next]);
    if (link == nullptr || !loop->contains(link)) return std::nullopt;
    const auto* element = dyn_cast<llvm::GetElementPtrInst>(link);
    if (isa<llvm::PHINode, llvm::SelectInst>(link)) {
      chain.insert(link->op_begin() + (isa<llvm::SelectInst>(link) ? 1 : 0), link->op_end());
      continue;
    }
    if (element != nullptr && element->getNumIndices() == 1) {
      found.steps.push_back(
          {link, link->getOperand(1),
           static_cast<long>(link->getDataLayout().getTypeAllocSize(element->getSourceElementType()))});
    } else if (link->getOpcode() == Instruction::Add || link->getOpcode() == Instruction::Sub) {
      found.steps.push_back({link, link->getOperand(1), link->getOpcode() == Instruction::Add ? 1 : -1});
    } else {
      return std::nullopt;
    }
    chain.insert(link->getOperand(0));
  }
  found.isRegular = hasOneWayBack && chain.size() == 2 && found.steps.size() == 1;
  return found;
}

Value* Loops::endOf(llvm::PHINode* pointer, BasicBlock* where) {
  const llvm::Loop* loop = around(pointer->getParent());
  const auto [branch, test] = headTestOf(*loop);
  const std::optional<Induction> induction = inductionOf(pointer);
  if (test == nullptr || test->getOperand(0) != pointer || !induction || !induction->isRegular ||
      constantOf(induction->steps[0].amount).value_or(0) <= 0)
    return nullptr;
  const bool staysIfTrue = loop->contains(branch->getSuccessor(0));
  const auto staying = staysIfTrue ? test->getPredicate() : test->getInversePredicate();
  BasicBlock* body = branch->getSuccessor(staysIfTrue ? 0 : 1);
  const bool isShort = (staying == llvm::CmpInst::ICMP_NE || llvm::ICmpInst::isLT(staying)) &&
                       !loop->contains(branch->getSuccessor(staysIfTrue ? 1 : 0)) &&
                       dominatorsOf(where).dominates({loop->getHeader(), body}, where);
  return isShort ? test->getOperand(1) : nullptr;
}

std::optional<Count> Loops::countOf(llvm::Loop* loop) {
  const auto [branch, test] = headTestOf(*loop);
  if (test == nullptr || !loop->contains(branch->getSuccessor(0)) || loop->contains(branch->getSuccessor(1)))
    return std::nullopt;
  auto* counter = dyn_cast<llvm::PHINode>(withoutExtension(test->getOperand(0)));
  if (counter == nullptr || counter->getParent() != loop->getHeader() || !counter->getType()->isIntegerTy())
    return std::nullopt;
  const std::optional<Induction> induction = inductionOf(counter);
  if (!induction || !induction->isRegular) return std::nullopt;
  const long step = constantOf(induction->steps[0].amount).value_or(0) * induction->steps[0].scale;
  const auto predicate = test->getPredicate();
  const bool endsAbove = llvm::ICmpInst::isLT(predicate) || llvm::ICmpInst::isLE(predicate) ||
                         (predicate == llvm::CmpInst::ICMP_NE && step == 1);
  if (step <= 0 || !endsAbove) return std::nullopt;
  return Count{counter,
               induction->start,
               test->getOperand(1),
               step,
               llvm::ICmpInst::isLE(predicate),
               branch->getSuccessor(0)};
}

BasicBlock* Loops::beforeItsLoops(BasicBlock* block) {
  const llvm::Loop* loop = around(block);
  if (loop == nullptr) return block;
  const bool isInEachTurn = loop->getLoopLatch() != nullptr && loop->getLoopPredecessor() != nullptr &&
                            dominatorsOf(block).dominates(block, loop->getLoopLatch());
  return isInEachTurn ? beforeItsLoops(loop->getLoopPredecessor()) : nullptr;
}

bool Loops::isUnconditional(BasicBlock* block) {
  BasicBlock* start = beforeItsLoops(block);
  return start != nullptr &&
         llvm::all_of(allOf<llvm::ReturnInst>(*start->getParent()), [&](llvm::ReturnInst* end) {
           return dominatorsOf(start).dominates(start, end->getParent());
         });
}

}  // namespace xmp::general
