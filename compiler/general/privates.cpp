// Gives each iteration its own copies of variables from outside.
#include <llvm/IR/ReplaceConstant.h>

#include "general/analysis/variance.h"
#include "general/last_values.h"
#include "general/member_markers.h"
#include "general/members.h"

namespace xmp::general {
namespace {

using Variable = Outline::Variable;
using Sharing = Variable::Sharing;

/// Gives a byte that no iteration should read. Its argument is a variable's number.
constexpr const char* kUnset = "xmp.unset";

/// What the iterations do with an object.
struct ObjectUses {
  std::vector<std::pair<Instruction*, Value*>> writes;  ///< With their addresses.
  bool isRead = false;

  ObjectUses(const Kernel& kernel, Value* object) {
    const std::vector<Function*> functions = functionsFrom(*kernel.iteration);
    llvm::SetVector<Value*> addresses;
    addresses.insert(object);
    for (size_t next = 0; next < addresses.size(); ++next)
      for (llvm::Use& use : addresses[next]->uses()) {
        auto* user = dyn_cast<Instruction>(use.getUser());
        if (user == nullptr || !llvm::is_contained(functions, user->getFunction())) continue;
        const Function* callee = calleeOf(user);
        if (isa<llvm::GetElementPtrInst, llvm::PHINode, llvm::SelectInst>(user)) {
          addresses.insert(user);
        } else if (callee != nullptr && llvm::is_contained(functions, callee)) {
          addresses.insert(callee->getArg(use.getOperandNo()));
        } else if (isWrite(use) && liveBlocksOf(*user->getFunction()).contains(user->getParent())) {
          writes.emplace_back(user, use.get());
        } else if (callee == nullptr || !callee->onlyAccessesInaccessibleMemory()) {
          isRead = true;
        }
      }
  }

  static bool isWrite(const llvm::Use& use) {
    if (isa<llvm::StoreInst>(use.getUser())) return use.getOperandNo() == 1;
    const auto* call = dyn_cast<llvm::CallInst>(use.getUser());
    return call != nullptr && call->isArgOperand(&use) && !call->isIndirectCall() &&
           !call->onlyReadsMemory() && !call->onlyReadsMemory(use.getOperandNo()) &&
           !call->onlyAccessesInaccessibleMemory();
  }

  /// As a flag is, which any number of iterations may raise.
  bool isOnlySetToOneConstant() const {
    return !isRead && llvm::all_of(writes, [&](const auto& each) {
      return isa<llvm::StoreInst>(each.first) && isa<llvm::Constant>(each.first->getOperand(0)) &&
             each.first->getOperand(0) == writes.front().first->getOperand(0);
    });
  }
};

bool needsCopy(const Kernel& kernel, const Variable& variable, Value* object) {
  if (variable.sharing != Sharing::Shared && variable.sharing != Sharing::FirstPrivate) return true;
  const ObjectUses uses(kernel, object);
  if (variable.sharing == Sharing::FirstPrivate) return !uses.writes.empty();
  // Each node would raise only its own flag.
  if (uses.writes.empty() ||
      (uses.isOnlySetToOneConstant() && !(kernel.outline.isDivided && variable.keepsLast)))
    return false;
  Variance variance(kernel);
  const auto isFixed = [&](const auto& write) { return variance.of(write.second) == Variance::Kind::Fixed; };
  const auto follows = [&](const auto& write) {
    return variance.of(write.second) == Variance::Kind::Follows;
  };
  if (variable.isArray)
    return variable.isOnlyInLoop && llvm::none_of(uses.writes, follows) && llvm::any_of(uses.writes, isFixed);
  return variable.bytes > 0 && llvm::all_of(uses.writes, isFixed);
}

Value* indexOf(const Kernel& kernel, Builder& builder, long bytes) {
  llvm::Type* type = builder.getInt64Ty();
  Value* step = kernel.outline.step != 0 ? builder.getInt64(kernel.outline.step)
                                         : kernel.word(builder, type, XMP_RT_WORD_STEP);
  return builder.CreateTrunc(builder.CreateAdd(kernel.word(builder, type, XMP_RT_WORD_FIRST),
                                               builder.CreateMul(kernel.number(), step)),
                             builder.getIntNTy(8 * bytes));
}

void makeCopy(const Kernel& kernel, llvm::CallInst& marker, const Variable& variable) {
  Value* original = marker.getArgOperand(1);
  Value* bytes = marker.getArgOperand(2);
  for (Function* function : llvm::drop_begin(functionsFrom(*kernel.iteration)))
    if (llvm::any_of(original->users(), [&](llvm::User* user) {
          return isa<Instruction>(user) && cast<Instruction>(user)->getFunction() == function;
        }))
      throw Refusal{
          fmt::format("each iteration needs its own '{}', but the recursive function '{}' names it; pass it "
                      "as an argument",
                      variable.name, nameOf(*function))};
  Builder builder(isa<llvm::Constant>(bytes) ? &kernel.iteration->front().front() : &marker);
  llvm::AllocaInst* copy = builder.CreateAlloca(builder.getInt8Ty(), bytes);
  copy->setAlignment(llvm::Align(
      isa<llvm::GlobalVariable>(original) || variable.bytes > 16 || variable.bytes < 0 ? 64 : 16));
  if (const auto count = constantOf(bytes)) {
    copy->setAllocatedType(llvm::ArrayType::get(builder.getInt8Ty(), *count));
    copy->setOperand(0, builder.getInt32(1));
  }
  original->replaceUsesWithIf(copy, [&](const llvm::Use& use) {
    return isa<Instruction>(use.getUser()) &&
           cast<Instruction>(use.getUser())->getFunction() == kernel.iteration;
  });
  builder.SetInsertPoint(&marker);
  if (variable.mayBeAliased) callMarker(builder, kOriginalMarker, {original, bytes});
  Instruction* start = nullptr;
  if (variable.sharing == Sharing::Index) {
    builder.CreateStore(indexOf(kernel, builder, variable.bytes), copy);
  } else if (variable.sharing == Sharing::FirstPrivate) {
    builder.CreateMemCpy(copy, {}, original, {}, bytes);
  } else if (variable.sharing != Sharing::Private && !variable.isArray) {
    llvm::FunctionCallee unset =
        kernel.module->getOrInsertFunction(kUnset, builder.getInt8Ty(), builder.getInt64Ty());
    for (const auto attribute : {llvm::Attribute::NoUnwind, llvm::Attribute::WillReturn})
      cast<Function>(unset.getCallee())->addFnAttr(attribute);
    cast<Function>(unset.getCallee())->setDoesNotAccessMemory();
    start = builder.CreateMemSet(copy, builder.CreateCall(unset, marker.getArgOperand(0)), bytes, {});
  }
  if (!variable.keepsLast) return;
  if (kernel.outline.isDivided)
    throw Refusal{fmt::format("the last value of '{}' may be read later; list it in 'private' if it is not",
                              variable.name)};
  std::vector<Instruction*> writes;
  for (const auto& [write, address] : ObjectUses(kernel, copy).writes)
    if (variable.sharing != Sharing::Index && variable.sharing != Sharing::FirstPrivate && write != start)
      writes.push_back(write);
  keepLast(kernel, marker, *copy, original, writes);
}

}  // namespace

void privatise(Kernel& kernel) {
  // Only an instruction's operand can be replaced, and each simplification folds addresses into constants
  // again.
  const auto unfoldAddresses = [&] {
    std::vector<llvm::Constant*> globals;
    for (llvm::GlobalVariable& each : kernel.module->globals()) globals.push_back(&each);
    llvm::convertUsersOfConstantsToInstructions(globals);
  };
  unfoldAddresses();
  for (llvm::CallInst* marker : allOf<llvm::CallInst>(*kernel.iteration)) {
    const long number = calls(marker, kVariableMarker) ? constantOf(marker->getArgOperand(0)).value() : 0;
    if (number >= 0) continue;
    privatiseMember(kernel, *marker, number == kFirstPrivateMember);
    marker->eraseFromParent();
  }
  // An array's subscripts can be seen once the scalars are in registers.
  for (const bool takesArrays : {false, true}) {
    if (takesArrays) unfoldAddresses();
    for (llvm::CallInst* marker : allOf<llvm::CallInst>(*kernel.iteration)) {
      if (!calls(marker, kVariableMarker)) continue;
      const Variable& variable = kernel.outline.variables.at(constantOf(marker->getArgOperand(0)).value());
      if (variable.isArray && !takesArrays) continue;
      if (needsCopy(kernel, variable, marker->getArgOperand(1))) makeCopy(kernel, *marker, variable);
      marker->eraseFromParent();
    }
    simplify(kernel);
  }
  cutFailures(kernel);
  simplify(kernel);
  std::optional<long> shared = settleLastValues(kernel);
  for (llvm::CallInst* call : allOf<llvm::CallInst>(*kernel.iteration))
    if (calls(call, kUnset)) shared = constantOf(call->getArgOperand(0));
  if (shared) {
    const Variable& variable = kernel.outline.variables.at(*shared);
    throw Refusal{
        fmt::format("iterations share '{}' and write it, and {} may see what an earlier one wrote; list it "
                    "in a 'reduction' or a 'private' clause",
                    variable.name, variable.keepsLast ? "an iteration or later code" : "an iteration")};
  }
}

}  // namespace xmp::general
