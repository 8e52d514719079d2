#include "rewrite/loops/assumptions.h"
#include "rewrite/loops/launch.h"
#include "rewrite/loops/private_copies.h"
#include "rewrite/operands.h"
#include "support/reductions.h"

namespace xmp {
namespace {

using namespace host;

/// Has the constant's declaration tell where it is.
void publish(const LateConstant& constant, Editor& editor) {
  editor.printer.addToPrologue(declare(constant.pointer, {}, {Traits::Linkage::Static}));
  const Code statement =
      assign(constant.pointer, call(word("__builtin_addressof"), {word(nameOf(constant.variable))}));
  editor.within(nullptr, [&] { editor.after(constant.declaration, statement); });
}

/// Whether the periodic shadows that it reads are filled. Other nodes may wait for each call, so none is
/// skipped.
Code wrapTestOf(const Placed& placed, const DeviceKernel& kernel) {
  std::set<Code> calls;
  for (const auto& [array, axis] : kernel.code().wrappedAxes)
    calls.insert(RT(xmp_rt_will_wrap)(siteOf(placed), kernel.lowered.bindings.at(array).array, axis));
  return all({calls.begin(), calls.end()}, ir::Op::BitAnd);
}

}  // namespace

Assumptions assumptionsOf(const Program& program, const Loop& loop, const DeviceKernel& kernel,
                          const ReductionList& reductions, Editor& editor) {
  const Placed& placed = loop.placed;
  ir::Kernel& code = kernel.code();
  Assumptions made;
  if (const Code wraps = wrapTestOf(placed, kernel)) made.tests.push_back(wraps);
  // Host code that several instantiations share keeps no last values.
  const bool losesValues = code.isDivided && placed.isShared && !kernel.choices.kept.empty();
  const auto assume = [&](const Code& condition, const std::string& otherwise, bool needsOneNode = false) {
    made.tests.push_back(
        test(ir::Op::Or, condition,
             RT(xmp_rt_fall_back)(siteOf(placed), needsOneNode || losesValues, literal(otherwise))));
  };
  llvm::append_range(made.tests, apartTestsOf(placed, loop.nest, kernel));
  for (const auto& [name, original, bytes, argument] : possibleAliases(program, placed, loop.nest, kernel))
    assume(test(ir::Op::Ge,
                as<unsigned long>(startOf(placed, kernel.lowered.bindings.at(argument))) -
                    as<unsigned long>(original),
                Long(bytes)),
           fmt::format("each iteration needs its own '{}', but '{}' leads to the shared one", name,
                       argument->name));
  const Counters counters(placed, loop.nest, kernel.lowered.stores);
  for (const auto& [each, declared] : llvm::zip(loop.nest, code.nest))
    if (declared.distance && !each.isCyclic && counters.hasHostBounds(each))
      assume(
          test(ir::Op::Le, countOf(placed.context, each).trips,
               Long(*declared.distance / std::abs(each.constantStep.value_or(1)))),
          fmt::format(
              "the iterations over '{}' are not independent: two that are {} apart use one element of '{}'",
              nameOf(each.index), *declared.distance, declared.conflicting->name),
          each.axis >= 0);
  for (const auto& [number, reduction] : llvm::enumerate(code.withRole(ir::Role::Reduction))) {
    if (reduction->losesOrder && code.isDivided) made.notices.push_back(RT(xmp_rt_loop_needs_order)(number));
    if (!reduction->setTo) continue;
    const ir::Node& value = *reduction->setTo;
    const Code constant =
        word(value.type.isReal() ? fmt::format("{:#.21g}L", value.real)
                                 : fmt::format("{}UL", static_cast<unsigned long>(value.integer)));
    if (code.isDivided) made.notices.push_back(RT(xmp_rt_loop_may_assign)(number));
    assume(
        RT(xmp_rt_prevails)(address(reductions[number]), copyOf(value.type, constant)),
        fmt::format("it assigns a constant to '{}', which '{}' would not give from the value before the loop",
                    reduction->name, spellingOf(reduction->op)));
  }
  const auto startValueOf = [&](const ir::Variable* reduction) {
    const std::vector<ir::Variable*> all = code.withRole(ir::Role::Reduction);
    return valueOf(loop.reductions[llvm::find(all, reduction) - all.begin()].storage.object);
  };
  for (const auto& [low, high] : code.ranges)
    assume(test(ir::Op::Le, startValueOf(low), startValueOf(high)),
           fmt::format("'{}' starts above '{}', so the 'else' between their updates makes the order matter",
                       low->name, high->name),
           code.isDivided);
  for (const LateConstant& constant : kernel.lowered.lateConstants) {
    publish(constant, editor);
    assume(test(ir::Op::Ne, constant.pointer, Long(0)),
           fmt::format("the static constant '{}' has no value yet", nameOf(constant.variable)));
  }
  return made;
}

}  // namespace xmp
