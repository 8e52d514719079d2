#include "rewrite/loops/watches.h"

#include "analysis/changes.h"
#include "ir/build.h"
#include "rewrite/loops/private_copies.h"

namespace xmp {
namespace {

using namespace host;

/// As an xmp_rt_field.
struct Numbers {
  long offset = 0, count = 1, stride = 0;
  xmp_rt_type type = XMP_RT_TYPES;
};

std::vector<Numbers> numbersIn(ir::Type type) {
  if (type.record == nullptr) return {{.type = ir::runtimeTypeOf(type)}};
  std::vector<Numbers> all;
  for (const ir::Field& field : type.record->fields) {
    Numbers outer{.stride = field.type.bytes()};
    for (const long extent : field.extents) outer.count *= extent;
    for (const Numbers& inner : numbersIn(field.type)) {
      const auto [few, many] = inner.count < outer.count ? std::pair(inner, outer) : std::pair(outer, inner);
      for (long at = 0; at < few.count; ++at)
        all.push_back({field.offset + inner.offset + (at * few.stride), many.count, many.stride, inner.type});
    }
  }
  return all;
}

/// Memory whose elements have `bytes`, and hold `numbers`.
struct Watched {
  Typed<xmp_rt_fate> fate = RT(XMP_RT_IGNORED);
  long bytes = 1;
  std::vector<Numbers> numbers{};
  Memory memory{nullptr, 0};
  Typed<const char*> name = nullptr;
};

Typed<xmp_rt_watched> recordOf(const Watched& watched) {
  std::vector<Typed<xmp_rt_field>> fields;
  for (const auto& [offset, count, stride, type] : watched.numbers)
    fields.push_back(record<xmp_rt_field>(MEMBER(offset) = offset, MEMBER(count) = count,
                                          MEMBER(stride) = stride, MEMBER(type) = enumerator(type)));
  return record<xmp_rt_watched>(MEMBER(fate) = watched.fate, MEMBER(element_bytes) = watched.bytes,
                                MEMBER(fields) = fields.size(), MEMBER(field_list) = list(fields),
                                MEMBER(address) = as<long>(watched.memory.address),
                                MEMBER(bytes) = watched.memory.bytes, MEMBER(name) = watched.name);
}

/// Found in the user's text and not in the kernel, so that one that the kernel has lost is compared too.
void addAssignedScalars(const Placed& placed, const clang::Stmt* code, Functions& entered,
                        std::vector<const clang::VarDecl*>& found) {
  forEach<clang::Expr>(code, [&](const clang::Expr* each) {
    const clang::VarDecl* variable = variableOf(assignedBy(each));
    if (variable != nullptr && variable->getType()->isRealType() && !llvm::is_contained(found, variable) &&
        (variable->isFileVarDecl() || (code == placed.body && !isWithin(placed.context, at(variable), code))))
      found.push_back(variable);
    const clang::FunctionDecl* callee =
        isa<clang::CallExpr>(each) ? visibleTarget(placed.context, each) : nullptr;
    if (callee != nullptr && entered.insert(callee).second)
      addAssignedScalars(placed, callee->getBody(), entered, found);
  });
}

std::vector<Item> listedItems(const Directive& directive) {
  std::vector<Item> items = directive.privates;
  llvm::append_range(items, directive.firstPrivates);
  for (const ReductionItem& reduction : directive.reductions) {
    items.push_back(reduction.item);
    llvm::append_range(items, reduction.locations);
  }
  return items;
}

bool isWatchable(const clang::VarDecl* variable, clang::QualType type) {
  return !type->isPointerType() && (variable == nullptr || variable->getStorageClass() != clang::SC_Register);
}

Watched watchedVariable(const Placed& placed, const clang::VarDecl* variable, const DeviceKernel& kernel,
                        const Typed<xmp_rt_fate>& fate) {
  const xmp_rt_type type = runtimeTypeOf(placed.context, variable->getType());
  const long bytes = bytesOf(placed.context, variable->getMostRecentDecl()->getType().getNonReferenceType());
  Watched watched{.fate = fate,
                  .memory = {addressOf(variable, placed.point()), bytes},
                  .name = literal(nameOf(variable))};
  if (type != XMP_RT_TYPES)
    std::tie(watched.bytes, watched.numbers) = std::pair(bytes, std::vector{Numbers{.type = type}});
  for (const auto& [own, binding] : kernel.lowered.bindings)
    if (type == XMP_RT_TYPES && binding.variable == variable)
      std::tie(watched.bytes, watched.numbers) = std::pair(own->type.bytes(), numbersIn(own->type));
  return watched;
}

}  // namespace

Code watchOf(const Loop& loop, const DeviceKernel& kernel, const ReductionList& reductions) {
  const Placed& placed = loop.placed;
  const auto& bindings = kernel.lowered.bindings;
  std::vector<Typed<xmp_rt_watched>> entries;
  const auto add = [&](const Watched& watched) { entries.push_back(recordOf(watched)); };
  for (const ir::Variable* array : kernel.code().withRole(ir::Role::Memory))
    add({bindings.at(array).isRuntimes ? RT(XMP_RT_IGNORED)
         : array->updated              ? RT(XMP_RT_SUMMED)
                                       : RT(XMP_RT_RESULT),
         array->type.bytes(), numbersIn(array->type)});
  const size_t arrays = entries.size();

  std::vector<const clang::VarDecl*> copied = privatisedBy(kernel);
  for (const NestLoop& each : loop.nest)
    if (!each.declaresIndex) copied.push_back(each.index);
  std::vector<const clang::VarDecl*> variables = copied;
  Functions entered;
  addAssignedScalars(placed, placed.body, entered, variables);
  for (const auto& [argument, binding] : bindings)
    if (argument->role == ir::Role::Memory) llvm::erase(variables, binding.variable);
  for (const Item& item : listedItems(placed.directive)) {
    const Operand object = placed.operand(item.object);
    llvm::erase(variables, variableOf(object.expr));
    if (isWatchable(variableOf(object.expr), object.expr->getType()) && item.sections.empty())
      add({.memory = {Pointer(address(valueOf(object))), sizeOf(valueOf(object))}});
  }
  for (const clang::VarDecl* variable : variables) {
    auto fate = llvm::is_contained(copied, variable) ? RT(XMP_RT_DROPPED) : RT(XMP_RT_RESULT);
    // A counter gets the whole loop's last value from a launch, but only the node's from the host code.
    if (kernel.lastValues.restored.contains(variable))
      fate = kernel.code().isDivided && !kernel.choices.kept.contains(variable) ? RT(XMP_RT_IGNORED)
                                                                                : RT(XMP_RT_RESULT);
    if (isWatchable(variable, variable->getType())) add(watchedVariable(placed, variable, kernel, fate));
  }
  // A scratch array that is a member.
  for (const ir::Variable* local : kernel.code().withRole(ir::Role::Local))
    if (const auto binding = bindings.find(local); binding != bindings.end() && binding->second.address)
      add({.memory = {Pointer(binding->second.address), binding->second.bytes ? binding->second.bytes : -1}});
  return RT(xmp_rt_check_watch)(frameAddress(), arrays, entries.size() - arrays, list(entries),
                                loop.reductions.size(), reductions);
}

}  // namespace xmp
