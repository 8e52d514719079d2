#pragma once

#include "lower/builder.h"

namespace xmp {

/// Complex numbers as pairs of reals, with infinities as Annex G of the C standard has them.
class ComplexMath {
 public:
  ComplexMath(const clang::ASTContext& context, Builder& builder) : context_(context), builder_(builder) {}

  Complex complexArithmetic(clang::BinaryOperatorKind op, const Complex& left, const Complex& right);
  /// A function of <complex.h>, by its name for double. Absent if a kernel lacks it.
  std::optional<Complex> function(const std::string& name, const std::vector<Complex>& arguments);

 private:
  /// Replaces a result of two NaNs by what `repair` gives, which may emit statements.
  Complex repaired(const Complex& result, const std::function<Complex()>& repair);
  Complex productOfInfinities(const Complex& left, const Complex& right, const Complex& plain);
  Complex quotientOfInfinities(const Complex& left, const Complex& right, const Complex& plain);

  const clang::ASTContext& context_;
  Builder& builder_;
};

}  // namespace xmp
