#include "frontend/recording.h"

#include <clang/Basic/CharInfo.h>
#include <clang/Lex/Pragma.h>
#include <clang/Lex/Preprocessor.h>
#include <fmt/core.h>

#include "frontend/builtins.h"
#include "frontend/macro_uses.h"

namespace xmp {
namespace {

namespace tok = clang::tok;

class Callbacks : public clang::PPCallbacks {
 public:
  Callbacks(clang::Preprocessor& preprocessor, std::shared_ptr<Recording> recording)
      : preprocessor_(preprocessor),
        sources_(preprocessor.getSourceManager()),
        recording_(std::move(recording)) {}

  void MacroExpands(const clang::Token& name, const clang::MacroDefinition& definition,
                    clang::SourceRange range, const clang::MacroArgs* arguments) override {
    if (auto use = macroUseOf(preprocessor_, name, *definition.getMacroInfo(), range, arguments))
      recording_->macroUses.push_back(std::move(*use));
    mention(name);
  }
  void MacroDefined(const clang::Token& name, const clang::MacroDirective* directive) override {
    const llvm::StringRef word = name.getIdentifierInfo()->getName();
    if (!isInMainFile_ && !word.starts_with("_") && !sources_.isInSystemHeader(name.getLocation()))
      recording_->initialMacros.insert(word.str());
    MacroMentions* macro = mention(name);
    if (macro == nullptr) return;
    macro->isDefined = true;
    macro->isObjectLike |= directive->getMacroInfo()->isObjectLike();
    if (!isInMainFile_) macro->initial = directive->getMacroInfo();
  }
  void MacroUndefined(const clang::Token& name, const clang::MacroDefinition& /*definition*/,
                      const clang::MacroDirective* /*directive*/) override {
    if (MacroMentions* macro = mention(name); macro != nullptr && !isInMainFile_) macro->initial = nullptr;
  }
  void Defined(const clang::Token& name, const clang::MacroDefinition& /*definition*/,
               clang::SourceRange /*range*/) override {
    mention(name);
  }
  void Ifdef(clang::SourceLocation /*where*/, const clang::Token& name,
             const clang::MacroDefinition& /*definition*/) override {
    mention(name);
  }
  void Ifndef(clang::SourceLocation /*where*/, const clang::Token& name,
              const clang::MacroDefinition& /*definition*/) override {
    mention(name);
  }
  void SourceRangeSkipped(clang::SourceRange range, clang::SourceLocation /*endif*/) override {
    recording_->skipped[range.getBegin()] = range.getEnd();
  }

  void PragmaDirective(clang::SourceLocation location, clang::PragmaIntroducerKind introducer) override {
    recording_->pragmas.push_back(
        {recording_->tokens.size(), location, location, false, introducer != clang::PIK_HashPragma});
  }
  void InclusionDirective(clang::SourceLocation hash, const clang::Token& /*include*/,
                          llvm::StringRef /*name*/, bool /*isAngled*/, clang::CharSourceRange name,
                          clang::OptionalFileEntryRef /*file*/, llvm::StringRef /*searchPath*/,
                          llvm::StringRef /*relativePath*/, const clang::Module* /*module*/,
                          bool /*imported*/, clang::SrcMgr::CharacteristicKind kind) override {
    entersUserHeader_ = kind == clang::SrcMgr::C_User && name.getEnd().isFileID();
    if (entersUserHeader_) recording_->userInclusions.push_back({hash, name.getEnd(), {}});
  }
  void FileChanged(clang::SourceLocation location, FileChangeReason reason,
                   clang::SrcMgr::CharacteristicKind kind, clang::FileID previous) override {
    const clang::FileID file = sources_.getFileID(location);
    if (std::exchange(entersUserHeader_, false) && reason == EnterFile)
      recording_->userInclusions.back().entered = file;
    if (reason == EnterFile && kind == clang::SrcMgr::C_User) recording_->userFiles.push_back(file);
    isInMainFile_ |= reason == ExitFile && previous == preprocessor_.getPredefinesFileID() &&
                     file == sources_.getMainFileID();
  }

 private:
  MacroMentions* mention(const clang::Token& name) {
    if (!clang::isLowercase(name.getIdentifierInfo()->getName().front())) return nullptr;
    MacroMentions& macro = recording_->macros[name.getIdentifierInfo()];
    macro.places.insert(name.getLocation());
    return &macro;
  }

  clang::Preprocessor& preprocessor_;
  const clang::SourceManager& sources_;
  std::shared_ptr<Recording> recording_;
  bool entersUserHeader_ = false;
  bool isInMainFile_ = false;  ///< Or in what it includes.
};

class Handler : public clang::PragmaHandler {
 public:
  Handler(llvm::StringRef name, Recording& recording) : PragmaHandler(name), recording_(recording) {}

  void HandlePragma(clang::Preprocessor& preprocessor, clang::PragmaIntroducer /*introducer*/,
                    clang::Token& token) override {
    const size_t own = recording_.pragmas.size() - 1;
    std::vector<clang::Token> tokens;
    // The directive's name is not a macro's.
    for (preprocessor.LexUnexpandedToken(token); token.isNot(tok::eod); preprocessor.Lex(token)) {
      tokens.push_back(token);
    }
    RawPragma& pragma = recording_.pragmas[own];
    pragma.isOurs = true;
    pragma.end = token.getLocation();
    pragma.tokens = std::move(tokens);
  }

 private:
  Recording& recording_;
};

/// The parser's handler has put the pragma's tokens between two annotations, of which `token` is the first.
void takeModelPragma(clang::Preprocessor& preprocessor, clang::Token token, Recording& recording) {
  const size_t own = recording.pragmas.size() - 1;
  recording.pragmas[own].model = token.is(tok::annot_pragma_openmp) ? Model::OpenMp : Model::OpenAcc;
  for (preprocessor.Lex(token); !token.isAnnotation() && token.isNot(tok::eof); preprocessor.Lex(token))
    recording.pragmas[own].tokens.push_back(token);
  recording.pragmas[own].end = token.getLocation();
}

int nesting(const clang::Token& token) {
  return int{token.isOneOf(tok::l_paren, tok::l_square, tok::l_brace)} -
         int{token.isOneOf(tok::r_paren, tok::r_square, tok::r_brace)};
}

}  // namespace

std::shared_ptr<const Recording> record(clang::Preprocessor& preprocessor) {
  const auto recording = std::make_shared<Recording>();
  preprocessor.addPPCallbacks(std::make_unique<Callbacks>(preprocessor, recording));
  for (const char* name : {"xmp", "XMP"}) preprocessor.AddPragmaHandler(new Handler(name, *recording));
  // The header comes before the command line's macros, which might replace its words.
  std::string predefines = preprocessor.getPredefines() + "\n";
  predefines.insert(predefines.find("# 1 \"<command line>\" 1\n"), "#include <xmpdev/abi.h>\n");
  for (const std::string_view name : kBuiltins)
    predefines += fmt::format("{} {}(int, ...);\n", name == kDescriptorOf ? "void *" : "long", name);
  preprocessor.setPredefines(fmt::format("{}int {}(int, ...);\n", predefines, kMarker));
  preprocessor.EnterMainSourceFile();
  clang::Token token;
  do {
    preprocessor.Lex(token);
    if (token.isOneOf(tok::annot_pragma_openmp, tok::annot_pragma_openacc)) {
      takeModelPragma(preprocessor, token, *recording);
    } else {
      recording->tokens.push_back(token);
    }
  } while (token.isNot(tok::eof));
  return recording;
}

std::vector<Token> wordsOf(const clang::Preprocessor& preprocessor, Tokens tokens) {
  std::vector<Token> words;
  for (const clang::Token& token : tokens)
    words.push_back({preprocessor.getSpelling(token), token.getLocation().getRawEncoding(),
                     !token.isLiteral() && token.getIdentifierInfo() != nullptr,
                     static_cast<int>(words.size())});
  return words;
}

ModelDirective modelDirectiveOf(const clang::Preprocessor& preprocessor, const RawPragma& pragma) {
  return parseModelDirective(pragma.model, pragma.begin.getRawEncoding(),
                             wordsOf(preprocessor, pragma.tokens), pragma.end.getRawEncoding());
}

size_t partnerOf(Tokens tokens, size_t position) {
  const int direction = nesting(tokens[position]);
  for (int depth = direction; depth != 0 && position + direction < tokens.size();)
    depth += nesting(tokens[position += direction]);
  return position;
}

std::vector<Counter> countersOf(Tokens tokens) {
  std::vector<Counter> counters;
  int depth = 0;
  size_t header = 0;
  for (size_t at = 0; at + 1 < tokens.size(); ++at) {
    const clang::Token& token = tokens[at];
    if (header != 0 && token.is(tok::identifier) && tokens[at + 1].isOneOf(tok::equal, tok::l_brace))
      counters.push_back({token.getIdentifierInfo()->getName().str(), header});
    if (token.isOneOf(tok::semi, tok::equal, tok::l_brace, tok::colon)) header = 0;
    if (token.is(tok::kw_for)) header = at + 1;
    depth += nesting(token);
    if (depth <= 0 && token.isOneOf(tok::semi, tok::r_brace)) break;
  }
  return counters;
}

Directive directiveOf(const clang::Preprocessor& preprocessor, const RawPragma& pragma, Tokens following) {
  std::vector<std::string> names;
  if (following.front().is(tok::kw_for) || following.front().isAnnotation())
    for (const Counter& counter : countersOf(following)) names.push_back(counter.name);
  return parseDirective(pragma.begin.getRawEncoding(), wordsOf(preprocessor, pragma.tokens),
                        pragma.end.getRawEncoding(), names, preprocessor.getLangOpts().CPlusPlus);
}

}  // namespace xmp
