#include "frontend/parse.h"

#include <clang/AST/ASTConsumer.h>
#include <clang/Frontend/CompilerInstance.h>
#include <clang/Frontend/FrontendAction.h>
#include <clang/Frontend/TextDiagnosticPrinter.h>
#include <clang/Frontend/Utils.h>
#include <clang/Lex/PreprocessorOptions.h>
#include <clang/Parse/Parser.h>
#include <clang/Sema/Sema.h>
#include <llvm/Support/Regex.h>
#include <llvm/Support/SaveAndRestore.h>
#include <llvm/Support/VirtualFileSystem.h>

#include "config.h"
#include "frontend/conditionals.h"
#include "frontend/declarations.h"
#include "frontend/desugar.h"
#include "frontend/host_macros.h"
#include "frontend/macro_hygiene.h"
#include "frontend/token_stream.h"

namespace xmp {
namespace {

/// Clang looks among gcc's headers last, for those that it lacks, such as <omp.h>. Some of its own defer to
/// the next of their name, so this hides gcc's versions of those, which only gcc can read.
class WithoutGccTwins : public llvm::vfs::ProxyFileSystem {
 public:
  explicit WithoutGccTwins(const std::string& resources)
      : ProxyFileSystem(llvm::vfs::getRealFileSystem()), ownHeaders_(resources + "/include/") {}

  llvm::ErrorOr<std::unique_ptr<llvm::vfs::File>> openFileForRead(const llvm::Twine& path) override {
    if (isHidden(path.str())) return std::make_error_code(std::errc::no_such_file_or_directory);
    return ProxyFileSystem::openFileForRead(path);
  }
  llvm::ErrorOr<llvm::vfs::Status> status(const llvm::Twine& path) override {
    if (isHidden(path.str())) return std::make_error_code(std::errc::no_such_file_or_directory);
    return ProxyFileSystem::status(path);
  }

 private:
  bool isHidden(llvm::StringRef path) {
    return path.consume_front(config::kGccIncludes) && path.consume_front("/") &&
           getUnderlyingFS().exists(ownHeaders_ + path);
  }

  std::string ownHeaders_;
};

/// What passes from one round of a translation to the next.
struct Texts {
  Overlay overlay;
  Overlay asHostReads;  ///< The overlay before anything was respelled: only its conditionals differ.
  bool isPlain =
      false;  ///< There is nothing of XcalableMP in it, so only the host compiler's opinion counts.
};

/// Clang parses the directives' expressions too, so their scope, types and errors need no code of ours.
/// Markers cannot go in while it parses, so the whole file is lexed first.
class Action : public clang::ASTFrontendAction {
 public:
  Action(const ParseOptions& options, Texts& texts, std::function<void(const Parsed&)> consume)
      : options_(options), texts_(texts), consume_(std::move(consume)) {}

  bool startsAgain = false;  ///< The overlay has changed.

 protected:
  std::unique_ptr<clang::ASTConsumer> CreateASTConsumer(clang::CompilerInstance& /*compiler*/,
                                                        llvm::StringRef /*file*/) override {
    return std::make_unique<DeclarationRecorder>(declarations_);
  }

  void ExecuteAction() override {
    clang::CompilerInstance& compiler = getCompilerInstance();
    clang::Preprocessor& preprocessor = compiler.getPreprocessor();
    compiler.createSema(clang::TU_Complete, nullptr);
    clang::Parser parser(preprocessor, compiler.getSema(), /*SkipFunctionBodies=*/false);
    Reporter reporter(compiler.getDiagnostics(), options_.warnings, options_.remarks);
    const std::shared_ptr<const Recording> recording = lex();
    const bool isOriginal = texts_.overlay == texts_.asHostReads;
    if (isOriginal && followHostBranches(preprocessor, *recording, options_.host, texts_.overlay)) {
      texts_.asHostReads = texts_.overlay;
      startsAgain = true;
      return;
    }
    const bool hadErrors = reporter.failed();
    Respelling respelling(compiler.getSourceManager(), *recording);
    for (const auto desugar : {desugarDirectives, desugarCoarrays, desugarProcedures, desugarSections})
      if (respelling.isEmpty() && reporter.failed() == hadErrors)
        desugar(preprocessor, *recording, respelling, reporter);
    if (isOriginal)
      texts_.isPlain = respelling.isEmpty() && reporter.failed() == hadErrors &&
                       llvm::none_of(recording->pragmas, std::mem_fn(&RawPragma::isOurs));
    if (!texts_.isPlain && respelling.isEmpty())
      desugarArrayCasts(preprocessor, *recording, respelling, reporter);
    if ((!texts_.isPlain || options_.checksPlainFiles || options_.readsPlainFiles) && respelling.isEmpty() &&
        !reporter.failed())
      parse(parser, markDirectives(preprocessor, *recording, respelling, reporter), respelling, reporter);

    Respelling renaming(compiler.getSourceManager(), *recording);
    renameCapturingMacros(preprocessor, *recording, respelling.generated(), renaming);
    const Respelling& next = renaming.isEmpty() ? respelling : renaming;
    startsAgain = !next.isEmpty();
    next.applyTo(texts_.overlay);
  }

 private:
  std::shared_ptr<const Recording> lex() {
    clang::CompilerInstance& compiler = getCompilerInstance();
    // Some comments and pragmas reach Sema as they are lexed, and it expects the parser to have begun.
    const llvm::SaveAndRestore<clang::DeclContext*> context(
        compiler.getSema().CurContext, compiler.getASTContext().getTranslationUnitDecl());
    adoptHostMacros(compiler.getPreprocessor(), options_.host);
    return record(compiler.getPreprocessor());
  }

  void parse(clang::Parser& parser, TokenStream stream, Respelling& respelling, Reporter& reporter) {
    if (reporter.failed()) return;
    clang::CompilerInstance& compiler = getCompilerInstance();
    for (const auto& [name, text] : texts_.overlay)
      if (!texts_.asHostReads.contains(name) || texts_.asHostReads.at(name) != text)
        stream.respelled.push_back(
            compiler.getSourceManager().translateFile(*compiler.getFileManager().getOptionalFileRef(name)));
    compiler.getPreprocessor().EnterTokenStream(stream.tokens, /*DisableMacroExpansion=*/true,
                                                /*IsReinject=*/true);
    parser.Initialize();
    clang::Parser::DeclGroupPtrTy declarations;
    auto importState = clang::Sema::ModuleImportState::NotACXX20Module;
    for (bool ended = parser.ParseFirstTopLevelDecl(declarations, importState); !ended;
         ended = parser.ParseTopLevelDecl(declarations, importState))
      if (declarations) compiler.getASTConsumer().HandleTopLevelDecl(declarations.get());
    if (!reporter.failed())
      consume_({compiler.getASTContext(), stream, respelling, reporter, compiler, declarations_,
                texts_.isPlain && !options_.checksPlainFiles});
  }

  const ParseOptions& options_;
  Texts& texts_;
  Declarations declarations_;
  std::function<void(const Parsed&)> consume_;
};

/// Drops each quoted line that respelling has written, and the carets under it.
std::string withoutOurText(llvm::StringRef messages) {
  const llvm::Regex isQuoted("^[^:]* \\| ");
  std::string kept;
  bool isOurs = false;
  for (llvm::StringRef line; !messages.empty();) {
    std::tie(line, messages) = messages.split('\n');
    isOurs = isQuoted.match(line) && (isOurs || line.contains("xmp__") || line.contains("xmp_rt_"));
    if (!isOurs) kept += line.str() + "\n";
  }
  return kept;
}

}  // namespace

ParseResult parse(const ParseOptions& options, const std::function<void(const Parsed&)>& consume) {
  // The host compiler gives the warnings about the user's C. gcc's <omp.h> passes __malloc__ an argument that
  // Clang refuses.
  std::vector<const char*> arguments{config::kClang, "-fsyntax-only", "-Wno-everything", "-ferror-limit=50",
                                     "-D__malloc__(...)="};
  for (const std::string& flag : options.flags) arguments.push_back(flag.c_str());
  arguments.push_back(options.source.c_str());
  const std::shared_ptr<clang::CompilerInvocation> invocation = clang::createInvocation(arguments);
  if (!invocation) return ParseResult::Failed;
  invocation->getFrontendOpts().DisableFree = false;

  constexpr int kMostRounds = 64;
  Texts texts;
  for (int round = 1;; ++round) {
    std::string messages;
    llvm::raw_string_ostream stream(messages);
    stream.enable_colors(llvm::errs().has_colors());
    clang::CompilerInstance compiler;
    compiler.setInvocation(std::make_shared<clang::CompilerInvocation>(*invocation));
    for (const auto& [name, text] : texts.overlay)
      compiler.getPreprocessorOpts().addRemappedFile(
          name, llvm::MemoryBuffer::getMemBufferCopy(text, name).release());
    compiler.createDiagnostics(new clang::TextDiagnosticPrinter(stream, &compiler.getDiagnosticOpts()));
    compiler.setVerboseOutputStream(stream);
    compiler.createFileManager(new WithoutGccTwins(compiler.getHeaderSearchOpts().ResourceDir));
    Action action(options, texts, consume);
    const bool succeeded = compiler.ExecuteAction(action);
    if (texts.isPlain && !options.checksPlainFiles) return ParseResult::Plain;
    if (action.startsAgain && round < kMostRounds) continue;
    if (texts.isPlain && (!succeeded || action.startsAgain)) {
      llvm::errs() << options.source << ": warning: this file is not checked, since Clang cannot read it\n";
      return ParseResult::Plain;
    }
    llvm::errs() << withoutOurText(messages);
    if (action.startsAgain)
      llvm::errs() << options.source << ": error: its macros nest too deeply to be written out\n";
    return succeeded && !action.startsAgain ? ParseResult::Consumed : ParseResult::Failed;
  }
}

}  // namespace xmp
