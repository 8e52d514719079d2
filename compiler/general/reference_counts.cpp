#include "general/reference_counts.h"

#include "general/analysis/accesses.h"
#include "general/routines.h"

namespace xmp::general {
namespace {

constexpr llvm::StringRef kCountedBase = "_ZNSt16_Sp_counted_baseILN9__gnu_cxx12_Lock_policyE2EE";
constexpr llvm::StringRef kHeldPrefix = "xmp.held.";

/// Whether an iteration may make a pointer's owner, keep a copy, reset another's, or ask for a count.
bool needsCounts(const Kernel& kernel, llvm::ArrayRef<llvm::CallInst*> changes) {
  const PointsTo pointers(kernel);
  const auto mayBeOwn = [&](const llvm::CallInst* change) {
    return llvm::any_of(pointers.of(change->getArgOperand(0)),
                        [](const Value* each) { return each != nullptr && allocates(each); });
  };
  // The address of a local or an element is not that of a count.
  const auto mayStoreCount = [](const Instruction* write) {
    const Value* value = write->getOperand(0);
    return isa<llvm::StoreInst>(write) && value->getType()->isPointerTy() &&
           !isa<llvm::GEPOperator, llvm::AllocaInst>(value);
  };
  return llvm::any_of(changes, mayBeOwn) || llvm::any_of(pointers.shared, [&](const Access& each) {
           return (each.isAtomic() && !isa<llvm::AtomicRMWInst>(each.instruction)) ||
                  mayStoreCount(each.instruction);
         });
}

}  // namespace

void holdReferenceCounts(Kernel& kernel) {
  llvm::Module& module = *kernel.module;
  // The C++ library asks this before it counts without atomics.
  if (llvm::GlobalVariable* flag = module.getGlobalVariable("__libc_single_threaded")) {
    flag->setInitializer(llvm::Constant::getNullValue(flag->getValueType()));
    flag->setConstant(true);
    flag->setLinkage(llvm::GlobalValue::InternalLinkage);
  }
  for (const char* method : {"15_M_add_ref_copyEv", "10_M_releaseEv"}) {
    Function* real = module.getFunction((kCountedBase + method).str());
    if (real == nullptr || real->isDeclaration()) continue;
    Function* held = Function::Create(real->getFunctionType(), Function::ExternalLinkage,
                                      kHeldPrefix + real->getName(), module);
    held->setOnlyAccessesInaccessibleMemory();
    real->replaceAllUsesWith(held);
  }
}

bool settleReferenceCounts(Kernel& kernel) {
  const std::vector<Function*> functions = functionsFrom(*kernel.iteration);
  std::vector<Function*> held;
  std::vector<llvm::CallInst*> changes;
  for (Function& function : *kernel.module) {
    if (!function.getName().starts_with(kHeldPrefix)) continue;
    held.push_back(&function);
    for (llvm::User* user : function.users())
      if (auto* call = dyn_cast<llvm::CallInst>(user);
          call != nullptr && llvm::is_contained(functions, call->getFunction()))
        changes.push_back(call);
  }
  const bool areNeeded = !changes.empty() && needsCounts(kernel, changes);
  if (!areNeeded) llvm::for_each(changes, std::mem_fn(&Instruction::eraseFromParent));
  for (Function* each : held) {
    each->replaceAllUsesWith(kernel.module->getFunction(each->getName().drop_front(kHeldPrefix.size())));
    each->eraseFromParent();
  }
  if (!areNeeded && !changes.empty()) simplify(kernel);
  return areNeeded;
}

}  // namespace xmp::general
