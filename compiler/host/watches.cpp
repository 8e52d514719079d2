#include "host/watches.h"

#include "emit/sources.h"
#include "host/changes.h"
#include "host/operands.h"
#include "host/private_copies.h"
#include "kernel/build.h"
#include "support/text.h"

namespace xmp {
namespace {

/// As an xmp_rt_field.
struct Numbers {
  long offset = 0, count = 1, stride = 0;
  int type = 0;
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

std::string layoutText(const Unit& unit, ir::Type type) {
  std::vector<std::string> fields;
  for (const auto& [offset, count, stride, number] : numbersIn(type))
    fields.push_back(fmt::format("{{{}, {}, {}, (xmp_rt_type){}}}", offset, count, stride, number));
  return fmt::format("{}, {}, {}", type.bytes(), fields.size(), unit.list("xmp_rt_field", fields));
}

/// Found in the user's text and not in the kernel, so that one that the kernel has lost is compared too.
void addAssignedScalars(const Unit& unit, const Placed& placed, const clang::Stmt* code, Functions& entered,
                        std::vector<const clang::VarDecl*>& found) {
  forEach<clang::Expr>(code, [&](const clang::Expr* each) {
    const clang::VarDecl* variable = variableOf(assignedBy(each));
    if (variable != nullptr && variable->getType()->isRealType() && !llvm::is_contained(found, variable) &&
        (variable->isFileVarDecl() || (code == placed.body && !unit.isWithin(at(variable), code))))
      found.push_back(variable);
    const clang::FunctionDecl* callee =
        isa<clang::CallExpr>(each) ? visibleTarget(unit.context, each) : nullptr;
    if (callee != nullptr && entered.insert(callee).second)
      addAssignedScalars(unit, placed, callee->getBody(), entered, found);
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

std::string variableText(Unit& unit, const Placed& placed, const clang::VarDecl* variable,
                         const DeviceKernel& kernel, const char* fate) {
  std::string layout = "1, 0, 0";
  const char* number = typeName(unit.context, variable->getType());
  const long bytes =
      unit.context.getTypeSizeInChars(variable->getMostRecentDecl()->getType().getNonReferenceType())
          .getQuantity();
  if (number != nullptr)
    layout = fmt::format("{}, 1, {}", bytes,
                         unit.list("xmp_rt_field", {fmt::format("{{0, 1, 0, XMP_RT_{}}}", number)}));
  for (const auto& [own, binding] : kernel.bindings)
    if (number == nullptr && binding.variable == variable) layout = layoutText(unit, own->type);
  return fmt::format("{{XMP_RT_{}, {}, (long){}, {}, {}}}", fate, layout,
                     unit.addressOf(variable, placed.function, placed.directive.where), bytes,
                     stringLiteral(nameOf(variable)));
}

}  // namespace

std::string watchText(Unit& unit, const Placed& placed, const std::vector<NestLoop>& nest,
                      const DeviceKernel& kernel, const std::string& reductions) {
  ir::Kernel& code = *kernel.compiled.kernel;
  std::vector<std::string> list;
  for (const ir::Variable* array : emit::argumentsOf(code))
    if (array->role == ir::Role::Memory)
      list.push_back(fmt::format("{{XMP_RT_{}, {}, 0, 0, 0}}",
                                 kernel.bindings.at(array).isRuntimes ? "IGNORED"
                                 : array->updated                     ? "SUMMED"
                                                                      : "RESULT",
                                 layoutText(unit, array->type)));
  const size_t arrays = list.size();

  std::vector<const clang::VarDecl*> copied = privatisedBy(kernel);
  for (const NestLoop& loop : nest)
    if (!loop.declaresIndex) copied.push_back(loop.index);
  std::vector<const clang::VarDecl*> variables = copied;
  Functions entered;
  addAssignedScalars(unit, placed, placed.body, entered, variables);
  for (const auto& [argument, binding] : kernel.bindings)
    if (argument->role == ir::Role::Memory) llvm::erase(variables, binding.variable);
  for (const Item& item : listedItems(placed.directive)) {
    const clang::Expr* object = placed[item.object];
    llvm::erase(variables, variableOf(object));
    if (isWatchable(variableOf(object), object->getType()) && item.sections.empty())
      list.push_back(fmt::format("{{XMP_RT_IGNORED, 1, 0, 0, (long)&{0}, (long)sizeof {0}, 0}}",
                                 unit.text(placed, item.object)));
  }
  for (const clang::VarDecl* variable : variables) {
    const char* fate = llvm::is_contained(copied, variable) ? "DROPPED" : "RESULT";
    // A counter gets the whole loop's last value from a launch, but only the node's from the host code.
    if (kernel.lastValues.restored.contains(variable))
      fate = code.isDivided && !kernel.lastValues.kept.contains(variable) ? "IGNORED" : "RESULT";
    if (isWatchable(variable, variable->getType()))
      list.push_back(variableText(unit, placed, variable, kernel, fate));
  }
  // A scratch array that is a member.
  for (const ir::Variable* local : code.withRole(ir::Role::Local))
    if (const auto binding = kernel.bindings.find(local);
        binding != kernel.bindings.end() && !binding->second.address.empty())
      list.push_back(fmt::format("{{XMP_RT_IGNORED, 1, 0, 0, (long)({}), {}, 0}}", binding->second.address,
                                 binding->second.bytes));
  return fmt::format("xmp_rt_check_watch((long)__builtin_frame_address(0), {}, {}, {}, {}, {});\n  ", arrays,
                     list.size() - arrays, unit.list("xmp_rt_watched", list),
                     placed.directive.reductions.size(), reductions);
}

}  // namespace xmp
