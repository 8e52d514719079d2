#include "lower/distributed_arrays.h"
#include "sema/formulas.h"

namespace xmp {

using ir::index;
using ir::Op;
using ir::Role;

Place DistributedArrays::placeOf(const DistributedArray& array, const clang::Expr* name,
                                 const host::Code& pointer) {
  const Location where = at(name);
  const std::string own = nameOf(array.declaration);
  const host::Descriptor bound = host::boundDescriptorOf(array, pointer, placed_);
  Place& known = distributed_[bound];
  if (known.variable != nullptr) return known;

  const clang::QualType element = plainType(context_, array.element);
  ir::Variable made{own, types_.typeOf(context_.getBaseElementType(element), where), Role::Memory};
  for (const auto& axis : array.axes) {
    const auto stored = [&](auto member) {
      return inputs_.hostValue(own + "_" + member.name, bound[member][made.dimensions.size()]);
    };
    const ir::Expr extent = axis.isWhole() && axis.extent ? index(*axis.extent) : stored(MEMBER(extent));
    ir::Dimension dimension{extent, axis.isWhole() ? nullptr : stored(MEMBER(lower))};
    if (axis.hasPartialShadow())
      dimension.shadow =
          shadowOf(array, axis,
                   axis.extent && array.isOwned()
                       ? index(*axis.extent)
                       : inputs_.hostValue(own + "_period", bound[MEMBER(whole)][made.dimensions.size()]));
    if (dimension.shadow)
      dimension.shadow->filledPeriod =
          inputs_.hostValue(own + "_filled", RT(xmp_rt_filled_period)(bound, made.dimensions.size()));
    if (axis.distributed && !axis.fullShadow) dimension.held = heldOf(array, axis);
    made.dimensions.push_back(dimension);
  }
  for (const auto& extent : extentsOf(context_, element)) made.dimensions.push_back({index(extent.value())});
  made.isDistributed = true;
  made.isPointer = !array.isOwned();
  made.isBool = element->isBooleanType();
  known = {kernel_.add(std::move(made))};
  inputs_.result.bindings[known.variable] = {.variable = array.isOwned() ? variableOf(name) : nullptr,
                                             .array = bound};
  return known;
}

ir::Shadow DistributedArrays::shadowOf(const DistributedArray& array, const DistributedArray::Axis& axis,
                                       ir::Expr period) {
  const std::optional<Reference>& on = placed_.directive.on;
  const auto loop = std::ranges::find(nest_, axis.templateAxis, &NestLoop::axis);
  if (!on || loop == nest_.end() || !inputs_.variables.contains(loop->index) ||
      &mapping_.resolve(placed_, *on) != array.with)
    return {std::move(period)};
  const std::optional<long> shift = placed_.integerValue(on->subscripts[loop->axis].first.value());
  if (!shift || !axis.offset || !axis.below || !axis.above) return {std::move(period)};
  return {std::move(period), inputs_.variables[loop->index], *shift - *axis.offset, *axis.below, *axis.above};
}

ir::Held DistributedArrays::heldOf(const DistributedArray& array, const DistributedArray::Axis& axis) {
  const auto loop = std::ranges::find(nest_, axis.templateAxis, &NestLoop::axis);
  if (loop == nest_.end() || !inputs_.variables.contains(loop->index)) return {};
  if (axis.isCyclic) return {ownIndices_.contains(loop->index) ? ownIndices_[loop->index] : nullptr};
  const auto offsets = mapping_.heldOffsets(placed_, *loop, array, axis);
  return offsets ? ir::Held{inputs_.variables[loop->index], offsets->first, offsets->second} : ir::Held{};
}

/// The kernel's loop counts this node's own indices, which is also how it stores the elements aligned with
/// them.
void DistributedArrays::countOwnIndices(const NestLoop& loop, ir::Stmt& header,
                                        const std::function<ir::Block()>& lowerBody) {
  const std::string name = nameOf(loop.index);
  const auto cycle = host::windowOf(placed_, loop.axis)[MEMBER(cycle)];
  const ir::Expr start = inputs_.hostValue(name + "_start", cycle[MEMBER(start)]);
  const ir::Expr period = inputs_.hostValue(name + "_period", cycle[MEMBER(period)]);
  const ir::Expr phase = inputs_.hostValue(name + "_phase", cycle[MEMBER(phase)]);
  const auto known = mapping_.resolve(placed_, placed_.directive.on.value()).axes[loop.axis].width;
  const ir::Expr width = known ? index(*known) : inputs_.hostValue(name + "_width", cycle[MEMBER(width)]);
  ir::Variable* global = kernel_.add({name, header.variable->type});
  ir::Variable* own = kernel_.add({name + "_own", ir::kIndex, ir::Role::Index});
  const ir::Expr step = header.step;
  const ir::Expr from = &loop != &nest_.front() ? header.from
                        : loop.constantStep && std::abs(*loop.constantStep) == 1
                            ? nullptr
                            : inputs_.hostValue(name + "_from", host::boundsOf(placed_, loop).from);
  if (&loop != &nest_.front()) {
    const auto ownedBefore = [&](const ir::Expr& bound) {
      const ir::Expr distance = ir::most(bound - start, index(0));
      return (ir::binary(Op::Div, distance, period) * width) +
             ir::least(ir::most(ir::binary(Op::Rem, distance, period) - phase, index(0)), width);
    };
    header.from = ownedBefore(header.from);
    header.to = ownedBefore(header.to);
  }
  header.variable = ownIndices_[loop.index] = own;
  own->isReversed = loop.descending;
  header.step = index(1);
  inputs_.variables[loop.index] = global;

  // Each term grows with `own`, so the footprint's bounds are exact, and stay within a pointer's object.
  const ir::Expr value =
      start + phase +
      (known == 1 ? ir::ref(own) * period
                  : ir::ref(own) + (ir::binary(Op::Div, ir::ref(own), width) * (period - width)));
  header.body = {ir::declare(global), ir::assign(ir::ref(global), value)};
  ir::Block body = lowerBody();
  if (ir::constantOf(step) != 1)
    body = {
        ir::ifThen(ir::binary(Op::Eq, ir::binary(Op::Rem, value - from, step), index(0)), std::move(body))};
  ir::append(header.body, std::move(body));
}

ir::Expr DistributedArrays::storedSubscript(const DistributedArray& array, size_t axis,
                                            const clang::Expr* subscript,
                                            const std::function<ir::Expr()>& lowered) {
  if (axis >= array.axes.size() || !array.axes[axis].isCyclic) return lowered();
  const DistributedArray::Axis& aligned = array.axes[axis];
  const auto linear = builder_.calls.empty() ? linearOf(context_, subscript) : std::nullopt;
  const auto loop = linear ? std::ranges::find(nest_, linear->variable, &NestLoop::index) : nest_.end();
  if (loop != nest_.end() && ownIndices_.contains(loop->index) && loop->axis == aligned.templateAxis) {
    const Reference& on = placed_.directive.on.value();
    if (&mapping_.resolve(placed_, on) == array.with && aligned.offset &&
        placed_.integerValue(on.subscripts[loop->axis].first.value()) == linear->offset + *aligned.offset)
      return ir::ref(ownIndices_[loop->index]);
  }
  const auto [entry, isNew] = cycles_.try_emplace(&aligned);
  const auto stored = host::descriptorOf(array)[MEMBER(cycles)][axis];
  const std::string name = nameOf(array.declaration);
  if (isNew)
    entry->second = {inputs_.hostValue(name + "_start", stored[MEMBER(start)]),
                     inputs_.hostValue(name + "_period", stored[MEMBER(period)]),
                     inputs_.hostValue(name + "_width", stored[MEMBER(width)]),
                     inputs_.hostValue(name + "_phase", stored[MEMBER(phase)])};
  const std::vector<ir::Expr>& cycle = entry->second;
  const ir::Expr distance = lowered() - cycle[0];
  const ir::Expr place = ir::binary(Op::Rem, distance, cycle[1]) - cycle[3];
  // Another node's element gets a number that no node stores.
  return ir::select(ir::binary(Op::And, ir::less(index(-1), place), ir::less(place, cycle[2])),
                    (ir::binary(Op::Div, distance, cycle[1]) * cycle[2]) + place, index(-1));
}

}  // namespace xmp
