#include "general/export.h"

#include <llvm/ADT/SmallVectorExtras.h>
#include <llvm/Bitcode/BitcodeWriter.h>
#include <llvm/IR/DebugInfoMetadata.h>
#include <llvm/Transforms/Utils/GlobalStatus.h>

#include "general/llvm.h"
#include "general/markers.h"

namespace xmp::general {
namespace {

using Rmw = llvm::AtomicRMWInst;

bool flagAt(const llvm::CallInst& call, unsigned position) {
  return constantOf(call.getArgOperand(position)) != 0;
}

void lowerUpdate(llvm::CallInst& call) {
  Value* operand = call.getArgOperand(1);
  const bool isReal = operand->getType()->isFloatingPointTy();
  const bool subtracts = flagAt(call, 3);
  const bool isSigned = flagAt(call, 4);
  Builder builder(&call);
  if (subtracts) operand = isReal ? builder.CreateFNeg(operand) : builder.CreateNeg(operand);
  const auto maximum = isReal ? Rmw::FMax : isSigned ? Rmw::Max : Rmw::UMax;
  const auto minimum = isReal ? Rmw::FMin : isSigned ? Rmw::Min : Rmw::UMin;
  const std::map<long, std::pair<Rmw::BinOp, Instruction::BinaryOps>> kOperations{
      {XMP_RT_SUM, isReal ? std::pair(Rmw::FAdd, Instruction::FAdd) : std::pair(Rmw::Add, Instruction::Add)},
      {XMP_RT_BIT_AND, {Rmw::And, Instruction::And}},
      {XMP_RT_BIT_OR, {Rmw::Or, Instruction::Or}},
      {XMP_RT_BIT_XOR, {Rmw::Xor, Instruction::Xor}},
      {XMP_RT_MAX, {maximum, {}}},
      {XMP_RT_FMAX, {maximum, {}}},
      {XMP_RT_MIN, {minimum, {}}},
      {XMP_RT_FMIN, {minimum, {}}}};
  const auto [atomic, plain] = kOperations.at(constantOf(call.getArgOperand(2)).value());
  Value* result =
      builder.CreateAtomicRMW(atomic, call.getArgOperand(0), operand, {}, llvm::AtomicOrdering::Monotonic);
  call.replaceAllUsesWith(flagAt(call, 5) ? builder.CreateBinOp(plain, result, operand) : result);
}

void lowerSection(llvm::CallInst& call) {
  Builder builder(&call);
  Value* holder = call.getArgOperand(0);
  Value* skipped = builder.CreateNSWMul(call.getArgOperand(1), call.getArgOperand(3));
  Value* bytes = builder.CreateNSWMul(call.getArgOperand(2), call.getArgOperand(3));
  llvm::AllocaInst* rows = builder.CreateAlloca(builder.getInt8Ty(), bytes);
  rows->setAlignment(llvm::Align(16));
  Value* original = builder.CreatePtrAdd(builder.CreateLoad(builder.getPtrTy(), holder), skipped);
  callMarker(builder, kOriginalMarker, {original, bytes});
  if (flagAt(call, 4)) builder.CreateMemCpy(rows, {}, original, {}, bytes);
  builder.CreateStore(builder.CreatePtrAdd(rows, builder.CreateNeg(skipped)), holder);
}

void lowerElement(llvm::CallInst& call) {
  Builder builder(&call);
  llvm::Module& module = *call.getModule();
  const auto member = [&](llvm::Type* type, size_t offset) {
    llvm::LoadInst* load =
        builder.CreateLoad(type, builder.CreatePtrAdd(call.getArgOperand(0), builder.getInt64(offset)));
    load->setMetadata(llvm::LLVMContext::MD_invariant_load, llvm::MDNode::get(call.getContext(), {}));
    return load;
  };
  Value* number = builder.getInt64(0);
  for (size_t axis = 0; 2 + (2 * axis) < call.arg_size(); ++axis) {
    const auto ofAxis = [&](size_t offset) {
      return member(builder.getInt64Ty(), offset + (axis * sizeof(xmp_rt_index)));
    };
    Value* own =
        builder.CreateNSWSub(call.getArgOperand(2 + (2 * axis)), ofAxis(offsetof(xmp_rt_array, lower)));
    number = builder.CreateNSWAdd(builder.CreateNSWMul(number, ofAxis(offsetof(xmp_rt_array, extent))), own);
    if (!flagAt(call, 3 + (2 * axis))) continue;
    builder.SetInsertPoint(llvm::SplitBlockAndInsertIfThen(
        builder.CreateICmpUGE(own, ofAxis(offsetof(xmp_rt_array, held))), &call, true));
    const llvm::DILocation* place = call.getDebugLoc();
    llvm::Constant* site = llvm::ConstantStruct::getAnon(
        {builder.CreateGlobalString(place->getFilename()), builder.getInt32(place->getLine())});
    auto* kept = cast<llvm::GlobalVariable>(
        module.getOrInsertGlobal(fmt::format("xmp.site.{}", module.global_size()), site->getType()));
    kept->setInitializer(site);
    kept->setConstant(true);
    kept->setLinkage(llvm::GlobalValue::PrivateLinkage);
    builder.CreateCall(
        module.getOrInsertFunction("xmp_rt_strayed", builder.getVoidTy(), builder.getPtrTy(),
                                   builder.getPtrTy(), builder.getInt32Ty()),
        {kept, member(builder.getPtrTy(), offsetof(xmp_rt_array, label)), builder.getInt32(0)});
    builder.SetInsertPoint(&call);
  }
  const long bytes = constantOf(call.getArgOperand(1)).value();
  call.replaceAllUsesWith(builder.CreateInBoundsGEP(llvm::ArrayType::get(builder.getInt8Ty(), bytes),
                                                    member(builder.getPtrTy(), offsetof(xmp_rt_array, data)),
                                                    number));
}

/// Clang needs a function of its own for each call's types.
void lowerMarker(llvm::CallInst& call, llvm::StringRef name) {
  Builder builder(&call);
  if (name == kUpdateMarker) lowerUpdate(call);
  if (name == kSectionMarker) lowerSection(call);
  if (name == kElementMarker) lowerElement(call);
  if (name == kVariableMarker)
    callMarker(builder, kVariableMarker,
               {call.getArgOperand(0), call.getArgOperand(1), call.getArgOperand(2)});
  if (name == kReducedMarker) {
    Value* origin = flagAt(call, 2) ? builder.CreateLoad(builder.getPtrTy(), call.getArgOperand(1))
                                    : call.getArgOperand(1);
    callMarker(
        builder, kReducedMarker,
        {call.getArgOperand(0), origin,
         builder.CreatePtrAdd(origin, builder.CreateNSWMul(call.getArgOperand(3), call.getArgOperand(4)))});
  }
  call.eraseFromParent();
}

/// An exception ends the run, so nothing needs cleaning up, unless a handler may go on.
void dropCleanups(Function& function) {
  const std::set<const BasicBlock*> live = liveBlocksOf(function);
  if (llvm::any_of(live, std::mem_fn(&BasicBlock::isLandingPad)))
    return function.addFnAttr(kRefusalAttribute, "catches exceptions");
  for (llvm::InvokeInst* invoke : allOf<llvm::InvokeInst>(function)) llvm::changeToCall(invoke);
  llvm::removeUnreachableBlocks(function);
  function.setPersonalityFn(nullptr);
}

void exportFunction(Function& function, bool mayFuse) {
  dropCleanups(function);
  for (llvm::CallInst* call : allOf<llvm::CallInst>(function)) {
    const llvm::StringRef name = calleeOf(call) != nullptr ? calleeOf(call)->getName().rsplit('.').first : "";
    if (llvm::is_contained<std::initializer_list<llvm::StringRef>>(
            {kUpdateMarker, kSectionMarker, kElementMarker, kVariableMarker, kReducedMarker}, name)) {
      lowerMarker(*call, name);
    } else if (!mayFuse && call->getIntrinsicID() == llvm::Intrinsic::fmuladd) {
      Builder builder(call);
      call->replaceAllUsesWith(builder.CreateFAdd(
          builder.CreateFMul(call->getArgOperand(0), call->getArgOperand(1)), call->getArgOperand(2)));
      call->eraseFromParent();
    }
  }
}

void addCallees(llvm::Constant* value, llvm::SetVector<llvm::Constant*>& found) {
  if (isa<Function>(value) || value->getName().starts_with("_ZTV")) found.insert(value);
  if (!isa<llvm::GlobalValue>(value))
    for (Value* part : value->operands())
      if (auto* constant = dyn_cast<llvm::Constant>(part)) addCallees(constant, found);
}

/// A variable's first value may be all that names a function or a virtual table, and only the host keeps
/// that.
void keepCallees(llvm::Module& module, const std::string& suffix) {
  llvm::SetVector<llvm::Constant*> found;
  for (llvm::GlobalVariable& variable : module.globals())
    if (variable.hasInitializer() && !variable.isConstant()) addCallees(variable.getInitializer(), found);
  if (found.empty()) return;
  llvm::Constant* list = llvm::ConstantStruct::getAnon(found.getArrayRef());
  auto* keeper =
      cast<llvm::GlobalVariable>(module.getOrInsertGlobal("xmp.callees" + suffix + ".list", list->getType()));
  keeper->setInitializer(list);
  keeper->setConstant(true);
  keeper->setLinkage(llvm::GlobalValue::WeakODRLinkage);
}

void exportVariable(llvm::GlobalVariable& variable, const std::string& suffix) {
  if (llvm::GlobalStatus status; variable.hasLocalLinkage() && !variable.isThreadLocal() &&
                                 !llvm::GlobalStatus::analyzeGlobal(&variable, status) &&
                                 status.StoredType == llvm::GlobalStatus::NotStored)
    variable.setConstant(true);
  if (variable.isConstant() && !variable.isInterposable()) return;
  if (variable.hasLocalLinkage()) variable.setName(variable.getName() + suffix);
  variable.setInitializer(nullptr);
  variable.setLinkage(llvm::GlobalValue::ExternalLinkage);
}

}  // namespace

Exported exportModule(llvm::Module& module, const ExportOptions& options) {
  const std::string suffix = kAliasInfix + options.identity;
  module.setModuleInlineAsm("");
  for (llvm::GlobalVariable& variable : llvm::make_early_inc_range(module.globals()))
    if (variable.hasAppendingLinkage()) variable.eraseFromParent();
  for (llvm::GlobalAlias& alias : llvm::make_early_inc_range(module.aliases())) {
    alias.replaceAllUsesWith(alias.getAliasee());
    alias.eraseFromParent();
  }
  for (Function& function : module) {
    // The linker may choose another file's definition.
    if (function.isInterposable() && !function.isDeclaration()) function.deleteBody();
    if (function.isDeclaration()) continue;
    if (function.hasFnAttribute(kOutlineAttribute)) function.setLinkage(llvm::GlobalValue::WeakODRLinkage);
    if (function.hasLocalLinkage()) function.addFnAttr(kAliasAttribute, function.getName().str() + suffix);
    exportFunction(function, options.mayFuse);
  }
  keepCallees(module, suffix);
  for (llvm::GlobalVariable& variable : module.globals()) exportVariable(variable, suffix);
  for (llvm::GlobalObject& object : module.global_objects()) {
    object.setComdat(nullptr);
    object.setSection("");
  }
  runPasses(module, "function(sroa<preserve-cfg>),globaldce");
  Exported exported;
  for (const llvm::GlobalVariable& variable : module.globals())
    if (variable.getName().ends_with(suffix)) exported.aliases.push_back(variable.getName().str());
  for (const Function& function : module)
    if (function.hasFnAttribute(kAliasAttribute) && function.hasAddressTaken())
      exported.aliases.push_back(function.getFnAttribute(kAliasAttribute).getValueAsString().str());
  llvm::raw_string_ostream stream(exported.bitcode);
  llvm::WriteBitcodeToFile(module, stream);
  return exported;
}

}  // namespace xmp::general
