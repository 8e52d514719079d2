#pragma once

#include "ir/walk.h"

namespace xmp::ir {

/// An integer expression multiplied out: the normal form of subscripts, whose strides may be variables.
/// Whatever is not +, - or * is an opaque factor.
/// Arithmetic of 32 bits or more is taken not to wrap.
class Polynomial {
 public:
  struct Term {
    std::vector<Expr> factors;
    long coefficient = 0;
  };

  Polynomial(long constant = 0);  // NOLINT(google-explicit-constructor)
  explicit Polynomial(const Expr& expr);

  Polynomial operator+(const Polynomial& other) const;
  Polynomial operator-(const Polynomial& other) const { return *this + (other * -1); }
  Polynomial operator*(const Polynomial& other) const;
  bool operator==(const Polynomial& other) const { return (*this - other).constant() == 0; }

  std::vector<Term> terms() const { return terms_; }
  std::optional<long> constant() const;
  Expr toExpr() const;
  bool dependsOn(const Variables& variables) const { return ir::dependsOn(toExpr(), variables); }
  /// The growth for each unit of `variable`. Empty if that is not linear, or if a variable of
  /// `opaque` has a say.
  std::optional<Polynomial> slope(const Variable* variable, const Variables& opaque = {}) const;
  /// slope(), if it is a number.
  std::optional<long> stride(const Variable* variable, const Variables& opaque = {}) const;

 private:
  void add(const Term& term);

  std::vector<Term> terms_;  ///< In order of appearance, so that generated code does not vary between runs.
};

}  // namespace xmp::ir
