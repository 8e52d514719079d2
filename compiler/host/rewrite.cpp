#include "host/rewrite.h"

#include "host/arrays.h"
#include "host/coherence.h"
#include "host/executable.h"

namespace xmp {
namespace {

void refuseMpiLifetime(Unit& unit) {
  for (const clang::FunctionDecl* function : unit.functions)
    forEach<clang::CallExpr>(function->getBody(), [&](const clang::CallExpr* call) {
      const std::string name = calleeOf(call) != nullptr ? nameOf(calleeOf(call)) : "";
      if (name == "MPI_Init" || name == "MPI_Init_thread" || name == "MPI_Finalize")
        unit.reporter.attempt([&] {
          throw unsupported(at(call), fmt::format("the runtime starts and stops MPI; calling '{}'", name));
        });
    });
}

}  // namespace

Translation rewriteUnit(clang::ASTContext& context, const TokenStream& stream, Reporter& reporter,
                        const TranslationOptions& options) {
  Unit unit(context, stream, reporter);
  const Mapping mapping(unit);
  if (reporter.failed()) return {};
  refuseMpiLifetime(unit);
  rewriteDeclarations(unit, mapping);
  for (const Placed& placed : unit.directives)
    if (!placed.directive.isDeclarative() && !placed.directive.isLoop())
      reporter.attempt([&] { rewriteExecutable(unit, mapping, placed); });
  const RewrittenLoops loops = rewriteLoops(unit, mapping, options);
  if (reporter.failed()) return {};
  announceHostAccesses(unit, mapping, loops);

  Translation translation;
  reporter.attempt([&] { translation.host = unit.render(); });
  if (loops.kernels.empty()) return translation;
  translation.openCl = emit::deviceSource(emit::Dialect::OpenCl, loops.kernels);
  translation.cuda = emit::deviceSource(emit::Dialect::Cuda, loops.kernels);
  translation.cpu = emit::cpuSource(loops.kernels, translation.openCl, options.withCuda);
  return translation;
}

}  // namespace xmp
