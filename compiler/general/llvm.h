#pragma once

// LLVM's IR, which is slow to compile, in the one header that the build precompiles.
#include <fmt/format.h>
#include <llvm/ADT/SetVector.h>
#include <llvm/Analysis/LoopInfo.h>
#include <llvm/IR/Dominators.h>
#include <llvm/IR/IRBuilder.h>
#include <llvm/IR/InstIterator.h>
#include <llvm/IR/IntrinsicInst.h>
#include <llvm/IR/Module.h>
#include <llvm/Transforms/Utils/BasicBlockUtils.h>
#include <llvm/Transforms/Utils/Cloning.h>
#include <llvm/Transforms/Utils/Local.h>

#include <deque>
#include <map>
#include <set>

#include "general.h"

namespace xmp::general {

using llvm::BasicBlock;
using llvm::cast;
using llvm::dyn_cast;
using llvm::dyn_cast_or_null;
using llvm::Function;
using llvm::Instruction;
using llvm::isa;
using llvm::Value;
using Builder = llvm::IRBuilder<>;

/// Why a loop must run in order.
struct Refusal {
  std::string reason;
  bool awaitsLink = false;  ///< Another file may have what is missing.
};
/// Why no device can run a kernel.
struct Obstacle {
  std::string reason;
};

/// " (file:line)", for the innermost place that is in the user's own files. Empty if there is none.
std::string placeOf(const Instruction& instruction);
/// As the user would write it.
std::string nameOf(const llvm::GlobalValue& global);

/// Null unless it calls a known function.
inline Function* calleeOf(const Value* value) {
  const auto* call = dyn_cast<llvm::CallBase>(value);
  return call != nullptr ? dyn_cast<Function>(call->getCalledOperand()) : nullptr;
}
inline bool calls(const Value* value, llvm::StringRef name) {
  return calleeOf(value) != nullptr && calleeOf(value)->getName() == name;
}
inline bool isIndirectCall(const Value* value) {
  return isa<llvm::CallBase>(value) && cast<llvm::CallBase>(value)->isIndirectCall();
}
inline std::optional<long> constantOf(const Value* value) {
  const auto* known = dyn_cast<llvm::ConstantInt>(value);
  return known != nullptr && known->getBitWidth() <= 64 ? std::optional(known->getSExtValue()) : std::nullopt;
}
inline long bytesOf(llvm::Type* type, const llvm::Module& module) {
  return static_cast<long>(module.getDataLayout().getTypeStoreSize(type).getFixedValue());
}

/// A list that survives changes to the function.
template <class Kind = Instruction>
std::vector<Kind*> allOf(Function& function) {
  std::vector<Kind*> found;
  for (Instruction& each : llvm::instructions(function))
    if (auto* wanted = dyn_cast<Kind>(&each)) found.push_back(wanted);
  return found;
}

/// The blocks from which a function can still return.
std::set<const BasicBlock*> liveBlocksOf(const Function& function);
/// A function, and the defined ones that its live blocks call, directly or not.
std::vector<Function*> functionsFrom(Function& root);
/// Calls a marker that keeps nothing else from moving.
void callMarker(Builder& builder, const char* name, llvm::ArrayRef<Value*> arguments);
void runPasses(llvm::Module& module, const char* pipeline);

}  // namespace xmp::general
