#include "lower/last_values.h"

namespace xmp {

using ir::Op;

ir::LastValue LastValues::lastValueOf(const ir::Variable* variable) {
  if (made_.contains(variable)) return made_[variable];
  const clang::VarDecl* declaration = inputs_.result.bindings[variable].variable;
  const auto room = host::launch::lastValue(kernel_.lastValues.size());
  const ir::Dimension slots{inputs_.hostValue("slots", host::launch::kSlots)};
  ir::Variable* values = kernel_.add({variable->name, variable->type, ir::Role::Memory, {slots}});
  llvm::append_range(values->dimensions, variable->dimensions);
  ir::Variable* iterations =
      kernel_.add({variable->name, ir::kIndex, ir::Role::Memory, {slots, {ir::index(std::ssize(nest_))}}});
  inputs_.result.bindings[values] = {.address = room[MEMBER(values)],
                                     .bytes = room[MEMBER(value_bytes)],
                                     .named = declaration,
                                     .isRuntimes = true};
  inputs_.result.bindings[iterations] = {.address = room[MEMBER(iterations)],
                                         .bytes = room[MEMBER(iteration_bytes)],
                                         .named = declaration,
                                         .isRuntimes = true};
  return made_[variable] = kernel_.lastValues.emplace_back(ir::LastValue{values, iterations});
}

void LastValues::keepLastValue(const Place& place, const ir::Expr& value, Location where) {
  const auto binding = inputs_.result.bindings.find(place.variable);
  if (binding == inputs_.result.bindings.end() || !choices_.kept.contains(binding->second.variable)) return;
  if (!kernel_.lastIndex) {
    kernel_.lastIndex = inputs_.hostValue("last", host::launch::kFinal);
    outermost.from = inputs_.hostValue("lowest", host::launch::kLowest);
  }
  const auto [values, iterations] = lastValueOf(place.variable);
  const ir::Expr slot = ir::binary(Op::Div, ir::ref(outermost.variable) - outermost.from, outermost.step);
  Place copy = place;
  copy.variable = values;
  copy.subscripts.insert(copy.subscripts.begin(), slot);
  builder_.add(ir::assign(refTo(copy, where), value));
  // Within a node, the order of the writes already tells the inner iterations apart.
  for (const auto& [depth, loop] : llvm::enumerate(openNest))
    if (depth == 0 || loop->axis >= 0)
      builder_.add(
          ir::assign(ir::ref(iterations, {slot, ir::index(static_cast<long>(depth))}),
                     ir::ref(inputs_.variables[loop->index]) * ir::index(loop->descending ? -1 : 1)));
}

}  // namespace xmp
