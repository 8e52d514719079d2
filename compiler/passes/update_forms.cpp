#include "passes/update_forms.h"

#include <fmt/core.h>

#include <algorithm>
#include <cmath>

#include "ir/build.h"
#include "ir/polynomial.h"
#include "ir/reductions.h"
#include "passes/assignments.h"

namespace xmp::ir {
namespace {

Expr uncast(const Expr& expr) { return expr->kind == Kind::Cast ? uncast(expr->operands[0]) : expr; }

bool isFromTruth(const Expr& expr) {
  return expr->kind == Kind::Select && constantOf(expr->operands[1]) == 1 &&
         constantOf(expr->operands[2]) == 0;
}

bool isZeroOrOne(const Expr& value) {
  const Expr term = uncast(value);
  const auto& operands = term->operands;
  if (term->kind == Kind::Select) return isZeroOrOne(operands[1]) && isZeroOrOne(operands[2]);
  if (term->op == Op::BitAnd) return std::ranges::any_of(operands, isZeroOrOne);
  if (term->is(Op::BitOr, Op::BitXor)) return std::ranges::all_of(operands, isZeroOrOne);
  return term->type == kTruth || constantOf(term) == 0 || constantOf(term) == 1 ||
         (term->kind == Kind::Ref && term->variable->isBool);
}

bool isWhole(const Expr& expr) {
  if (!expr->type.isReal() || expr->is(Op::Ceil, Op::Floor, Op::Rint, Op::Round, Op::Trunc)) return true;
  if (expr->kind == Kind::Constant) return expr->real == std::trunc(expr->real);
  return expr->kind != Kind::Ref &&
         expr->is(Op::None, Op::Add, Op::Sub, Op::Neg, Op::Mul, Op::Fabs, Op::Fmax, Op::Fmin) &&
         std::ranges::all_of(expr->operands, isWhole);
}

/// As same(), but two inlined calls of one function have their own Locals, and a sum may be written either
/// way.
bool isAlike(const Expr& one, const Expr& other) {
  const Expr left = uncast(one);
  const Expr right = uncast(other);
  if (left->kind != right->kind || left->op != right->op || left->fields != right->fields) return false;
  if (left->kind == Kind::Constant) return left->integer + left->real == right->integer + right->real;
  if (left->variable != right->variable &&
      (left->variable->role != Role::Local || left->variable->name != right->variable->name))
    return false;
  return std::ranges::equal(left->operands, right->operands, isAlike) ||
         ((left->is(Op::Add, Op::Mul)) && isAlike(left->operands[0], right->operands[1]) &&
          isAlike(left->operands[1], right->operands[0]));
}

/// What a condition has to do with the old value, for an update by some term.
enum class Bearing {
  None,
  Wins,   ///< It holds only where the operator would choose the term.
  Loses,  ///< The opposite.
  Other,
};

Bearing ofBoth(Bearing first, Bearing second) { return std::max(first, second); }
Bearing ofEither(Bearing first, Bearing second) { return first == second ? first : Bearing::Other; }

class FormCheck {
 public:
  FormCheck(const Kernel& kernel, Variable& reduction, const Variables& carriers)
      : kernel_(kernel), reduction_(reduction), carriers_(carriers) {
    const xmp_rt_operator op = reduction.op;
    isExtreme_ = (op == XMP_RT_MAX || op == XMP_RT_MIN) && !reduction.isBool;
    isLogical_ = op == XMP_RT_AND || op == XMP_RT_OR || reduction.isBool;
    rises_ = op == XMP_RT_MAX || op == XMP_RT_OR || op == XMP_RT_BIT_OR;
    reduction.keepsNan = isExtreme_ && reduction.type.isReal();
  }

  void run() {
    if (isExtreme_) checkComparedType();
    for (const Formula& formula : formulasOf(kernel_.body, &reduction_, carriers_, standIns_)) {
      formula_ = formula;
      if (formula.target->variable != &reduction_ && (!carries(formula.value) || isPosition(formula.value)))
        continue;
      isIdempotent(reduction_.op) ? checkChoice(formula.value) : checkConversions(formula.value);
    }
    reduction_.losesOrder = takesNan_ && !reduction_.keepsNan && !kernel_.allowsRaces;
    if (needsToBeAlone_ && hasOthers_) {
      formula_.where = *needsToBeAlone_;
      refuse("assigns a constant to it, beside other updates");
    }
  }

 private:
  bool carries(const Expr& expr) const { return dependsOn(expr, carriers_); }
  bool isOld(const Expr& expr) const { return carriers_.contains(uncast(expr)->variable); }

  /// Whether it chooses among the elements of a local array, as `std::max` does among those of a list.
  bool isPosition(const Expr& value) const {
    return value->type == kIndex && anyNode(value, [&](const Node& each) {
             return carriers_.contains(each.variable) && each.variable != &reduction_ &&
                    !each.operands.empty();
           });
  }

  [[noreturn]] void refuse(const char* what) const {
    requireOrder(kernel_, formula_.where,
                 fmt::format("'{}' is reduced by '{}', but this {}", reduction_.name,
                             spellingOf(reduction_.op), what));
  }

  /// Workers start from their type's lowest or highest value, and their results are compared in that type.
  void checkComparedType() {
    const Type own = reduction_.type;
    forEachNode(kernel_.body, [&](const Expr& each) {
      const Type to = each->type;
      if (each->kind != Kind::Cast || !to.isInteger() || uncast(each)->variable != &reduction_) return;
      const bool keepsValue =
          own.isInteger() && (to.isSigned() == own.isSigned() ? to.bytes() >= own.bytes()
                                                              : to.isSigned() && to.bytes() > own.bytes());
      formula_.where = uncast(each)->where;
      if (!keepsValue) refuse("compares it as another type; give it the type of its terms");
    });
  }

  /// Rounding or cutting the total after each term makes their order matter.
  void checkConversions(const Expr& value) const {
    const Type own = reduction_.type;
    forEachNode(value, [&](const Expr& each) {
      if (each->kind != Kind::Cast || !each->type.isInteger() || !carries(each)) return;
      if (own.isReal() || each->type.bytes() < own.bytes() || !isWhole(each->operands[0]))
        refuse("rounds its total after each term");
    });
  }

  bool combines(Op op) const {
    if (isExtreme_ && op == (rises_ ? Op::Fmax : Op::Fmin)) return true;
    return rises_ ? op == Op::Or || (op == Op::BitOr && !isExtreme_)
                  : op == Op::And || (op == Op::BitAnd && !isExtreme_);
  }

  /// The expression whose truth this is, or null.
  static Expr testedBy(const Expr& expr) {
    if (isFromTruth(expr)) return expr->operands[0];
    if (!isComparison(expr->op)) return nullptr;
    const auto against = constantOf(expr->operands[1]);
    const bool isTest = ((expr->is(Op::Ne, Op::Gt)) && against == 0) || (expr->op == Op::Eq && against == 1);
    return isTest ? expr->operands[0] : nullptr;
  }

  void checkChoice(const Expr& whole) {
    const Expr value = uncast(whole);
    const auto& operands = value->operands;
    if (!carries(value)) return checkTaken(value);
    if (value->kind == Kind::Ref) {
      if (value->variable == &reduction_ && formula_.target->variable == &reduction_ &&
          !same(value, formula_.target))
        throw wrongOperator(reduction_, formula_.where);
    } else if (const Expr tested = testedBy(value);
               tested && (!isExtreme_ || combines(tested->op) || isOld(tested))) {
      checkChoice(tested);
    } else if (value->kind == Kind::Select) {
      for (const bool holds : {true, false}) checkArm(operands[holds ? 1 : 2], {operands[0], holds});
    } else if (combines(value->op)) {
      for (const Expr& operand : operands)
        carries(operand) ? checkChoice(operand) : checkCombined(value->op, operand);
    } else {
      throw wrongOperator(reduction_, formula_.where);
    }
  }

  void checkArm(const Expr& arm, const Guard& guard) {
    // In `max(max(m, x), y)`, the outer test merely passes the inner result on.
    const bool isCompared =
        carries(arm) && anyNode(guard.test, [&](const Node& each) {
          return isComparison(each.op) &&
                 std::ranges::any_of(each.operands, [&](const Expr& side) { return isAlike(side, arm); });
        });
    if (!isCompared) formula_.guards.push_back(guard);
    checkChoice(arm);
    if (!isCompared) formula_.guards.pop_back();
  }

  /// The old value is combined with a term.
  void checkCombined(Op op, const Expr& term) {
    if (bearingOfGuards(term) > Bearing::Wins) refuse("tests it in another way");
    noteUpdate();
    if (!isLogical_ || (op != Op::BitOr && op != Op::BitAnd)) return;
    if (rises_ && !reduction_.isBool && !isZeroOrOne(term)) refuse("may set other bits than the lowest");
    requireTruthAtStart();
  }

  /// The old value is replaced by a term.
  void checkTaken(const Expr& term) {
    const Bearing bearing = bearingOfGuards(term);
    if (bearing == Bearing::Loses || (formula_.guards.empty() && term->kind != Kind::Constant))
      throw wrongOperator(reduction_, formula_.where);
    if (bearing == Bearing::Other) refuse("tests it in another way");
    if (bearing == Bearing::None && term->kind == Kind::Constant) return checkSet(term);
    if (bearing == Bearing::None) refuse("assigns to it whatever it holds");
    if (isLogical_ && !isZeroOrOne(term)) refuse("may give it another value than 0 or 1");
    if (isLogical_) requireTruthAtStart();
    const auto admitsNan = [&](const Guard& each) { return !failsOnNan(each, term); };
    takesNan_ |= isExtreme_ && reduction_.type.isReal() && uncast(term)->type.isReal() &&
                 std::ranges::all_of(formula_.guards, admitsNan);
    noteUpdate();
  }

  void checkSet(const Expr& term) {
    const Type type = reduction_.type;
    const long double number = term->integer + term->real;
    if (isLogical_) {
      if (number != (rises_ ? 1 : 0)) refuse("assigns another constant to it than that can give");
      return requireTruthAtStart();
    }
    const Expr value =
        type.isReal() ? real(type, number) : constant(type, term->integer + static_cast<long>(term->real));
    const auto [lowest, highest] = type.isReal() || !isExtreme_ ? std::pair(0L, -1L) : limitsOf(type);
    if (type.isReal() ? std::isnan(number) : same(value, constant(type, rises_ ? highest : lowest))) return;
    hasOthers_ |= reduction_.setTo && !same(reduction_.setTo, value);
    needsToBeAlone_ = formula_.where;
    reduction_.setTo = value;
  }

  void requireTruthAtStart() {
    if (!reduction_.isBool) reduction_.setTo = constant(reduction_.type, rises_ ? 1 : 0);
  }

  void noteUpdate() {
    hasOthers_ = true;
    reduction_.keepsNan &=
        std::ranges::any_of(formula_.guards, [&](const Guard& each) { return failsOnNan(each); });
  }

  /// Whether a guard cannot hold for an old value that is a NaN, and a term that is not. Given the
  /// term, it is the other way round.
  bool failsOnNan(const Guard& guard, const Expr& term = nullptr) const {
    const auto& [test, holds] = guard;
    const auto& operands = test->operands;
    const auto fails = [&](const Expr& part) { return failsOnNan({part, guard.holds}, term); };
    if (const Expr inner = truthWithin(test)) return fails(inner);
    if (test->op == Op::Not) return failsOnNan({operands[0], !holds}, term);
    if (test->is(Op::And, Op::Or))
      return (test->op == Op::And) == holds ? std::ranges::any_of(operands, fails)
                                            : std::ranges::all_of(operands, fails);
    if (!isComparison(test->op)) return false;
    if (term) {
      const auto isTerm = [&](const Expr& each) { return isAlike(each, term); };
      if (std::ranges::any_of(operands, isTerm)) return (test->op == Op::Ne) != holds;
      return isNanTest(test) && isOld(operands[0]) && (test->op == Op::Ne) == holds;
    }
    if (std::ranges::any_of(operands, [&](const Expr& each) { return isOld(each); }))
      return (test->op == Op::Ne) != holds;
    return isNanTest(test) && (test->op == Op::Ne) == holds;
  }

  static bool isNanTest(const Expr& test) {
    return test->is(Op::Ne, Op::Eq) && test->operands[0]->type.isReal() &&
           isAlike(test->operands[0], test->operands[1]);
  }

  /// A condition that has gone through an integer, or null.
  static Expr truthWithin(const Expr& test) {
    const Expr tested = test->op == Op::Ne ? testedBy(test) : nullptr;
    return tested && isFromTruth(uncast(tested)) ? uncast(tested)->operands[0] : nullptr;
  }

  Bearing bearingOfGuards(const Expr& term) const {
    Bearing all = Bearing::None;
    for (const Guard& guard : formula_.guards) all = ofBoth(all, bearingOf(guard, term));
    return all;
  }

  Bearing bearingOf(const Guard& guard, const Expr& term) const {
    const auto& [test, holds] = guard;
    const auto& operands = test->operands;
    if (const Expr inner = truthWithin(test)) return bearingOf({inner, holds}, term);
    if (test->op == Op::Not) return bearingOf({operands[0], !holds}, term);
    if (test->is(Op::And, Op::Or)) {
      const Bearing first = bearingOf({operands[0], holds}, term);
      const Bearing second = bearingOf({operands[1], holds}, term);
      if ((test->op == Op::And) == holds) return ofBoth(first, second);
      return carries(test) || first == second ? ofEither(first, second) : Bearing::None;
    }
    if (isExtreme_ && isNanTest(test) && (isOld(operands[0]) || isAlike(operands[0], term)))
      return (test->op == Op::Ne) == holds ? Bearing::Wins : Bearing::None;
    if (!carries(test)) return Bearing::None;
    if (isExtreme_) return bearingOfComparison(guard, term);
    // Bits are tested to spare an update that would change nothing.
    if (!isLogical_) return Bearing::None;
    const bool isZeroTest = test->op == Op::Eq && constantOf(operands[1]) == 0;
    const Expr tested = isZeroTest ? operands[0] : testedBy(test);
    if (isOld(tested ? tested : test))
      return (holds != isZeroTest) != rises_ ? Bearing::Wins : Bearing::Other;
    return reduction_.isBool ? bearingOfComparison(guard, term) : Bearing::Other;
  }

  Bearing bearingOfComparison(const Guard& guard, const Expr& term) const {
    const auto& [test, holds] = guard;
    if (!isComparison(test->op)) return Bearing::Other;
    const bool oldIsLeft = carries(test->operands[0]);
    const Expr& old = test->operands[oldIsLeft ? 0 : 1];
    const Expr& other = test->operands[oldIsLeft ? 1 : 0];
    if (carries(other) || !isSoFar(old)) return Bearing::Other;
    if (test->is(Op::Eq, Op::Ne)) {
      if (!isAlike(other, term)) return Bearing::Other;
      return (test->op == Op::Eq) == holds ? Bearing::Wins : Bearing::None;
    }
    // Among integers, `x >= m` says that `x + 1 > m`.
    const bool admitsEqual = test->is(Op::Le, Op::Ge) == holds;
    const auto excess = term->type.isInteger() && other->type.isInteger()
                            ? (Polynomial(term) - Polynomial(other)).constant()
                            : std::nullopt;
    if (!isAlike(other, term) && excess != 0 && !(admitsEqual && excess == (rises_ ? 1 : -1)))
      return Bearing::Other;
    const bool isLarger = (test->is(Op::Lt, Op::Le) == oldIsLeft) == holds;
    return isLarger == rises_ ? Bearing::Wins : Bearing::Loses;
  }

  /// The old value, or a choice between it and earlier terms.
  bool isSoFar(const Expr& whole) const {
    const Expr value = uncast(whole);
    if (value->kind != Kind::Select && !combines(value->op)) return isOld(value);
    const std::span choices = std::span(value->operands).last(2);
    return std::ranges::all_of(choices, [&](const Expr& each) { return !carries(each) || isSoFar(each); });
  }

  const Kernel& kernel_;
  Variable& reduction_;
  const Variables& carriers_;
  bool isExtreme_ = false, isLogical_ = false;
  bool rises_ = false;  ///< Updates can only raise the value.
  std::deque<Variable> standIns_;
  Formula formula_;
  std::optional<Location> needsToBeAlone_;  ///< An assignment of a constant that other updates could pass.
  bool hasOthers_ = false;
  bool takesNan_ = false;
};

}  // namespace

UserError wrongOperator(const Variable& reduction, Location where) {
  return {where, fmt::format("this does not update '{}' by its reduction's operator, '{}'", reduction.name,
                             spellingOf(reduction.op))};
}

void requireOrder(const Kernel& kernel, Location where, const std::string& reason) {
  if (kernel.isDivided) throw UserError{where, reason};
  throw NotAKernel{where, reason, true};
}

void checkUpdateForms(const Kernel& kernel, Variable& reduction, const Variables& carriers) {
  FormCheck(kernel, reduction, carriers).run();
}

}  // namespace xmp::ir
