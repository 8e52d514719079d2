#include "ir/polynomial.h"

#include <algorithm>

#include "ir/build.h"

namespace xmp::ir {
namespace {

constexpr size_t kMostTerms = 64;

long wrappingSum(long a, long b) { return static_cast<long>(static_cast<unsigned long>(a) + b); }
long wrappingProduct(long a, long b) { return static_cast<long>(static_cast<unsigned long>(a) * b); }

}  // namespace

Polynomial::Polynomial(long constant) { add({{}, constant}); }

Polynomial::Polynomial(const Expr& expr) {
  const auto operand = [&](int which) { return Polynomial(expr->operands[which]); };
  const bool isWide = expr->type.isInteger() && expr->type.bytes() >= 4;
  const bool isBinary = isWide && expr->kind == Kind::Binary;
  if (const auto known = constantOf(expr)) {
    // Adding a large unsigned constant is a way to subtract.
    add({{}, expr->type.scalar == Scalar::U32 ? static_cast<int>(*known) : *known});
  } else if (isWide && expr->kind == Kind::Cast && expr->operands[0]->type.isInteger()) {
    *this = operand(0);
  } else if (isWide && expr->op == Op::Neg) {
    *this = operand(0) * -1;
  } else if (isBinary && expr->is(Op::Add, Op::Sub)) {
    *this = operand(0) + (operand(1) * (expr->op == Op::Add ? 1 : -1));
  } else if (isBinary && expr->op == Op::Mul) {
    *this = operand(0) * operand(1);
  } else if (const long shift =
                 isBinary && expr->op == Op::Shl ? constantOf(expr->operands[1]).value_or(0) : 0;
             shift > 0 && shift < 31) {
    *this = operand(0) * (1L << shift);
  } else {
    add({{expr}, 1});
  }
  if (terms_.size() > kMostTerms) terms_ = {{{expr}, 1}};
}

void Polynomial::add(const Term& term) {
  const auto like = std::ranges::find_if(terms_, [&](const Term& other) {
    return std::ranges::is_permutation(term.factors, other.factors, same);
  });
  if (like == terms_.end()) {
    terms_.push_back(term);
  } else {
    like->coefficient = wrappingSum(like->coefficient, term.coefficient);
  }
  std::erase_if(terms_, [](const Term& each) { return each.coefficient == 0; });
}

Polynomial Polynomial::operator+(const Polynomial& other) const {
  Polynomial sum = *this;
  for (const Term& term : other.terms_) sum.add(term);
  return sum;
}

Polynomial Polynomial::operator*(const Polynomial& other) const {
  Polynomial product;
  for (const Term& left : terms_)
    for (const Term& right : other.terms_) {
      Term term{left.factors, wrappingProduct(left.coefficient, right.coefficient)};
      term.factors.insert(term.factors.end(), right.factors.begin(), right.factors.end());
      product.add(term);
    }
  return product;
}

std::optional<long> Polynomial::constant() const {
  if (terms_.empty()) return 0;
  return terms_.size() == 1 && terms_[0].factors.empty() ? std::optional(terms_[0].coefficient)
                                                         : std::nullopt;
}

Expr Polynomial::toExpr() const {
  Expr sum = index(0);
  for (const Term& term : terms_) {
    Expr product = index(term.coefficient);
    for (const Expr& factor : term.factors) product = product * factor;
    sum = sum + product;
  }
  return sum;
}

std::optional<Polynomial> Polynomial::slope(const Variable* variable, const Variables& opaque) const {
  Polynomial slope;
  for (Term term : terms_) {
    const auto linear = std::ranges::find(term.factors, variable, &Node::variable);
    const bool grows = linear != term.factors.end();
    if (grows) term.factors.erase(linear);
    for (const Expr& factor : term.factors)
      if (ir::dependsOn(factor, {variable}) || ir::dependsOn(factor, opaque)) return std::nullopt;
    if (grows) slope.add(term);
  }
  return slope;
}

std::optional<long> Polynomial::stride(const Variable* variable, const Variables& opaque) const {
  const auto found = slope(variable, opaque);
  return found ? found->constant() : std::nullopt;
}

}  // namespace xmp::ir
