// Takes the code that ends the program out of a kernel. The host runs it, for the earliest iteration that
// gets there.
#include <llvm/ADT/DepthFirstIterator.h>
#include <llvm/Analysis/ValueTracking.h>

#include "general/kernel.h"
#include "general/routines.h"

namespace xmp::general {
namespace {

bool holdsString(const llvm::Type* type) {
  return (type->isStructTy() && cast<llvm::StructType>(type)->hasName() &&
          cast<llvm::StructType>(type)->getName().starts_with("class.std::__cxx11::basic_string")) ||
         llvm::any_of(type->subtypes(), holdsString);
}

/// Copies the blocks beyond one edge into a function of their own, which gets the values that they use from a
/// record.
class FailureCut {
 public:
  FailureCut(Kernel& kernel, BasicBlock& from, BasicBlock& first, const std::set<const BasicBlock*>& live)
      : kernel_(kernel),
        from_(from),
        first_(first),
        live_(live),
        saving_(from.getContext()),
        loading_(from.getContext()) {}

  /// Returns the block that takes the place of those.
  BasicBlock* run() {
    Function* function = kernel_.failures.emplace_back(
        Function::Create(llvm::FunctionType::get(loading_.getVoidTy(), {loading_.getPtrTy()}, false),
                         Function::ExternalLinkage, "xmp.failure", *kernel_.module));
    function->setUWTableKind(llvm::UWTableKind::Default);
    loading_.SetInsertPoint(BasicBlock::Create(from_.getContext(), "", function));
    copies_[&from_] = loading_.GetInsertBlock();
    std::vector<BasicBlock*> blocks;
    for (BasicBlock* block : llvm::depth_first(&first_))
      copies_[block] = blocks.emplace_back(llvm::CloneBasicBlock(block, copies_, "", function));
    BasicBlock* stop = BasicBlock::Create(from_.getContext(), "", from_.getParent());
    saving_.SetInsertPoint(stop);
    endWithFailure(saving_, std::ssize(kernel_.failures), [&](Value* record) {
      record_ = record;
      for (BasicBlock* block : blocks)
        for (Instruction& each : *block) adopt(each, block == blocks.front());
    });
    loading_.CreateBr(blocks.front());
    return stop;
  }

 private:
  void adopt(Instruction& copy, bool isFirst) {
    const Function* callee = calleeOf(&copy);
    if (kernel_.outline.isInTry && callee != nullptr && callee->getName().contains("throw"))
      throw Refusal{"it may throw" + placeOf(copy) +
                    " to a 'try' of its own function, which needs the later iterations not to have run"};
    if (auto* phi = dyn_cast<llvm::PHINode>(&copy))
      for (unsigned at = phi->getNumIncomingValues(); at-- > 0;) {
        const BasicBlock* source = phi->getIncomingBlock(at);
        if (source == &from_ ? !isFirst || static_cast<int>(at) != phi->getBasicBlockIndex(source)
                             : copies_.count(source) == 0)
          phi->removeIncomingValue(at, false);
      }
    for (Value* operand : copy.operands()) carry(operand);
    copy.setDebugLoc({});
    llvm::RemapInstruction(&copy, copies_, llvm::RF_NoModuleLevelChanges);
  }

  /// The places in the record for so many bytes: where they are saved, and where they are loaded.
  std::pair<Value*, Value*> reserve(long bytes) {
    const long offset = std::exchange(used_, used_ + static_cast<long>(llvm::alignTo(bytes, 8)));
    if (used_ > 8L * XMP_RT_FAILURE_WORDS)
      throw Refusal{"the code that ends the program" + placeOf(*first_.getTerminator()) +
                    " uses too much of an iteration's own data"};
    return {saving_.CreatePtrAdd(record_, saving_.getInt64(offset)),
            loading_.CreatePtrAdd(kernel_.failures.back()->getArg(0), loading_.getInt64(offset))};
  }

  void carry(Value* value) {
    if (!isa<Instruction, llvm::Argument>(value) || copies_.count(value) != 0) return;
    const llvm::Align word(8);
    auto* local = dyn_cast<llvm::AllocaInst>(llvm::getUnderlyingObject(value));
    if (local == nullptr || !local->isStaticAlloca() ||
        !isa<llvm::AllocaInst, llvm::GetElementPtrInst>(value)) {
      const auto [saved, loaded] = reserve(bytesOf(value->getType(), *kernel_.module));
      saving_.CreateAlignedStore(value, saved, word);
      copies_[value] = loading_.CreateAlignedLoad(value->getType(), loaded, word);
      return;
    }
    for (Value* operand : cast<Instruction>(value)->operands()) carry(operand);
    Instruction* copy = loading_.Insert(cast<Instruction>(value)->clone());
    copy->setDebugLoc({});
    llvm::RemapInstruction(copy, copies_, llvm::RF_NoModuleLevelChanges);
    copies_[value] = copy;
    if (value != local || llvm::none_of(local->users(), [&](const llvm::User* user) {
          return live_.contains(cast<Instruction>(user)->getParent()) &&
                 !cast<Instruction>(user)->isLifetimeStartOrEnd();
        }))
      return;
    // A string's characters do not travel with it. Its own error messages need only its size.
    const std::function<bool(const llvm::User*)> mayNeedText = [&](const llvm::User* user) {
      const auto* each = cast<Instruction>(user);
      if (each->isLifetimeStartOrEnd() ||
          (calleeOf(each) != nullptr && calleeOf(each)->getName().ends_with("4sizeEv")))
        return false;
      // The block that saves it for an earlier failure is not linked yet.
      return (!live_.contains(each->getParent()) && !llvm::pred_empty(each->getParent())) ||
             (isa<llvm::GetElementPtrInst>(each) && llvm::any_of(each->users(), mayNeedText));
    };
    if (holdsString(local->getAllocatedType()) && llvm::any_of(local->users(), mayNeedText))
      throw Refusal{"the code that ends the program" + placeOf(*first_.getTerminator()) +
                    " uses a string of an iteration's own"};
    const auto bytes =
        static_cast<long>(local->getAllocationSize(kernel_.module->getDataLayout())->getFixedValue());
    const auto [saved, loaded] = reserve(bytes);
    saving_.CreateMemCpy(saved, word, local, local->getAlign(), bytes);
    loading_.CreateMemCpy(copy, local->getAlign(), loaded, word, bytes);
  }

  Kernel& kernel_;
  BasicBlock &from_, &first_;
  const std::set<const BasicBlock*>& live_;
  Builder saving_, loading_;
  Value* record_ = nullptr;
  long used_ = 8;
  llvm::ValueToValueMapTy copies_;
};

}  // namespace

void endWithFailure(Builder& builder, long kind, const std::function<void(Value*)>& fill) {
  llvm::Module& module = *builder.GetInsertBlock()->getModule();
  Value* record = builder.CreateCall(module.getOrInsertFunction(kFailureRecord, builder.getPtrTy()));
  builder.CreateStore(builder.getInt64(kind), record);
  fill(record);
  builder.CreateCall(module.getOrInsertFunction(kIterationFailed, builder.getVoidTy()))
      ->addFnAttr(llvm::Attribute::Cold);
  builder.CreateUnreachable();
}

void cutFailures(Kernel& kernel) {
  for (Function* function : functionsFrom(*kernel.iteration)) {
    const std::set<const BasicBlock*> live = liveBlocksOf(*function);
    if (live.empty()) throw Refusal{"every iteration would end the program"};
    std::vector<std::tuple<BasicBlock*, BasicBlock*, BasicBlock*>> edges;
    for (BasicBlock* from : llvm::to_vector(llvm::make_pointer_range(*function))) {
      if (!live.contains(from)) continue;
      for (BasicBlock* to : llvm::SetVector<BasicBlock*>(llvm::succ_begin(from), llvm::succ_end(from)))
        if (!live.contains(to) && !isa<llvm::UnreachableInst>(to->front()))
          edges.emplace_back(from, to, FailureCut(kernel, *from, *to, live).run());
    }
    for (const auto& [from, to, stop] : edges) {
      for (llvm::PHINode& phi : to->phis())
        phi.removeIncomingValueIf(
            [&, source = from](unsigned at) { return phi.getIncomingBlock(at) == source; }, false);
      from->getTerminator()->replaceSuccessorWith(to, stop);
    }
    llvm::removeUnreachableBlocks(*function);
  }
}

}  // namespace xmp::general
