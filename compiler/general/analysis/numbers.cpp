#include "general/analysis/numbers.h"

#include <llvm/IR/PatternMatch.h>

namespace xmp::general {

using Compare = llvm::ICmpInst;

int Steps::add(int kind, int a, int b, long value) {
  const int place = static_cast<int>(all.size());
  if (kind != XMP_RT_STEP_UNION)
    if (const auto [known, isNew] = known_.try_emplace({kind, a, b, value}, place); !isNew)
      return known->second;
  all.push_back({kind, a, b, value});
  return place;
}

const Numbers::Fact* Numbers::with(const Fact* earlier, Value* condition, bool holds, BasicBlock* where) {
  using namespace llvm::PatternMatch;
  Value* left = nullptr;
  Value* right = nullptr;
  if (holds ? match(condition, m_LogicalAnd(m_Value(left), m_Value(right)))
            : match(condition, m_LogicalOr(m_Value(left), m_Value(right))))
    return with(with(earlier, left, holds, where), right, holds, where);
  if (match(condition, m_Not(m_Value(left)))) return with(earlier, left, !holds, where);
  // So Clang reads a bool.
  if (match(condition, m_Trunc(m_Value(left))) && isa<llvm::LoadInst>(left) &&
      left->getType()->isIntegerTy(8) &&
      (cast<llvm::LoadInst>(left)->hasMetadata(llvm::LLVMContext::MD_range) || holds))
    return &facts_.emplace_back(Fact{left, llvm::Constant::getNullValue(left->getType()),
                                     holds ? Compare::ICMP_NE : Compare::ICMP_EQ, earlier, where});
  auto* test = dyn_cast<Compare>(condition);
  if (test == nullptr || !test->getOperand(0)->getType()->isIntegerTy()) return earlier;
  return &facts_.emplace_back(Fact{test->getOperand(0), test->getOperand(1),
                                   holds ? test->getPredicate() : test->getInversePredicate(), earlier,
                                   where});
}

const Numbers::Fact* Numbers::with(const Fact* earlier, llvm::SwitchInst& choice, BasicBlock* where) {
  using namespace llvm::PatternMatch;
  // LLVM rotates a value whose cases are evenly spaced.
  Value* tested = nullptr;
  uint64_t turn = 0;
  if (!match(choice.getCondition(), m_FShl(m_Value(tested), m_Deferred(tested), m_ConstantInt(turn))))
    tested = choice.getCondition();
  const bool isDefault = choice.getDefaultDest() == where;
  for (const auto& each : choice.cases())
    if (isDefault || each.getCaseSuccessor() == where)
      earlier = &facts_.emplace_back(
          Fact{tested, llvm::ConstantInt::get(tested->getType(), each.getCaseValue()->getValue().rotr(turn)),
               isDefault ? Compare::ICMP_NE : Compare::ICMP_EQ, earlier, where});
  return earlier;
}

const Numbers::Fact* Numbers::factsIn(BasicBlock* block) {
  if (const auto known = byBlock_.find(block); known != byBlock_.end()) return known->second;
  const llvm::DomTreeNode* above = loops.dominatorsOf(block).getNode(block)->getIDom();
  const Fact* facts = above != nullptr ? factsIn(above->getBlock()) : nullptr;
  // A loop's header has further predecessors, which come after it.
  const auto entries =
      llvm::to_vector(llvm::make_filter_range(llvm::predecessors(block), [&](BasicBlock* each) {
        return !loops.dominatorsOf(block).dominates(block, each);
      }));
  BasicBlock* before = entries.size() == 1 ? entries.front() : nullptr;
  if (auto* choice = before != nullptr ? dyn_cast<llvm::SwitchInst>(before->getTerminator()) : nullptr)
    facts = with(facts, *choice, block);
  if (const auto* branch = before != nullptr ? dyn_cast<llvm::BranchInst>(before->getTerminator()) : nullptr;
      branch != nullptr && branch->isConditional())
    facts = with(facts, branch->getCondition(), branch->getSuccessor(0) == block, block);
  return byBlock_[block] = facts;
}

int Numbers::refined(int range, Value* value, llvm::CmpInst::Predicate predicate, int other) {
  if (auto* phi = dyn_cast<llvm::PHINode>(value); phi != nullptr && predicate == Compare::ICMP_NE)
    if (llvm::Loop* loop = loops.around(phi->getParent());
        loop != nullptr && loops.countOf(loop).value_or(Count()).counter == phi &&
        other == of(loops.countOf(loop).value_or(Count()).bound, phi->getParent()))
      predicate = Compare::ICMP_SLT;
  if (predicate == Compare::ICMP_NE) return steps_.operate(range, XMP_RT_UNEQUAL, other);
  if (predicate == Compare::ICMP_EQ)
    return steps_.operate(steps_.operate(range, XMP_RT_AT_LEAST, other), XMP_RT_AT_MOST, other);
  const bool isBelow = Compare::isLT(predicate) || Compare::isLE(predicate);
  const long gap = llvm::CmpInst::isStrictPredicate(predicate) ? 1 : 0;
  const int limit = steps_.operate(other, isBelow ? '-' : '+', steps_.constant(gap));
  if (llvm::CmpInst::isSigned(predicate))
    return steps_.operate(range, isBelow ? XMP_RT_AT_MOST : XMP_RT_AT_LEAST, limit);
  return isBelow ? steps_.operate(range, XMP_RT_BELOW_UNSIGNED,
                                  steps_.operate(other, '+', steps_.constant(1 - gap)))
                 : steps_.operate(range, XMP_RT_ABOVE_UNSIGNED, limit);
}

int Numbers::of(Value* value, const Fact* facts) {
  if (const std::optional<long> known = constantOf(value)) return steps_.constant(*known);
  if (const auto known = known_.find({value, facts}); known != known_.end()) return known->second;
  if (!value->getType()->isIntegerTy() || value->getType()->getIntegerBitWidth() > 64 ||
      !open_.insert(value).second)
    return steps_.anything();
  auto* instruction = dyn_cast<Instruction>(value);
  int range = value == kernel_.number() ? steps_.add(XMP_RT_STEP_ITERATION)
              : instruction != nullptr  ? unrefined(instruction, facts)
                                        : steps_.anything();
  for (const Fact* fact = facts; fact != nullptr; fact = fact->earlier) {
    if (withoutExtension(fact->left) == value)
      range = refined(range, value, fact->predicate, of(fact->right, fact->earlier));
    if (withoutExtension(fact->right) == value)
      range = refined(range, value, llvm::CmpInst::getSwappedPredicate(fact->predicate),
                      of(fact->left, fact->earlier));
  }
  open_.erase(value);
  return known_[{value, facts}] = range;
}

int Numbers::distanceOf(llvm::PHINode* phi, const Induction& induction, BasicBlock* where) {
  int step = -1;
  for (const Induction::Step& each : induction.steps) {
    const int own =
        steps_.operate(of(each.amount, each.instruction->getParent()), '*', steps_.constant(each.scale));
    step = step < 0 ? own : steps_.operate(step, '|', own);
  }
  if (step < 0) return steps_.constant(0);
  const std::optional<Count> count =
      induction.isRegular ? loops.countOf(loops.around(phi->getParent())) : std::nullopt;
  if (!count || count->counter == phi) return steps_.add(XMP_RT_STEP_SWEEP, steps_.constant(0), step);
  // The counter's last value in the body, and so the most turns before the last.
  const int last =
      steps_.operate(of(count->bound, phi->getParent()), '-', steps_.constant(count->isInclusive ? 0 : 1));
  int turns = steps_.operate(steps_.operate(last, '-', of(count->start, phi->getParent())), '/',
                             steps_.constant(count->step));
  if (where == nullptr || !loops.dominatorsOf(phi->getParent()).dominates(count->body, where))
    turns = steps_.operate(turns, '+', steps_.constant(1));
  turns = steps_.operate(steps_.operate(steps_.constant(0), '|', turns), XMP_RT_AT_LEAST, steps_.constant(0));
  return steps_.operate(steps_.constant(0), '|',
                        steps_.operate(turns, '*', steps_.operate(step, '|', steps_.constant(0))));
}

int Numbers::ofPhi(llvm::PHINode* phi, const Fact* facts) {
  if (const std::optional<Induction> induction = loops.inductionOf(phi)) {
    const int start = of(induction->start, induction->entry);
    const int distance = distanceOf(phi, *induction, facts != nullptr ? facts->where : nullptr);
    // A sum would lose the one bound that a sweep has.
    const int swept = steps_.add(XMP_RT_STEP_SWEEP, start, distance);
    return steps_.operate(steps_.operate(swept, XMP_RT_AT_LEAST, steps_.operate(start, '+', distance)),
                          XMP_RT_AT_MOST, steps_.operate(start, '+', distance));
  }
  int range = -1;
  for (unsigned at = 0; at < phi->getNumIncomingValues(); ++at) {
    const int own = of(phi->getIncomingValue(at), phi->getIncomingBlock(at));
    range = range < 0 ? own : steps_.operate(range, '|', own);
  }
  return range;
}

int Numbers::arithmetic(llvm::BinaryOperator* binary, const Fact* facts) {
  static const std::map<unsigned, long> kOperators{{Instruction::Add, '+'},
                                                   {Instruction::Sub, '-'},
                                                   {Instruction::Mul, '*'},
                                                   {Instruction::SDiv, '/'},
                                                   {Instruction::UDiv, '/'},
                                                   {Instruction::SRem, '%'},
                                                   {Instruction::URem, XMP_RT_MODULO},
                                                   {Instruction::Shl, '<'},
                                                   {Instruction::AShr, '>'},
                                                   {Instruction::LShr, '>'},
                                                   {Instruction::And, '&'},
                                                   {Instruction::Or, XMP_RT_OR_BITS},
                                                   {Instruction::Xor, XMP_RT_XOR_BITS}};
  const unsigned opcode = binary->getOpcode();
  const long bits = binary->getType()->getIntegerBitWidth();
  const bool isUnsigned =
      opcode == Instruction::UDiv || opcode == Instruction::URem || opcode == Instruction::LShr;
  const auto operand = [&](unsigned at) {
    const int range = of(binary->getOperand(at), facts);
    return isUnsigned ? steps_.add(XMP_RT_STEP_UNSIGNED, range, 0, bits) : range;
  };
  const int left = operand(0);
  int result = steps_.operate(left, kOperators.at(opcode), operand(1));
  const bool mayWrap =
      isUnsigned || (isa<llvm::OverflowingBinaryOperator>(binary) && !binary->hasNoSignedWrap());
  return mayWrap && bits < 64 ? steps_.add(XMP_RT_STEP_FIT, result, 0, bits) : result;
}

int Numbers::unrefined(Instruction* instruction, const Fact* facts) {
  const long bits = instruction->getType()->getIntegerBitWidth();
  const auto operand = [&](unsigned at) { return of(instruction->getOperand(at), facts); };
  if (bits == 1) return steps_.operate(steps_.constant(-1), '|', steps_.constant(0));
  if (const std::optional<long> word = kernel_.wordOf(instruction))
    return steps_.add(XMP_RT_STEP_WORD, 0, static_cast<int>(bits / 8), *word);
  if (auto* load = dyn_cast<llvm::LoadInst>(instruction); load != nullptr && bits % 8 == 0)
    return loader_(load);
  if (auto* phi = dyn_cast<llvm::PHINode>(instruction)) return ofPhi(phi, facts);
  if (auto* binary = dyn_cast<llvm::BinaryOperator>(instruction)) return arithmetic(binary, facts);
  // A narrow counter may wrap, so only its type bounds it.
  if (const auto* narrow =
          isa<llvm::SExtInst>(instruction) ? dyn_cast<llvm::PHINode>(instruction->getOperand(0)) : nullptr;
      narrow != nullptr && narrow->getType()->getIntegerBitWidth() < 32) {
    const long limit = 1L << (narrow->getType()->getIntegerBitWidth() - 1);
    return steps_.operate(steps_.operate(operand(0), XMP_RT_AT_LEAST, steps_.constant(-limit)),
                          XMP_RT_AT_MOST, steps_.constant(limit - 1));
  }
  if (isa<llvm::SExtInst, llvm::FreezeInst>(instruction)) return operand(0);
  if (isa<llvm::ZExtInst>(instruction))
    return steps_.add(XMP_RT_STEP_UNSIGNED, operand(0), 0,
                      instruction->getOperand(0)->getType()->getIntegerBitWidth());
  if (isa<llvm::TruncInst>(instruction) && bits < 64) return steps_.add(XMP_RT_STEP_FIT, operand(0), 0, bits);
  if (auto* choice = dyn_cast<llvm::SelectInst>(instruction)) {
    BasicBlock* where = facts != nullptr ? facts->where : nullptr;
    const int yes = of(choice->getTrueValue(), with(facts, choice->getCondition(), true, where));
    return steps_.operate(yes, '|',
                          of(choice->getFalseValue(), with(facts, choice->getCondition(), false, where)));
  }
  if (const auto* extreme = dyn_cast<llvm::MinMaxIntrinsic>(instruction);
      extreme != nullptr && extreme->isSigned()) {
    const int left = operand(0);
    return steps_.operate(
        left, extreme->getIntrinsicID() == llvm::Intrinsic::smin ? XMP_RT_LEAST : XMP_RT_MOST, operand(1));
  }
  return steps_.anything();
}

bool Numbers::isFormula(Value* value, int depth) const {
  constexpr int kMostDepth = 8;
  if (isa<llvm::ConstantInt>(value) || value == kernel_.number() || kernel_.wordOf(value)) return true;
  return depth < kMostDepth && isa<llvm::BinaryOperator, llvm::CastInst>(value) &&
         llvm::all_of(
             cast<Instruction>(value)->operands(), [&](Value* each) { return isFormula(each, depth + 1); });
}

std::vector<int> Numbers::guardsOf(BasicBlock* where) {
  std::vector<int> guards;
  for (const Fact* fact = factsIn(where); fact != nullptr; fact = fact->earlier)
    if (isFormula(fact->left) && isFormula(fact->right) && kernel_.wordOf(fact->left) != XMP_RT_WORD_ATOMIC) {
      const int left = of(fact->left, fact->earlier);
      guards.push_back(refined(left, fact->left, fact->predicate, of(fact->right, fact->earlier)));
    }
  return guards;
}

int Numbers::detourOf(BasicBlock* from, BasicBlock* to) {
  const auto* branch = dyn_cast<llvm::BranchInst>(from->getTerminator());
  const Fact* fact = branch != nullptr && branch->isConditional()
                         ? with(nullptr, branch->getCondition(), branch->getSuccessor(0) != to, from)
                         : nullptr;
  if (fact == nullptr || !isFormula(fact->left) || !isFormula(fact->right)) return steps_.anything();
  const int left = of(fact->left, fact->earlier);
  return refined(left, fact->left, fact->predicate, of(fact->right, fact->earlier));
}

int Numbers::reachOf(BasicBlock* where) {
  int all = steps_.constant(0);
  for (const Fact* fact = factsIn(where); fact != nullptr; fact = fact->earlier) {
    const int left = of(fact->left, fact->earlier);
    all = steps_.operate(all, XMP_RT_LEAST,
                         refined(left, fact->left, fact->predicate, of(fact->right, fact->earlier)));
  }
  return all;
}

}  // namespace xmp::general
