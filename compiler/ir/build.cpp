#include "ir/build.h"

#include <climits>
#include <set>

#include "ir/walk.h"

namespace xmp::ir {
namespace {

long wrap(Type type, long value) {
  const long spare = 64 - (8 * type.bytes());
  const unsigned long shifted = static_cast<unsigned long>(value) << spare;
  return type.isSigned() ? static_cast<long>(shifted) >> spare : static_cast<long>(shifted >> spare);
}

/// Null if the operation has to stay.
Expr foldBinary(Op op, const Expr& left, const Expr& right) {
  const auto a = constantOf(left);
  const auto b = constantOf(right);
  if (a && b) {
    const auto x = static_cast<unsigned long>(*a);
    const auto y = static_cast<unsigned long>(*b);
    if (op == Op::Add) return constant(left->type, static_cast<long>(x + y));
    if (op == Op::Sub) return constant(left->type, static_cast<long>(x - y));
    if (op == Op::Mul) return constant(left->type, static_cast<long>(x * y));
    if (op == Op::Div && *a >= 0 && *b > 0) return constant(left->type, *a / *b);
    if (op == Op::Lt && left->type.isSigned()) return constant(kTruth, *a < *b ? 1 : 0);
  }
  if (((op == Op::Add || op == Op::Sub) && b == 0) || ((op == Op::Mul || op == Op::Div) && b == 1))
    return left;
  if ((op == Op::Add && a == 0) || (op == Op::Mul && a == 1)) return right;
  if ((op == Op::Mul && (a == 0 || b == 0)) || (op == Op::Rem && b == 1)) return constant(left->type, 0);
  return nullptr;
}

Expr onIndices(Op op, const Expr& left, const Expr& right) {
  return binary(op, cast(kIndex, left), cast(kIndex, right));
}

Expr extreme(Op op, const Expr& left, const Expr& right) {
  const auto a = constantOf(left);
  const auto b = constantOf(right);
  if (a && b) return index(op == Op::Least ? std::min(*a, *b) : std::max(*a, *b));
  return intrinsic(op, kIndex, {cast(kIndex, left), cast(kIndex, right)});
}

}  // namespace

Expr make(Node node) { return std::make_shared<const Node>(std::move(node)); }

Expr constant(Type type, long value) {
  return type.isReal() ? real(type, value) : make({.type = type, .integer = wrap(type, value)});
}

Expr real(Type type, long double value) { return make({.type = type, .real = value}); }

std::optional<long> constantOf(const Expr& expr) {
  return expr->kind == Kind::Constant && !expr->type.isReal() ? std::optional(expr->integer) : std::nullopt;
}

xmp_rt_type runtimeTypeOf(Type type) {
  static_assert(XMP_RT_F80 == static_cast<int>(Scalar::F80) && XMP_RT_I8 == static_cast<int>(Scalar::I8));
  return static_cast<xmp_rt_type>(type.scalar);
}

std::pair<long, long> limitsOf(Type type) {
  if (!type.isSigned()) return {0, wrap(type, -1)};
  const long highest = LONG_MAX >> (64 - (8 * type.bytes()));
  return {-highest - 1, highest};
}

Expr ref(Variable* variable, std::vector<Expr> subscripts) {
  return make(
      {.kind = Kind::Ref, .type = variable->type, .operands = std::move(subscripts), .variable = variable});
}

Expr builtin(Kernel& kernel, Builtin which) {
  constexpr std::array kNames{"W",      "VectorBytes", "thread",           "group",
                              "groups", "earlier",     "across",           "acrossThreads",
                              "down",   "downThreads", "HAS_MATRIX_UNITS", "XMP_THREADS"};
  return ref(kernel.add({kNames.at(static_cast<size_t>(which)), kIndex, Role::Builtin}));
}

Expr unary(Op op, Expr operand) {
  if (op == Op::Not && operand->op == Op::Not) return operand->operands[0];
  if (op == Op::Neg && constantOf(operand)) return binary(Op::Sub, constant(operand->type, 0), operand);
  const Type type = operand->type;
  return make({Kind::Unary, type, op, {std::move(operand)}});
}

Expr binary(Op op, Expr left, Expr right) {
  if (Expr folded = foldBinary(op, left, right)) return folded;
  const Type type = isComparison(op) ? Type{Scalar::Truth, nullptr, left->type.shape} : left->type;
  return make({Kind::Binary, type, op, {std::move(left), std::move(right)}});
}

Expr select(Expr condition, Expr yes, Expr no) {
  if (const auto known = constantOf(condition)) return *known != 0 ? yes : no;
  const Type type = yes->type;
  return make({Kind::Select, type, Op::None, {std::move(condition), std::move(yes), std::move(no)}});
}

Expr cast(Type type, Expr operand) {
  const Type from = operand->type;
  if (type == from) return operand;
  const auto known = constantOf(operand);
  if (type == kTruth && known) return constant(kTruth, *known != 0 ? 1 : 0);
  if (type == kTruth && operand->kind == Kind::Select && constantOf(operand->operands[1]) == 1 &&
      constantOf(operand->operands[2]) == 0)
    return operand->operands[0];
  if (type == kTruth) return binary(Op::Ne, std::move(operand), constant(from, 0));
  if (from == kTruth) return select(std::move(operand), constant(type, 1), constant(type, 0));
  if (known && type.isInteger()) return constant(type, *known);
  return make({Kind::Cast, type, Op::None, {std::move(operand)}});
}

Expr math(Op op, std::vector<Expr> operands) {
  const Type type = operands[0]->type;
  return make({Kind::Math, type, op, std::move(operands)});
}

Expr intrinsic(Op op, Type type, std::vector<Expr> operands) {
  return make({Kind::Intrinsic, type, op, std::move(operands)});
}

Expr withOperands(const Expr& expr, std::vector<Expr> operands) {
  if (operands == expr->operands) return expr;
  if (expr->kind == Kind::Binary) return binary(expr->op, operands[0], operands[1]);
  if (expr->kind == Kind::Cast) return cast(expr->type, operands[0]);
  Node node = *expr;
  node.operands = std::move(operands);
  return make(std::move(node));
}

Expr operator+(const Expr& left, const Expr& right) { return onIndices(Op::Add, left, right); }
Expr operator-(const Expr& left, const Expr& right) { return onIndices(Op::Sub, left, right); }
Expr operator*(const Expr& left, const Expr& right) { return onIndices(Op::Mul, left, right); }
Expr less(const Expr& left, const Expr& right) { return onIndices(Op::Lt, left, right); }
Expr least(const Expr& left, const Expr& right) { return extreme(Op::Least, left, right); }
Expr most(const Expr& left, const Expr& right) { return extreme(Op::Most, left, right); }

Expr asLimit(const Expr& value) {
  return select(less(value, index(0)), index(XMP_RT_FAR), cast(kIndex, value));
}

Expr limitedBy(const Expr& expr) {
  const bool isLimit = expr->kind == Kind::Select && expr->type == kIndex &&
                       constantOf(expr->operands[1]) == XMP_RT_FAR &&
                       same(expr->operands[0], less(expr->operands[2], index(0)));
  return isLimit ? expr->operands[2] : nullptr;
}

Expr advanced(Variable* index, const Expr& distance) {
  const Type promoted = index->type.bytes() < 4 ? kInt : index->type;
  return cast(index->type, binary(Op::Add, cast(promoted, ref(index)), cast(promoted, distance)));
}

std::optional<long> constantTrips(const Stmt& loop) {
  return loop.kind == Stmt::Kind::For && !loop.descending ? constantOf(trips(loop)) : std::nullopt;
}

Expr trips(const Stmt& loop) {
  return onIndices(Op::Div, most(loop.to - loop.from, index(0)) + (loop.step - index(1)), loop.step);
}

Expr elementCount(const Variable& variable) {
  Expr count = index(1);
  for (const Dimension& dimension : variable.dimensions) count = count * dimension.extent;
  return count;
}

long constantBytes(const Variable& variable) {
  return constantOf(elementCount(variable)).value_or(0) * variable.type.bytes();
}

Expr flatIndex(const Node& reference) {
  Expr flat = index(0);
  const auto& dimensions = reference.variable->dimensions;
  for (size_t axis = 0; axis < dimensions.size(); ++axis) {
    const auto& [extent, lower, shadow, held] = dimensions[axis];
    const Expr subscript = lower ? reference.operands[axis] - lower : reference.operands[axis];
    flat = axis == 0 ? subscript : (flat * extent) + subscript;
  }
  return flat;
}

Stmt declare(Variable* variable) { return {.kind = Stmt::Kind::Declare, .variable = variable}; }

Stmt assign(Expr target, Expr value) {
  const Location where = target->where;
  value = cast(target->type, std::move(value));
  return {.kind = Stmt::Kind::Assign, .target = std::move(target), .value = std::move(value), .where = where};
}

Stmt effect(Expr call) { return {.kind = Stmt::Kind::Effect, .value = std::move(call)}; }

Stmt ifThen(Expr condition, Block body, Block otherwise) {
  return {.kind = Stmt::Kind::If,
          .value = std::move(condition),
          .body = std::move(body),
          .otherwise = std::move(otherwise)};
}

Stmt whileLoop(Expr condition, Block body) {
  return {.kind = Stmt::Kind::While, .value = std::move(condition), .body = std::move(body)};
}

Stmt forLoop(Variable* variable, Expr from, Expr to, Expr step, Block body) {
  return {.kind = Stmt::Kind::For,
          .variable = variable,
          .from = cast(kIndex, std::move(from)),
          .to = cast(kIndex, std::move(to)),
          .step = cast(kIndex, std::move(step)),
          .body = std::move(body)};
}

Stmt unrolledLoop(Variable* variable, Expr count, Block body) {
  Stmt loop = forLoop(variable, index(0), std::move(count), index(1), std::move(body));
  loop.unrolling = Stmt::Unrolling::Whole;
  return loop;
}

Stmt barrier() { return effect(intrinsic(Op::Barrier, kInt)); }

Stmt scope(int label, Block body) {
  return {.kind = Stmt::Kind::Scope, .body = std::move(body), .label = label};
}

Stmt exitScope(int label) { return {.kind = Stmt::Kind::Exit, .label = label}; }

void append(Block& block, Block more) {
  block.insert(block.end(), std::make_move_iterator(more.begin()), std::make_move_iterator(more.end()));
}

Expr define(Kernel& kernel, Block& block, const std::string& name, const Expr& value) {
  Variable* variable = kernel.add({name, value->type});
  block.push_back(declare(variable));
  block.push_back(assign(ref(variable), value));
  return ref(variable);
}

}  // namespace xmp::ir
