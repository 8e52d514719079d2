#include "frontend/parse.h"

#include <clang/AST/ASTConsumer.h>
#include <clang/Frontend/CompilerInstance.h>
#include <clang/Frontend/FrontendAction.h>
#include <clang/Frontend/TextDiagnosticPrinter.h>
#include <clang/Frontend/Utils.h>
#include <clang/Lex/PreprocessorOptions.h>
#include <clang/Parse/Parser.h>
#include <clang/Sema/Sema.h>
#include <llvm/ADT/StringExtras.h>
#include <llvm/Support/Regex.h>
#include <llvm/Support/SaveAndRestore.h>
#include <llvm/Support/VirtualFileSystem.h>

#include "frontend/conditionals.h"
#include "frontend/constant_math.h"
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
  WithoutGccTwins(const std::string& resources, std::string gccHeaders)
      : ProxyFileSystem(llvm::vfs::getRealFileSystem()),
        ownHeaders_(resources + "/include/"),
        gccHeaders_(std::move(gccHeaders)) {}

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
    return path.consume_front(gccHeaders_) && path.consume_front("/") &&
           getUnderlyingFS().exists(ownHeaders_ + path);
  }

  std::string ownHeaders_, gccHeaders_;
};

/// What passes from one round of a translation to the next.
struct Texts {
  Overlay overlay;
  Overlay asHostReads;  ///< The overlay before anything was respelled: only its conditionals differ.
  bool isPlain =
      false;  ///< There is nothing of XcalableMP in it, so only the host compiler's opinion counts.
  ModelStage modelStage = ModelStage::Due;
  bool hasOnlyOpenMp = false;  ///< The host compiler could take it as it is, but it may have device loops.
  bool foldsMath = false;      ///< By a ConstantMath, since Clang could not parse it without.
  std::string lasting;         ///< The messages that later rounds would not repeat.
  std::optional<std::pair<std::string, Model>> ignored;  ///< The place of firstIgnored().
};

/// The first pragma that asks for a device, and that is not to be honoured. Null if there is none.
const RawPragma* firstIgnored(const clang::Preprocessor& preprocessor, const Recording& recording,
                              const ModelOptions& models) {
  const auto found = llvm::find_if(recording.pragmas, [&](const RawPragma& pragma) {
    if (pragma.model == Model::None || preprocessor.getSourceManager().isInSystemHeader(pragma.begin))
      return false;
    if (pragma.model == Model::OpenAcc) return !models.openAcc && models.warnsOfOpenAcc;
    return !models.openMp && modelDirectiveOf(preprocessor, pragma).is({"target"});
  });
  return found != recording.pragmas.end() ? &*found : nullptr;
}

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
    // The parser then has handlers that keep those pragmas' tokens.
    compiler.getLangOpts().OpenMP = compiler.getLangOpts().OpenACC = 1;
    clang::Parser parser(preprocessor, compiler.getSema(), /*SkipFunctionBodies=*/false);
    compiler.getLangOpts().OpenMP = compiler.getLangOpts().OpenACC = 0;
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
    for (const auto desugar :
         {desugarDirectives, desugarReflects, desugarCoarrays, desugarProcedures, desugarSections})
      if (respelling.isEmpty() && reporter.failed() == hadErrors)
        desugar(preprocessor, *recording, respelling, reporter);
    if (isOriginal)
      classify(*recording, respelling.isEmpty() && reporter.failed() == hadErrors &&
                               llvm::none_of(recording->pragmas, std::mem_fn(&RawPragma::isOurs)));
    const ModelStage stage = texts_.modelStage;
    if (stage != ModelStage::Done && respelling.isEmpty())
      desugarModelOperators(preprocessor, *recording, respelling);
    if (!texts_.isPlain && respelling.isEmpty())
      desugarArrayCasts(preprocessor, *recording, respelling, reporter);
    if ((!texts_.isPlain || options_.checksPlainFiles || options_.readsPlainFiles) && respelling.isEmpty() &&
        !reporter.failed())
      parse(parser, markDirectives(preprocessor, *recording, respelling, reporter), respelling, reporter);

    Respelling renaming(compiler.getSourceManager(), *recording);
    renameCapturingMacros(preprocessor, *recording, respelling.generated(), renaming);
    const Respelling& next = renaming.isEmpty() ? respelling : renaming;
    if (!renaming.isEmpty()) texts_.modelStage = stage;
    startsAgain = startsAgain || !next.isEmpty() || texts_.modelStage != stage;
    next.applyTo(texts_.overlay);
  }

 private:
  /// For the text as the user wrote it.
  void classify(const Recording& recording, bool lacksXcalableMp) {
    const clang::Preprocessor& preprocessor = getCompilerInstance().getPreprocessor();
    const auto has = [&](Model model) {
      return llvm::any_of(recording.pragmas, [&](const RawPragma& each) {
        return each.model == model && !preprocessor.getSourceManager().isInSystemHeader(each.begin);
      });
    };
    const ModelOptions& models = options_.models;
    const bool hasOpenAcc = models.openAcc && has(Model::OpenAcc);
    if (!hasOpenAcc && !(models.any() && models.hostHasOpenMp && has(Model::OpenMp)))
      texts_.modelStage = ModelStage::Done;
    texts_.isPlain = lacksXcalableMp && texts_.modelStage == ModelStage::Done;
    texts_.hasOnlyOpenMp = lacksXcalableMp && !hasOpenAcc;
    const RawPragma* first = firstIgnored(preprocessor, recording, models);
    if (first == nullptr || texts_.ignored) return;
    const clang::PresumedLoc place = preprocessor.getSourceManager().getPresumedLoc(first->begin);
    texts_.ignored = {fmt::format("{}:{}", place.getFilename(), place.getLine()), first->model};
  }

  std::shared_ptr<const Recording> lex() {
    clang::CompilerInstance& compiler = getCompilerInstance();
    // Some comments and pragmas reach Sema as they are lexed, and it expects the parser to have begun.
    const llvm::SaveAndRestore<clang::DeclContext*> context(
        compiler.getSema().CurContext, compiler.getASTContext().getTranslationUnitDecl());
    adoptHostMacros(compiler.getPreprocessor(), options_.host);
    if (texts_.foldsMath) ConstantMath::include(compiler.getPreprocessor());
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
    ConstantMath math;
    for (bool ended = parser.ParseFirstTopLevelDecl(declarations, importState); !ended;
         ended = parser.ParseTopLevelDecl(declarations, importState))
      if (declarations) {
        compiler.getASTConsumer().HandleTopLevelDecl(declarations.get());
        if (texts_.foldsMath) llvm::for_each(declarations.get(), std::bind_front(&ConstantMath::note, &math));
      }
    math.finish();
    if (reporter.failed() && !std::exchange(texts_.foldsMath, true)) startsAgain = true;
    if (!reporter.failed())
      consume_({compiler.getASTContext(), stream, respelling, reporter, compiler, declarations_,
                texts_.modelStage, texts_.isPlain && !options_.checksPlainFiles});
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
    isOurs = isQuoted.match(line) && (isOurs || line.contains("xmp__") || line.contains("xmp_rt_") ||
                                      (line.contains("#pragma xmp device loop") && line.contains(" __")));
    if (!isOurs) kept += line.str() + "\n";
  }
  return kept;
}

/// False if the warning is an error.
bool warnOfIgnored(const std::string& place, Model model, const WarningPolicy& warnings) {
  return warnings.print(Warning::IgnoredModel, place,
                        fmt::format("this file's {} directives use no device without --device-loops={}",
                                    model == Model::OpenAcc ? "OpenACC" : "'omp target'",
                                    model == Model::OpenAcc ? "openacc" : "openmp"));
}

/// Runs Clang until the text stays the same.
class Rounds {
 public:
  Rounds(const ParseOptions& options, const clang::CompilerInvocation& invocation,
         const std::function<void(const Parsed&)>& consume)
      : options_(options), invocation_(invocation), consume_(consume) {}

  ParseResult run() {
    ParseResult result = settle();
    // A valid program of another model is never refused for the sake of its device loops.
    if (result == ParseResult::Failed && beforeModels_) {
      const std::string cause = lostLoops();
      texts_.overlay = *beforeModels_;
      texts_.modelStage = ModelStage::DueWithoutLoops;
      result = settle();
      texts_.lasting = result != ParseResult::Failed ? cause : "";
    }
    if (result == ParseResult::Failed && texts_.hasOnlyOpenMp && !texts_.isPlain) {
      texts_.lasting = lostLoops();
      messages_.clear();
      result = ParseResult::Unread;
    }
    const bool mayGoOn =
        !texts_.ignored || warnOfIgnored(texts_.ignored->first, texts_.ignored->second, options_.warnings);
    llvm::errs() << texts_.lasting << messages_;
    return mayGoOn ? result : ParseResult::Failed;
  }

 private:
  std::string lostLoops() const {
    if (options_.warnings.levelOf(Warning::SerialLoop) == WarningPolicy::Level::Hidden) return "";
    const auto lines = llvm::split(messages_, '\n');
    const auto error = llvm::find_if(lines, [](llvm::StringRef line) { return line.contains("error: "); });
    const auto [place, cause] = (error != lines.end() ? *error : "").split("error: ");
    return fmt::format("{}remark: no loop of this file becomes a device loop: {}\n", place.str(),
                       cause.str());
  }

  ParseResult settle() {
    constexpr int kMostRounds = 64;
    for (int round = 1;; ++round) {
      const Overlay overlay = texts_.overlay;
      const ModelStage stage = texts_.modelStage;
      const auto [succeeded, startsAgain] = runOnce();
      if (texts_.isPlain && !options_.checksPlainFiles) {
        messages_.clear();
        return ParseResult::Plain;
      }
      if (stage != texts_.modelStage && hasRespelledModels_) {
        if (stage == ModelStage::Due) beforeModels_ = overlay;
        texts_.lasting = messages_;
      }
      if (startsAgain && round < kMostRounds) continue;
      if (texts_.isPlain && (!succeeded || startsAgain)) {
        messages_ = options_.source + ": warning: this file is not checked, since Clang cannot read it\n";
        return ParseResult::Plain;
      }
      if (startsAgain)
        messages_ += options_.source + ": error: its macros nest too deeply to be written out\n";
      return succeeded && !startsAgain ? ParseResult::Consumed : ParseResult::Failed;
    }
  }

  /// Whether it succeeded, and whether the text has changed.
  std::pair<bool, bool> runOnce() {
    std::string messages;
    llvm::raw_string_ostream stream(messages);
    stream.enable_colors(llvm::errs().has_colors());
    clang::CompilerInstance compiler;
    compiler.setInvocation(std::make_shared<clang::CompilerInvocation>(invocation_));
    for (const auto& [name, text] : texts_.overlay)
      compiler.getPreprocessorOpts().addRemappedFile(
          name, llvm::MemoryBuffer::getMemBufferCopy(text, name).release());
    compiler.createDiagnostics(new clang::TextDiagnosticPrinter(stream, &compiler.getDiagnosticOpts()));
    compiler.setVerboseOutputStream(stream);
    compiler.createFileManager(
        new WithoutGccTwins(compiler.getHeaderSearchOpts().ResourceDir, options_.gccIncludes));
    hasRespelledModels_ = false;
    Action action(options_, texts_, [&](const Parsed& parsed) {
      hasRespelledModels_ = parsed.modelStage != ModelStage::Done;
      consume_(parsed);
    });
    const bool succeeded = compiler.ExecuteAction(action);
    messages_ = withoutOurText(messages);
    return {succeeded, action.startsAgain};
  }

  const ParseOptions& options_;
  const clang::CompilerInvocation& invocation_;
  const std::function<void(const Parsed&)>& consume_;
  Texts texts_;
  std::optional<Overlay> beforeModels_;
  bool hasRespelledModels_ = false;  ///< In the last round, as is the next.
  std::string messages_;
};

}  // namespace

ParseResult parse(const ParseOptions& options, const std::function<void(const Parsed&)>& consume) {
  // The host compiler gives the warnings about the user's C. gcc's <omp.h> passes __malloc__ an argument that
  // Clang refuses.
  std::vector<const char*> arguments{options.clang.c_str(),   "-fsyntax-only",    "-Wno-everything",
                                     "-Wno-deprecated-ofast", "-ferror-limit=50", "-D__malloc__(...)="};
  for (const std::string& flag : options.flags) arguments.push_back(flag.c_str());
  arguments.push_back(options.source.c_str());
  const std::shared_ptr<clang::CompilerInvocation> invocation = clang::createInvocation(arguments);
  if (!invocation) return ParseResult::Failed;
  invocation->getFrontendOpts().DisableFree = false;
  return Rounds(options, *invocation, consume).run();
}

}  // namespace xmp
