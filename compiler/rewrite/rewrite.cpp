#include "rewrite/rewrite.h"
#include "frontend/file_names.h"
#include "rewrite/acquires/placement.h"
#include "rewrite/arrays/declarations.h"
#include "rewrite/arrays/uses.h"
#include "rewrite/captures.h"
#include "rewrite/constructs.h"
#include "rewrite/indirect/respell.h"
#include "rewrite/local_view.h"
#include "rewrite/models/respell.h"
#include "rewrite/own_pages.h"
#include "sema/plain_loops.h"
#include "sema/start_up.h"
#include "support/text.h"

namespace xmp {
namespace {

using namespace host;

/// Old programs call these without a declaration, which would make them return `int`.
void declareImplicitRoutines(const Program& program, Editor& editor) {
  static const std::map<llvm::StringRef, const char*> kDeclarations{
      {"xmp_malloc", "void *xmp_malloc(void *, unsigned long, ...);"},
      {"xmp_wtick", "double xmp_wtick(void);"},
      {"xmp_wtime", "double xmp_wtime(void);"}};
  for (const clang::FunctionDecl* function : program.functions)
    forEach<clang::CallExpr>(function->getBody(), [&](const clang::CallExpr* call) {
      const auto known = kDeclarations.find(identifierOf(calleeOf(call)));
      if (known != kDeclarations.end() && calleeOf(call)->isImplicit())
        editor.printer.addToPrologue(line(known->second));
    });
}

/// Has the calls of xmp.h's collective routines tell the runtime their lines.
void placeRoutineCalls(Editor& editor, const clang::FunctionDecl* function) {
  forEach<clang::CallExpr>(function->getBody(), [&](const clang::CallExpr* call) {
    const llvm::StringRef name = identifierOf(calleeOf(call));
    editor.within(function, [&] { checkCosubscripts(call); });
    if (name.starts_with("xmp_sync_")) declareSignals(editor);
    const bool isCollective =
        name.starts_with("xmp_sync_") || (name.starts_with("xmp_f") && name.ends_with("_all"));
    if (isCollective && isPlainText(call))
      editor.surround(call, comma({RT(xmp_rt_calling)(kThisFile, kThisLine), hole()}));
  });
}

void addKernels(const clang::ASTContext& context, const codegen::Kernels& kernels,
                const TranslationOptions& options, Translation& translation) {
  const clang::SourceManager& sources = context.getSourceManager();
  const codegen::LineMarker marker = [&](Location where) {
    const clang::SourceLocation place = sources.getExpansionLoc(decode(where));
    if (place.isInvalid() || sources.isInSystemHeader(place)) return std::string();
    // nvcc has no -ffile-prefix-map.
    const clang::PresumedLoc line = sources.getPresumedLoc(place);
    return fmt::format("#line {} {}", line.getLine(), stringLiteral(recordedFileOf(context, line)));
  };
  if (options.withOpenCl) translation.openCl = codegen::deviceSource(codegen::Dialect::OpenCl, kernels);
  if (options.check && !translation.openCl.empty())
    translation.openCl.insert(0, "#pragma OPENCL FP_CONTRACT OFF\n");
  translation.cuda = codegen::deviceSource(codegen::Dialect::Cuda, kernels, marker);
  translation.cpu = codegen::cpuSource(kernels, translation.openCl, options.withCuda, marker);
  translation.usesMatrixUnits = llvm::any_of(kernels, [](const ir::CompiledKernel& each) {
    return each.forms.back().gpu && each.forms.back().gpu->usesMatrixUnits;
  });
}

/// The result means nothing if an error was reported.
Translation rewrite(const Parsed& parsed, const TranslationOptions& options) {
  Reporter& reporter = parsed.reporter;
  const Program program(parsed.context, parsed.stream);
  if (parsed.modelStage != ModelStage::Done) {
    // A check runs a loop as host code too, and cannot follow its threads.
    models::respell(parsed, program, options.parsing.models, !options.check);
    return {};
  }
  std::set<Location> respelled;
  for (const Placed& placed : program.directives)
    if (respelled.insert(placed.directive.where).second)
      reporter.attempt([&] {
        try {
          respellLoop(placed, parsed.respelling);
        } catch (const UserError&) {
          // Such a loop is left to OpenMP when it turns out to have no index.
          if (!placed.directive.isImplied()) throw;
        }
      });
  if (!parsed.respelling.isEmpty()) return {};
  const Mapping mapping(program, reporter);
  if (reporter.failed()) return {};
  Translation translation;
  if (parsed.isPlain) {
    translation.code = outline::emitModule(parsed, program, mapping, {}, options.emitting);
    return translation;
  }
  indirect::respellLoops(parsed, program, mapping);
  if (!parsed.respelling.isEmpty()) return {};
  indirect::checkOffsets(program, mapping, reporter);
  Editor editor(program, parsed);
  declareImplicitRoutines(program, editor);
  const Placed* firstLate = firstLateDeclaration(program, mapping);
  guardWaitingArrays(program, mapping, firstLate, editor);
  rewriteUses(program, mapping, editor, reporter, options.check);
  editor.source.settle();
  for (const clang::FunctionDecl* function : program.functions)
    editor.within(function, [&] { placeRoutineCalls(editor, function); });
  rewriteDeclarations(program, mapping, firstLate, editor);
  for (const Placed& placed : program.directives)
    if (!placed.directive.isDeclarative() && !placed.directive.isLoop())
      editor.within(placed.function, [&] {
        rewriteConstruct(program, constructOf(program, mapping, reporter, placed), firstLate, editor);
      });
  indirect::awaitGhosts(program, mapping, editor, reporter);
  const RewrittenLoops loops = rewriteLoops(parsed, program, mapping, editor, options);
  if (reporter.failed()) return {};
  rewriteCaptures(program, mapping, loops.closures, editor);
  giveArraysOwnPages(program, mapping, loops, options, editor);
  insertAcquires(program, mapping, loops, editor, reporter);

  translation.code = loops.code;
  translation.generalKernels = loops.generalKernels;
  reporter.attempt([&] { translation.host = editor.render(); });
  if (!loops.kernels.empty()) addKernels(parsed.context, loops.kernels, options, translation);
  return translation;
}

}  // namespace

std::optional<Translation> translate(const TranslationOptions& options) {
  Translation translation;
  const ParseResult result =
      parse(options.parsing, [&](const Parsed& parsed) { translation = rewrite(parsed, options); });
  if (result == ParseResult::Failed) return std::nullopt;
  if (result == ParseResult::Unread) return Translation();
  if (result == ParseResult::Plain) translation.host.clear();
  return translation;
}

}  // namespace xmp
