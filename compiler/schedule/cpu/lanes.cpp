#include "schedule/cpu/lanes.h"

#include <algorithm>

#include "ir/build.h"
#include "schedule/cost.h"
#include "schedule/cpu/early_loads.h"
#include "schedule/cpu/interleaved_stores.h"
#include "schedule/cpu/lane_values.h"
#include "schedule/cpu/repeated_loads.h"

namespace xmp::ir {
namespace {

using enum Stmt::Kind;

constexpr long kMostLocalBytes = 32L * 1024;
/// A block that costs less runs even for no lane, which is quicker than a branch that is hard to predict.
constexpr double kLeastSkippedCost = 24;

bool usesPartial(const Expr& expr) {
  return anyNode(expr,
                 [](const Node& node) { return node.variable && node.variable->role == Role::Partial; });
}

/// Whether all that it does is to update array reductions, or arrays atomically. Lanes take turns at that.
bool isUpdate(const Stmt& statement) {
  if (statement.kind == Assign) return statement.target->variable->role == Role::Partial;
  if (statement.kind == Effect) return statement.value->op == Op::Update;
  return (statement.kind == If || statement.kind == For) && !statement.body.empty() &&
         std::ranges::all_of(statement.body, isUpdate) && std::ranges::all_of(statement.otherwise, isUpdate);
}

bool keepsPartialsInUpdates(const Block& block) {
  return std::ranges::all_of(block, [](const Stmt& statement) {
    return isUpdate(statement) ||
           (std::ranges::none_of(statement.expressions(),
                                 [](const Expr* expr) { return usesPartial(*expr); }) &&
            keepsPartialsInUpdates(statement.body) && keepsPartialsInUpdates(statement.otherwise));
  });
}

Expr anyOf(const Expr& mask) { return intrinsic(Op::Any, kTruth, {mask}); }

class Vectoriser {
 public:
  Vectoriser(Kernel& kernel, Accumulators& accumulators, const Block& body, Variable* index, Expr laneCount)
      : kernel_(kernel), index_(index), values_(kernel, accumulators, body, index, std::move(laneCount)) {}

  Block run(const Block& body, const Expr& mask) {
    values_.isRare = mask != nullptr;
    return block(body, mask);
  }

 private:
  Block block(Statements statements, const Expr& mask) {
    open_.push_back({mask});
    Block out;
    for (; !statements.empty(); statements = statements.subspan(1)) {
      if (const std::optional<InterleavedStores> group =
              mask ? std::nullopt
                   : interleavedStoresFrom(statements, index_, values_.others(), kernel_.mayOverlap)) {
        interleave(statements.data(), *group, out);
        statements = statements.subspan(group->last - statements.data());
        continue;
      }
      statement(statements.front(), mask, out);
      if (statements.size() == 1 || !dropsLanes(statements.front())) continue;
      out.push_back(ifThen(anyOf(mask), block(statements.subspan(1), mask)));
      break;
    }
    open_.pop_back();
    return out;
  }

  /// Translates the statements from `first` to the group's last.
  void interleave(const Stmt* first, const InterleavedStores& group, Block& out) {
    std::vector<Expr> lanes(InterleavedStores::kMost, splat(constant(first->target->type, 0)));
    for (const Stmt& each : Statements(first, group.last + 1)) {
      const auto member = std::ranges::find(group.members, &each);
      if (member == group.members.end()) {
        statement(each, nullptr, out);
      } else {
        lanes[member - group.members.begin()] =
            define(kernel_, out, "stored", values_.value(each.value, nullptr, out));
      }
    }
    lanes.insert(lanes.begin(), group.members.front()->target);
    lanes.push_back(constant(kInt, std::ssize(group.members)));
    out.push_back(effect(intrinsic(Op::StoreInterleaved, kInt, std::move(lanes))));
  }

  /// A block that is being translated. Lanes that take an Exit leave each mask from its Scope's inward.
  struct Open {
    Expr mask;
    int label = -1;
  };

  bool isMasked(int label) const { return std::ranges::count(open_, label, &Open::label) > 0; }

  bool dropsLanes(const Stmt& each) const {
    bool drops = false;
    forEachStmt(only(each), [&](const Stmt& inner) { drops |= inner.kind == Exit && isMasked(inner.label); });
    return drops;
  }

  Expr copyOf(const Expr& mask, Block& out) {
    return define(kernel_, out, "active", mask ? mask : splat(constant(kTruth, 1)));
  }

  void statement(const Stmt& each, const Expr& mask, Block& out) {
    const bool diverges = values_.varying.diverges(each);
    if (each.kind == Declare) {
      out.push_back(declare(values_.widened(each.variable)));
      declaredUnder_[each.variable] = mask;
    } else if (isUpdate(each) && (each.kind != If || usesPartial(each.value))) {
      update(each, mask, out);
    } else if (each.kind == Assign) {
      assignment(each, mask, out);
    } else if (each.kind == Effect) {
      out.push_back(effect(rewrite(each.value, [&](const Expr& expr) {
        return expr == each.value->operands[0] ? ref(values_.widened(expr->variable), expr->operands) : expr;
      })));
    } else if (each.kind == Exit && isMasked(each.label)) {
      leave(each.label, mask, out);
    } else if ((each.kind == For || each.kind == While) && (diverges || dropsLanes(each))) {
      loop(each, mask, out);
    } else if (!diverges) {
      Stmt& copy = out.emplace_back(each);
      copy.body = block(each.body, mask);
      copy.otherwise = block(each.otherwise, mask);
    } else if (each.kind == If) {
      const Expr holds = define(kernel_, out, "holds", values_.value(each.value, mask, out));
      each.isRare() ? rareArm(holds, each.body, mask, out) : arm(holds, each.body, mask, out);
      arm(unary(Op::Not, holds), each.otherwise, mask, out);
    } else {
      const Expr inner = copyOf(mask, out);
      open_.push_back({inner, each.label});
      out.push_back(ifThen(constant(kTruth, 1), block(each.body, inner)));
      open_.pop_back();
    }
  }

  bool isHarmless(const Block& body) const {
    return std::ranges::all_of(body, [&](const Stmt& each) {
      if (each.kind == Exit) return isMasked(each.label);
      return (each.kind == Declare || each.kind == Assign || each.kind == If) && !isUpdate(each) &&
             values_.isHarmless(each.target) && values_.isHarmless(each.value) && isHarmless(each.body) &&
             isHarmless(each.otherwise);
    });
  }

  void arm(const Expr& condition, const Block& body, const Expr& mask, Block& out) {
    values_.under(condition, mask, isHarmless(body) && estimateCost(body) <= kLeastSkippedCost, out,
                  [&](const Expr& inner) { return block(body, inner); });
  }

  void rareArm(const Expr& condition, const Block& body, const Expr& mask, Block& out) {
    values_.under(condition, mask, false, out, [&](const Expr& inner) { return block(body, inner); });
    out.back().expectedTrips = 0;
  }

  void leave(int label, const Expr& mask, Block& out) {
    const Expr staying = define(kernel_, out, "staying", unary(Op::Not, mask));
    Variables done;
    for (auto each = std::ranges::find(open_, label, &Open::label); each != open_.end(); ++each)
      if (done.insert(each->mask->variable).second)
        out.push_back(assign(each->mask, binary(Op::And, each->mask, staying)));
  }

  /// Runs until its last lane is done.
  void loop(const Stmt& each, const Expr& mask, Block& out) {
    const Expr active = copyOf(mask, out);
    const int label = kernel_.labels++;
    Stmt result = whileLoop(constant(kTruth, 1), {});
    Expr test = each.value;
    Block advance;
    if (each.kind == For) {
      const auto fixed = [&](const char* name, const Expr& bound) {
        return values_.varying(bound) ? define(kernel_, out, name, values_.value(bound, mask, out)) : bound;
      };
      // Half as many bytes to compare, where the bound was widened only for the For's sake.
      const bool isNarrow = each.to->kind == Kind::Cast && each.to->operands[0]->type == each.variable->type;
      const Expr to = fixed("to", isNarrow ? each.to->operands[0] : each.to);
      const Expr step = fixed("step", cast(each.variable->type, each.step));
      const Expr counter = ref(values_.widened(each.variable));
      const Expr from = cast(each.variable->type, each.from);
      const Expr start = counter->type.isLanes() ? values_.value(from, mask, out) : from;
      append(out, {declare(counter->variable), assign(counter, start)});
      advance = {assign(counter, binary(Op::Add, counter,
                                        counter->type.isLanes() ? values_.value(step, mask, out) : step))};
      const Expr now = values_.value(cast(to->type.one(), ref(each.variable)), active, result.body);
      test = binary(each.descending ? Op::Gt : Op::Lt, now, values_.value(to, active, result.body));
    }
    const Stmt stop = ifThen(unary(Op::Not, anyOf(active)), {exitScope(label)});
    const Expr goesOn = values_.value(test, active, result.body);
    append(result.body, {assign(active, binary(Op::And, active, goesOn)), stop});
    append(result.body, block(each.body, active));
    if (dropsLanes(each)) result.body.push_back(stop);
    append(result.body, std::move(advance));
    result.expectedTrips = expectedTripsOf(each);
    out.push_back(scope(label, {std::move(result)}));
  }

  void assignment(const Stmt& each, const Expr& mask, Block& out) {
    if (!values_.varying(each.target) && each.target->variable->role == Role::Local) {
      out.push_back(each);
      return;
    }
    const Expr result = values_.value(each.value, mask, out);
    // No lane that is left out here will read a variable that was declared under the same mask.
    const bool isOwn = each.target->operands.empty() && declaredUnder_[each.target->variable] == mask;
    values_.store(each.target, result, isOwn ? nullptr : mask, out);
  }

  /// Works out in lanes the operands that do not depend on what is updated.
  Expr withOperandsReady(const Expr& expr, const Expr& mask, Block& out) {
    if (!expr || !values_.varying(expr) || expr->isLazy()) return expr;
    const bool isUpdated = usesPartial(expr) || anyNode(expr, [](const Node& node) {
                             return node.variable != nullptr && node.variable->updated;
                           });
    if (!isUpdated && expr->kind == Kind::Ref) return expr;
    if (!isUpdated) {
      const auto known =
          std::ranges::find_if(ready_, [&](const auto& each) { return same(each.first, expr); });
      if (known != ready_.end()) return known->second;
      const Expr lanes = define(kernel_, out, "operand", values_.value(expr, mask, out));
      return ready_.emplace_back(expr, laneOf(lanes, ref(&anyLane_))).second;
    }
    std::vector<Expr> operands = expr->operands;
    for (Expr& operand : operands) operand = withOperandsReady(operand, mask, out);
    return withOperands(expr, std::move(operands));
  }

  void update(Stmt each, const Expr& mask, Block& out) {
    ready_.clear();
    if (each.kind != If)
      for (Expr* expr : {&each.target, &each.value}) *expr = withOperandsReady(*expr, mask, out);
    out.push_back(values_.laneByLane(mask, [&](const Expr& lane) {
      Block body{each};
      rewrite(body, substituting({{&anyLane_, lane}}));
      return body;
    }));
  }

  Kernel& kernel_;
  const Variable* index_;
  LaneValues values_;
  std::vector<Open> open_;
  std::map<const Variable*, Expr> declaredUnder_;
  Variable anyLane_{"lane", kInt};
  std::vector<std::pair<Expr, Expr>> ready_;
};

}  // namespace

Expr splat(Expr value) {
  const Type type = value->type.lanes();
  if (value->type == kTruth) value = select(std::move(value), constant(kInt, -1), constant(kInt, 0));
  return intrinsic(Op::Splat, type, {std::move(value)});
}

Expr laneOf(Expr lanes, Expr lane) {
  const Type type = lanes->type.one();
  return make({Kind::Lane, type, Op::None, {std::move(lanes), std::move(lane)}});
}

bool allowsLockstep(const Block& body) {
  bool allows = keepsPartialsInUpdates(body) &&
                std::ranges::none_of(declaredBy(body),
                                     [](const Variable* each) { return each->role == Role::Scratch; });
  forEachNode(body, [&](const Expr& expr) {
    const Variable* variable = expr->variable;
    allows &= expr->type.scalar != Scalar::F80;
    if (variable != nullptr && variable->role == Role::Local)
      allows &= constantBytes(*variable) <= kMostLocalBytes;
  });
  return allows;
}

Block inLanes(Kernel& kernel, Accumulators& accumulators, const Block& body, Variable* index,
              const Expr& laneCount, const Expr& mask) {
  const Block prepared = withRepeatedLoadsNamed(
      kernel, kernel.mayOverlap ? body : withEarlyLoads(kernel, body, index, mask != nullptr));
  return Vectoriser(kernel, accumulators, prepared, index, laneCount).run(prepared, mask);
}

}  // namespace xmp::ir
