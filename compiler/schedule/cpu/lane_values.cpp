#include "schedule/cpu/lane_values.h"

#include <fmt/core.h>

#include <algorithm>

#include "ir/accesses.h"
#include "ir/addresses.h"
#include "ir/build.h"
#include "ir/polynomial.h"
#include "schedule/cpu/exact_functions.h"
#include "schedule/cpu/lanes.h"

namespace xmp::ir {
namespace {

constexpr long kMostShuffledStride = 4;

Expr wide(const Expr& reference) {
  return make({Kind::Wide, reference->type.lanes(), Op::None, {reference}});
}

bool isDivision(const Node& node) {
  return node.type.isInteger() && node.is(Op::Div, Op::Rem) && constantOf(node.operands[1]).value_or(0) <= 0;
}

/// A load of elements `pitch` bytes apart, by wider loads and shuffles. Null if it has to be a gather.
Expr shuffledLoad(const Node& reference, long pitch) {
  constexpr long kWindow = 16;
  const long bytes = reference.type.bytes();
  if (pitch <= 0 || pitch % bytes != 0) return nullptr;
  const Record* record = reference.variable->type.record;
  const long offset =
      record == nullptr
          ? -1
          : (Polynomial(byteOffsetOf(reference)) - Polynomial(flatIndex(reference) * index(record->bytes)))
                .constant()
                .value_or(-1);
  const Type type = reference.type.lanes();
  const Expr stride = constant(kInt, pitch / bytes);
  if (pitch / bytes <= kMostShuffledStride)
    return intrinsic(Op::LoadStrided, type, {stride, make(reference)});
  if (offset < 0 || bytes < 4 || record->bytes < kWindow || offset % bytes != 0 || record->bytes % bytes != 0)
    return nullptr;
  const long window = std::min(offset / kWindow * kWindow, record->bytes - kWindow);
  return intrinsic(Op::LoadField, type, {stride, constant(kInt, (offset - window) / bytes), make(reference)});
}

/// An operation on one lane of each operand.
Expr atLane(const Expr& operation, std::vector<Expr> operands, const Expr& lane) {
  for (Expr& operand : operands) operand = laneOf(operand, lane);
  return withOperands(operation, std::move(operands));
}

}  // namespace

LaneValues::LaneValues(Kernel& kernel, Accumulators& accumulators, const Block& body, Variable* index,
                       Expr laneCount)
    : varying(body, index),
      kernel_(kernel),
      index_(index),
      laneCount_(std::move(laneCount)),
      others_(varying.variables()),
      exactFunctions_(exactFunctionsOf(body)) {
  others_.erase(index);
  const auto widen = [&](const Variable* variable) {
    if (others_.contains(variable) && !widened_.contains(variable) && variable->role != Role::Partial &&
        variable->role != Role::Memory)
      widened_[variable] = accumulators.copy(variable, variable->type.lanes());
  };
  // In order of appearance, so that generated code does not vary between runs.
  forEachStmt(body, [&](const Stmt& statement) { widen(statement.variable); });
  forEachNode(body, [&](const Expr& expr) { widen(expr->variable); });
  forEachStmt(body, [&](const Stmt& statement) {
    if (statement.kind == Stmt::Kind::Assign && isScattered(statement.value))
      scattered_.insert(statement.target->variable);
    if (statement.kind == Stmt::Kind::For && isScattered(statement.from))
      scattered_.insert(statement.variable);
  });
}

Variable* LaneValues::widened(Variable* variable) const {
  return widened_.contains(variable) ? widened_.at(variable) : variable;
}

Stmt LaneValues::laneByLane(const Expr& mask, const std::function<Block(const Expr&)>& make) {
  Variable* lane = kernel_.add({"lane", kInt, Role::Index});
  Block body = make(ref(lane));
  const Variables own = declaredBy(body);
  rewrite(body, [&](const Expr& expr) {
    if (expr->variable == index_) return advanced(index_, ref(lane));
    return widened_.contains(expr->variable) && !own.contains(expr->variable)
               ? laneOf(ref(widened(expr->variable), expr->operands), ref(lane))
               : expr;
  });
  if (mask) body = {ifThen(laneOf(mask, ref(lane)), std::move(body))};
  Stmt loop = forLoop(lane, index(0), laneCount_, index(1), std::move(body));
  loop.unrolling = (mask && isRare) || hasLoop(loop.body) ? Stmt::Unrolling::None : Stmt::Unrolling::Whole;
  return loop;
}

void LaneValues::under(const Expr& condition, const Expr& mask, bool always, Block& out,
                       const std::function<Block(const Expr&)>& make) {
  Block guarded;
  const Expr inner = define(kernel_, guarded, "active", mask ? binary(Op::And, mask, condition) : condition);
  Block body = make(inner);
  if (body.empty()) return;
  append(guarded,
         always ? std::move(body) : Block{ifThen(intrinsic(Op::Any, kTruth, {inner}), std::move(body))});
  append(out, std::move(guarded));
}

bool LaneValues::isWholeVariable(const Expr& reference) const {
  return widened_.contains(reference->variable) &&
         std::ranges::none_of(reference->operands, std::cref(varying));
}

bool LaneValues::isWide(const Expr& reference) const {
  const Role role = reference->variable->role;
  return (role == Role::Memory || role == Role::Scratch || role == Role::Table) &&
         !reference->variable->updated && isContiguous(reference, index_, others_);
}

/// An unsigned subscript may have wrapped in the first lane, if that is inactive.
Expr LaneValues::firstElement(const Expr& reference, const Expr& mask) const {
  std::vector<Expr> subscripts = reference->operands;
  Expr& last = subscripts.back();
  if (!anyNode(last, [&](const Node& node) {
        return node.type.scalar == Scalar::U32 && node.kind != Kind::Ref && varying(make(node));
      }))
    return reference;
  const Expr lane = intrinsic(Op::LastActive, kInt, {mask});
  last = rewrite(last, substituting({{index_, advanced(index_, lane)}})) - lane;
  return withOperands(reference, std::move(subscripts));
}

/// Lanes divide 32 bits as doubles, which does not trap.
bool LaneValues::hasCommonDivisor(const Node& division) const {
  return division.type.bytes() <= 4 && varying(division.operands[0]) && isInvariant(division.operands[1]);
}

bool LaneValues::isHarmless(const Expr& expr) const {
  if (!expr) return true;
  if (expr->kind == Kind::Ref && expr->variable->role != Role::Value && !isWide(expr) &&
      (expr->variable->isPointer || !std::ranges::all_of(expr->operands, [](const Expr& subscript) {
         return constantOf(subscript) == 0;
       })))
    return false;
  if (expr->kind == Kind::Ref && expr->variable->role == Role::Value && !expr->operands.empty()) return false;
  if ((isDivision(*expr) && !hasCommonDivisor(*expr)) ||
      (expr->kind == Kind::Math && infoOf(expr->op).lanes != InLanes::Builtin))
    return false;
  return std::ranges::all_of(expr->operands, [&](const Expr& operand) { return isHarmless(operand); });
}

Expr LaneValues::zeroed(Type type, Block& out) {
  return define(kernel_, out, "lanes", splat(constant(type, 0)));
}

Expr LaneValues::value(const Expr& expr, const Expr& mask, Block& out) {
  if (expr->type.isLanes()) return expr;
  if (!varying(expr)) return splat(expr);
  if (expr->variable == index_) return intrinsic(Op::Ascending, expr->type.lanes(), {expr});
  if (expr->kind == Kind::Ref) return load(expr, mask, out);
  const auto& operands = expr->operands;
  const auto needsMask = [&](const Expr& operand) {
    return !isHarmless(operand) || anyNode(operand, [](const Node& node) {
      return node.kind == Kind::Ref && !node.operands.empty();
    });
  };
  if (expr->kind == Kind::Select && (needsMask(operands[1]) || needsMask(operands[2])))
    return branch(operands[0], operands[1], operands[2], mask, out);
  if (expr->op == Op::And && needsMask(operands[1]))
    return branch(operands[0], operands[1], constant(kTruth, 0), mask, out);
  if (expr->op == Op::Or && needsMask(operands[1]))
    return branch(operands[0], constant(kTruth, 1), operands[1], mask, out);
  return operation(expr, mask, out);
}

Expr LaneValues::operation(const Expr& expr, const Expr& mask, Block& out) {
  const Type type = expr->type.lanes();
  std::vector<Expr> lanes;
  lanes.reserve(expr->operands.size());
  for (const Expr& operand : expr->operands) lanes.push_back(value(operand, mask, out));
  const auto tamed = [&](const Expr& operand) {
    return mask ? select(mask, operand, splat(constant(expr->type, 1))) : operand;
  };
  if (isDivision(*expr)) {
    // With no mask in it, the next compiler sees that a quotient is the same in all branches.
    const Expr& divisor = expr->operands[1];
    const Expr safe = hasCommonDivisor(*expr)
                          ? splat(select(cast(kTruth, divisor), divisor, constant(divisor->type, 1)))
                          : tamed(lanes[1]);
    return intrinsic(expr->op == Op::Div ? Op::LaneQuotient : Op::LaneRemainder, type, {lanes[0], safe});
  }
  if (expr->is(Op::Least, Op::Most)) {
    for (Expr& operand : lanes) operand = define(kernel_, out, "operand", operand);
    return select(make({Kind::Binary, kTruth.lanes(), expr->op == Op::Least ? Op::Lt : Op::Gt, lanes}),
                  lanes[0], lanes[1]);
  }
  InLanes form = expr->kind == Kind::Intrinsic ? InLanes::No : InLanes::Builtin;
  if (expr->kind == Kind::Math) form = infoOf(expr->op).lanes;
  if (form == InLanes::Builtin) return make({expr->kind, type, expr->op, std::move(lanes)});

  if (form == InLanes::Library && !exactFunctions_.contains(expr->op)) {
    std::ranges::transform(lanes, lanes.begin(), tamed);
    return math(expr->op, std::move(lanes));
  }
  for (Expr& operand : lanes) operand = define(kernel_, out, "operand", operand);
  Expr result = zeroed(expr->type, out);
  out.push_back(laneByLane(mask, [&](const Expr& lane) {
    return Block{assign(laneOf(result, lane), atLane(expr, lanes, lane))};
  }));
  out.back().unrolling = Stmt::Unrolling::None;
  return result;
}

Expr LaneValues::load(const Expr& reference, const Expr& mask, Block& out) {
  if (isWholeVariable(reference)) return ref(widened(reference->variable), reference->operands);
  const Type type = reference->type.lanes();
  if (isWide(reference))
    return mask ? intrinsic(Op::LoadActive, type, {firstElement(reference, mask), mask}) : wide(reference);
  if (!mask && reference->variable->role == Role::Memory)
    if (Expr lanes = shuffledLoad(*reference,
                                  Polynomial(byteOffsetOf(*reference)).stride(index_, others_).value_or(0)))
      return lanes;
  return gather(reference, mask, out);
}

Expr LaneValues::Elements::at(const Expr& lane) const {
  std::vector<Expr> subscripts = offsets;
  for (size_t axis = 0; axis < subscripts.size(); ++axis)
    if (lanes[axis]) subscripts[axis] = subscripts[axis] + laneOf(lanes[axis], lane);
  return withOperands(reference, std::move(subscripts));
}

/// Takes from a subscript the terms that all lanes have in common, so that neighbours share the rest.
Expr LaneValues::takeCommonTerms(Expr& subscript) const {
  const auto staysExact = [&](Type type) {
    return type.isInteger() && (type.bytes() == 8 || (type == kInt && !kernel_.wraps));
  };
  for (Expr common = index(0);;) {
    const std::vector<Expr> terms = subscript->operands;
    if (!staysExact(subscript->type)) return common;
    if (subscript->kind == Kind::Cast && staysExact(terms[0]->type) && subscript->type.bytes() == 8) {
      subscript = terms[0];
    } else if (subscript->is(Op::Add, Op::Sub) && !varying(terms[1])) {
      common = subscript->op == Op::Add ? common + terms[1] : common - terms[1];
      subscript = terms[0];
    } else if (subscript->op == Op::Add && !varying(terms[0])) {
      common = common + terms[0];
      subscript = terms[1];
    } else {
      return common;
    }
  }
}

/// The subscripts that are no plain formula of the index come in lanes. An inactive lane gets an active
/// one's.
LaneValues::Elements LaneValues::elementsOf(const Expr& reference, const Expr& mask, Block& out) {
  Elements elements{reference, reference->operands, std::vector<Expr>(reference->operands.size())};
  for (size_t axis = 0; axis < elements.offsets.size(); ++axis) {
    Expr subscript = elements.offsets[axis];
    if (!varying(subscript) || (!mask && Polynomial(subscript).slope(index_, others_))) continue;
    elements.offsets[axis] = takeCommonTerms(subscript);
    const Expr lanes = value(subscript, mask, out);
    elements.lanes[axis] =
        define(kernel_, out, "at", mask ? intrinsic(Op::Filled, lanes->type, {mask, lanes}) : lanes);
  }
  return elements;
}

/// Whether it comes from data or from scaling, so that consecutive values would be an accident.
bool LaneValues::isScattered(const Expr& expr) const {
  if (!varying(expr)) return false;
  if (expr->kind == Kind::Ref) return !expr->operands.empty() || scattered_.contains(expr->variable);
  return expr->type.isReal() || expr->is(Op::Mul, Op::Div, Op::Shr) ||
         std::ranges::any_of(expr->operands, [&](const Expr& operand) { return isScattered(operand); });
}

Expr LaneValues::gather(const Expr& reference, const Expr& mask, Block& out) {
  const Elements elements = elementsOf(reference, mask, out);
  Expr result = zeroed(reference->type, out);
  Stmt each = laneByLane(
      nullptr, [&](const Expr& lane) { return Block{assign(laneOf(result, lane), elements.at(lane))}; });
  // A subscript that wraps, or is held within bounds, is consecutive almost everywhere.
  const Expr& last = reference->operands.back();
  const bool mostlyAscends =
      reference->variable->role == Role::Memory && reference->fields.empty() && !mask &&
      elements.lanes.back() &&
      std::none_of(reference->operands.begin(), reference->operands.end() - 1, std::cref(varying)) &&
      !isScattered(last);
  if (mostlyAscends) {
    each.unrolling = Stmt::Unrolling::None;
    each = ifThen(intrinsic(Op::Consecutive, kTruth, {elements.lanes.back()}),
                  {assign(result, wide(elements.at(constant(kInt, 0))))}, {each});
  }
  out.push_back(std::move(each));
  return result;
}

void LaneValues::store(const Expr& target, const Expr& lanes, const Expr& mask, Block& out) {
  if (isWholeVariable(target)) {
    const Expr whole = ref(widened(target->variable), target->operands);
    out.push_back(assign(whole, mask ? select(mask, lanes, whole) : lanes));
  } else if (isWide(target)) {
    out.push_back(mask ? effect(intrinsic(Op::StoreActive, kInt, {firstElement(target, mask), lanes, mask}))
                       : assign(wide(target), lanes));
  } else {
    const Expr kept = define(kernel_, out, "stored", lanes);
    const Elements elements = elementsOf(target, mask, out);
    out.push_back(laneByLane(
        mask, [&](const Expr& lane) { return Block{assign(elements.at(lane), laneOf(kept, lane))}; }));
  }
}

Expr LaneValues::branch(const Expr& condition, const Expr& yes, const Expr& no, const Expr& mask,
                        Block& out) {
  const Expr holds = define(kernel_, out, "holds", value(condition, mask, out));
  Expr result = zeroed(yes->type, out);
  const auto choose = [&](const Expr& when, const Expr& chosen) {
    under(when, mask, isHarmless(chosen), out, [&](const Expr& inner) {
      Block body;
      const Expr lanes = value(chosen, inner, body);
      body.push_back(assign(result, select(inner, lanes, result)));
      return body;
    });
  };
  choose(holds, yes);
  choose(unary(Op::Not, holds), no);
  return result;
}

}  // namespace xmp::ir
