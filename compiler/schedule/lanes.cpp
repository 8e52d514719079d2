#include "schedule/lanes.h"

#include <algorithm>

#include "kernel/accesses.h"
#include "kernel/build.h"
#include "kernel/math_functions.h"
#include "schedule/varying.h"

namespace xmp::ir {
namespace {

using enum Stmt::Kind;

Expr wide(const Expr& reference) { return make({Kind::Wide, reference->type.lanes(), "", {reference}}); }

bool isDivision(const Node& node) { return node.type.isInteger() && (node.op == "/" || node.op == "%"); }

/// Whether evaluating it for a lane that would have skipped it can fault.
bool mayFault(const Expr& expr) {
  return anyNode(expr, [](const Node& node) {
    return isDivision(node) || (node.kind == Kind::Ref && !node.operands.empty());
  });
}

/// A `mask` is null where every lane runs. Code under a mask runs only if some lane does.
class Vectoriser {
 public:
  Vectoriser(Kernel& kernel, Accumulators& accumulators, const Block& body, Variable* index, Expr laneCount)
      : kernel_(kernel), varying_(body, index), index_(index), laneCount_(std::move(laneCount)) {
    others_ = varying_.variables();
    others_.erase(index);
    // In order of appearance, so that generated code does not vary between runs.
    forEachNode(body, [&](const Expr& expr) {
      if (others_.contains(expr->variable) && !widened_.contains(expr->variable))
        widened_[expr->variable] = accumulators.copy(expr->variable, expr->variable->type.lanes());
    });
  }

  Block block(const Block& statements, const Expr& mask) {
    Block out;
    for (const Stmt& each : statements) statement(each, mask, out);
    return out;
  }

 private:
  void statement(const Stmt& each, const Expr& mask, Block& out) {
    if (each.kind == Declare) {
      out.push_back(declare(widened_.contains(each.variable) ? widened_[each.variable] : each.variable));
    } else if (each.kind == Assign) {
      assignment(each, mask, out);
    } else if (!varying_.diverges(each)) {
      Stmt& copy = out.emplace_back(each);
      copy.body = block(each.body, mask);
      copy.otherwise = block(each.otherwise, mask);
    } else if (each.kind == If) {
      const Expr holds = define(kernel_, out, "holds", value(each.value, mask, out));
      under(holds, mask, out, [&](const Expr& inner) { return block(each.body, inner); });
      under(unary("!", holds), mask, out, [&](const Expr& inner) { return block(each.otherwise, inner); });
    } else {
      out.push_back(laneByLane(mask, [&](const Expr&) { return each; }));
    }
  }

  void under(const Expr& condition, const Expr& mask, Block& out,
             const std::function<Block(const Expr&)>& make) {
    Block guarded;
    const Expr inner = define(kernel_, guarded, "active", mask ? binary("&&", mask, condition) : condition);
    Block body = make(inner);
    if (body.empty()) return;
    guarded.push_back(ifThen(support("any", kTruth, {inner}), std::move(body)));
    append(out, std::move(guarded));
  }

  /// Runs a statement of the original loop, which `make` builds for a lane, once for each active lane.
  Stmt laneByLane(const Expr& mask, const std::function<Stmt(const Expr&)>& make) {
    Variable* lane = kernel_.add({"lane", kInt, Role::Index});
    Block body{make(ref(lane))};
    const Variables own = declaredBy(body);
    rewrite(body, [&](const Expr& expr) {
      if (expr->variable == index_) return advanced(index_, ref(lane));
      return widened_.contains(expr->variable) && !own.contains(expr->variable)
                 ? laneOf(widenedRef(expr), ref(lane))
                 : expr;
    });
    if (mask) body = {ifThen(laneOf(mask, ref(lane)), std::move(body))};
    return forLoop(lane, index(0), laneCount_, index(1), std::move(body));
  }

  Expr widenedRef(const Expr& reference) {
    return ref(widened_.at(reference->variable), reference->operands);
  }

  bool isWholeVariable(const Expr& reference) const {
    return widened_.contains(reference->variable) &&
           std::ranges::none_of(reference->operands, std::cref(varying_));
  }

  bool isWide(const Expr& reference) const {
    const Role role = reference->variable->role;
    return (role == Role::Memory || role == Role::Scratch) && isContiguous(reference, index_, others_);
  }

  void assignment(const Stmt& each, const Expr& mask, Block& out) {
    const Expr& target = each.target;
    if (!varying_(target) && target->variable->role == Role::Local) {
      out.push_back(each);
      return;
    }
    const Expr result = value(each.value, mask, out);
    if (isWholeVariable(target)) {
      out.push_back(assign(widenedRef(target), mask ? select(mask, result, widenedRef(target)) : result));
    } else if (isWide(target) && !mask) {
      out.push_back(assign(wide(target), result));
    } else {
      const Expr kept = define(kernel_, out, "stored", result);
      const Stmt scatter =
          laneByLane(mask, [&](const Expr& lane) { return assign(target, laneOf(kept, lane)); });
      out.push_back(isWide(target)
                        ? ifThen(support("all", kTruth, {mask}), {assign(wide(target), kept)}, {scatter})
                        : scatter);
    }
  }

  Expr zeroed(Type type, Block& out) { return define(kernel_, out, "lanes", splat(constant(type, 0))); }

  Expr value(const Expr& expr, const Expr& mask, Block& out) {
    if (!varying_(expr)) return splat(expr);
    if (expr->variable == index_) return support("ascending", expr->type.lanes(), {expr});
    if (expr->kind == Kind::Ref) return load(expr, mask, out);
    const auto& operands = expr->operands;
    if (expr->kind == Kind::Select && (mayFault(operands[1]) || mayFault(operands[2])))
      return branch(operands[0], operands[1], operands[2], mask, out);
    if (expr->op == "&&" && mayFault(operands[1]))
      return branch(operands[0], operands[1], constant(kTruth, 0), mask, out);
    if (expr->op == "||" && mayFault(operands[1]))
      return branch(operands[0], constant(kTruth, 1), operands[1], mask, out);

    std::vector<Expr> lanes;
    lanes.reserve(operands.size());
    for (const Expr& operand : operands) lanes.push_back(value(operand, mask, out));
    const bool hasVectorForm =
        expr->kind == Kind::Math ? findMathFunction(expr->op)->hasVectorForm : expr->kind != Kind::Support;
    if (mask && isDivision(*expr)) lanes[1] = select(mask, lanes[1], splat(constant(expr->type, 1)));
    if (hasVectorForm) return make({expr->kind, expr->type.lanes(), expr->op, std::move(lanes)});

    for (Expr& operand : lanes) operand = define(kernel_, out, "operand", operand);
    Expr result = zeroed(expr->type, out);
    out.push_back(laneByLane(mask, [&](const Expr& lane) {
      for (Expr& operand : lanes) operand = laneOf(operand, lane);
      return assign(laneOf(result, lane), withOperands(expr, lanes));
    }));
    return result;
  }

  Expr load(const Expr& reference, const Expr& mask, Block& out) {
    if (isWholeVariable(reference)) return widenedRef(reference);
    if (isWide(reference) && !mask) return wide(reference);
    Expr result = zeroed(reference->type, out);
    const Stmt gather =
        laneByLane(mask, [&](const Expr& lane) { return assign(laneOf(result, lane), reference); });
    out.push_back(isWide(reference)
                      ? ifThen(support("all", kTruth, {mask}), {assign(result, wide(reference))}, {gather})
                      : gather);
    return result;
  }

  Expr branch(const Expr& condition, const Expr& yes, const Expr& no, const Expr& mask, Block& out) {
    const Expr holds = define(kernel_, out, "holds", value(condition, mask, out));
    Expr result = zeroed(yes->type, out);
    const auto choose = [&](const Expr& when, const Expr& chosen) {
      under(when, mask, out, [&](const Expr& inner) {
        Block body;
        const Expr lanes = value(chosen, inner, body);
        body.push_back(assign(result, select(inner, lanes, result)));
        return body;
      });
    };
    choose(holds, yes);
    choose(unary("!", holds), no);
    return result;
  }

  Kernel& kernel_;
  Varying varying_;
  Variable* index_;
  Expr laneCount_;
  Variables others_;  ///< The varying variables but the index.
  std::map<const Variable*, Variable*> widened_;
};

}  // namespace

Expr splat(Expr value) {
  const Type type = value->type.lanes();
  if (value->type == kTruth) value = select(std::move(value), constant(kInt, -1), constant(kInt, 0));
  return support("splat", type, {std::move(value)});
}

Expr laneOf(Expr lanes, Expr lane) {
  const Type type = lanes->type.one();
  return make({Kind::Lane, type, "", {std::move(lanes), std::move(lane)}});
}

Block inLanes(Kernel& kernel, Accumulators& accumulators, const Block& body, Variable* index,
              const Expr& laneCount) {
  return Vectoriser(kernel, accumulators, body, index, laneCount).block(body, nullptr);
}

}  // namespace xmp::ir
