#include "host/assumptions.h"

#include "emit/printer.h"
#include "host/private_copies.h"
#include "kernel/reduction_ops.h"
#include "support/text.h"

namespace xmp {
namespace {

/// Has the constant's declaration tell where it is.
void publish(Unit& unit, const LateConstant& constant) {
  unit.declare(fmt::format("static const void *{};", constant.pointer));
  const std::string statement =
      fmt::format(" {} = __builtin_addressof({});", constant.pointer, nameOf(constant.variable));
  unit.within(nullptr, [&] { unit.source.after(constant.declaration, statement); });
}

}  // namespace

Assumptions assumptionsOf(Unit& unit, const Placed& placed, const std::vector<NestLoop>& nest,
                          const DeviceKernel& kernel, const LoweringChoices& choices) {
  ir::Kernel& code = *kernel.compiled.kernel;
  const Location where = placed.directive.where;
  Assumptions made;
  // Host code that several instantiations share keeps no last values.
  const bool losesValues =
      code.isDivided && unit.isShared(placed.function) && !kernel.lastValues.kept.empty();
  const auto assume = [&](const std::string& condition, const std::string& otherwise,
                          bool needsOneNode = false) {
    made.tests += fmt::format(" &&\n    ({} || xmp_rt_fall_back({}, {:d}, {}))", condition,
                              unit.siteOf(placed), needsOneNode || losesValues, stringLiteral(otherwise));
  };

  for (const auto& [variable, argument] : possibleAliases(unit, placed, nest, kernel, choices))
    assume(fmt::format("(unsigned long){} - (unsigned long){} >= {}",
                       addressText(unit, placed, kernel.bindings.at(argument)),
                       unit.addressOf(variable, placed.function, where),
                       unit.context.getTypeSizeInChars(variable->getType()).getQuantity()),
           fmt::format("each iteration needs its own '{}', but '{}' leads to the shared one",
                       nameOf(variable), argument->name));

  const Counters counters(unit, placed, nest, kernel.stores);
  for (const auto& [loop, declared] : llvm::zip(nest, code.nest))
    if (declared.distance && !loop.isCyclic && counters.hasHostBounds(loop))
      assume(
          fmt::format("{} <= {}", countText(unit, loop).count,
                      *declared.distance / std::abs(loop.constantStep.value_or(1))),
          fmt::format(
              "the iterations over '{}' are not independent: two that are {} apart use one element of '{}'",
              nameOf(loop.index), *declared.distance, declared.conflicting->name),
          loop.axis >= 0);

  const emit::Printer types(emit::Dialect::Cpu, "");
  for (const auto& [number, reduction] : llvm::enumerate(code.withRole(ir::Role::Reduction)))
    if (reduction->setTo) {
      const ir::Node& value = *reduction->setTo;
      const std::string type = types.type(value.type);
      const std::string literal = value.type.isReal()
                                      ? fmt::format("{:#.21g}L", value.real)
                                      : fmt::format("{}UL", static_cast<unsigned long>(value.integer));
      if (code.isDivided) made.notices += fmt::format(" && xmp_rt_loop_may_assign({})", number);
      assume(fmt::format("xmp_rt_prevails({}_reductions + {}, {})", unit.nameAt("loop", where), number,
                         unit.list(type, {fmt::format("({}){}", type, literal)})),
             fmt::format(
                 "it assigns a constant to '{}', which '{}' would not give from the value before the loop",
                 reduction->name, ir::spellingOf(reduction->op)));
    }

  for (const LateConstant& constant : kernel.lateConstants) {
    publish(unit, constant);
    assume(constant.pointer + " != 0",
           fmt::format("the static constant '{}' has no value yet", nameOf(constant.variable)));
  }
  return made;
}

}  // namespace xmp
