#pragma once

#include <clang/Lex/Token.h>
#include <llvm/ADT/ArrayRef.h>
#include <llvm/ADT/DenseMap.h>

namespace xmp {

/// The positions of a first and a last token.
using TokenPositions = std::pair<size_t, size_t>;

/// Where C++'s fold expressions are. Once instantiated, they leave no trace of their parentheses in the AST,
/// so what starts or ends with one seems to do so in its middle.
class Folds {
 public:
  explicit Folds(llvm::ArrayRef<clang::Token> tokens);

  /// With the whole of each fold that one of its ends is an operand of.
  TokenPositions widened(TokenPositions range) const;

 private:
  llvm::DenseMap<size_t, TokenPositions> around_;  ///< By each token that stands directly in a fold.
};

}  // namespace xmp
