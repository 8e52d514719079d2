#include "passes/assignments.h"

#include <utility>

#include "ir/build.h"

namespace xmp::ir {
namespace {

using enum Stmt::Kind;

class FormulaFinder {
 public:
  FormulaFinder(const Variable* variable, const Variables& watched, std::deque<Variable>& standIns)
      : variable_(variable), watched_(watched), standIns_(standIns) {}

  void walk(const Block& block) {
    for (const Stmt& statement : block) {
      if (statement.kind == Assign) {
        assignment(statement);
      } else if (statement.kind == If) {
        branch(statement);
      } else if (!statement.body.empty()) {
        const Variables changed = changedBy(statement.body);
        forget(changed, statement.where);
        walk(statement.body);
        forget(changed, statement.where);
      }
    }
    for (const Stmt& statement : block)
      if (statement.kind == Declare) held_.erase(statement.variable);
  }

  std::vector<Formula> found;

 private:
  using Held = std::map<const Variable*, std::pair<Expr, Expr>>;  ///< A Ref to each, and its value.

  Expr resolved(const Expr& expr) const {
    return rewrite(expr, [&](const Expr& each) {
      const auto known = held_.find(each->variable);
      return known != held_.end() ? known->second.second : each;
    });
  }

  void hold(const Expr& target, const Expr& value) {
    constexpr int kMostNodes = 200;
    int nodes = 0;
    if (!anyNode(value, [&](const Node&) { return ++nodes > kMostNodes; })) {
      held_[target->variable] = {target, value};
    } else if (watched_.contains(target->variable) && !dependsOn(value, watched_)) {
      held_[target->variable] = {target, ref(&standIns_.emplace_back(*target->variable))};
    } else {
      held_.erase(target->variable);
    }
  }

  void assignment(const Stmt& statement) {
    const Expr& target = statement.target;
    if (target->variable == variable_) {
      found.push_back({resolved(target), resolved(statement.value), guards_, statement.where});
    } else if (target->variable->role == Role::Local && target->operands.empty()) {
      hold(target, resolved(statement.value));
    }
  }

  void branch(const Stmt& statement) {
    const Expr test = resolved(statement.value);
    const Held before = held_;
    guards_.push_back({test, true});
    walk(statement.body);
    const Held taken = std::exchange(held_, before);
    guards_.back().holds = false;
    walk(statement.otherwise);
    guards_.pop_back();
    const Held skipped = held_;
    const auto valueIn = [](const Held& held, const Expr& target) {
      return held.contains(target->variable) ? held.at(target->variable).second : target;
    };
    for (const Held* arm : {&taken, &skipped})
      for (const auto& [variable, entry] : *arm) {
        const Expr yes = valueIn(taken, entry.first);
        const Expr no = valueIn(skipped, entry.first);
        if (yes != no) hold(entry.first, merged(test, yes, no));
      }
  }

  /// Lowering spells && and || as Ifs where their right sides need statements.
  static Expr merged(const Expr& test, const Expr& yes, const Expr& no) {
    if (no->type == kTruth && same(test, no)) return binary(Op::And, no, yes);
    if (no->type == kTruth && same(unary(Op::Not, test), no)) return binary(Op::Or, no, yes);
    return select(test, yes, no);
  }

  void forget(const Variables& changed, Location where) {
    for (const Variable* variable : changed) {
      const auto known = held_.extract(variable);
      if (known && watched_.contains(variable))
        found.push_back({known.mapped().first, known.mapped().second, guards_, where});
    }
  }

  const Variable* variable_;
  const Variables& watched_;
  std::deque<Variable>& standIns_;
  Held held_;
  std::vector<Guard> guards_;
};

}  // namespace

std::vector<Formula> formulasOf(const Block& body, const Variable* variable, const Variables& watched,
                                std::deque<Variable>& standIns) {
  FormulaFinder finder(variable, watched, standIns);
  finder.walk(body);
  return std::move(finder.found);
}

}  // namespace xmp::ir
