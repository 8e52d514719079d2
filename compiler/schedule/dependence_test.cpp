#include "schedule/dependence_test.h"

#include <algorithm>
#include <climits>

#include "ir/accesses.h"
#include "ir/addresses.h"
#include "ir/build.h"
#include "ir/polynomial.h"
#include "passes/propagate_indices.h"
#include "schedule/linear_values.h"

namespace xmp::ir {
namespace {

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
    addSlices();
    for (const Use& each : uses_) test_.table.add(each.access);
    return test_.table.hasWrites() ? std::optional(std::move(test_)) : std::nullopt;
  }

 private:
  struct Use {
    Expr ref;
    linear::Access access;

    bool isStore() const { return (access.traits & XMP_RT_IS_STORE) != 0; }
    bool isGuarded() const { return std::ranges::any_of(access.offset, &linear::Piece::isGuarded); }
    bool mayKeep() const { return isStore() && (isGuarded() || (access.traits & XMP_RT_MAY_KEEP) != 0); }
    /// Whether all iterations of the outermost loop load the same elements.
    bool readsPivot() const {
      const auto isFixed = [&](const linear::Piece& piece) {
        return std::ranges::none_of(
            piece.value.terms, [&](const auto& term) { return term.first.first == access.levels.at(0); });
      };
      return !isStore() && (access.traits & XMP_RT_GATHERS) == 0 &&
             std::ranges::any_of(access.offset, isFixed);
    }
  };

  /// Where the formulas alone cannot tell whether iterations meet in an array, a slice does.
  void addSlices() {
    Variables doubted;
    Variables withPivots;
    for (const Use& write : uses_)
      for (const Use& other : uses_) {
        const Variable* array = write.ref->variable;
        if (!write.isStore() || other.ref->variable != array || !unsettled_.contains(array) ||
            array->updated || write.ref->fields != other.ref->fields || same(write.ref, other.ref))
          continue;
        if (write.isGuarded() || other.isGuarded()) doubted.insert(array);
        if (write.mayKeep() && other.readsPivot() && kernel_.sharedDepth == 0) withPivots.insert(array);
      }
    if (!doubted.empty()) test_.doubts = doubtsOf(kernel_, doubted);
    if (!withPivots.empty()) test_.pivots = pivotsOf(kernel_, withPivots);
    for (Use& each : uses_) {
      int& traits = each.access.traits;
      if (doubted.contains(each.ref->variable)) traits |= XMP_RT_IS_DOUBTED;
      if (withPivots.contains(each.ref->variable)) {
        traits |= XMP_RT_HAS_PIVOTS | (each.mayKeep() ? XMP_RT_MAY_KEEP : 0);
      } else if (unsettled_.contains(each.ref->variable) && kernel_.sharedDepth == 0) {
        traits &= ~XMP_RT_MAY_KEEP;
      }
    }
  }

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
    const linear::Form inside = domain + values_.enter(loop, counter, &loop == body_.data());
    bool isOfNest = false;
    forEachStmt(only(loop), [&](const Stmt& each) { isOfNest |= isListed(each); });
    if (isOfNest) {
      if (isListed(loop) && values_.knows(loop))
        test_.table.independent |= 1U << std::min<size_t>(levels_.size(), XMP_RT_DOMAIN_COUNTERS);
      levels_.push_back(counter);
      indices_.push_back(loop.variable);
    }
    visit(loop.body, inside);
    if (isOfNest) levels_.pop_back();
    if (isOfNest) indices_.pop_back();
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
    if (access.offset.empty()) guessOffset(*use, access);
    access.offset = domain + access.offset;
    uses_.push_back({use, std::move(access)});
  }

  /// Whether a subscript moves on by whole rows from one iteration to the next, as `i * n + bin` does.
  bool keepsToOwnRow(const Node& use) const {
    return use.operands.size() == 1 && std::ranges::any_of(indices_, [&](const Variable* index) {
             const std::optional<Polynomial> slope = Polynomial(use.operands[0]).slope(index);
             return slope && isInvariant(slope->toExpr()) && std::abs(slope->constant().value_or(2)) > 1;
           });
  }

  /// For a subscript with parts from data, or from formulas that are not linear. They count as 0 in an
  /// iteration's own row. Elsewhere, a load may be anywhere that the subscript's other parts allow.
  void guessOffset(const Node& use, linear::Access& access) {
    if (keepsToOwnRow(use)) {
      access.offset = values_.of(byteOffsetOf(use), [](const Expr&) { return linear::somewhere(); });
      return;
    }
    // An indirect loop gives one array two names, and has rules of its own.
    if ((access.traits & XMP_RT_IS_STORE) != 0 || (kernel_.isDivided && !unsettled_.contains(use.variable)))
      return;
    access.traits |= XMP_RT_GATHERS;
    access.offset = linear::constant(0);
    for (const Field* field : use.fields) access.offset = access.offset + linear::constant(field->offset);
    for (const Step& step : stepsOf(use)) {
      linear::Form subscript = values_.of(step.subscript);
      if (subscript.empty()) {
        const bool isOffset = std::ranges::any_of(indices_, [&](const Variable* index) {
          return Polynomial(step.subscript).stride(index).value_or(0) != 0;
        });
        subscript = values_.of(step.subscript, [&](const Expr&) {
          return linear::somewhere() + upTo(linear::counter(values_.counters.add()), INT_MAX) -
                 linear::constant(isOffset ? INT_MAX / 2 : 0);
        });
        if (step.extent && !use.viaPointer)
          subscript = upTo(subscript, INT_MAX) +
                      linear::where(subscript, linear::Relation::Less, values_.of(step.extent));
      }
      access.offset = access.offset + (subscript * values_.of(step.stride));
    }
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
  std::vector<int> levels_;
  std::vector<const Variable*> indices_;  ///< Of those.
  std::vector<Use> uses_;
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
