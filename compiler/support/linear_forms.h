#pragma once

#include <map>
#include <optional>
#include <vector>

/// Integers as linear functions of loops' counters, for the table of dependence_test.h. Their factors are
/// polynomials in *atoms*: the values that a launch fixes. Both kinds of kernel translate their subscripts
/// and tests to these. What is too long is dropped, so a form may leave points out, but never adds any.
namespace xmp::linear {

struct Sum {
  /// A counter's number, or 0, and the atoms that multiply it, in ascending order.
  using Product = std::pair<int, std::vector<int>>;
  std::map<Product, long> terms;

  std::optional<long> constant() const;
  bool hasCounters() const { return !terms.empty() && terms.rbegin()->first.first != 0; }
  auto operator<=>(const Sum&) const = default;
};

/// A value, where none of the conditions is negative.
struct Piece {
  Sum value{};
  std::vector<Sum> conditions{};
  bool isGuarded = false;  ///< There are further conditions, which are not linear.
};

/// A number that is defined piece by piece, and is unknown elsewhere. A set of points is 0 on its pieces.
using Form = std::vector<Piece>;

Form constant(long value);
Form atom(int number);
Form counter(int number);
inline Form everywhere() { return constant(0); }
/// Where a test holds that cannot be told.
inline Form somewhere() { return {{.isGuarded = true}}; }
/// Whether it is one sum of atoms.
bool isFixed(const Form& form);

/// The sum of a number and a set is that number on the set, and that of two sets is their intersection.
Form operator+(const Form& left, const Form& right);
Form operator-(const Form& left, const Form& right);
Form operator*(const Form& left, const Form& right);
/// The pieces of both.
Form operator|(Form left, const Form& right);

enum class Relation { Equal, Unequal, Less, AtMost, Greater, AtLeast };
Relation oppositeOf(Relation relation);
/// The set on which it holds. Unsigned numbers are compared only where their forms are not negative.
Form where(const Form& left, Relation relation, const Form& right, bool areSigned = true);
Form lesserOf(const Form& left, const Form& right);
Form greaterOf(const Form& left, const Form& right);
/// A number where it lies from 0 to `highest`, and so has not wrapped.
Form upTo(const Form& form, long highest);

/// Numbers the counters of one kernel, from 1.
class Counters {
 public:
  explicit Counters(int reserved = 0) : count_(reserved) {}

  int add() { return ++count_; }
  /// These round down, and are unknown unless the divisor is positive.
  Form quotient(const Form& dividend, const Form& divisor);
  Form remainder(const Form& dividend, const Form& divisor) {
    return dividend - (quotient(dividend, divisor) * divisor);
  }

 private:
  int count_;
  std::map<std::pair<Sum, Sum>, int> quotients_;
};

}  // namespace xmp::linear
