#include "host/kernel_guards.h"

namespace xmp {

KernelGuards::KernelGuards(Unit& unit, const Placed& placed, const DeviceKernel& kernel,
                           const std::string& name, std::string loopReductions)
    : reductions(std::move(loopReductions)) {
  const ir::Kernel& code = *kernel.compiled.kernel;
  std::set<std::string> calls;
  for (const auto& [array, axis] : code.wrappedAxes)
    calls.insert(fmt::format("xmp_rt_will_wrap({}, {}, {})", unit.siteOf(placed),
                             kernel.bindings.at(array).array, axis));
  // Other nodes may wait for each call.
  if (!calls.empty()) wraps = fmt::format(" && ({})", fmt::join(calls, " & "));
  if (code.guardedUses.empty()) return;

  std::vector<std::string> all;
  for (size_t number = 0; number < placed.directive.reductions.size(); ++number)
    all.push_back(fmt::format("{}[{}]", reductions, number));
  const auto plain = llvm::count_if(placed.directive.reductions,
                                    [](const ReductionItem& each) { return each.locations.empty(); });
  all.insert(all.begin() + plain, fmt::format("{{&{}_stray, 1, XMP_RT_I32, XMP_RT_MAX, 0, 0, 0}}", name));
  reductions = name + "_guarded";
  declarations = fmt::format("\n  int {}_stray = 0;\n  const xmp_rt_reduction {}[] = {{{}}};", name,
                             reductions, fmt::join(all, ", "));
  for (const auto& [number, use] : llvm::enumerate(code.guardedUses))
    after += fmt::format(
        "\n  if ({}_stray == {}) xmp_rt_strayed({}, {}->label, {:d});", name, number + 1,
        unit.list("xmp_rt_site", {unit.source.site(use.where != 0 ? use.where : placed.directive.where)}),
        kernel.bindings.at(use.array).array, use.isOffset);
}

}  // namespace xmp
