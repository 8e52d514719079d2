#include "general/last_values.h"

#include <llvm/Analysis/PostDominators.h>

#include "general/analysis/variance.h"

namespace xmp::general {
namespace {

/// These take a variable's number. The first follows each write, and the second is told whether there was
/// one.
constexpr const char* kSets = "xmp.sets";
constexpr const char* kIsSet = "xmp.is_set";

/// Whether all iterations come to a block, or none does.
bool isReachedAlike(BasicBlock* block, const llvm::PostDominatorTree& later, Variance& variance) {
  llvm::SetVector<BasicBlock*> deciding;
  deciding.insert(block);
  for (size_t next = 0; next < deciding.size(); ++next)
    for (BasicBlock& each : *block->getParent()) {
      const auto leadsThere = [&](BasicBlock* way) { return later.dominates(deciding[next], way); };
      if (llvm::none_of(llvm::successors(&each), leadsThere) ||
          llvm::all_of(llvm::successors(&each), leadsThere))
        continue;
      if (variance.of(each.getTerminator()->getOperand(0)) != Variance::Kind::Fixed) return false;
      deciding.insert(&each);
    }
  return true;
}

}  // namespace

void keepLast(const Kernel& kernel, llvm::CallInst& marker, llvm::AllocaInst& copy, Value* original,
              llvm::ArrayRef<Instruction*> writes) {
  Value* number = marker.getArgOperand(0);
  Value* bytes = marker.getArgOperand(2);
  const auto setsAll = [&](const Instruction* each) {
    return isa<llvm::StoreInst>(each) && each->getFunction() == kernel.iteration &&
           each->getOperand(1) == &copy &&
           bytesOf(each->getOperand(0)->getType(), *kernel.module) == constantOf(bytes);
  };
  Builder builder(&copy);
  Value* last = &copy;
  Value* isSet = nullptr;
  if (!writes.empty() && llvm::all_of(writes, setsAll)) {
    last = builder.Insert(copy.clone());
    isSet = builder.CreateAlloca(builder.getInt1Ty());
    builder.CreateStore(builder.getFalse(), isSet);
    for (Instruction* write : writes) {
      builder.SetInsertPoint(write);
      builder.CreateStore(write->getOperand(0), last);
      builder.CreateStore(builder.getTrue(), isSet);
      callMarker(builder, kSets, number);
    }
  }
  for (llvm::ReturnInst* end : allOf<llvm::ReturnInst>(*kernel.iteration)) {
    builder.SetInsertPoint(end);
    Value* beyond =
        builder.CreateSub(kernel.number(), kernel.word(builder, builder.getInt64Ty(), XMP_RT_WORD_LAST));
    Value* copies = builder.CreateIsNull(beyond);
    if (isSet != nullptr) {
      Value* flag = builder.CreateLoad(builder.getInt1Ty(), isSet);
      callMarker(builder, kIsSet, {number, flag});
      copies = builder.CreateAnd(copies, flag);
    }
    builder.SetInsertPoint(llvm::SplitBlockAndInsertIfThen(copies, end, false));
    // The offset is 0, but shows that no other iteration writes there.
    builder.CreateMemCpy(builder.CreatePtrAdd(original, beyond), {}, last, {}, bytes);
  }
}

std::optional<long> settleLastValues(Kernel& kernel) {
  std::vector<llvm::CallInst*> markers = allOf<llvm::CallInst>(*kernel.iteration);
  std::erase_if(markers, [](llvm::CallInst* each) { return !calls(each, kSets) && !calls(each, kIsSet); });
  if (markers.empty()) return std::nullopt;
  const llvm::PostDominatorTree later(*kernel.iteration);
  Variance variance(kernel);
  for (llvm::CallInst* end : markers) {
    if (!calls(end, kIsSet) || isa<llvm::ConstantInt>(end->getArgOperand(1))) continue;
    // The blocks that are sure to lead to a write. The optimiser may have copied one into both arms of a
    // test.
    llvm::SetVector<BasicBlock*> writers;
    for (llvm::CallInst* each : markers)
      if (calls(each, kSets) && each->getArgOperand(0) == end->getArgOperand(0))
        writers.insert(each->getParent());
    for (size_t next = 0; next < writers.size(); ++next)
      for (BasicBlock* before : llvm::predecessors(writers[next]))
        if (llvm::all_of(llvm::successors(before), [&](BasicBlock* each) { return writers.contains(each); }))
          writers.insert(before);
    const auto isAlike = [&](BasicBlock* writer) {
      const auto comesFirst = [&](BasicBlock* other) {
        return variance.loops.dominatorsOf(writer).properlyDominates(other, writer);
      };
      return llvm::any_of(writers, comesFirst) || isReachedAlike(writer, later, variance);
    };
    if (!llvm::all_of(writers, isAlike)) return constantOf(end->getArgOperand(0));
  }
  for (llvm::CallInst* each : markers) each->eraseFromParent();
  simplify(kernel);
  return std::nullopt;
}

}  // namespace xmp::general
