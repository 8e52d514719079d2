#include "general/symbols.h"

#include <llvm/IR/ReplaceConstant.h>

#include "general/program.h"

namespace xmp::general {
namespace {

bool isCall(const llvm::Use& use) {
  return isa<llvm::CallBase>(use.getUser()) && cast<llvm::CallBase>(use.getUser())->isCallee(&use);
}

/// A kernel has its own copy of a function to call, but a pointer must equal the host's.
Function* hostsOwn(Function& function) {
  if (function.isDeclaration()) return &function;
  const std::string symbol = hostSymbolOf(function);
  function.setName(function.getName() + ".own");
  Function* declared = Function::Create(function.getFunctionType(), Function::ExternalWeakLinkage, symbol,
                                        function.getParent());
  function.replaceUsesWithIf(
      declared, [](const llvm::Use& use) { return !isCall(use) && !isa<Function>(use.getUser()); });
  return declared;
}

void dropUnused(Kernel& kernel) {
  for (llvm::GlobalValue& each : kernel.module->global_values()) {
    if (!each.isDeclaration() && &each != kernel.iteration && !llvm::is_contained(kernel.failures, &each))
      each.setLinkage(llvm::GlobalValue::InternalLinkage);
    if (each.isDeclaration()) each.setDSOLocal(false);
    if (each.isDeclaration() && isa<llvm::GlobalVariable>(each))
      each.setLinkage(llvm::GlobalValue::ExternalWeakLinkage);
  }
  runPasses(*kernel.module, "globaldce");
}

}  // namespace

Symbols bindSymbols(Kernel& kernel) {
  llvm::Module& module = *kernel.module;
  // An exception's type is known by the address of the host's record of it.
  for (llvm::GlobalVariable& each : module.globals())
    if (each.getName().starts_with("_ZT") && !each.hasLocalLinkage()) {
      each.setInitializer(nullptr);
      each.setLinkage(llvm::GlobalValue::ExternalLinkage);
    }
  std::vector<llvm::WeakVH> callees;
  for (Function* function : llvm::to_vector(llvm::make_pointer_range(module))) {
    const bool isCallee = kernel.callees.contains(function);
    if (!isCallee && llvm::all_of(function->uses(), isCall)) continue;
    Function* own = hostsOwn(*function);
    if (isCallee) callees.emplace_back(own);
  }
  dropUnused(kernel);
  for (llvm::GlobalValue& each : module.global_values())
    if (each.isDeclaration() && each.getName().contains(kAliasInfix))
      each.setVisibility(llvm::GlobalValue::HiddenVisibility);
  std::vector<llvm::Constant*> globals;
  for (llvm::GlobalValue& each : module.global_values()) globals.push_back(&each);
  llvm::convertUsersOfConstantsToInstructions(globals);

  // A function that is only compared with may be missing: then no pointer leads to it.
  llvm::SetVector<llvm::GlobalValue*> used;
  for (llvm::GlobalValue& each : module.global_values())
    if (each.getName().contains(kAliasInfix) && isa<llvm::GlobalVariable>(each)) used.insert(&each);
  for (Function* function : functionsFrom(*kernel.iteration))
    for (Instruction& each : llvm::instructions(*function))
      for (const llvm::Use& operand : each.operands())
        if (isa<llvm::GlobalValue>(operand) && !isCall(operand) &&
            !(isa<llvm::ICmpInst>(each) && llvm::is_contained(callees, operand.get())))
          used.insert(cast<llvm::GlobalValue>(operand));
  Symbols symbols{{used.begin(), used.end()},
                  used.size(),
                  used.size(),
                  kernel.outline.wordOf(kernel.outline.variables.size())};
  for (Value* callee : callees)
    if (callee != nullptr) symbols.all.push_back(cast<Function>(callee));
  return symbols;
}

}  // namespace xmp::general
