#include "host/rewrite.h"

#include "host/arrays.h"
#include "host/captures.h"
#include "host/coherence.h"
#include "host/executable.h"
#include "host/local_view.h"
#include "host/start_up.h"

namespace xmp {
namespace {

/// Old programs call these without a declaration, which would make them return `int`.
void declareImplicitRoutines(Unit& unit) {
  static const std::map<llvm::StringRef, const char*> kDeclarations{
      {"xmp_malloc", "void *xmp_malloc(void *, unsigned long, ...);"},
      {"xmp_wtick", "double xmp_wtick(void);"},
      {"xmp_wtime", "double xmp_wtime(void);"}};
  for (const clang::FunctionDecl* function : unit.functions)
    forEach<clang::CallExpr>(function->getBody(), [&](const clang::CallExpr* call) {
      const auto known = kDeclarations.find(identifierOf(calleeOf(call)));
      if (known != kDeclarations.end() && calleeOf(call)->isImplicit()) unit.declare(known->second);
    });
}

/// Has the calls of xmp.h's collective routines tell the runtime their lines.
void placeRoutineCalls(Unit& unit, const clang::FunctionDecl* function) {
  forEach<clang::CallExpr>(function->getBody(), [&](const clang::CallExpr* call) {
    const llvm::StringRef name = identifierOf(calleeOf(call));
    if (name.starts_with("xmp_sync_")) declareSignals(unit);
    const bool isCollective =
        name.starts_with("xmp_sync_") || (name.starts_with("xmp_f") && name.ends_with("_all"));
    if (isCollective && isPlainText(call))
      unit.source.around(call->getSourceRange(), "(xmp_rt_calling(__FILE__, __LINE__), ", ")");
  });
}

}  // namespace

Translation rewriteUnit(clang::ASTContext& context, const TokenStream& stream, Respelling& respelling,
                        Reporter& reporter, const TranslationOptions& options) {
  Unit unit(context, stream, respelling, reporter);
  unit.isChecked = options.check;
  const Mapping mapping(unit);
  if (reporter.failed()) return {};
  unit.firstLate = firstLateDeclaration(unit, mapping);
  declareImplicitRoutines(unit);
  rewriteUses(unit, mapping);
  for (const clang::FunctionDecl* function : unit.functions)
    unit.within(function, [&] { placeRoutineCalls(unit, function); });
  rewriteDeclarations(unit, mapping);
  for (const Placed& placed : unit.directives)
    if (!placed.directive.isDeclarative() && !placed.directive.isLoop())
      unit.within(placed.function, [&] { rewriteExecutable(unit, mapping, placed); });
  const RewrittenLoops loops = rewriteLoops(unit, mapping, options);
  if (reporter.failed()) return {};
  rewriteCaptures(unit, mapping);
  announceHostAccesses(unit, mapping, loops);

  Translation translation;
  reporter.attempt([&] { translation.host = unit.render(); });
  if (loops.kernels.empty()) return translation;
  const emit::LineMarker marker = [&sources = context.getSourceManager()](Location where) {
    const clang::SourceLocation place = sources.getExpansionLoc(decode(where));
    return place.isInvalid() || sources.isInSystemHeader(place) ? "" : lineMarker(sources, place);
  };
  if (options.withOpenCl) translation.openCl = emit::deviceSource(emit::Dialect::OpenCl, loops.kernels);
  if (options.check && !translation.openCl.empty())
    translation.openCl.insert(0, "#pragma OPENCL FP_CONTRACT OFF\n");
  translation.cuda = emit::deviceSource(emit::Dialect::Cuda, loops.kernels, marker);
  translation.cpu = emit::cpuSource(loops.kernels, translation.openCl, options.withCuda, marker);
  return translation;
}

}  // namespace xmp
