#include "rewrite/loops/private_copies.h"

#include "analysis/aliases.h"
#include "analysis/liveness.h"
#include "frontend/standard_types.h"
#include "rewrite/loops/counters.h"
#include "rewrite/loops/references.h"
#include "rewrite/operands.h"

namespace xmp {
namespace {

using Originals = std::vector<const clang::VarDecl*>;

Originals listedAsPrivate(const Placed& placed) {
  Originals listed;
  for (const Item& item : placed.directive.privates)
    if (const clang::VarDecl* variable = variableOf(placed[item.object])) listed.push_back(variable);
  return listed;
}

Originals unlistedCopies(const Placed& placed, const std::vector<NestLoop>& nest,
                         const DeviceKernel& kernel) {
  Originals copies = privatisedBy(kernel);
  for (const NestLoop& loop : nest)
    if (!loop.declaresIndex && !llvm::is_contained(listedAsPrivate(placed), loop.index))
      copies.push_back(loop.index);
  return copies;
}

Originals allCopies(const Placed& placed, const std::vector<NestLoop>& nest, const DeviceKernel& kernel) {
  Originals copies = unlistedCopies(placed, nest, kernel);
  llvm::append_range(copies, listedAsPrivate(placed));
  return copies;
}

bool hasOtherWays(const Program& program, const Placed& placed, const clang::VarDecl* variable,
                  bool isWholeProgram) {
  const bool isExported = variable->hasGlobalStorage() && variable->isExternallyVisible();
  return (isExported && !isWholeProgram) || variable->getType()->isReferenceType() ||
         variable->hasAttr<clang::CleanupAttr>() ||
         variable->getType().isDestructedType() != clang::QualType::DK_none ||
         isAddressKept(program, variable, placed.body);
}

/// By name, but where Liveness::readAfter does not look.
bool isReadInLaterCall(const Program& program, const Placed& placed, const clang::VarDecl* variable) {
  if (variable->hasLocalStorage()) return false;
  if (llvm::any_of(program.initialisers, [&](const clang::Expr* each) { return mentions(each, variable); }))
    return true;
  if (placed.function->isMain()) return false;
  Liveness liveness(program);
  // Another loop that writes it has copies too.
  for (const Placed& other : program.directives)
    if (other.function == placed.function && other.directive.kind == Directive::Kind::DeviceLoop &&
        (&other == &placed || contains(other.body, [&](const clang::Stmt* each) {
          const clang::Expr* target = assignedBy(each);
          while (target != nullptr && takenFrom(target->IgnoreParens()) != nullptr)
            target = takenFrom(target->IgnoreParens());
          return variableOf(target) == variable;
        })))
      liveness.ignore(other.statement, variable);
  return liveness.readOnEntry(placed.function, variable) != nullptr;
}

/// By C's rules for the types of accesses.
bool mayPointAt(const clang::ASTContext& context, ir::Type argument, clang::QualType object) {
  const clang::QualType type = context.getBaseElementType(plainType(context, object));
  return argument.bytes() == 1 || !type->isRealType() ||
         (argument.record == nullptr && argument.isReal() == type->isRealFloatingType() &&
          argument.bytes() == bytesOf(context, type));
}

}  // namespace

std::vector<const clang::VarDecl*> privatisedBy(const DeviceKernel& kernel) {
  Originals found;
  for (const ir::Variable* local : kernel.compiled.kernel->withRole(ir::Role::Local))
    if (const auto binding = kernel.lowered.bindings.find(local);
        binding != kernel.lowered.bindings.end() && binding->second.variable != nullptr &&
        !llvm::is_contained(found, binding->second.variable))
      found.push_back(binding->second.variable);
  return found;
}

bool isListedPrivate(const Placed& placed, const clang::VarDecl* variable) {
  return llvm::any_of(placed.directive.privates,
                      [&](const Item& item) { return variableOf(placed[item.object]) == variable; });
}

bool mayBeReadUnnamed(const Program& program, const Placed& placed, const clang::VarDecl* variable,
                      bool isWholeProgram) {
  const auto lists = [&](const Item& item) { return variableOf(placed[item.object]) == variable; };
  return llvm::any_of(placed.directive.lastPrivates, lists) ||
         hasOtherWays(program, placed, variable, isWholeProgram) ||
         isReadInLaterCall(program, placed, variable);
}

bool resolveAliases(const Program& program, const Placed& placed, const std::vector<NestLoop>& nest,
                    const LoweredLoop& lowered, LoweringChoices& choices) {
  Originals named = listedAsPrivate(placed);
  for (const NestLoop& loop : nest) named.push_back(loop.index);
  Originals used = lowered.roots;
  for (const auto& [argument, binding] : lowered.bindings)
    if (binding.variable != nullptr && !argument->isDistributed)
      (argument->isPointer ? used : named).push_back(binding.variable);
  const size_t earlier = choices.aliases.size();
  for (const clang::VarDecl* variable : used)
    if (const Originals chain = chainFrom(program, variable, choices.isWholeProgram);
        !chain.empty() && llvm::is_contained(named, chain.back()))
      choices.aliases.insert(chain.begin(), chain.end() - 1);
  return choices.aliases.size() > earlier;
}

void planLastValues(const Program& program, const Placed& placed, const std::vector<NestLoop>& nest,
                    const std::set<const clang::VarDecl*>& readByName, DeviceKernel& kernel) {
  Counters counters(placed, nest, kernel.lowered.stores);
  for (const clang::VarDecl* variable : unlistedCopies(placed, nest, kernel)) {
    if (!readByName.contains(variable) &&
        !mayBeReadUnnamed(program, placed, variable, kernel.choices.isWholeProgram))
      continue;
    kernel.lastValues.restored.insert(variable);
    if (const std::optional<host::Code> setting = counters.lastValueOf(variable)) {
      // The outermost index may be in its own first value, so it comes last.
      host::Codes& all = kernel.lastValues.counters;
      all.insert(variable == nest.front().index ? all.end() : all.begin(), *setting);
      continue;
    }
    if (variable->getType()->isPointerType() || placed.directive.reshaping ||
        (placed.directive.on && holdsPointers(program.context, variable->getType())) ||
        std::ranges::count(nest, variable, &NestLoop::index) > 0)
      throw NotAKernel{
          placed.directive.where,
          fmt::format("the last value of '{}' may be read later, and this kernel cannot keep it; "
                      "list it in 'private' if it is not",
                      nameOf(variable))};
    kernel.choices.kept.insert(variable);
  }
}

host::Codes apartTestsOf(const Placed& placed, const std::vector<NestLoop>& nest,
                         const DeviceKernel& kernel) {
  Originals used = kernel.lowered.roots;
  for (const ir::Variable& argument : kernel.compiled.kernel->variables)
    if (const auto binding = kernel.lowered.bindings.find(&argument);
        binding != kernel.lowered.bindings.end() && binding->second.variable != nullptr &&
        !argument.isDistributed)
      used.push_back(binding->second.variable);
  return apartTestsOf(placed, allCopies(placed, nest, kernel), used);
}

std::vector<PossibleAlias> possibleAliases(const Program& program, const Placed& placed,
                                           const std::vector<NestLoop>& nest, const DeviceKernel& kernel) {
  std::vector<PossibleAlias> found;
  const auto argumentsFor = [&](clang::QualType type) {
    std::vector<const ir::Variable*> arguments;
    for (const ir::Variable& argument : kernel.compiled.kernel->variables) {
      const auto binding = kernel.lowered.bindings.find(&argument);
      if (binding == kernel.lowered.bindings.end() || argument.isDistributed || binding->second.isRuntimes)
        continue;
      const bool isIndirect = argument.role == ir::Role::Value
                                  ? static_cast<bool>(binding->second.address)
                                  : argument.role == ir::Role::Memory && argument.isPointer;
      if (isIndirect && mayPointAt(program.context, argument.type, type)) arguments.push_back(&argument);
    }
    return arguments;
  };
  for (const clang::VarDecl* variable : allCopies(placed, nest, kernel)) {
    const clang::QualType type = variable->getType().getNonReferenceType();
    if (const auto arguments = argumentsFor(type);
        !arguments.empty() && hasOtherWays(program, placed, variable, kernel.choices.isWholeProgram))
      for (const ir::Variable* argument : arguments)
        found.push_back({nameOf(variable), host::addressOf(variable, placed.point()),
                         bytesOf(program.context, type), argument});
  }
  for (const Item& item : placed.directive.privates)
    if (const clang::Expr* member = placed[item.object];
        variableOf(member) == nullptr && !placed.directive.isImplied())
      for (const ir::Variable* argument : argumentsFor(member->getType()))
        found.push_back({nameOf(declarationOf(member)),
                         host::address(host::valueOf(placed.operand(item.object))),
                         bytesOf(program.context, member->getType()), argument});
  return found;
}

}  // namespace xmp
