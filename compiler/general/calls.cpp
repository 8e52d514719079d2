// Refuses the calls and the objects that several threads cannot use at once.
#include <llvm/IR/Dominators.h>
#include <llvm/Support/Regex.h>

#include "general/kernel.h"
#include "general/program.h"
#include "general/routines.h"

namespace xmp::general {
namespace {

void checkCall(const Kernel& kernel, const llvm::CallBase& call) {
  if (call.isInlineAsm()) throw Refusal{"it has assembly code" + placeOf(call)};
  const Function* callee = calleeOf(&call);
  if (callee == nullptr) return;
  const std::string name = nameOf(*callee);
  if (callee->getIntrinsicID() == llvm::Intrinsic::threadlocal_address ||
      callee->getName().starts_with("_ZTW"))
    throw Refusal{"it uses a thread-local variable" + placeOf(call)};
  if (name.starts_with("__xmp_") || name.starts_with("xmp_rt_"))
    throw Refusal{"it reaches a directive, a coarray or an array section" + placeOf(call)};
  if (callee->hasFnAttribute(kRefusalAttribute) && callee->hasFnAttribute(kOutlineAttribute))
    throw Refusal{"it " + callee->getFnAttribute(kRefusalAttribute).getValueAsString().str()};
  if (callee->hasFnAttribute(kRefusalAttribute))
    throw Refusal{fmt::format("it calls '{}'{}, which {}", name, placeOf(call),
                              callee->getFnAttribute(kRefusalAttribute).getValueAsString().str())};
  if (callee->getFunctionType() != call.getFunctionType() && !callee->isDeclaration())
    throw Refusal{fmt::format("it calls '{}'{} without a prototype, or with another than its definition has",
                              name, placeOf(call))};
  if (!callee->isDeclaration() || callee->isIntrinsic() || callee->onlyReadsMemory() ||
      callee->getName().starts_with("xmp.") || allocates(&call) || frees(&call) ||
      callee->getName() == "realloc" || isListed(*callee, kernel.outline.threadSafe))
    return;
  if (llvm::Regex("^_*(v?[fd]?printf|f?scanf|f?put[sc]|putchar|f?get[sc]|fwrite|fread|fflush|write|read|s?"
                  "rand|random|[dlm]rand48)(_chk)?$|std::.*stream")
          .match(name))
    throw Refusal{fmt::format("it calls '{}'{}, whose effects must come in order; to run it in parallel, "
                              "move that out of the loop",
                              name, placeOf(call)),
                  !callee->hasFnAttribute(kSystemAttribute)};
  if (name == "__cxa_guard_acquire")
    throw Refusal{"it may initialise a 'static' local" + placeOf(call) + "; move that out of its function"};
  // The program cannot have named it, or know whether it is safe.
  if (callee->hasFnAttribute(kSystemAttribute) && llvm::Regex("^(std::|__|operator )").match(name) &&
      llvm::Regex("(^|::)_|^operator ").match(name))
    throw Refusal{
        fmt::format("it needs '{}'{}, which only the library's binary has; move that out of the loop", name,
                    placeOf(call))};
  throw Refusal{fmt::format("it calls '{0}'{1}, which xmpcc did not compile; if several threads may call it "
                            "at once, add 'threadsafe({0})'",
                            name, placeOf(call)),
                !callee->hasFnAttribute(kSystemAttribute)};
}

/// Whether an integer comes from the loop's arguments and its data alone, as a flag or a kind of cell does.
bool isData(const Value* value, int depth = 0) {
  constexpr int kMostDepth = 8;
  if (!value->getType()->isIntegerTy() || depth == kMostDepth) return false;
  if (const auto* load = dyn_cast<llvm::LoadInst>(value))
    return !isa<llvm::AllocaInst>(load->getPointerOperand()->stripInBoundsOffsets());
  const auto isPart = [&](const Value* each) {
    return isa<llvm::ConstantInt>(each) || isData(each, depth + 1);
  };
  if (const auto* call = dyn_cast<llvm::IntrinsicInst>(value))
    return call->getIntrinsicID() == llvm::Intrinsic::fshl && llvm::all_of(call->args(), isPart);
  return isa<llvm::BinaryOperator, llvm::CastInst, llvm::ICmpInst, llvm::SelectInst>(value) &&
         llvm::all_of(cast<Instruction>(value)->operands(), isPart);
}

bool dependsOnData(const BasicBlock* block, const llvm::DominatorTree& tree,
                   const std::set<const BasicBlock*>& live) {
  for (const llvm::DomTreeNode* node = tree.getNode(block); node != nullptr; node = node->getIDom()) {
    const BasicBlock* before = node->getBlock()->getSinglePredecessor();
    if (before != nullptr && before->getUniqueSuccessor() == nullptr &&
        isData(before->getTerminator()->getOperand(0)) &&
        llvm::all_of(llvm::successors(before), [&](const BasicBlock* each) { return live.contains(each); }))
      return true;
  }
  return false;
}

void drop(llvm::CallInst& call) {
  if (!call.use_empty()) call.replaceAllUsesWith(llvm::Constant::getNullValue(call.getType()));
  call.eraseFromParent();
}

}  // namespace

void omitCalls(Kernel& kernel, bool isWholeProgram) {
  for (llvm::CallInst* call : allOf<llvm::CallInst>(*kernel.iteration)) {
    if (!calls(call, "omp_get_thread_num")) continue;
    kernel.asksThreadNumber = true;
    drop(*call);
  }
  if (kernel.asksThreadNumber) simplify(kernel);
  const std::set<const BasicBlock*> live = liveBlocksOf(*kernel.iteration);
  const llvm::DominatorTree tree(*kernel.iteration);
  for (llvm::CallInst* call : allOf<llvm::CallInst>(*kernel.iteration)) try {
      if (live.contains(call->getParent())) checkCall(kernel, *call);
    } catch (const Refusal& refusal) {
      if ((refusal.awaitsLink && !isWholeProgram) || !dependsOnData(call->getParent(), tree, live)) continue;
      Builder builder(call);
      llvm::FunctionCallee marker = kernel.module->getOrInsertFunction(kOmittedMarker, builder.getVoidTy());
      cast<Function>(marker.getCallee())->setOnlyAccessesInaccessibleMemory();
      llvm::CallInst* marked = builder.CreateCall(marker);
      marked->addFnAttr(llvm::Attribute::get(call->getContext(), kRefusalAttribute, refusal.reason));
      marked->setCannotMerge();
      kernel.testsCalls = true;
      drop(*call);
    }
}

void checkCalls(const Kernel& kernel, Function& root) {
  std::optional<Refusal> awaited;
  for (Function* function : functionsFrom(root)) {
    const std::set<const BasicBlock*> live = liveBlocksOf(*function);
    for (const llvm::CallBase* call : allOf<llvm::CallBase>(*function)) try {
        if (live.contains(call->getParent())) checkCall(kernel, *call);
      } catch (const Refusal& refusal) {
        if (!refusal.awaitsLink) throw;
        awaited = awaited.value_or(refusal);
      }
  }
  if (awaited) throw Refusal(*awaited);
}

}  // namespace xmp::general
