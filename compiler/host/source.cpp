#include "host/source.h"

#include <clang/Lex/Lexer.h>

#include <set>

namespace xmp {

using clang::CharSourceRange;
using clang::SourceLocation;

Source::Source(const clang::ASTContext& context, const TokenStream& stream, Respelling& respelling)
    : context_(context),
      sources_(context.getSourceManager()),
      stream_(stream),
      respelling_(respelling),
      folds_(context.getLangOpts().CPlusPlus17 ? llvm::ArrayRef(stream.tokens) : std::nullopt) {
  for (const clang::FileID file : stream.respelled) editsOf(file);
  for (size_t position = 0; position < stream.tokens.size(); ++position)
    tokenAt_.try_emplace(stream.tokens[position].getLocation(), position);
}

void Source::refuseInMacro(SourceLocation token, const std::string& what) {
  respelling_.writeOut(token);
  throw unsupported(at(token), what);
}

bool Source::askForPlain(SourceLocation token) {
  if (token.isMacroID()) respelling_.writeOut(token);
  return token.isFileID();
}

void Source::requirePlain(SourceLocation token) {
  if (token.isMacroID() && respelling_.isInMacroUse(token))
    refuseInMacro(token, "rewriting this code inside a macro");
}

void Source::respellAfter(SourceLocation token, const std::string& text) {
  requirePlain(token);
  const Span span = spanOf(CharSourceRange::getTokenRange(token, token));
  const SourceLocation end = sources_.getComposedLoc(span.file, span.end);
  respelling_.replace(end, end, text);
}

bool Source::isNew(Span span, char kind, const std::string& text) {
  noteGenerated(text);
  if (instance == nullptr) return true;
  auto& counts = counts_[{{span.file, span.begin}, kind, text}];
  const int own = ++counts.try_emplace(instance).first->second;
  return own > std::exchange(counts[nullptr], std::max(own, counts[nullptr]));
}

void Source::open(Span span, const std::string& text) {
  if (isNew(span, '(', text)) editsOf(span.file).open(span.begin, text);
}

void Source::close(Span span, size_t started, const std::string& text) {
  if (isNew(span, ')', std::to_string(started) + text)) editsOf(span.file).close(span.end, started, text);
}

void Source::replace(Span span, const std::string& text) {
  noteGenerated(text);
  if (instance != nullptr) {
    const auto& [other, known] =
        replacements_.try_emplace({span.file, span.begin}, instance, text).first->second;
    if (other != instance && known != text)
      throw unsupported(at(sources_.getComposedLoc(span.file, span.begin)),
                        "a template whose instantiations need different host code here");
  }
  editsOf(span.file).replace(span.begin, span.end, text);
}

Source::Span Source::spanOf(CharSourceRange range) {
  const CharSourceRange text = clang::Lexer::makeFileCharRange(range, sources_, context_.getLangOpts());
  if (text.isInvalid() || sources_.isInSystemHeader(text.getBegin()))
    refuseInMacro(range.getBegin().isMacroID() ? range.getBegin() : range.getEnd(),
                  "rewriting this code inside a macro or a system header");
  const auto [file, begin] = sources_.getDecomposedLoc(text.getBegin());
  return {file, begin, sources_.getFileOffset(text.getEnd())};
}

Edits& Source::editsOf(clang::FileID file) {
  return edits_.try_emplace(file, sources_.getBufferData(file)).first->second;
}

clang::SourceRange Source::rangeOf(const clang::Stmt* statement) const {
  const auto first = tokenAt_.find(statement->getBeginLoc());
  const auto last = tokenAt_.find(statement->getEndLoc());
  if (first == tokenAt_.end() || last == tokenAt_.end()) return statement->getSourceRange();
  const TokenPositions whole = folds_.widened({first->second, last->second});
  return {stream_.tokens[whole.first].getLocation(), stream_.tokens[whole.second].getLocation()};
}

bool Source::startsText(const clang::Stmt* statement) const {
  const SourceLocation start = rangeOf(statement).getBegin();
  return start.isFileID() || tokenAt_.lookup(start) == 0 ||
         sources_.getExpansionLoc(start) !=
             sources_.getExpansionLoc(stream_.tokens[tokenAt_.lookup(start) - 1].getLocation());
}

void Source::before(const clang::Stmt* statement, const std::string& text) {
  if (!startsText(statement)) refuseInMacro(statement->getBeginLoc(), "rewriting this code inside a macro");
  const size_t first = tokenAt_.lookup(rangeOf(statement).getBegin());
  SourceLocation start = sources_.getExpansionLoc(rangeOf(statement).getBegin());
  if (const auto pragma = stream_.pragmaBefore.find(first); pragma != stream_.pragmaBefore.end())
    start = sources_.getExpansionLoc(pragma->second);
  const Span span = spanOf(CharSourceRange::getCharRange(start, start));
  open(span, *sources_.getCharacterData(start) == '#' ? text + "\n" : text + " ");
}

SourceLocation Source::endOf(const clang::Stmt* statement) const {
  size_t last = tokenAt_.lookup(rangeOf(statement).getEnd());
  const auto isSemicolon = [&](size_t position) { return stream_.tokens[position].is(clang::tok::semi); };
  const clang::Stmt* tail = statement;
  while (!isa<clang::Expr, clang::CompoundStmt, clang::DeclStmt>(tail) && !tail->children().empty()) {
    const clang::Stmt* child = nullptr;
    for (const clang::Stmt* each : tail->children()) child = each;
    if (child == nullptr || child->getEndLoc() != tail->getEndLoc()) break;
    tail = child;
  }
  // The AST leaves the semicolon out of most statements.
  if (!isa<clang::CompoundStmt>(tail) && !isSemicolon(last) && isSemicolon(last + 1)) ++last;
  SourceLocation end = stream_.tokens[last].getLocation();
  if (end.isMacroID() && !clang::Lexer::isAtEndOfMacroExpansion(end, sources_, context_.getLangOpts(), &end))
    return {};
  return end;
}

SourceLocation Source::placeAfter(const clang::Stmt* statement) {
  const SourceLocation end = endOf(statement);
  if (end.isValid()) return clang::Lexer::getLocForEndOfToken(end, 0, sources_, context_.getLangOpts());
  if (!respelling_.writeOut(statement->getEndLoc()))
    throw unsupported(at(statement->getEndLoc()), "a construct that ends in the middle of a macro");
  return {};
}

void Source::after(const clang::Stmt* statement, const std::string& text) {
  const SourceLocation end = endOf(statement);
  if (end.isInvalid())
    refuseInMacro(statement->getEndLoc(), "a construct that ends in the middle of a macro");
  const Span span = spanOf(CharSourceRange::getTokenRange(end));
  close(span, tokenAt_.lookup(rangeOf(statement).getBegin()), text);
}

void Source::around(clang::SourceRange tokens, const std::string& opening, const std::string& closing) {
  const Span span = spanOf(CharSourceRange::getTokenRange(tokens));
  open(span, opening);
  const size_t started = tokenAt_.lookup(tokens.getBegin());
  if (isNew(span, ')', std::to_string(started) + closing))
    editsOf(span.file).closeOuter(span.end, started, closing);
}

void Source::replace(clang::SourceRange tokens, const std::string& text) {
  // A macro may use its argument again, where the replacement would be wrong.
  for (const SourceLocation end : {tokens.getBegin(), tokens.getEnd()})
    if (end.isMacroID() && sources_.getFileLoc(end) != sources_.getExpansionLoc(end) &&
        spanOf(CharSourceRange::getTokenRange(tokens)).begin >
            sources_.getFileOffset(sources_.getExpansionLoc(end)))
      refuseInMacro(end, "rewriting this code inside a macro's argument");
  replaceName(tokens, text);
}

void Source::replaceName(clang::SourceRange name, const std::string& text) {
  replace(spanOf(CharSourceRange::getTokenRange(name)), text);
}

void Source::replaceDirective(const Directive& directive, const std::string& text) {
  const SourceLocation end = stream_.directiveEnds[&directive - stream_.directives.data()];
  replacedDirectives_.insert(directive.where);
  replace(spanOf(CharSourceRange::getCharRange(decode(directive.where), end)),
          fmt::format("/* xmp {} */ {}", directive.name, text));
}

void Source::eraseOtherDirectives() {
  for (const Directive& directive : stream_.directives)
    if (!replacedDirectives_.contains(directive.where))
      replaceDirective(directive, directive.isConstruct() ? "" : ";");
}

std::string Source::textIn(std::map<clang::FileID, Edits>& edits, const clang::Expr* expr) {
  const clang::SourceRange tokens = rangeOf(expr);
  const Span span = spanOf(CharSourceRange::getTokenRange(tokens));
  const Edits& own = edits.try_emplace(span.file, sources_.getBufferData(span.file)).first->second;
  return "(" + render(own, span) + own.closingAt(span.end, tokenAt_.lookup(tokens.getBegin())) + ")";
}

std::string Source::originalText(clang::SourceRange tokens) {
  const Span span = spanOf(CharSourceRange::getTokenRange(tokens));
  return sources_.getBufferData(span.file).slice(span.begin, span.end).str();
}

std::string Source::render(const Edits& edits, Span span) const {
  return edits.render(span.begin, span.end, [&](size_t offset) {
    return lineMarker(sources_, sources_.getComposedLoc(span.file, offset));
  });
}

std::string Source::renderFile(clang::FileID file) {
  const llvm::StringRef text = sources_.getBufferData(file);
  const size_t start = text.starts_with("\xEF\xBB\xBF") ? 3 : 0;
  editsOf(file).close(start, 0, "\n");
  return render(editsOf(file), {file, start, text.size() + 1}) + "\n\n";
}

std::string Source::render() {
  const clang::FileID main = sources_.getMainFileID();
  if (edits_.size() == edits_.count(main)) return renderFile(main);
  for (const SourceLocation pragma : stream_.otherPragmas) {
    if (pragma.isMacroID() || sources_.isInSystemHeader(pragma)) continue;
    const auto [file, offset] = sources_.getDecomposedLoc(pragma);
    const llvm::StringRef line = sources_.getBufferData(file).substr(offset).split('\n').first;
    const size_t once = line.find("once");
    if (line.substr(0, once).trim().ends_with("pragma")) editsOf(file).replace(offset, offset + once + 4, "");
  }
  std::set<clang::FileID> written{main};
  for (const auto& [begin, end, entered] : llvm::reverse(stream_.userInclusions)) {
    if (sources_.isInSystemHeader(begin) || sources_.isWrittenInBuiltinFile(begin)) continue;
    const Span span = spanOf(CharSourceRange::getCharRange(begin, end));
    editsOf(span.file).replace(span.begin, span.end, entered.isValid() ? renderFile(entered) : "");
    written.insert(entered);
  }
  for (const auto& [file, edits] : edits_)
    if (!written.contains(file))
      throw unsupported(at(sources_.getLocForStartOfFile(file)),
                        "rewriting a header that is named by a macro or by -include");
  return renderFile(main);
}

}  // namespace xmp
