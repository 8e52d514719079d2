#include "rewrite/loops/reductions.h"
#include "rewrite/operands.h"

namespace xmp {

using namespace host;

std::vector<Long> iterationNumbersOf(const Loop& loop) {
  const clang::ASTContext& context = loop.placed.context;
  std::vector<Long> numbers;
  forEach<clang::ForStmt>(loop.placed.body, [&](const clang::ForStmt* each) {
    const auto counted =
        isWithin(context, at(loop.nest.back().statement), each) ? countedLoopOf(context, each) : std::nullopt;
    if (!counted) return;
    const Long index = as<long>(word(nameOf(counted->index)));
    numbers.push_back(counted->descending ? Long(prefix("-", index)) : index);
  });
  return numbers;
}

LoopReductions::LoopReductions(const Loop& loop) : placed_(loop.placed) {
  if (loop.reductions.empty()) return;
  numbers_ = iterationNumbersOf(loop);
  list = own<xmp_rt_reduction*>("reductions", placed_.directive.where);
  std::vector<Typed<xmp_rt_reduction>> entries;
  for (const Loop::Reduction& each : loop.reductions) {
    const Code own = copy(each.storage);
    if (own && each.locations.empty()) copyIn.push_back(assign(own, valueOf(each.storage.object)));
    entries.push_back(reductionOf(placed_, each, each.locations.empty() ? nullptr : locationsOf(each, own),
                                  each.nestedAxes, own));
  }
  declarations.push_back(declareArray(list, entries, {.mayBeUnused = true}));
  // A NaN from before the loop stands for "none yet" if the updates replace it. Otherwise every node keeps
  // it.
  for (const auto& [number, each] : llvm::enumerate(loop.reductions)) {
    if ((each.op != XMP_RT_MAX && each.op != XMP_RT_MIN) ||
        (!each.storage.element->isRealFloatingType() && !placed_.isShared))
      continue;
    const Code ignoring =
        assign(list[number][MEMBER(op)], enumerator(each.op == XMP_RT_MAX ? XMP_RT_FMAX : XMP_RT_FMIN));
    declarations.push_back(declare(
        fresh<int>("from_nan"), all({RT(xmp_rt_holds_nan)(address(list[number])), comma({ignoring, Int(1)})}),
        {.isConst = true, .mayBeUnused = true}));
  }
  if (tracking.empty()) return;
  declarations.push_back(declareZeros(iteration_, numbers_.size()));
  for (const auto& [depth, number] : llvm::enumerate(numbers_))
    tracking.push_back(assign(iteration_[depth], number));
}

Code LoopReductions::copy(const Storage& storage) {
  if (!storage.isScalar()) return {};
  const Code variable = valueOf(storage.object);
  Code own = fresh("result");
  declarations.push_back(declare(typeOf(variable), own, variable));
  copyOut.push_back(assign(variable, own));
  return own;
}

/// Of equal values, the one from the first or last iteration wins, so a scalar's first location is that
/// iteration.
Typed<const xmp_rt_locations*> LoopReductions::locationsOf(const Reduced& reduced, const Code& extreme) {
  Codes changes;
  Codes updates;
  const auto follow = [&](const Storage& storage, const Code& own) {
    if (own) changes.push_back(test(ir::Op::Ne, own, valueOf(storage.object)));
    if (own) updates.push_back(assign(own, valueOf(storage.object)));
    return own;
  };
  std::vector<Typed<xmp_rt_values>> values;
  const auto when = fresh<long*>("when");
  if (follow(reduced.storage, extreme)) {
    declarations.push_back(declareZeros(when, numbers_.size(), kAbsent));
    values.push_back(record<xmp_rt_values>(MEMBER(data) = when, MEMBER(count) = numbers_.size(),
                                           MEMBER(type) = RT(XMP_RT_I64)));
  }
  for (const Storage& location : reduced.locations)
    values.push_back(valuesOf(placed_, location, follow(location, copy(location))));
  const auto places = fresh<const xmp_rt_values*>("places");
  const auto locations = fresh<xmp_rt_locations>("locations");
  declarations.push_back(declareArray(places, values));
  declarations.push_back(
      declare(locations,
              record<xmp_rt_locations>(MEMBER(prefers_greatest) = reduced.keepsLast,
                                       MEMBER(count) = values.size(), MEMBER(list) = places),
              kConstant));
  if (extreme) {
    updates.push_back(call(word("__builtin_memcpy"), {when, iteration_, prefix("sizeof ", when)}));
    updates = {tracking.emplace_back(ifThen(all(changes, ir::Op::Or), block(updates)))};
  }
  llvm::append_range(copyIn, updates);
  return address(locations);
}

}  // namespace xmp
