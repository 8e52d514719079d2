#include "host/device_loop.h"

#include <llvm/Support/xxhash.h>

#include <filesystem>

#include "emit/sources.h"
#include "host/operands.h"
#include "kernel/walk.h"

namespace xmp {
namespace {

/// Unique in a program, even if one source is compiled twice with different macros.
std::string symbolFor(Unit& unit, const Placed& placed, const TranslationOptions& options) {
  const std::string identity =
      fmt::format("{} {}", std::filesystem::absolute(options.source).string(), fmt::join(options.flags, " "));
  const unsigned line = unit.context.getSourceManager().getPresumedLineNumber(decode(placed.directive.where));
  return unit.freshName(fmt::format("loop_{}_{:08x}", line, llvm::xxh3_64bits(identity) >> 32)).erase(3, 1);
}

void checkClauses(const Unit& unit, const Placed& placed) {
  const Directive& directive = placed.directive;
  if (directive.condition && !placed[*directive.condition]->getType()->isScalarType())
    throw UserError{directive.condition->where(), "expected a condition"};
  if (!directive.ratio) return;
  const clang::Expr* ratio = placed[*directive.ratio];
  clang::Expr::EvalResult known;
  double share = 0;
  if (ratio->getType()->isRealType() && ratio->EvaluateAsRValue(known, unit.context))
    share = known.Val.isInt() ? known.Val.getInt().roundToDouble()
                              : static_cast<double>(realOf(known.Val.getFloat()));
  if (!ratio->getType()->isRealType() || share < 0 || share > 1)
    throw UserError{directive.ratio->where(), "expected a ratio from 0 to 1"};
}

/// The address of a copy where possible, so that the user's variable can stay in a register.
std::string valueText(Unit& unit, const Placed& placed, const ir::Variable& argument,
                      const clang::VarDecl* variable) {
  const Location where = placed.directive.where;
  if (argument.type.record != nullptr || !unit.isNameable(variable, placed.function, where))
    return unit.addressOf(variable, placed.function, where);
  return fmt::format("&({}){{{}}}", emit::Printer(emit::Dialect::Cpu, "").type(argument.type),
                     nameOf(variable));
}

std::string memoryText(Unit& unit, const Mapping& mapping, const Placed& placed,
                       const clang::VarDecl* variable) {
  if (const DistributedArray* array = mapping.find(variable))
    return fmt::format("{{{0}->data, {0}->bytes}}", array->descriptor);
  const MemoryText memory = unit.memoryOf(variable, placed.function, placed.directive.where);
  return fmt::format("{{{}, {}}}", memory.address, memory.bytes);
}

}  // namespace

std::vector<const clang::VarDecl*> DeviceKernel::privatised() const {
  std::vector<const clang::VarDecl*> found;
  for (const ir::Variable* local : compiled.kernel->withRole(ir::Role::Local))
    if (bindings.contains(local) && !llvm::is_contained(found, bindings.at(local).variable))
      found.push_back(bindings.at(local).variable);
  return found;
}

std::optional<DeviceKernel> buildKernel(Unit& unit, const Mapping& mapping, const Placed& placed,
                                        const std::vector<NestLoop>& nest,
                                        const TranslationOptions& options) {
  checkClauses(unit, placed);
  const Location where = placed.directive.where;
  const auto observe = [&](const std::string& pass, const ir::Block& body) {
    if (options.printIr)
      fmt::print("// {}, after {}\n{}", unit.source.describe(where), pass,
                 emit::Printer(emit::Dialect::Cpu, "").block(body, 0));
  };
  try {
    LoweredLoop lowered = lowerLoop(unit, mapping, placed, nest);
    DeviceKernel kernel{ir::compileKernel(std::move(lowered.kernel), observe), std::move(lowered.bindings),
                        lowered.step};
    kernel.compiled.symbol = symbolFor(unit, placed, options);
    kernel.compiled.origin = unit.source.describe(where);
    if (!kernel.compiled.whyNoGpu.empty())
      unit.reporter.warn({where, "this loop runs on CPU workers only: " + kernel.compiled.whyNoGpu});
    return kernel;
  } catch (const NotAKernel& refusal) {
    unit.reporter.warn({refusal.where,
                        "the device loop runs in order on one thread of each node: " + refusal.reason, where,
                        "the loop is here"});
    return std::nullopt;
  }
}

std::string launchText(Unit& unit, const Mapping& mapping, const Placed& placed, const DeviceKernel& kernel,
                       const LaunchOperands& operands) {
  ir::Kernel& code = *kernel.compiled.kernel;
  std::vector<std::string> values;
  std::vector<std::string> arrays;
  for (const ir::Variable* argument : emit::argumentsOf(code)) {
    if (argument == kernel.step)
      values.push_back(fmt::format("&(long){{xmp_rt_max({0}, -{0})}}", operands.step));
    if (!kernel.bindings.contains(argument)) continue;
    const auto& [variable, text, windowAxis] = kernel.bindings.at(argument);
    if (argument->role == ir::Role::Memory) {
      arrays.push_back(memoryText(unit, mapping, placed, variable));
    } else if (variable != nullptr) {
      values.push_back(valueText(unit, placed, *argument, variable));
    } else {
      values.push_back(
          fmt::format("&(long){{{}{}}}", windowAxis < 0 ? "" : operands.window(windowAxis) + ".", text));
    }
  }
  const Directive& directive = placed.directive;
  const std::string& symbol = kernel.compiled.symbol;
  unit.prologue += fmt::format("extern const xmp_rt_kernel {};\n", symbol);
  unit.startUp += fmt::format("  xmp_rt_prepare({}, &{});\n", unit.siteOf(placed), symbol);
  return fmt::format(
      "xmp_rt_run({}, &(const xmp_rt_launch){{&{},\n    {}, {}, {},\n    {},\n    {},\n    {}, {}, {}}});",
      unit.siteOf(placed), symbol, operands.first, operands.last, operands.step,
      arrayLiteral("void *const", values), arrayLiteral("xmp_rt_memory", arrays), operands.reductions,
      directive.ratio ? "1, " + directive.ratio->text() : "0, 0",
      directive.condition ? "!!" + directive.condition->text() : "1");
}

}  // namespace xmp
