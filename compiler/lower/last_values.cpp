#include "lower/lowering.h"

namespace xmp {

ir::LastValue Lowering::lastValueOf(const ir::Variable* variable) {
  if (lastValues_.contains(variable)) return lastValues_[variable];
  const clang::VarDecl* declaration = result_.bindings[variable].variable;
  const std::string room = fmt::format("xmp__last{}->", kernel_.lastValues.size());
  const ir::Dimension slots{hostValue("slots", {nullptr, "xmp__slots"})};
  ir::Variable* values = kernel_.add({variable->name, variable->type, ir::Role::Memory, {slots}});
  llvm::append_range(values->dimensions, variable->dimensions);
  ir::Variable* iterations =
      kernel_.add({variable->name, ir::kIndex, ir::Role::Memory, {slots, {ir::index(std::ssize(nest_))}}});
  result_.bindings[values] = {
      .address = room + "values", .bytes = room + "value_bytes", .named = declaration, .isRuntimes = true};
  result_.bindings[iterations] = {.address = room + "iterations",
                                  .bytes = room + "iteration_bytes",
                                  .named = declaration,
                                  .isRuntimes = true};
  return lastValues_[variable] = kernel_.lastValues.emplace_back(ir::LastValue{values, iterations});
}

void Lowering::keepLastValue(const Place& place, const ir::Expr& value, Location where) {
  const auto binding = result_.bindings.find(place.variable);
  if (binding == result_.bindings.end() || !choices_.kept.contains(binding->second.variable)) return;
  if (!kernel_.lastIndex) {
    kernel_.lastIndex = hostValue("last", {nullptr, "xmp__final"});
    outermost_.from = hostValue("lowest", {nullptr, "xmp__lowest"});
  }
  const auto [values, iterations] = lastValueOf(place.variable);
  const ir::Expr slot = ir::binary("/", ir::ref(outermost_.variable) - outermost_.from, outermost_.step);
  Place copy = place;
  copy.variable = values;
  copy.subscripts.insert(copy.subscripts.begin(), slot);
  out_->push_back(ir::assign(refTo(copy, where), value));
  // Within a node, the order of the writes already tells the inner iterations apart.
  for (const auto& [depth, loop] : llvm::enumerate(openNest_))
    if (depth == 0 || loop->axis >= 0)
      out_->push_back(ir::assign(ir::ref(iterations, {slot, ir::index(static_cast<long>(depth))}),
                                 ir::ref(variables_[loop->index]) * ir::index(loop->descending ? -1 : 1)));
}

}  // namespace xmp
