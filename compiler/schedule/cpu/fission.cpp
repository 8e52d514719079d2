#include "schedule/cpu/fission.h"

#include <algorithm>
#include <utility>

#include "ir/accesses.h"
#include "ir/build.h"
#include "ir/dependences.h"
#include "schedule/cost.h"

namespace xmp::ir {
namespace {

/// Short enough that the processor overlaps one stretch's sum with the next one's terms.
constexpr long kStretch = 32;
constexpr long kFewestFissionTrips = 8;
constexpr size_t kMostLines = 8;

bool mentionsAny(Statements statements, const Variables& variables) {
  return std::ranges::any_of(variables, [&](const Variable* each) { return mentions(statements, each); });
}

/// The Locals that pass from one iteration to the next, and those that are set beside them.
Variables orderedIn(const Stmt& loop) {
  const Variables declared = declaredBy(only(loop));
  Variables ordered;
  for (const Variable* each : changedBy(loop.body))
    if (each->role == Role::Local && !declared.contains(each)) ordered.insert(each);
  for (size_t known = 0; std::exchange(known, ordered.size()) != ordered.size();)
    for (const Stmt& each : loop.body)
      if (mentionsAny(only(each), ordered)) ordered.merge(changedBy(only(each)));
  return ordered;
}

bool isCostly(const Block& terms) {
  bool has = hasLoop(terms);
  forEachNode(terms, [&](const Expr& each) {
    has |= each->type.isReal() && (each->is(Op::Div, Op::Sqrt) ||
                                   (each->kind == Kind::Math && infoOf(each->op).lanes != InLanes::Builtin));
  });
  return has;
}

class Fission {
 public:
  Fission(Kernel& kernel, const Stmt& loop) : kernel_(kernel), loop_(loop) {}

  Block run() {
    Block ordered;
    for (const Stmt& each : loop_.body) {
      if (!mentionsAny(only(each), ordered_)) {
        terms_.push_back(each);
        continue;
      }
      if (hasLoop(only(each))) return {};
      taken_.clear();
      ordered.push_back(taking(each, false));
    }
    Stmt first = overStretch(terms_);
    const Variables changing = changedBy(only(first));
    if (ordered.empty() || lines_.size() > kMostLines || !isCostly(terms_) ||
        mentionsAny(ordered, changed_) || carriesLocals(first, changing) ||
        mayCarryDependence(first, changing))
      return {};
    first.independent = true;
    Stmt stretches = forLoop(start_, loop_.from, loop_.to, index(kStretch),
                             {std::move(first), overStretch(std::move(ordered))});
    stretches.expectedTrips = std::max(expectedTripsOf(loop_) / kStretch, 1.0);
    lines_.push_back(std::move(stretches));
    return std::move(lines_);
  }

 private:
  Stmt overStretch(Block body) const {
    Stmt part = forLoop(loop_.variable, ref(start_), least(ref(start_) + index(kStretch), loop_.to), index(1),
                        std::move(body));
    part.expectedTrips = std::min<double>(expectedTripsOf(loop_), kStretch);
    return part;
  }

  /// A statement that keeps its order, with the terms that it uses taken from the lines.
  Stmt taking(Stmt statement, bool isGuarded) {
    for (Expr* expr : statement.expressions())
      if (*expr) *expr = taking(*expr, isGuarded);
    for (Block* arm : {&statement.body, &statement.otherwise})
      for (Stmt& each : *arm) each = taking(std::move(each), true);
    return statement;
  }

  /// What a test guards might fault, so of that only the variables are stored.
  Expr taking(const Expr& expr, bool isGuarded) {
    const bool isVariable =
        expr->kind == Kind::Ref && expr->variable->role == Role::Local && expr->operands.empty();
    if (!dependsOn(expr, ordered_) && expr->type != kTruth && expr->type.record == nullptr &&
        (isVariable ? changed_.contains(expr->variable)
                    : !isGuarded && !isStable(expr) && dependsOn(expr, varying_)))
      return stored(expr);
    std::vector<Expr> operands = expr->operands;
    for (size_t at = 0; at < operands.size(); ++at)
      operands[at] = taking(operands[at], isGuarded || (expr->isLazy() && at > 0));
    return withOperands(expr, std::move(operands));
  }

  Expr stored(const Expr& term) {
    const auto known = std::ranges::find_if(taken_, [&](const auto& each) { return same(each.first, term); });
    if (known != taken_.end()) return known->second;
    Variable* line = kernel_.add({"terms", term->type, Role::Scratch, {{index(kStretch)}}});
    lines_.push_back(declare(line));
    const Expr element = ref(line, {ref(loop_.variable) - ref(start_)});
    terms_.push_back(assign(element, term));
    return taken_.emplace_back(term, element).second;
  }

  Variables changedByTerms() const {
    Variables all = changedBy(loop_.body);
    all.merge(declaredBy(loop_.body));
    std::erase_if(all, [&](const Variable* each) { return ordered_.contains(each); });
    return all;
  }

  Kernel& kernel_;
  const Stmt& loop_;
  const Variables ordered_ = orderedIn(loop_), changed_ = changedByTerms(), varying_ = changedBy(only(loop_));
  Variable* start_ = kernel_.add({loop_.variable->name + "_stretch", kIndex, Role::Index});
  Block lines_, terms_;
  std::vector<std::pair<Expr, Expr>> taken_;  ///< By the statement at hand.
};

}  // namespace

Block withTermsApart(Kernel& kernel, const Stmt& loop) {
  const bool suits =
      loop.kind == Stmt::Kind::For && !loop.independent && !loop.descending && constantOf(loop.step) == 1 &&
      isStable(loop.from) && isStable(loop.to) && !escapes(loop.body) &&
      constantTrips(loop).value_or(kFewestFissionTrips) >= kFewestFissionTrips && isCostly(loop.body);
  return suits ? Fission(kernel, loop).run() : Block();
}

}  // namespace xmp::ir
