#include "frontend/token_stream.h"

#include <clang/Lex/Pragma.h>
#include <clang/Lex/Preprocessor.h>
#include <fmt/core.h>

#include <span>

namespace xmp {
namespace {

namespace tok = clang::tok;
using Tokens = std::span<const clang::Token>;

struct RawPragma {
  size_t position = 0;  ///< Of the token that follows it.
  clang::SourceLocation begin, end;
  bool isOurs = false;
  bool isOperator = false;
  std::vector<clang::Token> tokens{};
};

struct Recording {
  std::vector<clang::Token> tokens;
  std::vector<RawPragma> pragmas;
  std::vector<Inclusion> inclusions;
};

class Callbacks : public clang::PPCallbacks {
 public:
  Callbacks(const clang::SourceManager& sources, std::shared_ptr<Recording> recording)
      : sources_(sources), recording_(std::move(recording)) {}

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
    if (entersUserHeader_) recording_->inclusions.push_back({hash, name.getEnd(), {}});
  }
  void FileChanged(clang::SourceLocation location, FileChangeReason reason,
                   clang::SrcMgr::CharacteristicKind /*kind*/, clang::FileID /*previous*/) override {
    if (std::exchange(entersUserHeader_, false) && reason == EnterFile)
      recording_->inclusions.back().entered = sources_.getFileID(location);
  }

 private:
  const clang::SourceManager& sources_;
  std::shared_ptr<Recording> recording_;
  bool entersUserHeader_ = false;
};

void addSplittingColons(std::vector<clang::Token>& tokens, clang::Token token) {
  const bool isTwoColons = token.is(tok::coloncolon);
  if (isTwoColons) token.setKind(tok::colon);
  tokens.insert(tokens.end(), isTwoColons ? 2 : 1, token);
}

class Handler : public clang::PragmaHandler {
 public:
  Handler(llvm::StringRef name, Recording& recording) : PragmaHandler(name), recording_(recording) {}

  void HandlePragma(clang::Preprocessor& preprocessor, clang::PragmaIntroducer /*introducer*/,
                    clang::Token& token) override {
    const size_t own = recording_.pragmas.size() - 1;
    std::vector<clang::Token> tokens;
    // The directive's name is not a macro's.
    for (preprocessor.LexUnexpandedToken(token); token.isNot(tok::eod); preprocessor.Lex(token)) {
      addSplittingColons(tokens, token);
    }
    RawPragma& pragma = recording_.pragmas[own];
    pragma.isOurs = true;
    pragma.end = token.getLocation();
    pragma.tokens = std::move(tokens);
  }

 private:
  Recording& recording_;
};

bool isOpenMp(const clang::SourceManager& sources, clang::SourceLocation pragma) {
  const auto [file, offset] = sources.getDecomposedSpellingLoc(pragma);
  const llvm::StringRef line = sources.getBufferData(file).substr(offset).split('\n').first;
  // What a macro makes a pragma of cannot be read here.
  return pragma.isMacroID() || line.split("ragma").second.ltrim(" \t(\"").starts_with("omp");
}

/// The counters of the `for` loops in the statement that `tokens` start with.
std::vector<std::string> countersOf(Tokens tokens) {
  std::vector<std::string> counters;
  int depth = 0;
  bool inInit = false;
  for (size_t at = 0; at + 1 < tokens.size(); ++at) {
    const clang::Token& token = tokens[at];
    if (inInit && token.is(tok::identifier) && tokens[at + 1].is(tok::equal))
      counters.push_back(token.getIdentifierInfo()->getName().str());
    inInit = token.is(tok::kw_for) || (inInit && !token.isOneOf(tok::semi, tok::equal));
    depth += token.isOneOf(tok::l_paren, tok::l_brace) ? 1 : 0;
    depth -= token.isOneOf(tok::r_paren, tok::r_brace) ? 1 : 0;
    if (depth <= 0 && token.isOneOf(tok::semi, tok::r_brace)) break;
  }
  return counters;
}

/// Copies the recorded tokens into the stream, with the markers.
class Marking {
 public:
  Marking(clang::Preprocessor& preprocessor, Tokens tokens, TokenStream& stream)
      : preprocessor_(preprocessor), tokens_(tokens), stream_(stream) {}

  void copyUpTo(size_t position) {
    for (; copied_ < position; ++copied_) {
      const clang::Token& token = stream_.tokens.emplace_back(tokens_[copied_]);
      braces_ += (token.is(tok::l_brace) ? 1 : 0) - (token.is(tok::r_brace) ? 1 : 0);
      if (!token.isAnnotation()) previous_ = token.getKind();
    }
  }

  void add(RawPragma pragma) {
    const Location where = pragma.begin.getRawEncoding();
    if (pragma.isOperator) throw unsupported(where, "a directive in _Pragma");
    if (isGmove(pragma)) takeStatement(pragma);
    std::vector<Token> words;
    for (const clang::Token& token : pragma.tokens)
      words.push_back({token.is(tok::colon) ? ":" : preprocessor_.getSpelling(token),
                       token.getLocation().getRawEncoding(),
                       !token.isLiteral() && token.getIdentifierInfo() != nullptr,
                       static_cast<int>(words.size())});
    const std::vector<std::string> counters = countersOf(tokens_.subspan(copied_));
    Directive directive = parseDirective(where, std::move(words), pragma.end.getRawEncoding(), counters);
    checkPlace(directive);
    addMarker(directive, pragma, counters);
    previous_ = directive.isConstruct() ? tok::kw_else : tok::semi;
    stream_.directives.push_back(std::move(directive));
    stream_.directiveEnds.push_back(pragma.end);
  }

 private:
  bool isGmove(const RawPragma& pragma) const {
    const auto wordAt = [&](size_t at) {
      return at < pragma.tokens.size() ? llvm::StringRef(preprocessor_.getSpelling(pragma.tokens[at])).lower()
                                       : "";
    };
    return wordAt(wordAt(0) == "device" ? 1 : 0) == "gmove";
  }

  /// Sections are not C, so a gmove's assignment becomes part of the directive, after a semicolon.
  void takeStatement(RawPragma& pragma) {
    const Tokens rest = tokens_.subspan(copied_);
    const auto end = std::ranges::find_if(rest, [](const clang::Token& token) {
      return token.isOneOf(tok::semi, tok::l_brace, tok::r_brace, tok::eof) || token.isAnnotation();
    });
    if (end->isNot(tok::semi) || end->getLocation().isMacroID())
      throw UserError{pragma.begin.getRawEncoding(), "a 'gmove' directive must be followed by an assignment"};
    pragma.tokens.push_back(*end);
    for (const clang::Token& token : Tokens(rest.begin(), end)) addSplittingColons(pragma.tokens, token);
    pragma.end = end->getEndLoc();
    copied_ += end - rest.begin() + 1;
  }

  void checkPlace(const Directive& directive) const {
    const auto refuse = [&](const char* reason) {
      throw UserError{directive.where, fmt::format("a '{}' directive {}", directive.name, reason)};
    };
    const clang::Token& next =
        *llvm::find_if_not(tokens_.subspan(copied_), std::mem_fn(&clang::Token::isAnnotation));
    if (braces_ == 0 && !directive.isDeclarative() && directive.kind != Directive::Kind::Allocate)
      refuse("must stand inside a function");
    if (directive.isLoop() && next.isNot(tok::kw_for)) refuse("must be followed by a 'for' loop");
    if (directive.isConstruct() && next.isOneOf(tok::r_brace, tok::eof))
      refuse("must be followed by a statement");
    if (!directive.isConstruct() && directive.kind != Directive::Kind::Gmove &&
        (previous_ == tok::r_paren || previous_ == tok::kw_else || previous_ == tok::kw_do))
      refuse("cannot be the body of a statement by itself; put braces around it");
  }

  /// `if (marker) {} else` before a construct's statement; else `marker;`, which at file scope is an
  /// assertion.
  void addMarker(const Directive& directive, const RawPragma& pragma,
                 const std::vector<std::string>& counters) {
    where_ = pragma.begin;
    if (braces_ == 0) put({tok::kw__Static_assert, tok::l_paren, tok::kw_sizeof, tok::l_paren});
    if (directive.isConstruct()) put({tok::kw_if, tok::l_paren});
    putName(kMarker);
    put({tok::l_paren});
    putLiteral(tok::numeric_constant, std::to_string(stream_.directives.size()));
    for (const Expression& expression : directive.expressions) {
      put({tok::comma});
      // A cost may use the loop's index, which is not declared yet: `({ long i; cost; })`.
      const bool isCost = directive.cost && directive.cost->slot == expression.slot;
      if (isCost) put({tok::l_paren, tok::l_brace});
      for (const std::string& counter :
           isCost ? std::set(counters.begin(), counters.end()) : std::set<std::string>()) {
        put({tok::kw_long});
        putName(counter);
        put({tok::semi});
      }
      for (const Token& token : expression.tokens) {
        if (token.origin < 0) putLiteral(tok::numeric_constant, token.text);
        if (token.origin >= 0) stream_.tokens.push_back(pragma.tokens[token.origin]);
      }
      if (isCost) put({tok::semi, tok::r_brace, tok::r_paren});
    }
    put({tok::r_paren});
    if (braces_ == 0) put({tok::r_paren, tok::r_paren});
    if (directive.isConstruct()) put({tok::r_paren, tok::l_brace, tok::r_brace, tok::kw_else});
    if (!directive.isConstruct()) put({tok::semi});
  }

  void put(std::initializer_list<tok::TokenKind> kinds) {
    for (const tok::TokenKind kind : kinds) {
      clang::Token& token = stream_.tokens.emplace_back();
      token.startToken();
      token.setKind(kind);
      token.setLocation(where_);
      if (const char* keyword = tok::getKeywordSpelling(kind))
        token.setIdentifierInfo(preprocessor_.getIdentifierInfo(keyword));
    }
  }

  void putName(const std::string& name) {
    put({tok::identifier});
    stream_.tokens.back().setIdentifierInfo(preprocessor_.getIdentifierInfo(name));
  }

  void putLiteral(tok::TokenKind kind, const std::string& text) {
    put({kind});
    preprocessor_.CreateString(text, stream_.tokens.back(), where_, where_);
  }

  clang::Preprocessor& preprocessor_;
  Tokens tokens_;
  TokenStream& stream_;
  size_t copied_ = 0;
  int braces_ = 0;
  tok::TokenKind previous_ = tok::semi;
  clang::SourceLocation where_;
};

}  // namespace

TokenStream readTokens(clang::Preprocessor& preprocessor, Reporter& reporter) {
  const auto recording = std::make_shared<Recording>();
  preprocessor.addPPCallbacks(std::make_unique<Callbacks>(preprocessor.getSourceManager(), recording));
  for (const char* name : {"xmp", "XMP"}) preprocessor.AddPragmaHandler(new Handler(name, *recording));
  preprocessor.setPredefines(fmt::format("{}\nint {}(int, ...);\n", preprocessor.getPredefines(), kMarker));
  preprocessor.EnterMainSourceFile();
  clang::Token token;
  do {
    preprocessor.Lex(token);
    recording->tokens.push_back(token);
  } while (token.isNot(tok::eof));

  TokenStream stream;
  stream.userInclusions = recording->inclusions;
  Marking marking(preprocessor, recording->tokens, stream);
  for (const RawPragma& pragma : recording->pragmas) {
    marking.copyUpTo(pragma.position);
    if (pragma.isOurs) {
      reporter.attempt([&] { marking.add(pragma); });
    } else {
      stream.pragmaBefore.emplace(stream.tokens.size(), pragma.begin);
      stream.otherPragmas.push_back(pragma.begin);
      if (isOpenMp(preprocessor.getSourceManager(), pragma.begin))
        stream.afterOpenMp.insert(stream.tokens.size());
    }
  }
  marking.copyUpTo(recording->tokens.size());
  return stream;
}

}  // namespace xmp
