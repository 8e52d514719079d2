#include "rewrite/acquires/calls.h"

#include <llvm/Support/Regex.h>

namespace xmp {

using Kind = Region::Kind;

bool AcquireCalls::isReachable(const clang::VarDecl* variable) const {
  return inKernels_.contains(variable) || file_.escapes.has(variable) || variable->hasExternalFormalLinkage();
}

AcquireCalls::Sight AcquireCalls::sightOf(const clang::VarDecl* variable) const {
  const bool isPointer = variable->getType()->isPointerType();
  if (!isPointer && !isReachable(variable)) return Sight::Irrelevant;
  const DistributedArray* array = file_.mapping.owned(variable);
  const Location declared = array != nullptr ? array->born : at(variable);
  const bool isOwn =
      variable->getParentFunctionOrMethod() == function_ && isBefore(program_.context, declared, where_);
  if (variable->hasLocalStorage())
    return isOwn && (isPointer || (launches_ && variable->getStorageClass() != clang::SC_Register))
               ? Sight::Named
               : Sight::Irrelevant;
  if (array != nullptr && !array->isLocal()) return array->isLate() ? Sight::Hidden : Sight::Named;
  if (variable->isStaticDataMember() && !Point{function_, where_}.canName(variable)) return Sight::Hidden;
  const bool isSized = !variable->getMostRecentDecl()->getType()->isIncompleteType();
  return isSized && (variable->isFileVarDecl() || isOwn) ? Sight::Named : Sight::Hidden;
}

llvm::SetVector<const clang::VarDecl*> AcquireCalls::offloaded() const {
  llvm::SetVector<const clang::VarDecl*> arrays;
  for (const clang::VarDecl* variable : inKernels_)
    if (variable->isFileVarDecl() || variable->getParentFunctionOrMethod() == function_)
      arrays.insert(variable);
  forEach<clang::CallExpr>(function_->getBody(), [&](const clang::CallExpr* call) {
    if (!file_.acquiring.contains(calleeOf(call))) return;
    for (const clang::Expr* argument : call->arguments())
      if (argument->getType()->isPointerType() && variableOf(argument) != nullptr)
        arrays.insert(variableOf(argument));
  });
  return arrays;
}

std::string AcquireCalls::callFor(const Effects::Use& use) {
  const auto& [kind, variable, pointer, offsets] = use.region;
  if (use.isString) return fmt::format("xmp_rt_host_string((long){})", pointer);
  const char* how = use.isOverwrite ? "OVERWRITE" : use.write ? "WRITE" : "READ";
  if (kind == Kind::Pointer)
    return fmt::format("xmp_rt_host_pointer((long){}, {}, XMP_RT_{})", pointer, offsets.text(), how);
  if (const DistributedArray* array = file_.mapping.owned(variable))
    return fmt::format("xmp_rt_host_array({}, {}, XMP_RT_{})",
                       file_.editor.printer.text(host::variableOf(*array)), offsets.text(), how);
  const host::Memory memory = host::memoryOf(variable, program_.pointIn(function_, where_));
  return fmt::format("xmp_rt_host_object((long){}, {}, {}, XMP_RT_{})",
                     file_.editor.printer.operand(memory.address), file_.editor.printer.text(memory.bytes),
                     offsets.text(), how);
}

void AcquireCalls::remark(const Effects::Use& use) {
  const Region& region = use.region;
  if (use.isString) return;
  const std::string name = region.kind == Kind::Pointer
                               ? llvm::Regex("^__builtin_addressof\\((.*)\\)$").sub("\\1", region.pointer)
                               : nameOf(region.variable);
  if (region.offsets.isAny())
    return remark(
        {use.where, fmt::format("the subscripts of '{}' are not known beforehand", name), use.write});
  const clang::VarDecl* variable = region.variable;
  const bool mayBeAnAlias =
      region.kind == Kind::Pointer
          ? variable == nullptr || !variable->getType()->getPointeeType()->isRecordType()
          : file_.escapes.has(variable) && llvm::any_of(inKernels_, [](const clang::VarDecl* each) {
              return each->getType()->isPointerType();
            });
  if (!mayBeAnAlias && !offloaded().contains(variable)) return;
  const std::string what =
      region.kind == Kind::Pointer ? fmt::format("what '{}' points to", name) : fmt::format("'{}'", name);
  const std::string message =
      use.isOverwrite
          ? fmt::format("the host overwrites {}: those elements go out again for the next loop", what)
      : use.write ? fmt::format(
                        "the host writes {}: those elements come back from devices, and go out again for the "
                        "next loop",
                        what)
                  : fmt::format("the host reads {}: those elements come back from devices", what);
  if (remarked_.insert(message).second) file_.reporter.remark({use.where, message});
}

void AcquireCalls::remark(const Effects::Unknown& unknown) {
  const std::string message =
      unknown.what +
      ", so pages come back from devices as they are touched, and small or local arrays beforehand";
  if (remarked_.insert(message).second) file_.reporter.remark({unknown.where, message});
}

std::string AcquireCalls::textOf(const Effects& effects, Location where, bool withRemarks) {
  constexpr int kMostPartsOfAnArray = 12;
  where_ = where;
  withRemarks &= file_.reporter.wantsRemarks();
  remarked_.clear();
  std::vector<Effects::Unknown> unknowns = effects.unknowns;
  std::vector<std::string> calls;
  std::map<const clang::VarDecl*, int> parts;
  const auto add = [&](Effects::Use use) {
    const clang::VarDecl* variable = use.region.variable;
    const Sight sight = use.region.kind == Kind::Object ? sightOf(variable) : Sight::Named;
    if (sight == Sight::Hidden)
      unknowns.push_back({use.where,
                          fmt::format("'{}' cannot be named before this statement", nameOf(variable)),
                          use.write});
    if (sight != Sight::Named) return;
    std::string call = callFor(use);
    if (llvm::is_contained(calls, call)) return;
    if (use.region.kind == Kind::Object && ++parts[variable] > kMostPartsOfAnArray) {
      use.region.offsets = {};
      call = callFor(use);
    }
    if (!llvm::is_contained(calls, call)) calls.push_back(call);
    if (withRemarks && use.where != 0) remark(use);
  };
  llvm::for_each(effects.uses, add);

  if (!unknowns.empty()) {
    const bool write = llvm::any_of(unknowns, std::mem_fn(&Effects::Unknown::write));
    calls.push_back(fmt::format("xmp_rt_host_any({:d})", write));
    for (const Effects::Unknown& unknown : unknowns)
      if (withRemarks) remark(unknown);
  }
  if (effects.waits) calls.emplace_back("xmp_rt_wait()");
  return calls.empty() ? "" : fmt::format("XMP_RT_HOST({})", fmt::join(calls, ", "));
}

}  // namespace xmp
