#include "general/cpu.h"

#include <llvm/Bitcode/BitcodeWriter.h>
#include <llvm/IR/DebugInfo.h>
#include <llvm/IR/Verifier.h>

#include "general/routines.h"

namespace xmp::general {
namespace {

Function* define(const Kernel& kernel, const char* suffix, llvm::ArrayRef<llvm::Type*> parameters,
                 Builder& builder) {
  Function* function =
      Function::Create(llvm::FunctionType::get(builder.getVoidTy(), parameters, false),
                       Function::ExternalLinkage, kernel.outline.symbol + suffix, *kernel.module);
  function->setVisibility(Function::HiddenVisibility);
  function->setUWTableKind(llvm::UWTableKind::Default);
  builder.SetInsertPoint(BasicBlock::Create(builder.getContext(), "", function));
  return function;
}

bool isForX86(const Kernel& kernel) {
  return llvm::StringRef(kernel.module->getTargetTriple()).starts_with("x86_64");
}

Function* addIterations(const Kernel& kernel, const char* suffix, const std::string& features) {
  Builder builder(kernel.module->getContext());
  Function* function =
      define(kernel, suffix,
             {builder.getPtrTy(), builder.getPtrTy(), builder.getInt64Ty(), builder.getInt64Ty()}, builder);
  function->addFnAttrs(llvm::AttrBuilder(builder.getContext(), kernel.iteration->getAttributes().getFnAttrs())
                           .removeAttribute(llvm::Attribute::AlwaysInline));
  const std::string own = kernel.iteration->getFnAttribute("target-features").getValueAsString().str();
  if (isForX86(kernel)) function->addFnAttr("target-features", own + features);
  // So a reduction can stay in a register.
  for (const unsigned position : {0, 1}) function->addParamAttr(position, llvm::Attribute::NoAlias);
  function->addDereferenceableParamAttr(0, 8 * kernel.outline.wordOf(kernel.outline.variables.size()));
  function->addDereferenceableParamAttr(1, XMP_RT_RESULT_ALIGNMENT * (kernel.outline.reductions.size() + 1));
  function->addParamAttr(1, llvm::Attribute::Writable);
  for (const unsigned position : {0, 1})
    function->addParamAttr(position, llvm::Attribute::getWithAlignment(builder.getContext(), llvm::Align(8)));
  BasicBlock* entry = builder.GetInsertBlock();
  BasicBlock* loop = BasicBlock::Create(builder.getContext(), "", function);
  BasicBlock* end = BasicBlock::Create(builder.getContext(), "", function);
  builder.CreateBr(loop);
  builder.SetInsertPoint(loop);
  llvm::PHINode* number = builder.CreatePHI(builder.getInt64Ty(), 2);
  builder.CreateCall(kernel.iteration, {number, function->getArg(0), function->getArg(1)});
  Value* next = builder.CreateNSWAdd(number, builder.getInt64(1));
  number->addIncoming(function->getArg(2), entry);
  number->addIncoming(next, loop);
  builder.CreateCondBr(builder.CreateICmpSLT(next, function->getArg(3)), loop, end);
  builder.SetInsertPoint(end);
  builder.CreateRetVoid();
  return function;
}

/// One form serves all processors if `-march` names one with AVX2, or of another family. Otherwise, as with
/// affine kernels, a long one is optimised only for AVX2.
void addForms(const Kernel& kernel) {
  constexpr unsigned kMostInstructions = 2000;
  Function* usual = addIterations(kernel, "_avx2", ",+avx,+avx2,+fma,+bmi,+bmi2,+popcnt");
  const llvm::StringRef own = kernel.iteration->getFnAttribute("target-features").getValueAsString();
  if (!isForX86(kernel) || llvm::all_of(std::array{"+avx2", "+fma", "+bmi2"}, [&](const char* feature) {
        return llvm::is_contained(llvm::split(own, ','), feature);
      })) {
    llvm::GlobalAlias::create(kernel.outline.symbol + "_portable", usual)
        ->setVisibility(Function::HiddenVisibility);
    return;
  }
  Function* portable = addIterations(kernel, "_portable", "");
  if (kernel.iteration->getInstructionCount() <= kMostInstructions) return;
  for (const auto kind : {llvm::Attribute::OptimizeForSize, llvm::Attribute::MinSize})
    portable->removeFnAttr(kind);
  portable->addFnAttr(llvm::Attribute::NoInline);
  portable->addFnAttr(llvm::Attribute::OptimizeNone);
}

/// Each turn of `sum += a * b` then waits only for an addition, which many processors finish sooner.
void unfuseSums(Function& function) {
  for (llvm::IntrinsicInst* fused : allOf<llvm::IntrinsicInst>(function)) {
    auto* sum = fused->getIntrinsicID() == llvm::Intrinsic::fmuladd
                    ? dyn_cast<llvm::PHINode>(fused->getOperand(2))
                    : nullptr;
    if (sum == nullptr || !llvm::is_contained(sum->incoming_values(), fused)) continue;
    Builder builder(fused);
    builder.setFastMathFlags(fused->getFastMathFlags());
    fused->replaceAllUsesWith(
        builder.CreateFAdd(sum, builder.CreateFMul(fused->getOperand(0), fused->getOperand(1))));
    fused->eraseFromParent();
  }
}

void addFail(const Kernel& kernel) {
  Builder builder(kernel.module->getContext());
  Function* function = define(kernel, "_fail", {builder.getPtrTy()}, builder);
  BasicBlock* end = BasicBlock::Create(builder.getContext(), "", function);
  llvm::SwitchInst* choice =
      builder.CreateSwitch(builder.CreateLoad(builder.getInt64Ty(), function->getArg(0)), end);
  for (const auto& [number, failure] : llvm::enumerate(kernel.failures)) {
    failure->setLinkage(Function::InternalLinkage);
    builder.SetInsertPoint(BasicBlock::Create(builder.getContext(), "", function));
    choice->addCase(builder.getInt64(number + 1), builder.GetInsertBlock());
    builder.CreateCall(failure, function->getArg(0));
    builder.CreateBr(end);
  }
  builder.SetInsertPoint(end);
  builder.CreateRetVoid();
}

}  // namespace

std::string cpuBitcodeOf(Kernel& kernel, const Symbols& symbols) {
  llvm::Module& module = *kernel.module;
  llvm::StripDebugInfo(module);
  for (Function& function : module)
    for (Instruction* each : allOf(function)) {
      each->setMetadata(llvm::LLVMContext::MD_callees, nullptr);
      if (calls(each, kCalleeMarker) || calls(each, kOmittedMarker) || calls(each, kReducedMarker) ||
          calls(each, kOriginalMarker))
        each->eraseFromParent();
    }
  llvm::for_each(module, unfuseSums);
  for (llvm::GlobalVariable& variable : module.globals()) variable.clearMetadata();
  if (llvm::NamedMDNode* flags = module.getModuleFlagsMetadata()) flags->eraseFromParent();
  module.setPICLevel(llvm::PICLevel::BigPIC);
  kernel.iteration->setLinkage(Function::InternalLinkage);
  kernel.iteration->addFnAttr(llvm::Attribute::AlwaysInline);
  kernel.iteration->removeParamAttr(1, llvm::Attribute::NoAlias);
  addForms(kernel);
  addFail(kernel);
  std::vector<llvm::Constant*> addresses(symbols.all.begin(), symbols.all.end());
  addresses.push_back(llvm::ConstantPointerNull::get(llvm::PointerType::get(module.getContext(), 0)));
  llvm::Constant* list = llvm::ConstantArray::get(
      llvm::ArrayType::get(addresses.back()->getType(), addresses.size()), addresses);
  auto* table = cast<llvm::GlobalVariable>(
      module.getOrInsertGlobal(kernel.outline.symbol + "_symbols", list->getType()));
  table->setInitializer(list);
  table->setConstant(true);
  table->setVisibility(llvm::GlobalValue::HiddenVisibility);

  std::string text;
  llvm::raw_string_ostream stream(text);
  if (llvm::verifyModule(module, &stream)) throw std::logic_error("a general kernel is not valid: " + text);
  llvm::WriteBitcodeToFile(module, stream);
  return text;
}

}  // namespace xmp::general
