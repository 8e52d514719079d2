#include "codegen/dependence_test.h"

#include <fmt/format.h>

#include <algorithm>

#include "codegen/slices.h"

namespace xmp::codegen {
namespace {

constexpr const char* kLaunchBounds = R"(  const auto& launch = *static_cast<const xmp_rt_launch*>(arguments);
  const long {0} = launch.step > 0 ? launch.first : launch.first + (xmp_rt_trips(launch.first, launch.last, launch.step) - 1) * launch.step;
  const long {1} = (launch.step > 0 ? launch.last : launch.first) + 1;
)";

constexpr const char* kLaunchValue =
    R"(  XMP_RT_HOST(xmp_rt_host_pointer((long)launch.values[{2}], xmp_rt_between(0, sizeof({1}) - 1), XMP_RT_READ));
  const auto {0} = argument<{1}>(const_cast<void* const*>(launch.values), {2});
)";

}  // namespace

std::string dependenceTestSource(const ir::CompiledKernel& compiled) {
  if (!compiled.dependenceTest) return "";
  const auto& [table, atoms, addressed, doubts, pivots] = *compiled.dependenceTest;
  ir::Kernel& kernel = *compiled.kernel;
  const std::vector<ir::Variable*> arrays = kernel.withRole(ir::Role::Memory);
  const std::set<int> used = table.atoms();
  Printer printer(Dialect::Cpu, compiled.symbol);
  std::string text = fmt::format(kLaunchBounds, printer.name(kernel.first), printer.name(kernel.end));
  int position = 0;
  for (const ir::Variable* value : argumentsOf(kernel)) {
    if (isPassedByAddress(value) || value == kernel.first) break;
    const auto needsIt = [&](const ir::Expr& atom) { return dependsOn(atom, {value}); };
    if (std::ranges::any_of(atoms, needsIt))
      text += fmt::format(kLaunchValue, printer.name(value), printer.type(value->type), position);
    for (const auto& [number, each] : addressed)
      if (each == value && used.contains(number))
        text += fmt::format("  const auto atom{} = (unsigned long)launch.values[{}];\n", number, position);
    ++position;
  }
  for (const int number : used) {
    if (addressed.contains(number)) continue;
    const auto array = std::ranges::find(arrays, atoms[number]->variable);
    text += fmt::format("  const auto atom{} = (unsigned long)({});\n", number,
                        array != arrays.end() ? fmt::format("launch.arrays[{}].data", array - arrays.begin())
                                              : printer.expression(atoms[number]));
  }
  return fmt::format("#if XMP_HAS_DESCRIPTORS\n{}#endif\n",
                     table.source(dependenceTestSymbolOf(compiled), text,
                                  addressOf(compiled, doubts) + ", " + addressOf(compiled, pivots)));
}

}  // namespace xmp::codegen
