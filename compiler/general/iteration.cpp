// Makes one function of a loop's body and what it calls.
#include <llvm/Transforms/Utils/CallPromotionUtils.h>

#include <cmath>

#include "general/kernel.h"
#include "general/program.h"
#include "general/reference_counts.h"

namespace xmp::general {
namespace {

using Sharing = Outline::Variable::Sharing;

void wrapBody(Kernel& kernel, Function& body) {
  Builder builder(body.getContext());
  kernel.iteration = Function::Create(
      llvm::FunctionType::get(builder.getVoidTy(),
                              {builder.getInt64Ty(), builder.getPtrTy(), builder.getPtrTy()}, false),
      Function::ExternalLinkage, "xmp.iteration", *kernel.module);
  for (const char* name : {"target-cpu", "target-features", "tune-cpu"})
    if (body.hasFnAttribute(name)) kernel.iteration->addFnAttr(body.getFnAttribute(name));
  kernel.iteration->addParamAttr(1, llvm::Attribute::NoAlias);
  builder.SetInsertPoint(BasicBlock::Create(body.getContext(), "", kernel.iteration));
  std::vector<Value*> arguments;
  for (const auto& [number, variable] : llvm::enumerate(kernel.outline.variables)) {
    if (!variable.isParameter) continue;
    const long place = kernel.outline.wordOf(number);
    if (variable.hasWord && variable.sharing != Sharing::Copied) {
      arguments.push_back(kernel.word(builder, builder.getPtrTy(), place));
      continue;
    }
    // Until privatise() replaces it, one without a word has an address that nothing else has.
    arguments.push_back(
        builder.CreateAlloca(builder.getInt64Ty(), builder.getInt64(std::max((variable.bytes + 7) / 8, 1L))));
    llvm::Type* type = variable.isPointer ? cast<llvm::Type>(builder.getPtrTy())
                                          : builder.getIntNTy(8 * std::clamp(variable.bytes, 1L, 8L));
    if (variable.hasWord) builder.CreateStore(kernel.word(builder, type, place), arguments.back());
  }
  // The others only carry the sizes of arrays' types.
  arguments.resize(body.arg_size(), llvm::ConstantPointerNull::get(builder.getPtrTy()));
  body.setAttributes(llvm::AttributeList::get(body.getContext(), body.getAttributes().getFnAttrs(), {}, {}));
  builder.CreateCall(&body, arguments);
  builder.CreateRetVoid();
}

bool isRecursive(Function& function) {
  return llvm::any_of(functionsFrom(function), [&](Function* each) {
    return llvm::any_of(function.users(), [&](const llvm::User* user) {
      return calleeOf(user) == &function && cast<Instruction>(user)->getFunction() == each;
    });
  });
}

/// What leads only to the program's end runs once at most.
void inlineAll(Kernel& kernel) {
  constexpr size_t kMostInstructions = 200'000;
  std::map<const Function*, size_t> sizes;
  std::function<size_t(Function&)> markAndMeasure = [&](Function& function) {
    if (const auto [known, isNew] = sizes.try_emplace(&function); !isNew) return known->second;
    const std::set<const BasicBlock*> live = liveBlocksOf(function);
    size_t size = function.getInstructionCount();
    for (llvm::CallInst* call : allOf<llvm::CallInst>(function)) {
      Function* callee = calleeOf(call);
      if (callee == nullptr || callee->isDeclaration()) continue;
      call->removeFnAttr(llvm::Attribute::NoInline);
      call->removeFnAttr(llvm::Attribute::AlwaysInline);
      if (!live.contains(call->getParent())) call->setIsNoInline();
      if (live.contains(call->getParent()))
        size = std::min(size + markAndMeasure(*callee), 2 * kMostInstructions);
    }
    function.removeFnAttr(llvm::Attribute::OptimizeNone);
    function.removeFnAttr(llvm::Attribute::NoInline);
    function.removeFnAttr(llvm::Attribute::AlwaysInline);
    if (&function != kernel.iteration && !function.hasFnAttribute(kRefusalAttribute) &&
        !function.isVarArg() && !isRecursive(function))
      function.addFnAttr(llvm::Attribute::AlwaysInline);
    return sizes[&function] = size;
  };
  if (markAndMeasure(*kernel.iteration) > kMostInstructions)
    throw Refusal{"the functions that it calls are too large"};
  runPasses(*kernel.module, "always-inline");
  simplify(kernel);
}

/// Whether it could run in a kernel, as far as can be told without its arguments.
bool isSafeCallee(const Kernel& kernel, Function& callee) try {
  if (callee.isDeclaration()) return callee.onlyReadsMemory() || isListed(callee, kernel.outline.threadSafe);
  checkCalls(kernel, callee);
  return llvm::none_of(functionsFrom(callee), [](Function* each) {
    return llvm::any_of(allOf<llvm::StoreInst>(*each), [](llvm::StoreInst* store) {
      return isa<llvm::Constant>(store->getPointerOperand());
    });
  });
} catch (const Refusal&) {
  return false;
}

/// The call stays, for any function that is not among those tested. False if there was none to resolve.
bool resolveCalls(Kernel& kernel, bool isWholeProgram) {
  constexpr size_t kMostCallees = 64;
  bool hasResolved = false;
  for (Function* function : functionsFrom(*kernel.iteration)) {
    const std::set<const BasicBlock*> live = liveBlocksOf(*function);
    std::vector<llvm::CallInst*> unresolved = allOf<llvm::CallInst>(*function);
    std::erase_if(unresolved, [&](llvm::CallInst* each) {
      return !each->isIndirectCall() || !live.contains(each->getParent()) || each->hasFnAttr(kCalleeMarker);
    });
    for (llvm::CallInst* call : unresolved) {
      if (!isWholeProgram) throw Refusal{"it calls a function through a pointer" + placeOf(*call), true};
      std::vector<Function*> callees = possibleCalleesOf(*call);
      for (const Function* each : callees) kernel.uncalled.erase(hostSymbolOf(*each));
      kernel.testsCalls |=
          std::erase_if(callees, [&](Function* each) { return !isSafeCallee(kernel, *each); }) > 0;
      if (callees.empty() || callees.size() > kMostCallees)
        throw Refusal{"it calls through a pointer" + placeOf(*call) + ", and xmpcc knows " +
                      (callees.empty() ? "no function of that type that can run in parallel"
                                       : "too many functions of that type")};
      Builder builder(call);
      llvm::FunctionCallee marker =
          kernel.module->getOrInsertFunction(kCalleeMarker, builder.getVoidTy(), builder.getPtrTy());
      cast<Function>(marker.getCallee())->setOnlyAccessesInaccessibleMemory();
      llvm::CallInst* marked = builder.CreateCall(marker, call->getCalledOperand());
      if (call->hasFnAttr(kClassAttribute)) marked->addFnAttr(call->getFnAttr(kClassAttribute));
      for (Function* callee : callees) llvm::promoteCallWithIfThenElse(*call, callee);
      call->addFnAttr(llvm::Attribute::get(call->getContext(), kCalleeMarker));
      kernel.callees.insert(callees.begin(), callees.end());
      hasResolved = true;
    }
  }
  return hasResolved;
}

/// <random> scales by constants of type long double, which devices lack.
bool narrowConstants(Function& function) {
  bool hasChanged = false;
  for (Instruction* each : allOf(function)) {
    Value* simpler = nullptr;
    if (const auto* operand =
            calls(each, "logl") ? dyn_cast<llvm::ConstantFP>(each->getOperand(0)) : nullptr) {
      llvm::SmallString<64> digits;
      operand->getValue().toString(digits, 40);
      simpler = llvm::ConstantFP::get(each->getType(),
                                      fmt::format("{:a}", std::log(std::strtold(digits.c_str(), nullptr))));
    }
    const auto* product =
        isa<llvm::FPTruncInst>(each) ? dyn_cast<llvm::BinaryOperator>(each->getOperand(0)) : nullptr;
    if (product != nullptr && product->getOpcode() == Instruction::FMul &&
        product->getType()->getPrimitiveSizeInBits() > 64 && isa<llvm::FPExtInst>(product->getOperand(0)) &&
        isa<llvm::ConstantFP>(product->getOperand(1))) {
      Builder builder(each);
      Value* narrow = cast<Instruction>(product->getOperand(0))->getOperand(0);
      Value* factor = builder.CreateFPTrunc(product->getOperand(1), each->getType());
      if (narrow->getType() == each->getType() &&
          builder.CreateFPExt(factor, product->getType()) == product->getOperand(1))
        simpler = builder.CreateFMul(narrow, factor);
    }
    if (simpler == nullptr || each->use_empty()) continue;
    each->replaceAllUsesWith(simpler);
    hasChanged = true;
  }
  return hasChanged;
}

}  // namespace

/// Loops keep the form in which they were written, which the analyses rely on.
void simplify(Kernel& kernel) {
  runPasses(*kernel.module,
            "function(lower-expect,sroa,early-cse,lower-constant-intrinsics,simplifycfg,sroa,early-cse,"
            "instsimplify,simplifycfg,"
            "jump-threading,sroa,early-cse,adce,simplifycfg)");
  // A counter's twin would not be known for one. LLVM merges only those that list their blocks in one order.
  for (Function& function : *kernel.module)
    for (BasicBlock& block : function) {
      const auto order = llvm::to_vector(llvm::predecessors(&block));
      for (llvm::PHINode& phi : block.phis()) {
        std::vector<Value*> values;
        for (BasicBlock* before : order) values.push_back(phi.getIncomingValueForBlock(before));
        for (unsigned at = 0; at < order.size(); ++at) {
          phi.setIncomingBlock(at, order[at]);
          phi.setIncomingValue(at, values[at]);
        }
      }
      llvm::EliminateDuplicatePHINodes(&block);
    }
}

void makeIteration(Kernel& kernel, bool isWholeProgram) {
  wrapBody(kernel, *kernel.module->getFunction(kBodyPrefix + kernel.outline.symbol));
  // The functions that a pointer may lead to are only listed, so far.
  for (Function& function : *kernel.module)
    if (!function.isDeclaration() && !function.hasLocalLinkage())
      function.setLinkage(Function::ExternalLinkage);
  std::vector<llvm::Constant*> kept;
  for (Function& function : *kernel.module)
    for (const Instruction& each : llvm::instructions(function))
      llvm::append_range(kept, possibleCalleesOf(each));
  llvm::Constant* list =
      llvm::ConstantArray::get(llvm::ArrayType::get(kernel.words()->getType(), kept.size()), kept);
  auto* keeper = cast<llvm::GlobalVariable>(kernel.module->getOrInsertGlobal("xmp.kept", list->getType()));
  keeper->setInitializer(list);

  holdReferenceCounts(kernel);
  runPasses(*kernel.module, "function(simplifycfg)");
  // Inlining may show where a pointer leads.
  const auto inlinable = [&] {
    return llvm::any_of(llvm::drop_begin(functionsFrom(*kernel.iteration)), [](Function* each) {
      return !each->hasFnAttribute(kRefusalAttribute) && !each->isVarArg() && !isRecursive(*each);
    });
  };
  constexpr int kMostRounds = 8;
  do {
    for (int round = 0; round < kMostRounds; ++round) {
      inlineAll(kernel);
      if (inlinable()) continue;
      if (!resolveCalls(kernel, isWholeProgram)) break;
      // The callees' own calls must show whether they are recursive, before they are inlined.
      while (resolveCalls(kernel, isWholeProgram)) {
      }
    }
  } while (settleReferenceCounts(kernel));
  for (Function* function : functionsFrom(*kernel.iteration))
    while (narrowConstants(*function)) simplify(kernel);
  keeper->setLinkage(llvm::GlobalValue::InternalLinkage);
}

}  // namespace xmp::general
