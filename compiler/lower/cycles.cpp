#include "host/arrays.h"
#include "host/linear.h"
#include "lower/lowering.h"

namespace xmp {

using ir::index;

/// The kernel's loop counts this node's own indices, which is also how it stores the elements aligned with
/// them.
void Lowering::countOwnIndices(const NestLoop& loop, ir::Stmt& header,
                               const std::function<ir::Block()>& lowerBody) {
  const std::string name = nameOf(loop.index);
  const auto member = [&](const char* part) {
    return hostValue(name + "_" + part, {nullptr, std::string("cycle.") + part, loop.axis});
  };
  const ir::Expr start = member("start");
  const ir::Expr period = member("period");
  const ir::Expr phase = member("phase");
  const auto known = mapping_.resolve(placed_, placed_.directive.on.value()).axes[loop.axis].width;
  const ir::Expr width = known ? index(*known) : member("width");
  ir::Variable* global = kernel_.add({name, header.variable->type});
  ir::Variable* own = kernel_.add({name + "_own", ir::kIndex, ir::Role::Index});
  const ir::Expr step = header.step;
  const ir::Expr from = &loop != &nest_.front() ? header.from
                        : loop.constantStep && std::abs(*loop.constantStep) == 1
                            ? nullptr
                            : hostValue(name + "_from", {nullptr, "", -1, true});
  if (&loop != &nest_.front()) {
    const auto ownedBefore = [&](const ir::Expr& bound) {
      const ir::Expr distance = ir::most(bound - start, index(0));
      return (ir::binary("/", distance, period) * width) +
             ir::least(ir::most(ir::binary("%", distance, period) - phase, index(0)), width);
    };
    header.from = ownedBefore(header.from);
    header.to = ownedBefore(header.to);
  }
  header.variable = ownIndices_[loop.index] = own;
  own->isReversed = loop.descending;
  header.step = index(1);
  variables_[loop.index] = global;

  // Each term grows with `own`, so the survey's bounds are exact, and stay within a pointer's object.
  const ir::Expr value =
      start + phase +
      (known == 1 ? ir::ref(own) * period
                  : ir::ref(own) + (ir::binary("/", ir::ref(own), width) * (period - width)));
  header.body = {ir::declare(global), ir::assign(ir::ref(global), value)};
  ir::Block body = lowerBody();
  if (ir::constantOf(step) != 1)
    body = {ir::ifThen(ir::binary("==", ir::binary("%", value - from, step), index(0)), std::move(body))};
  ir::append(header.body, std::move(body));
}

ir::Expr Lowering::storedSubscript(const DistributedArray& array, size_t axis, const clang::Expr* subscript) {
  if (axis >= array.axes.size() || !array.axes[axis].isCyclic) return value(subscript);
  const DistributedArray::Axis& aligned = array.axes[axis];
  const auto linear = calls_.empty() ? linearOf(context_, subscript) : std::nullopt;
  const auto loop = linear ? std::ranges::find(nest_, linear->variable, &NestLoop::index) : nest_.end();
  if (loop != nest_.end() && ownIndices_.contains(loop->index) && loop->axis == aligned.templateAxis) {
    const Reference& on = placed_.directive.on.value();
    if (&mapping_.resolve(placed_, on) == array.with && aligned.offset &&
        unit_.integerValue(placed_, on.subscripts[loop->axis].first.value()) ==
            linear->offset + *aligned.offset)
      return ir::ref(ownIndices_[loop->index]);
  }
  const auto [entry, isNew] = cycles_.try_emplace(&aligned);
  if (isNew)
    for (const char* part : {"start", "period", "width", "phase"})
      entry->second.push_back(
          hostValue(nameOf(array.declaration) + "_" + part,
                    {nullptr, fmt::format("{}->cycles[{}].{}", descriptorText(unit_, array), axis, part)}));
  const std::vector<ir::Expr>& cycle = entry->second;
  const ir::Expr distance = value(subscript) - cycle[0];
  const ir::Expr place = ir::binary("%", distance, cycle[1]) - cycle[3];
  // Another node's element gets a number that no node stores.
  return ir::select(ir::binary("&&", ir::less(index(-1), place), ir::less(place, cycle[2])),
                    (ir::binary("/", distance, cycle[1]) * cycle[2]) + place, index(-1));
}

}  // namespace xmp
