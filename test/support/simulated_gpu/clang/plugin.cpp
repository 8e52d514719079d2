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
#include <llvm/Transforms/Utils/BasicBlockUtils.h>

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

bool isShared(const Value* object) {
  const auto* variable = dyn_cast<GlobalVariable>(object);
  return variable != nullptr && variable->getSection() == ".data.shared";
}

void moveSharedVariables(Function& kernel) {
  const auto isInKernel = [&](const Use& use) {
    const auto* user = dyn_cast<Instruction>(use.getUser());
    return user != nullptr && user->getFunction() == &kernel;
  };
  IRBuilder<> builder(&*kernel.getEntryBlock().getFirstNonPHIOrDbgOrAlloca());
  auto* memory = cast<CallInst>(callSimulator(builder, "simulatedGpuShared", builder.getInt64(0)));
  uint64_t bytes = 0;
  for (GlobalVariable& variable : kernel.getParent()->globals()) {
    if (!isShared(&variable)) continue;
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
}

/// Outside its variable, a shared access asks the simulator for an address that nothing has.
void checkBounds(Instruction& access, Value* address, Value* bytes, GlobalVariable* variable) {
  IRBuilder<> builder(&access);
  Value* size = builder.getInt64(access.getDataLayout().getTypeAllocSize(variable->getValueType()));
  Value* offset = builder.CreatePtrDiff(builder.getInt8Ty(), address, variable);
  Value* isOutside = builder.CreateOr(builder.CreateICmpUGT(offset, size),
                                      builder.CreateICmpUGT(builder.CreateAdd(offset, bytes), size));
  builder.SetInsertPoint(SplitBlockAndInsertIfThen(isOutside, &access, false));
  callSimulator(builder, "simulatedGpuAccess",
                {builder.CreateIntToPtr(builder.getInt64(uint64_t{1} << 63), builder.getPtrTy()), bytes,
                 builder.getInt64(1)});
}

void checkAccesses(Function& kernel) {
  const auto isOwn = [&](const Value* object) {
    const auto* global = dyn_cast<GlobalVariable>(object);
    const auto* argument = dyn_cast<Argument>(object);
    return isShared(object) || isa<AllocaInst>(object) || (global != nullptr && global->isConstant()) ||
           (argument != nullptr && argument->hasByValAttr());
  };
  const auto all = to_vector(make_pointer_range(instructions(kernel)));
  for (Instruction& instruction : make_pointee_range(all)) {
    IRBuilder<> builder(&instruction);
    const auto check = [&](unsigned operand, Value* bytes, Align alignment) {
      SmallVector<const Value*> objects;
      getUnderlyingObjects(instruction.getOperand(operand), objects, nullptr, 0);
      if (objects.size() == 1 && isShared(objects[0]))
        checkBounds(instruction, instruction.getOperand(operand), bytes,
                    cast<GlobalVariable>(const_cast<Value*>(objects[0])));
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
      checkAccesses(kernel);
      moveSharedVariables(kernel);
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
