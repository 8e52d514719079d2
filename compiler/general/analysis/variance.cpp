#include "general/analysis/variance.h"

namespace xmp::general {

Variance::Kind Variance::of(Value* address) {
  const unsigned traits = traitsOf(address);
  // One index may be unflattened into several subscripts.
  if ((traits & kLinear) != 0 || ((traits & kQuotient) != 0 && (traits & kRemainder) != 0))
    return Kind::Follows;
  return traits == 0 ? Kind::Fixed : Kind::Unknown;
}

unsigned Variance::traitsOf(Value* value) {
  if (value == kernel_.number()) return kLinear;
  if (isa<llvm::Constant>(value) || value == kernel_.words()) return 0;
  auto* instruction = dyn_cast<Instruction>(value);
  if (instruction == nullptr) return kOpaque;
  if (const auto [entry, isNew] = known_.try_emplace(value, kOpaque); !isNew) return entry->second;
  const unsigned traits = findTraits(instruction);
  return known_[value] = traits;
}

unsigned Variance::traitsOfPhi(llvm::PHINode* phi) {
  const std::optional<Induction> induction = loops.inductionOf(phi);
  if (!induction)
    return kOpaque |
           (llvm::all_of(phi->incoming_values(), [&](Value* each) { return of(each) == Kind::Follows; })
                ? kLinear
                : 0U);
  unsigned traits = traitsOf(induction->start);
  if (!induction->isRegular || traitsOf(induction->steps[0].amount) != 0) traits |= kOpaque;
  // A counter has a range of its own only if both of its ends move.
  const auto* branch = dyn_cast<llvm::BranchInst>(phi->getParent()->getTerminator());
  auto* test = branch != nullptr && branch->isConditional() ? dyn_cast<llvm::ICmpInst>(branch->getCondition())
                                                            : nullptr;
  if (traits != 0 && test != nullptr && withoutExtension(test->getOperand(0)) == phi &&
      traitsOf(test->getOperand(1)) == 0 && (!induction->isRegular || constantOf(induction->steps[0].amount)))
    return kOpaque;
  return traits;
}

unsigned Variance::findTraits(Instruction* instruction) {
  if (auto* phi = dyn_cast<llvm::PHINode>(instruction)) return traitsOfPhi(phi);
  if (isa<llvm::AllocaInst>(instruction) || instruction->mayWriteToMemory()) return kOpaque;
  unsigned all = 0;
  for (Value* operand : instruction->operands()) all |= traitsOf(operand);
  if (all == 0) return 0;
  const bool isLinear = (all & kLinear) != 0;
  switch (instruction->getOpcode()) {
    case Instruction::Add:
    case Instruction::Sub:
    case Instruction::Mul:
    case Instruction::Shl:
    case Instruction::GetElementPtr:
    case Instruction::SExt:
    case Instruction::ZExt:
    case Instruction::PtrToInt:
    case Instruction::IntToPtr: return all;
    case Instruction::Trunc:
      return instruction->getType()->getIntegerBitWidth() >= 32 ||
                     instruction->getOperand(0)->getType()->isIntegerTy(64)
                 ? all
                 : kOpaque;
    case Instruction::SDiv:
    case Instruction::UDiv:
    case Instruction::LShr:
    case Instruction::AShr: return kOpaque | (isLinear ? kQuotient : all);
    case Instruction::SRem:
    case Instruction::URem:
    case Instruction::And: return kOpaque | (isLinear ? kRemainder : all);
    default: return kOpaque;
  }
}

}  // namespace xmp::general
