#include "general/members.h"

#include "general/analysis/accesses.h"

namespace xmp::general {
namespace {

/// The bytes by which a step leads to a member or a base class.
std::optional<long> memberStepOf(const llvm::User* user) {
  const auto* step = dyn_cast<llvm::GetElementPtrInst>(user);
  llvm::APInt offset(64, 0);
  if (step == nullptr || !step->accumulateConstantOffset(step->getDataLayout(), offset)) return std::nullopt;
  const bool isMember = step->getSourceElementType()->isStructTy() && step->getNumIndices() > 1 &&
                        constantOf(step->getOperand(1)) == 0;
  return isMember || step->getSourceElementType()->isIntegerTy(8) ? std::optional(offset.getSExtValue())
                                                                  : std::nullopt;
}

class MemberUses {
 public:
  MemberUses(const Kernel& kernel, llvm::CallInst& marker)
      : marker_(marker), bytes_(constantOf(marker.getArgOperand(2)).value()) {
    Value* object = marker.getArgOperand(1);
    for (; isa<Instruction>(object) && memberStepOf(cast<Instruction>(object));
         object = cast<Instruction>(object)->getOperand(0))
      start_ += memberStepOf(cast<Instruction>(object)).value_or(0);
    Shapes shapes(kernel);
    functions_ = functionsFrom(*kernel.iteration);
    if (!isa<Instruction>(object)) follow(object, 0);
    for (Instruction* each : allOf(*kernel.iteration))
      if (each->getType()->isPointerTy() && shapes.of(each) == shapes.of(object)) follow(each, 0);
  }

  std::vector<std::pair<llvm::Use*, long>> found;  ///< With their offsets in the member.

 private:
  void follow(Value* pointer, long offset) {
    for (llvm::Use& use : pointer->uses()) {
      auto* user = dyn_cast<Instruction>(use.getUser());
      if (user == nullptr || user == &marker_ || !llvm::is_contained(functions_, user->getFunction()))
        continue;
      if (const std::optional<long> step = memberStepOf(user)) {
        follow(user, offset + *step);
        continue;
      }
      const bool isInside = offset >= start_ && offset < start_ + bytes_;
      if (mayReachUnseen(use, offset, isInside))
        throw Refusal{"it uses the whole of an object whose member is private" + placeOf(*user) +
                      "; declare a variable in the loop instead"};
      if (isInside && !calls(user, kVariableMarker)) found.emplace_back(&use, offset - start_);
    }
  }

  /// A pointer that stands before the member, or at its start, may be one to the whole object.
  bool mayReachUnseen(const llvm::Use& use, long offset, bool isInside) const {
    auto* user = cast<Instruction>(use.getUser());
    if (offset > start_ + bytes_ - 1) return false;
    if (user->getFunction() != marker_.getFunction()) return true;
    for (const Access& access : accessesOf(*user))
      if (const std::optional<long> size = constantOf(access.bytes); access.address == use.get())
        return size && offset + *size > (isInside ? start_ + bytes_ : start_);
    const Function* callee = calleeOf(user);
    if (callee != nullptr) return offset <= start_ && !callee->onlyAccessesInaccessibleMemory();
    if (const auto* element = dyn_cast<llvm::GetElementPtrInst>(user))
      return offset <= start_ && element->getSourceElementType()->isStructTy() &&
             offset + bytesOf(element->getSourceElementType(), *user->getModule()) >
                 (isInside ? start_ + bytes_ : start_);
    return offset == 0 && !isa<llvm::ICmpInst>(user);
  }

  llvm::CallInst& marker_;
  long start_ = 0, bytes_;
  std::vector<Function*> functions_;
};

}  // namespace

void privatiseMember(const Kernel& kernel, llvm::CallInst& marker, bool keepsValue) {
  const MemberUses uses(kernel, marker);
  Value* bytes = marker.getArgOperand(2);
  Builder builder(&kernel.iteration->front().front());
  llvm::AllocaInst* copy =
      builder.CreateAlloca(llvm::ArrayType::get(builder.getInt8Ty(), constantOf(bytes).value()));
  copy->setAlignment(llvm::Align(64));
  for (const auto& [use, offset] : uses.found) use->set(builder.CreatePtrAdd(copy, builder.getInt64(offset)));
  builder.SetInsertPoint(&marker);
  callMarker(builder, kOriginalMarker, {marker.getArgOperand(1), bytes});
  if (keepsValue) builder.CreateMemCpy(copy, {}, marker.getArgOperand(1), {}, bytes);
}

}  // namespace xmp::general
