#include "frontend/macro_uses.h"

#include <clang/Basic/CharInfo.h>
#include <clang/Lex/MacroArgs.h>
#include <clang/Lex/Preprocessor.h>

namespace xmp {
namespace {

class Expansion {
 public:
  Expansion(clang::Preprocessor& preprocessor, const clang::MacroInfo& macro,
            const clang::MacroArgs* arguments)
      : preprocessor_(preprocessor), macro_(macro), arguments_(const_cast<clang::MacroArgs*>(arguments)) {}

  std::string text() {
    const Tokens body(macro_.tokens_begin(), macro_.tokens_end());
    for (size_t at = 0; at < body.size(); ++at) {
      const bool isPasted = at > 0 && body[at - 1].is(clang::tok::hashhash);
      const bool pastes = at + 1 < body.size() && body[at + 1].is(clang::tok::hashhash);
      const bool isSpaced = body[at].hasLeadingSpace();
      const int parameter = parameterOf(body[at]);
      if (body[at].is(clang::tok::hashhash)) continue;
      if (body[at].is(clang::tok::hash) && macro_.isFunctionLike()) {
        const clang::Token quoted = clang::MacroArgs::StringifyArgument(raw(parameterOf(body[++at])).data(),
                                                                        preprocessor_, false, {}, {});
        add(quoted, isSpaced, isPasted);
      } else if (parameter < 0) {
        add(body[at], isSpaced, isPasted);
      } else {
        const Tokens argument = isPasted || pastes ? raw(parameter) : expanded(parameter);
        if (argument.empty() && isPasted && body[at - 2].is(clang::tok::comma)) text_.pop_back();
        if (argument.empty() && !isPasted) text_ += ' ';
        for (const clang::Token& token : argument)
          &token == argument.data() ? add(token, isSpaced, isPasted)
                                    : add(token, token.hasLeadingSpace() || token.isAtStartOfLine(), false);
      }
    }
    return " " + text_ + " ";
  }

 private:
  int parameterOf(const clang::Token& token) const {
    return token.isLiteral() || token.getIdentifierInfo() == nullptr
               ? -1
               : macro_.getParameterNum(token.getIdentifierInfo());
  }

  Tokens raw(int parameter) const {
    const clang::Token* first = arguments_->getUnexpArgument(parameter);
    return {first, clang::MacroArgs::getArgLength(first)};
  }

  /// An argument is expanded before it is passed on to a `#` or a `##`, unless its text would not survive
  /// that.
  Tokens expanded(int parameter) const {
    if (!arguments_->ArgNeedsPreexpansion(raw(parameter).data(), preprocessor_)) return raw(parameter);
    const Tokens all = arguments_->getPreExpArgument(parameter, preprocessor_);
    const auto isFragile = [&](const clang::Token& token) {
      return token.isAnnotation() || token.isExpandDisabled() ||
             preprocessor_.getSourceManager().isInSystemMacro(token.getLocation());
    };
    return llvm::any_of(all, isFragile) ? raw(parameter) : all.first(all.size() - 1);
  }

  void add(const clang::Token& token, bool isSpaced, bool isPasted) {
    const std::string word = preprocessor_.getSpelling(token);
    const auto kindOf = [](char letter) {
      return clang::isAsciiIdentifierContinue(letter)             ? 1
             : llvm::StringRef("+-*/&|<>=!%^:#").contains(letter) ? 2
                                                                  : 0;
    };
    const bool wouldJoin = !text_.empty() && kindOf(word[0]) != 0 && kindOf(word[0]) == kindOf(text_.back());
    text_ += (!isPasted && (isSpaced || wouldJoin) ? " " : "") + word;
  }

  clang::Preprocessor& preprocessor_;
  const clang::MacroInfo& macro_;
  clang::MacroArgs* arguments_;
  std::string text_;
};

}  // namespace

std::optional<MacroUse> macroUseOf(clang::Preprocessor& preprocessor, const clang::Token& name,
                                   const clang::MacroInfo& macro, clang::SourceRange range,
                                   const clang::MacroArgs* arguments) {
  const clang::SourceManager& sources = preprocessor.getSourceManager();
  const auto isUnwritable = [&](const clang::Token& token) {
    return token.is(clang::tok::identifier) && (token.getIdentifierInfo() == name.getIdentifierInfo() ||
                                                token.getIdentifierInfo()->isStr("__VA_OPT__"));
  };
  if (macro.isBuiltinMacro() || range.getBegin().isMacroID() || range.getEnd().isMacroID() ||
      sources.isInSystemHeader(range.getBegin()) || sources.isInSystemHeader(macro.getDefinitionLoc()) ||
      (macro.isFunctionLike() && arguments == nullptr) || llvm::any_of(macro.tokens(), isUnwritable))
    return std::nullopt;
  return MacroUse{range.getBegin(), preprocessor.getLocForEndOfToken(range.getEnd()),
                  Expansion(preprocessor, macro, arguments).text()};
}

}  // namespace xmp
