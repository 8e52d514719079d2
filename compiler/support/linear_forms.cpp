#include "support/linear_forms.h"

#include <algorithm>
#include <array>
#include <utility>

namespace xmp::linear {
namespace {

constexpr size_t kMostPieces = 8, kMostTerms = 24, kMostConditions = 24;

/// False if the sum overflows, or grows too long.
bool addTerm(Sum& sum, const Sum::Product& product, long factor) {
  long& total = sum.terms[product];
  if (__builtin_add_overflow(total, factor, &total)) return false;
  if (total == 0) sum.terms.erase(product);
  return sum.terms.size() <= kMostTerms;
}

std::optional<Sum> sumOf(Sum left, const Sum& right) {
  for (const auto& [product, factor] : right.terms)
    if (!addTerm(left, product, factor)) return std::nullopt;
  return left;
}

std::optional<Sum> productOf(const Sum& left, const Sum& right) {
  if (left.hasCounters() && right.hasCounters()) return std::nullopt;
  Sum result;
  for (const auto& [first, firstFactor] : left.terms)
    for (const auto& [second, secondFactor] : right.terms) {
      Sum::Product product{first.first + second.first, {}};
      std::ranges::merge(first.second, second.second, std::back_inserter(product.second));
      long factor = 0;
      if (__builtin_mul_overflow(firstFactor, secondFactor, &factor) || !addTerm(result, product, factor))
        return std::nullopt;
    }
  return result;
}

/// False if that plainly leaves no points.
bool require(Piece& piece, const Sum& condition) {
  if (const std::optional<long> known = condition.constant()) return *known >= 0;
  const auto contradicts = [&](const Sum& other) {
    return sumOf(condition, other).value_or(Sum()).constant().value_or(0) < 0;
  };
  if (std::ranges::count(piece.conditions, condition) > 0) return true;
  if (std::ranges::any_of(piece.conditions, contradicts)) return false;
  piece.conditions.push_back(condition);
  return piece.conditions.size() <= kMostConditions;
}

template <class Operation>
Form pairwise(const Form& left, const Form& right, Operation operation) {
  Form result;
  for (const Piece& first : left)
    for (const Piece& second : right) {
      std::optional<Sum> value = operation(first.value, second.value);
      if (!value || result.size() == kMostPieces) continue;
      Piece both{std::move(*value), first.conditions, first.isGuarded || second.isGuarded};
      if (std::ranges::all_of(second.conditions, [&](const Sum& each) { return require(both, each); }))
        result.push_back(std::move(both));
    }
  return result;
}

Form whereNotNegative(const Form& form) {
  Form result;
  for (Piece piece : form)
    if (const Sum value = std::exchange(piece.value, {}); require(piece, value))
      result.push_back(std::move(piece));
  return result;
}

Form single(const Sum::Product& product, long factor) {
  Sum sum;
  addTerm(sum, product, factor);
  return {{sum}};
}

}  // namespace

std::optional<long> Sum::constant() const {
  if (terms.empty()) return 0;
  return terms.size() == 1 && terms.begin()->first == Product() ? std::optional(terms.begin()->second)
                                                                : std::nullopt;
}

Form constant(long value) { return single({}, value); }
Form atom(int number) { return single({0, {number}}, 1); }
Form counter(int number) { return single({number, {}}, 1); }

bool isFixed(const Form& form) {
  return form.size() == 1 && form[0].conditions.empty() && !form[0].isGuarded && !form[0].value.hasCounters();
}

Form operator+(const Form& left, const Form& right) { return pairwise(left, right, sumOf); }
Form operator-(const Form& left, const Form& right) { return left + (right * constant(-1)); }
Form operator*(const Form& left, const Form& right) { return pairwise(left, right, productOf); }

Form operator|(Form left, const Form& right) {
  for (const Piece& piece : right)
    if (left.size() < kMostPieces) left.push_back(piece);
  return left;
}

Relation oppositeOf(Relation relation) {
  using enum Relation;
  return std::array{Unequal, Equal, AtLeast, Greater, AtMost, Less}[static_cast<int>(relation)];
}

Form where(const Form& left, Relation relation, const Form& right, bool areSigned) {
  using enum Relation;
  const Form excess = left - right;
  if (excess.empty()) return somewhere();
  if (!areSigned && relation != Equal && relation != Unequal)
    return whereNotNegative(relation == Less || relation == AtMost ? left : right) +
           where(left, relation, right);
  switch (relation) {
    case Equal: return where(left, AtLeast, right) + where(left, AtMost, right);
    case Unequal: return where(left, Less, right) | where(left, Greater, right);
    case Less: return whereNotNegative(constant(-1) - excess);
    case AtMost: return whereNotNegative(constant(0) - excess);
    case Greater: return whereNotNegative(excess - constant(1));
    default: return whereNotNegative(excess);
  }
}

Form lesserOf(const Form& left, const Form& right) {
  return (left + whereNotNegative(right - left)) | (right + whereNotNegative(left - right - constant(1)));
}

Form greaterOf(const Form& left, const Form& right) {
  return (left + whereNotNegative(left - right)) | (right + whereNotNegative(right - left - constant(1)));
}

Form upTo(const Form& form, long highest) {
  return form + whereNotNegative(form) + whereNotNegative(constant(highest) - form);
}

Form Counters::quotient(const Form& dividend, const Form& divisor) {
  Form result;
  if (!isFixed(divisor)) return result;
  for (const Piece& piece : dividend) {
    int& number = quotients_[{piece.value, divisor[0].value}];
    if (number == 0) number = add();
    const Form rest = Form{piece} - (counter(number) * divisor);
    result =
        result | (counter(number) + whereNotNegative(rest) + whereNotNegative(divisor - rest - constant(1)));
  }
  return result;
}

}  // namespace xmp::linear
