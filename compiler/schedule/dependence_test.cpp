#include "schedule/dependence_test.h"

#include <algorithm>
#include <climits>

#include "ir/accesses.h"
#include "ir/addresses.h"
#include "ir/build.h"
#include "ir/polynomial.h"
#include "passes/propagate_indices.h"
#include "schedule/footprint/value_ranges.h"

namespace xmp::ir {
namespace {

using linear::Relation;

/// Translates a kernel's integers and tests.
class LinearValues {
 public:
  explicit LinearValues(std::vector<Expr>& atoms) : atoms_(atoms) {}

  int atomOf(const Expr& expr) {
    const auto known = std::ranges::find_if(atoms_, [&](const Expr& each) { return same(each, expr); });
    const auto number = static_cast<int>(known - atoms_.begin());
    if (known == atoms_.end()) atoms_.push_back(expr);
    return number;
  }

  linear::Form of(const Expr& expr) {
    if (!expr->type.isInteger())
      return expr->type == kTruth ? choice(expr, linear::constant(1), linear::constant(0)) : linear::Form();
    if (constantOf(expr)) return linear::constant(Polynomial(expr).constant().value_or(0));
    if (const auto known = indices_.find(expr->variable); known != indices_.end()) return known->second;
    const auto operand = [&](int which) { return of(expr->operands[which]); };
    const bool isPlain = expr->type.isSigned() && (expr->is(Op::Add, Op::Sub, Op::Mul) ||
                                                   (expr->kind == Kind::Cast && expr->type == kIndex));
    if (!isPlain && isAtom(expr)) return linear::atom(atomOf(expr));
    if (expr->kind == Kind::Cast)
      return expr->type.bytes() >= 4 ? operand(0) : upTo(operand(0), limitsOf(expr->type).second);
    if (expr->kind == Kind::Select) return choice(expr->operands[0], operand(1), operand(2));
    switch (expr->op) {
      case Op::Neg: return linear::constant(0) - operand(0);
      case Op::Add: return operand(0) + operand(1);
      case Op::Sub: return operand(0) - operand(1);
      case Op::Mul: return operand(0) * operand(1);
      case Op::Least: return lesserOf(operand(0), operand(1));
      case Op::Most: return greaterOf(operand(0), operand(1));
      case Op::Div: return counters.quotient(upTo(operand(0), INT_MAX), operand(1));
      case Op::Rem: return counters.remainder(upTo(operand(0), INT_MAX), operand(1));
      default: return expr->kind == Kind::Binary ? ofBits(*expr) : linear::Form();
    }
  }

  /// Where a condition does, or does not, hold.
  linear::Form where(const Expr& condition, bool holds) {
    static const std::map<Op, Relation> kRelations{{Op::Eq, Relation::Equal},   {Op::Ne, Relation::Unequal},
                                                   {Op::Lt, Relation::Less},    {Op::Le, Relation::AtMost},
                                                   {Op::Gt, Relation::Greater}, {Op::Ge, Relation::AtLeast}};
    const auto& operands = condition->operands;
    if (condition->op == Op::Not) return where(operands[0], !holds);
    if (isAtom(condition))
      return linear::where(linear::atom(atomOf(condition)), holds ? Relation::Greater : Relation::AtMost,
                           linear::constant(0));
    if (condition->op == (holds ? Op::And : Op::Or))
      return where(operands[0], holds) + where(operands[1], holds);
    if (condition->is(Op::And, Op::Or)) return where(operands[0], holds) | where(operands[1], holds);
    if (!isComparison(condition->op) && condition->kind != Kind::Cast) return linear::somewhere();
    const Relation relation =
        condition->kind == Kind::Cast ? Relation::Unequal : kRelations.at(condition->op);
    return linear::where(of(operands[0]), holds ? relation : oppositeOf(relation),
                         operands.size() > 1 ? of(operands[1]) : linear::constant(0),
                         operands[0]->type.isSigned());
  }

  /// Gives a For's index a form, by a counter, and returns where its body runs.
  linear::Form enter(const Stmt& loop, int counter) {
    const linear::Form from = of(loop.from);
    const linear::Form to = of(loop.to);
    const bool isUnit = constantOf(loop.step) == 1;
    const linear::Form own = linear::counter(counter);
    const linear::Form value = isUnit ? own : from + (of(loop.step) * own);
    if (from.empty() || to.empty() || value.empty()) return linear::somewhere();
    indices_[loop.variable] = value;
    return linear::where(own, Relation::AtLeast, isUnit ? from : linear::constant(0)) +
           linear::where(value, loop.descending ? Relation::Greater : Relation::Less, to);
  }
  bool knows(const Stmt& loop) const { return indices_.contains(loop.variable); }
  void leave(const Stmt& loop) { indices_.erase(loop.variable); }

  linear::Counters counters;

 private:
  static bool isAtom(const Expr& expr) {
    return isSafeToEvaluate(expr) && !anyNode(expr, [](const Node& node) { return node.type.isReal(); });
  }

  linear::Form choice(const Expr& condition, const linear::Form& yes, const linear::Form& no) {
    linear::Form both = (where(condition, true) + yes) | (where(condition, false) + no);
    std::erase_if(both, std::mem_fn(&linear::Piece::isGuarded));
    return both;
  }

  linear::Form ofBits(const Node& node) {
    const long bits = constantOf(node.operands[1]).value_or(-1);
    if (bits < 0 || bits > (node.op == Op::BitAnd ? INT_MAX : 30)) return {};
    if (node.op == Op::Shl) return of(node.operands[0]) * linear::constant(1L << bits);
    if (node.op == Op::Shr)
      return counters.quotient(upTo(of(node.operands[0]), INT_MAX), linear::constant(1L << bits));
    const bool isMask = node.op == Op::BitAnd && (bits & (bits + 1)) == 0;
    return isMask ? counters.remainder(of(node.operands[0]), linear::constant(bits + 1)) : linear::Form();
  }

  std::vector<Expr>& atoms_;
  std::map<const Variable*, linear::Form> indices_;
};

/// Whether all of an array's uses have one subscript that tells a loop's iterations apart.
bool keepsApart(const Stmt& loop, const Variable* array) {
  std::vector<Access> uses = accessesOf(loop.body);
  std::erase_if(uses, [&](const Access& each) { return each.ref->variable != array; });
  if (std::ranges::none_of(uses, &Access::written)) return true;
  const Variables inner = changedBy(loop.body);
  for (size_t axis = 0; axis < array->dimensions.size(); ++axis) {
    const Expr& subscript = uses.front().ref->operands[axis];
    const auto agrees = [&](const Access& each) {
      return same(each.ref->operands[axis], subscript) &&
             (!each.ref->viaPointer || each.ref->operands.size() == axis + 1);
    };
    if (Polynomial(subscript).stride(loop.variable, inner).value_or(0) != 0 &&
        std::ranges::all_of(uses, agrees))
      return true;
  }
  return false;
}

class AccessCollector {
 public:
  explicit AccessCollector(Kernel& kernel) : kernel_(kernel), arrays_(kernel.withRole(Role::Memory)) {
    for (const LastValue& last : kernel.lastValues) {
      std::erase(arrays_, last.values);
      std::erase(arrays_, last.iterations);
    }
    propagateFormulas(body_, kMostFootprintNodes);
    const Variables changed = changedBy(body_);
    forEachStmt(body_, [&](const Stmt& loop) {
      for (const Variable* array : arrays_)
        if (isListed(loop) && changed.contains(array) && !array->isScattered && !keepsApart(loop, array))
          unsettled_.insert(array);
    });
    for (Variable* value : kernel.withRole(Role::Value))
      if (value->isReferred && std::ranges::any_of(arrays_, [&](const Variable* array) {
            return changed.contains(array) && (array->type == value->type || array->type.record != nullptr ||
                                               value->type.record != nullptr);
          }))
        referred_.push_back(value);
  }

  std::optional<DependenceTest> run() {
    if (unsettled_.empty() && !mayOverlap()) return std::nullopt;
    loads_ = namedLoads(body_);
    for (const Access& each : accessesOf(body_))
      if (!each.written) reads_.push_back(each.ref);
    forEachStmt(body_, [&](const Stmt& each) {
      hasChoices_ |= each.kind == Stmt::Kind::If && !isStable(each.value);
    });
    forEachNode(body_, [&](const Expr& each) {
      hasChoices_ |=
          each->isLazy() ||
          (each->is(Op::Fmin, Op::Fmax, Op::Least, Op::Most, Op::BitOr, Op::BitAnd) && !isStable(each));
    });
    for (Variable* value : referred_) addReferred(value);
    visit(body_, linear::everywhere());
    return test_.table.hasWrites() ? std::optional(std::move(test_)) : std::nullopt;
  }

 private:
  bool mayOverlap() const {
    return !referred_.empty() || (arrays_.size() > 1 && std::ranges::any_of(arrays_, &Variable::isPointer));
  }
  static bool isListed(const Stmt& each) { return each.kind == Stmt::Kind::For && each.independent; }

  static bool storesIntegers(const Block& body) {
    return std::ranges::any_of(changedBy(body), [](const Variable* each) {
      return each->role == Role::Memory && !each->type.isReal();
    });
  }

  void visit(const Block& block, linear::Form domain) {
    for (const Stmt& each : block) {
      for (const Expr* expr : each.expressions()) {
        isBound_ = (expr == &each.to || expr == &each.step) && storesIntegers(each.body);
        visit(*expr, domain, expr == &each.target ? each.value : nullptr);
      }
      const bool leaves = escapes(only(each));
      if (each.kind == Stmt::Kind::For) {
        visitLoop(each, leaves ? domain + linear::somewhere() : domain);
      } else if (each.kind == Stmt::Kind::If) {
        visit(each.body, domain + values_.where(each.value, true));
        visit(each.otherwise, domain + values_.where(each.value, false));
      } else {
        visit(each.body, each.kind == Stmt::Kind::While ? domain + linear::somewhere() : domain);
      }
      if (!leaves) continue;
      const bool alwaysLeaves =
          each.kind == Stmt::Kind::If && !each.body.empty() && each.body.back().kind == Stmt::Kind::Exit;
      domain = domain + linear::somewhere() +
               (alwaysLeaves ? values_.where(each.value, false) : linear::everywhere());
    }
  }

  void visitLoop(const Stmt& loop, const linear::Form& domain) {
    const int counter = values_.counters.add();
    const linear::Form inside = domain + values_.enter(loop, counter);
    bool isOfNest = false;
    forEachStmt(only(loop), [&](const Stmt& each) { isOfNest |= isListed(each); });
    if (isOfNest) {
      if (isListed(loop) && values_.knows(loop))
        test_.table.independent |= 1U << std::min<size_t>(levels_.size(), XMP_RT_DOMAIN_COUNTERS);
      levels_.push_back(counter);
    }
    visit(loop.body, inside);
    if (isOfNest) levels_.pop_back();
    values_.leave(loop);
  }

  /// `stored` is null unless it is a target.
  void visit(const Expr& expr, const linear::Form& domain, const Expr& stored = nullptr) {
    if (!expr || isStable(expr)) return;
    if (expr->kind == Kind::Ref) add(expr, domain, stored);
    for (size_t at = 0; at < expr->operands.size(); ++at)
      visit(expr->operands[at], expr->isLazy() && at > 0
                                    ? domain + values_.where(expr->operands[0], at == 1 && expr->op != Op::Or)
                                    : domain);
  }

  void add(const Expr& use, const linear::Form& domain, const Expr& stored) {
    Variable* array = use->variable;
    const auto place = std::ranges::find(arrays_, array);
    if (place == arrays_.end() || (!unsettled_.contains(array) && !mayOverlap())) return;
    linear::Access access{values_.atomOf(make({.kind = Kind::Ref, .type = kIndex, .variable = array})),
                          values_.of(byteOffsetOf(*use)),
                          linear::constant((array->updated ? *array->updated : use->type).bytes())[0].value,
                          levels_,
                          static_cast<int>(place - arrays_.begin()),
                          stored && isInvariant(stored) ? numberOfValue(stored) : 0,
                          0,
                          array->name};
    const auto isSame = [&](const Expr& each) { return same(each, use); };
    if (stored) access.traits |= XMP_RT_IS_STORE;
    if (stored && hasChoices_ && std::ranges::any_of(reads_, isSame)) access.traits |= XMP_RT_MAY_KEEP;
    if (array->updated) access.traits |= XMP_RT_IS_STORE | XMP_RT_IS_ATOMIC;
    if (!unsettled_.contains(array)) access.traits |= XMP_RT_IS_SETTLED;
    if (array->isDistributed) access.traits |= XMP_RT_IS_DISTRIBUTED;
    if (isBound_) access.traits |= XMP_RT_IS_READ_ONCE;
    if (access.offset.empty() && !stored && gathers(*use)) {
      access.traits |= XMP_RT_GATHERS;
      access.offset = values_.of(byteOffsetOf(*withOperands(use, {index(0)}))) +
                      (upTo(linear::counter(anyElement_), INT_MAX) * linear::constant(array->type.bytes()));
    }
    access.offset = domain + access.offset;
    test_.table.add(access);
  }

  void addReferred(Variable* value) {
    const int address = values_.atomOf(
        make({.kind = Kind::Ref, .type = kIndex, .variable = kernel_.add({value->name, kIndex})}));
    test_.addressed[address] = value;
    test_.table.add({address,
                     linear::constant(0),
                     linear::constant(value->type.bytes())[0].value,
                     {},
                     -1,
                     0,
                     XMP_RT_IS_READ_ONCE,
                     value->name});
  }

  /// An indirect loop gives one array two names, and has rules of its own.
  bool gathers(const Node& use) const {
    return !kernel_.isDivided && use.operands.size() == 1 && use.variable->dimensions.size() == 1 &&
           !use.variable->isDistributed &&
           anyNode(rewrite(use.operands[0], substituting(loads_)), [](const Node& each) {
             return each.kind == Kind::Ref && each.variable->role == Role::Memory && !each.operands.empty() &&
                    !isInvariant(each.operands[0]);
           });
  }

  int numberOfValue(const Expr& value) {
    const auto known = std::ranges::find_if(stored_, [&](const Expr& each) { return same(each, value); });
    const auto number = static_cast<int>(known - stored_.begin());
    if (known == stored_.end()) stored_.push_back(value);
    return number + 1;
  }

  Kernel& kernel_;
  Block body_ = kernel_.body;
  std::vector<Variable*> arrays_, referred_;
  Variables unsettled_;  ///< Those in which iterations may meet, even if no arrays overlap.
  DependenceTest test_;
  LinearValues values_{test_.atoms};
  const int anyElement_ = values_.counters.add();
  std::vector<int> levels_;
  std::map<const Variable*, Expr> loads_;
  std::vector<Expr> reads_, stored_;
  bool isBound_ = false;     ///< The expression at hand ends a loop whose stores might change it.
  bool hasChoices_ = false;  ///< Among values that come from data.
};

}  // namespace

std::optional<DependenceTest> dependenceTestOf(Kernel& kernel) {
  // OpenMP and OpenACC define no result for iterations that meet.
  if (kernel.needsProof || kernel.allowsRaces) return std::nullopt;
  return AccessCollector(kernel).run();
}

}  // namespace xmp::ir
