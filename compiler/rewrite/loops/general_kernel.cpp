#include "rewrite/loops/general_kernel.h"

#include "general_dependence_test.h"
#include "rewrite/loops/counters.h"
#include "rewrite/loops/launch.h"
#include "rewrite/loops/narrowing.h"
#include "rewrite/loops/references.h"

namespace xmp {
namespace {

using namespace host;

/// A copy lets the user's variable stay in a register.
Typed<xmp_rt_variable> variableFor(const outline::OutlinedLoop& outlined, const clang::ValueDecl* declaration,
                                   const general::Outline::Variable& variable) {
  const bool isCopied = variable.sharing == general::Outline::Variable::Sharing::Copied;
  const Placed& placed = outlined.loop.placed;
  const Code name = word(variable.name);
  if (const auto element = outlined.arrays.find(declaration); element != outlined.arrays.end()) {
    const DistributedArray& array = *element->second.array;
    const Code pointer = array.isOwned() || declaration->getType()->isArrayType()
                             ? name
                             : Code(RT(xmp_rt_load)(as<long>(
                                   addressOf(llvm::cast<clang::VarDecl>(declaration), placed.point()))));
    return record<xmp_rt_variable>(
        MEMBER(address) =
            Pointer(listOf(type<const volatile void*>(), {boundDescriptorOf(array, pointer, placed)})),
        MEMBER(bytes) = variable.bytes);
  }
  const Code where = declaration == nullptr ? listOf(type<const volatile void*>(), {name})
                     : isCopied && !placed.isShared && !placed.context.getLangOpts().CPlusPlus
                         ? listOf(typeOf(name), {name})
                     : placed.context.getLangOpts().CPlusPlus ? call(word("__builtin_addressof"), {name})
                                                              : address(name);
  // The address of a `restrict` pointer would lose that qualifier, with a warning.
  return record<xmp_rt_variable>(MEMBER(address) = as<const volatile void*>(as<long>(where)),
                                 MEMBER(bytes) = isCopied ? variable.bytes : 0);
}

Codes apartTestsOf(const outline::OutlinedLoop& outlined) {
  using enum general::Outline::Variable::Sharing;
  const Placed& placed = outlined.loop.placed;
  std::vector<const clang::VarDecl*> copied;
  std::vector<const clang::VarDecl*> used;
  for (const auto& [declaration, described] : llvm::zip(outlined.variables, outlined.outline.variables)) {
    const auto* variable = dyn_cast_or_null<clang::VarDecl>(declaration);
    if (variable == nullptr || outlined.arrays.contains(declaration) ||
        isWithin(placed.context, at(variable), placed.body))
      continue;
    const bool isScalar = variable->getType().getNonReferenceType()->isScalarType();
    const bool hasCopies = described.sharing == Shared
                               ? isScalar && contains(placed.body,
                                                      [&](const clang::Stmt* each) {
                                                        return variableOf(assignedBy(each)) == variable;
                                                      })
                               : described.sharing != Copied;
    (hasCopies ? copied : used).push_back(variable);
  }
  return xmp::apartTestsOf(placed, copied, used);
}

}  // namespace

Code generalLaunchOf(const outline::OutlinedLoop& outlined, const ReductionList& reductions,
                     const Int& standing, Editor& editor) {
  const Placed& placed = outlined.loop.placed;
  const NestLoop& outer = outlined.loop.nest.front();
  const Typed<xmp_rt_general_kernel> symbol(word(outlined.outline.symbol));
  const Typed<xmp_rt_dependence_test> test(word(outlined.outline.symbol + "_test"));
  // The link defines them, if the kernel needs other files.
  editor.printer.addToPrologue(
      line(fmt::format("#include <xmpdev/general_dependence_test.h>\nextern {0}const xmp_rt_general_kernel "
                       "{1} __attribute__((__weak__));\n"
                       "extern {0}xmp_rt_dependence_test {1}_test __attribute__((__weak__));",
                       placed.context.getLangOpts().CPlusPlus ? "\"C\" " : "", outlined.outline.symbol)));
  editor.atStart(RT(xmp_rt_prepare_general)(siteOf(placed), address(symbol)));
  std::vector<Typed<xmp_rt_variable>> variables;
  for (const auto& [declaration, variable] : llvm::zip(outlined.variables, outlined.outline.variables))
    if (variable.hasWord) variables.push_back(variableFor(outlined, declaration, variable));

  Bounds iterations = ownIterationsOf(placed, outer);
  Long count = RT(xmp_rt_trips)(iterations.from, iterations.to, iterations.step);
  if (!placed.directive.on) {
    const Count own = countOf(placed.context, outer);
    iterations.from = as<long>(own.from);
    count = own.trips;
  }
  const Costs costs(placed, outer, iterations);
  Codes steps = apartTestsOf(outlined);
  steps.push_back(
      blockValue({sequence(costs.declarations), costs.evaluation,
                  RT(xmp_rt_run_general_if_independent)(
                      siteOf(placed), address(symbol), address(test),
                      pointerToTemporary(launchRecordOf(
                          placed, {.iterations = iterations, .reductions = reductions, .costs = costs.list})),
                      count, variables.size(), list(variables), standing)}));
  return steps.size() == 1 ? steps.front() : Code(all(steps));
}

}  // namespace xmp
