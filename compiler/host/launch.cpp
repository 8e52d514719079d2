// The host code that launches a device loop's kernel.
#include "emit/sources.h"
#include "host/device_loop.h"
#include "kernel/build.h"
#include "kernel/reduction_ops.h"

namespace xmp {
namespace {

/// Evaluates the cost of each of this node's iterations.
std::string costsText(Unit& unit, const Placed& placed, const LaunchOperands& operands) {
  return fmt::format(
      "const long xmp__first = {0}, xmp__count = xmp_rt_trips(xmp__first, {1}, {2});\n"
      "  double *const xmp__costs = xmp_rt_costs(xmp__count);\n  long xmp__at;\n"
      "  for (xmp__at = 0; xmp__at < xmp__count; xmp__at++) {{\n"
      "    const long {3} __attribute__((unused)) = {4};\n    xmp__costs[xmp__at] = (double){5};\n  }}\n  ",
      operands.first, operands.last, operands.step, operands.index,
      operands.cycle.empty() ? "xmp__first + xmp__at * " + operands.step
                             : fmt::format("xmp_rt_global({}, xmp__first + xmp__at)", operands.cycle),
      unit.source.textOf(costOf(placed)));
}

/// The address of a copy where possible, so that the user's variable can stay in a register.
std::string valueText(Unit& unit, const Placed& placed, const ir::Variable& argument,
                      const Binding& binding) {
  const Location where = placed.directive.where;
  const clang::VarDecl* variable = binding.variable;
  if (variable == nullptr) return fmt::format("xmp_rt_value_at({})", binding.address);
  // In another instantiation, it may be of a type that cannot be converted.
  if (argument.type.record != nullptr || !unit.isNameable(variable, placed.function, where) ||
      unit.isShared(placed.function))
    return unit.addressOf(variable, placed.function, where);
  const std::string type = emit::Printer(emit::Dialect::Cpu, "").type(argument.type);
  return unit.list(type, {fmt::format("({}){}", type, unit.spelling(variable))});
}

std::string memoryText(Unit& unit, const Placed& placed, const Binding& binding) {
  if (!binding.array.empty())
    return fmt::format("{{{0}->data, {0}->bytes, {0}->label, {1:d}}}", binding.array,
                       binding.variable == nullptr);
  const std::string address = addressText(unit, placed, binding);
  if (binding.variable == nullptr)
    return fmt::format("{{{}, {}, {}, 1}}", address, binding.bytes, unit.labelOf(binding.named));
  return fmt::format("{{{}, {}, {}, 0}}", address,
                     unit.memoryOf(binding.variable, placed.function, placed.directive.where).bytes,
                     unit.labelOf(binding.variable));
}

/// What stands around a launch. C89 wants the declarations first.
struct Surroundings {
  std::string declarations, before, after;
  bool keepsIterationsWhole = false;
};

/// In the launch's list, the reductions with locations follow the kernel's own.
void addBallots(const Directive& directive, ir::Kernel& code, const LaunchOperands& operands,
                Surroundings& text) {
  const size_t plain =
      llvm::count_if(directive.reductions, [](const ReductionItem& each) { return each.locations.empty(); });
  for (size_t number = 0; plain + number < directive.reductions.size(); ++number) {
    text.declarations +=
        fmt::format("xmp_rt_ballot *const xmp__ballot{} = xmp_rt_ballot_begin({} + {}, {}, {}, {});\n  ",
                    number, operands.reductions, code.withRole(ir::Role::Reduction).size() + number,
                    operands.first, operands.last, operands.step);
    text.after += fmt::format("\n  xmp_rt_ballot_end(xmp__ballot{}, {} > 0 ? 1 : -1, {});", number,
                              operands.ownStep, operands.cycle.empty() ? "0" : "&" + operands.cycle);
    text.keepsIterationsWhole = true;
  }
}

/// Counts the iterations in the loop's own type, and numbers them from 0 if the kernel does.
void addCount(const DeviceKernel& kernel, LaunchOperands& operands, Surroundings& text) {
  if (!kernel.count) return;
  const ir::Variable* base = kernel.compiled.kernel->base;
  text.declarations += fmt::format("const long xmp__base = (long){}, xmp__trips = {};\n  ",
                                   kernel.count->from, kernel.count->count);
  operands.first =
      base != nullptr && base->role == ir::Role::Value ? "0" : "(xmp__trips > 0 ? xmp__base : 0)";
  operands.last = fmt::format("({} + (xmp__trips - 1) * {})", operands.first, operands.step);
}

void addLastValues(Unit& unit, const Placed& placed, const DeviceKernel& kernel,
                   const LaunchOperands& operands, Surroundings& text) {
  const ir::Kernel& code = *kernel.compiled.kernel;
  if (!code.lastValues.empty()) {
    text.declarations += fmt::format(
        "const long xmp__slots = xmp_rt_trips({0}, {1}, {2}), xmp__end = {0} + (xmp__slots - 1) * {2};\n  "
        "const long xmp__lowest = xmp_rt_min({0}, xmp__end), xmp__final = {3} > 0 ? xmp__end : "
        "xmp__lowest;\n  ",
        operands.first, operands.last, operands.step, operands.ownStep);
    text.keepsIterationsWhole = true;
  }
  for (const auto& [number, last] : llvm::enumerate(code.lastValues)) {
    const auto* variable = llvm::cast<clang::VarDecl>(kernel.bindings.at(last.values).named);
    const MemoryText memory = unit.memoryOf(variable, placed.function, placed.directive.where);
    text.declarations += fmt::format(
        "xmp_rt_last_value *const xmp__last{} = xmp_rt_last_value_begin((long){}, {}, {}, {});\n  ", number,
        memory.address, memory.bytes, code.nest.size(),
        ir::constantOf(last.values->dimensions[0].extent) ? "1" : "xmp__slots");
    // A check compares each node's own last value, and the host code then exchanges them.
    text.after += fmt::format("\n  xmp_rt_last_value_end({}, xmp__last{}, {:d});", unit.siteOf(placed),
                              number, code.isDivided && !unit.isChecked);
  }
  text.after += kernel.lastValues.counters;
}

/// Gives the launch a list of its own where it needs other entries than the loop. The list starts with the
/// reductions that have no locations, in the kernel's order.
void addReductions(Unit& unit, const Placed& placed, ir::Kernel& code, LaunchOperands& operands,
                   Surroundings& text) {
  const std::vector<ir::Variable*> reductions = code.withRole(ir::Role::Reduction);
  if (llvm::none_of(reductions, [](const ir::Variable* each) { return each->keepsNan || each->spare > 0; }))
    return;
  std::vector<std::string> entries(placed.directive.reductions.size() + (code.guardedUses.empty() ? 0 : 1));
  for (const auto& [number, entry] : llvm::enumerate(entries))
    entry = fmt::format("{}[{}]", operands.reductions, number);
  operands.reductions = "xmp__reductions";
  text.declarations +=
      fmt::format("xmp_rt_reduction xmp__reductions[] = {{{}}};\n  ", fmt::join(entries, ", "));
  std::vector<ReductionItem> plain = placed.directive.reductions;
  std::erase_if(plain, [](const ReductionItem& each) { return !each.locations.empty(); });
  for (const auto& [number, reduction] : llvm::enumerate(reductions)) {
    if (reduction->keepsNan)
      text.before += fmt::format("{}[{}].op = XMP_RT_{};\n  ", operands.reductions, number,
                                 ir::enumeratorOf(reduction->op));
    if (reduction->spare == 0) continue;
    const std::string row = unit.text(placed, plain[number].item.object) + "[0]";
    text.declarations += fmt::format(
        "xmp_rt_padding *const xmp__padding{0} = xmp_rt_padding_begin({1} + {0}, (long)sizeof {2});\n  ",
        number, operands.reductions, row);
    text.after += fmt::format("\n  xmp_rt_padding_end({}, xmp__padding{});", unit.siteOf(placed), number);
  }
}

}  // namespace

std::string addressText(Unit& unit, const Placed& placed, const Binding& binding) {
  if (binding.variable == nullptr) return fmt::format("(const void *)({})", binding.address);
  const Location where = placed.directive.where;
  return unit.isShared(placed.function) && binding.variable->getType()->isPointerType()
             ? "*(void *const *)" + unit.addressOf(binding.variable, placed.function, where)
             : unit.memoryOf(binding.variable, placed.function, where).address;
}

std::string launchText(Unit& unit, const Placed& placed, const DeviceKernel& kernel,
                       LaunchOperands operands) {
  ir::Kernel& code = *kernel.compiled.kernel;
  std::vector<std::string> values;
  std::vector<std::string> arrays;
  std::vector<std::string> windows;
  const Directive& directive = placed.directive;
  Surroundings text;
  addCount(kernel, operands, text);
  addBallots(directive, code, operands, text);
  addLastValues(unit, placed, kernel, operands, text);
  addReductions(unit, placed, code, operands, text);
  for (const ir::Variable* argument : emit::argumentsOf(code)) {
    if (argument == kernel.step)
      values.push_back(unit.list("long", {fmt::format("xmp_rt_max({0}, -({0}))", operands.ownStep)}));
    if (!kernel.bindings.contains(argument)) continue;
    const Binding& binding = kernel.bindings.at(argument);
    if (binding.windowAxis >= 0 && binding.text == "first" && !text.keepsIterationsWhole)
      windows.push_back(std::to_string(values.size()));
    if (argument->role == ir::Role::Memory) {
      arrays.push_back(memoryText(unit, placed, binding));
    } else if (binding.variable != nullptr || !binding.address.empty()) {
      values.push_back(valueText(unit, placed, *argument, binding));
    } else {
      values.push_back(
          unit.list("long", {(binding.windowAxis < 0 ? "" : operands.window(binding.windowAxis) + ".") +
                             (binding.isStart ? operands.start : binding.text)}));
    }
  }
  const std::string& symbol = kernel.compiled.symbol;
  unit.declare(fmt::format("extern const xmp_rt_kernel {};", symbol));
  unit.startUp += fmt::format("  xmp_rt_prepare({}, &{});\n", unit.siteOf(placed), symbol);
  unit.declare(
      "static int xmp__is_registered;\n__attribute__((constructor)) static void xmp__register(void) { "
      "xmp__is_registered = 1; }");
  const std::string usesDevices =
      (directive.condition ? unit.text(placed, *directive.condition) + " && " : "") +
      "(xmp__is_registered || xmp_rt_runs_unregistered())";
  constexpr std::array kSchedules{"UNSCHEDULED", "STATIC", "ADAPTIVE", "DYNAMIC", "STEAL"};
  const std::string launch = fmt::format(
      "{{&{},\n    {}, {}, {},\n    {},\n    {},\n    {}, {}, {}, {}, {}, XMP_RT_{}, {}, {}}}", symbol,
      operands.first, operands.last, operands.step, unit.list("const void *", values),
      unit.list("xmp_rt_memory", arrays), operands.reductions, windows.size(), unit.list("int", windows),
      directive.ratio ? "1, (double)" + unit.text(placed, *directive.ratio) : "0, 0", usesDevices,
      kSchedules[directive.schedule], directive.chunk ? unit.integerText(placed, *directive.chunk) : "1",
      directive.cost ? "xmp__costs" : "0");
  const bool isTested = kernel.compiled.survey.hasTests;
  if (isTested) text.after = "\n  if (xmp__has_run) {" + text.after + " }";
  return fmt::format("{}{}{}{}({}, {});{}{}", text.declarations,
                     directive.cost ? costsText(unit, placed, operands) : "", text.before,
                     isTested           ? "xmp__has_run = xmp_rt_run_if_held"
                     : operands.mayWait ? "xmp_rt_run_later"
                                        : "xmp_rt_run",
                     unit.siteOf(placed), unit.list("xmp_rt_launch", {launch}), text.after,
                     placed.isConcurrent ? " xmp_rt_host_all(1);" : "");
}

}  // namespace xmp
