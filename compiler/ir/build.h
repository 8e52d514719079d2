#pragma once

#include "ir/ir.h"

/// Constructors of IR. They fold integer constants.
namespace xmp::ir {

Expr make(Node node);
Expr constant(Type type, long value);
inline Expr index(long value) { return constant(kIndex, value); }
Expr real(Type type, long double value);
std::optional<long> constantOf(const Expr& expr);
/// An integer type's lowest and highest values, as bit patterns for U64.
std::pair<long, long> limitsOf(Type type);

xmp_rt_type runtimeTypeOf(Type type);

Expr ref(Variable* variable, std::vector<Expr> subscripts = {});
/// The numbers that the code around a kernel defines.
enum class Builtin {
  Lanes,
  VectorBytes,
  Thread,
  Group,
  Groups,
  EarlierGroups,
  Across,
  AcrossThreads,
  Down,
  DownThreads,
  HasMatrixUnits,
  StealingThreads
};
Expr builtin(Kernel& kernel, Builtin which);
Expr unary(Op op, Expr operand);
Expr binary(Op op, Expr left, Expr right);

Expr select(Expr condition, Expr yes, Expr no);
/// Also to and from Truth.
Expr cast(Type type, Expr operand);
Expr math(Op op, std::vector<Expr> operands);
Expr intrinsic(Op op, Type type, std::vector<Expr> operands = {});
Expr withOperands(const Expr& expr, std::vector<Expr> operands);

/// Arithmetic on indices, in 64 bits whatever the operands' types.
Expr operator+(const Expr& left, const Expr& right);
Expr operator-(const Expr& left, const Expr& right);
Expr operator*(const Expr& left, const Expr& right);
Expr less(const Expr& left, const Expr& right);
Expr least(const Expr& left, const Expr& right);
Expr most(const Expr& left, const Expr& right);
/// An unsigned value as an index. One too large for that becomes larger than any index.
Expr asLimit(const Expr& value);
/// The value of which an expression is asLimit(), or null.
Expr limitedBy(const Expr& expr);
/// A later value of an index, in the index's own type.
Expr advanced(Variable* index, const Expr& distance);
/// How many times an ascending For runs.
Expr trips(const Stmt& loop);
/// Absent unless the statement is an ascending loop whose count is a constant.
std::optional<long> constantTrips(const Stmt& loop);

/// The product of a variable's extents.
Expr elementCount(const Variable& variable);
/// 0 unless that is a constant.
long constantBytes(const Variable& variable);
/// The element of its variable, counted from the first, in which a Ref lies.
Expr flatIndex(const Node& reference);

Stmt declare(Variable* variable);
Stmt assign(Expr target, Expr value);
Stmt effect(Expr call);
Stmt ifThen(Expr condition, Block body, Block otherwise = {});
Stmt whileLoop(Expr condition, Block body);
Stmt forLoop(Variable* variable, Expr from, Expr to, Expr step, Block body);
/// From 0 to a `count` that the next compiler knows.
Stmt unrolledLoop(Variable* variable, Expr count, Block body);
/// Waits for a group of device threads.
Stmt barrier();
Stmt scope(int label, Block body);
Stmt exitScope(int label);
void append(Block& block, Block more);
/// Appends a new local variable that holds `value`, and returns a Ref to it.
Expr define(Kernel& kernel, Block& block, const std::string& name, const Expr& value);

}  // namespace xmp::ir
