#include "frontend/translate.h"

#include <clang/AST/ASTConsumer.h>
#include <clang/Frontend/CompilerInstance.h>
#include <clang/Frontend/FrontendAction.h>
#include <clang/Frontend/Utils.h>
#include <clang/Parse/Parser.h>

#include "config.h"
#include "frontend/token_stream.h"
#include "host/rewrite.h"

namespace xmp {
namespace {

/// Clang parses the directives' expressions too, so their scope, types and errors need no code of ours.
/// Markers cannot go in while it parses, so the whole file is lexed first.
class Action : public clang::ASTFrontendAction {
 public:
  Action(const TranslationOptions& options, Translation& result) : options_(options), result_(result) {}

 protected:
  std::unique_ptr<clang::ASTConsumer> CreateASTConsumer(clang::CompilerInstance& /*compiler*/,
                                                        llvm::StringRef /*file*/) override {
    return std::make_unique<clang::ASTConsumer>();
  }

  void ExecuteAction() override {
    clang::CompilerInstance& compiler = getCompilerInstance();
    clang::Preprocessor& preprocessor = compiler.getPreprocessor();
    compiler.createSema(clang::TU_Complete, nullptr);
    clang::Parser parser(preprocessor, compiler.getSema(), /*SkipFunctionBodies=*/false);
    Reporter reporter(compiler.getDiagnostics(), warnings(), options_.remarks);
    const TokenStream stream = readTokens(preprocessor, reporter);
    if (reporter.failed() || stream.directives.empty()) return;
    if (compiler.getLangOpts().CPlusPlus) {
      reporter.attempt([&] { throw unsupported(stream.directives.front().where, "a directive in C++"); });
      return;
    }

    preprocessor.EnterTokenStream(stream.tokens, /*DisableMacroExpansion=*/true, /*IsReinject=*/true);
    parser.Initialize();
    clang::Parser::DeclGroupPtrTy declarations;
    auto importState = clang::Sema::ModuleImportState::NotACXX20Module;
    for (bool ended = parser.ParseFirstTopLevelDecl(declarations, importState); !ended;)
      ended = parser.ParseTopLevelDecl(declarations, importState);
    if (!reporter.failed()) result_ = rewriteUnit(compiler.getASTContext(), stream, reporter, options_);
  }

 private:
  Reporter::Warnings warnings() const {
    if (options_.hideWarnings) return Reporter::Warnings::Hidden;
    return options_.warningsAreErrors ? Reporter::Warnings::AreErrors : Reporter::Warnings::Shown;
  }

  const TranslationOptions& options_;
  Translation& result_;
};

}  // namespace

std::optional<Translation> translate(const TranslationOptions& options) {
  // The host compiler gives the warnings about the user's C. gcc's <omp.h> passes __malloc__ an argument that
  // Clang refuses.
  std::vector<const char*> arguments{config::kClang, "-fsyntax-only", "-Wno-everything", "-ferror-limit=50",
                                     "-D__malloc__(...)="};
  for (const std::string& flag : options.flags) arguments.push_back(flag.c_str());
  arguments.push_back(options.source.c_str());
  std::shared_ptr<clang::CompilerInvocation> invocation = clang::createInvocation(arguments);
  if (!invocation) return std::nullopt;

  clang::CompilerInstance compiler;
  compiler.setInvocation(std::move(invocation));
  compiler.createDiagnostics();
  Translation result;
  Action action(options, result);
  return compiler.ExecuteAction(action) ? std::optional(result) : std::nullopt;
}

}  // namespace xmp
