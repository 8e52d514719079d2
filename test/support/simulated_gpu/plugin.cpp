// A Clang plug-in that gives the kernels of dialect.h a GPU's memory. A device address leads nowhere on the
// host, so each access asks the simulator for its place. Shared variables move into the block's own memory.
#include <llvm/ADT/SmallVectorExtras.h>
#include <llvm/Analysis/ValueTracking.h>
#include <llvm/IR/IRBuilder.h>
#include <llvm/IR/InstIterator.h>
#include <llvm/IR/IntrinsicInst.h>
#include <llvm/IR/Module.h>
#include <llvm/IR/ReplaceConstant.h>
#include <llvm/Passes/PassBuilder.h>
#include <llvm/Passes/PassPlugin.h>

namespace {

using namespace llvm;

constexpr uint64_t kMostSharedBytes = 48 << 10;

Value* callSimulator(IRBuilder<>& builder, StringRef name, ArrayRef<Value*> arguments) {
  const auto types = map_to_vector(arguments, [](const Value* each) { return each->getType(); });
  FunctionCallee function = builder.GetInsertBlock()->getModule()->getOrInsertFunction(
      name, FunctionType::get(builder.getPtrTy(), types, false));
  cast<Function>(function.getCallee())->setLinkage(GlobalValue::ExternalWeakLinkage);
  return builder.CreateCall(function, arguments);
}

/// Returns the start of the block's memory.
Value* moveSharedVariables(Function& kernel) {
  const auto isInKernel = [&](const Use& use) {
    const auto* user = dyn_cast<Instruction>(use.getUser());
    return user != nullptr && user->getFunction() == &kernel;
  };
  IRBuilder<> builder(&*kernel.getEntryBlock().getFirstNonPHIOrDbgOrAlloca());
  auto* memory = cast<CallInst>(callSimulator(builder, "simulatedGpuShared", builder.getInt64(0)));
  uint64_t bytes = 0;
  for (GlobalVariable& variable : kernel.getParent()->globals()) {
    if (variable.getSection() != ".data.shared") continue;
    convertUsersOfConstantsToInstructions(&variable);
    if (none_of(variable.uses(), isInKernel)) continue;
    builder.SetInsertPoint(memory->getNextNode());
    bytes = alignTo(bytes, kernel.getDataLayout().getPreferredAlign(&variable));
    variable.replaceUsesWithIf(builder.CreatePtrAdd(memory, builder.getInt64(bytes)), isInKernel);
    bytes += kernel.getDataLayout().getTypeAllocSize(variable.getValueType());
  }
  if (bytes > kMostSharedBytes)
    kernel.getContext().emitError("kernel " + kernel.getName() + " uses too much shared data");
  memory->setArgOperand(0, builder.getInt64(bytes));
  return memory;
}

void checkAccesses(Function& kernel, const Value* shared) {
  const auto isOwn = [&](const Value* object) {
    const auto* global = dyn_cast<GlobalVariable>(object);
    const auto* argument = dyn_cast<Argument>(object);
    return object == shared || isa<AllocaInst>(object) || (global != nullptr && global->isConstant()) ||
           (argument != nullptr && argument->hasByValAttr());
  };
  for (Instruction& instruction : instructions(kernel)) {
    IRBuilder<> builder(&instruction);
    const auto check = [&](unsigned operand, Value* bytes, Align alignment) {
      SmallVector<const Value*> objects;
      getUnderlyingObjects(instruction.getOperand(operand), objects, nullptr, 0);
      if (all_of(objects, isOwn)) return;
      instruction.setOperand(operand, callSimulator(builder, "simulatedGpuAccess",
                                                    {instruction.getOperand(operand), bytes,
                                                     builder.getInt64(alignment.value())}));
    };
    const auto sizeOf = [&](const Value* value) {
      return builder.getInt64(kernel.getDataLayout().getTypeStoreSize(value->getType()));
    };
    if (auto* load = dyn_cast<LoadInst>(&instruction)) check(0, sizeOf(load), load->getAlign());
    if (auto* store = dyn_cast<StoreInst>(&instruction))
      check(1, sizeOf(store->getValueOperand()), store->getAlign());
    if (auto* update = dyn_cast<AtomicRMWInst>(&instruction)) check(0, sizeOf(update), update->getAlign());
    if (auto* swap = dyn_cast<AtomicCmpXchgInst>(&instruction))
      check(0, sizeOf(swap->getNewValOperand()), swap->getAlign());
    if (auto* fill = dyn_cast<MemIntrinsic>(&instruction)) check(0, fill->getLength(), Align());
    if (auto* copy = dyn_cast<MemTransferInst>(&instruction)) check(1, copy->getLength(), Align());
  }
}

struct DeviceMemoryPass : PassInfoMixin<DeviceMemoryPass> {
  static bool isRequired() { return true; }
  static PreservedAnalyses run(Module& module, ModuleAnalysisManager& /*analyses*/) {
    for (Function& kernel : module) {
      if (kernel.getSection() != ".text.kernel") continue;
      kernel.removeFnAttr(Attribute::Memory);
      checkAccesses(kernel, moveSharedVariables(kernel));
    }
    return PreservedAnalyses::none();
  }
};

}  // namespace

extern "C" PassPluginLibraryInfo llvmGetPassPluginInfo() {
  return {LLVM_PLUGIN_API_VERSION, "simulated-gpu", "1", [](PassBuilder& builder) {
            builder.registerOptimizerLastEPCallback(
                [](ModulePassManager& passes, OptimizationLevel) { passes.addPass(DeviceMemoryPass()); });
          }};
}
