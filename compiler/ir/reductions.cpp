#include "ir/reductions.h"

#include <limits>

#include "ir/build.h"

namespace xmp::ir {
namespace {

Expr extremeOf(const Variable& variable, bool highest) {
  constexpr long double kInfinity = std::numeric_limits<long double>::infinity();
  if (variable.type.isReal()) return real(variable.type, highest ? kInfinity : -kInfinity);
  const auto [low, high] = variable.isBool ? std::pair(0L, 1L) : limitsOf(variable.type);
  return constant(variable.type, highest ? high : low);
}

}  // namespace

Op opOf(xmp_rt_operator op) {
  const Op binary = findOp(Kind::Binary, spellingOf(op));
  return binary != Op::None ? binary : findOp(Kind::Math, spellingOf(op));
}

Expr identityOf(const Variable& reduction) {
  const xmp_rt_operator op = reduction.op;
  if (op == XMP_RT_MAX || op == XMP_RT_MIN) return extremeOf(reduction, op == XMP_RT_MIN);
  if (op == XMP_RT_BIT_AND) return constant(reduction.type, reduction.isBool ? 1 : -1);
  return constant(reduction.type, op == XMP_RT_PRODUCT || op == XMP_RT_AND ? 1 : 0);
}

Expr combined(const Variable& reduction, const Expr& left, const Expr& right) {
  const xmp_rt_operator op = reduction.op;
  if (op == XMP_RT_MAX || op == XMP_RT_MIN) {
    const Expr loses = binary(op == XMP_RT_MAX ? Op::Lt : Op::Gt, left, right);
    // A worker has a NaN only if the updates let one through.
    return select(reduction.type.isReal() ? binary(Op::Or, loses, binary(Op::Ne, right, right)) : loses,
                  right, left);
  }
  const bool isBoolSum = reduction.isBool && op == XMP_RT_SUM;
  Type operands = reduction.type.bytes() < 4 ? kInt : reduction.type;
  if (op == XMP_RT_AND || op == XMP_RT_OR) operands = kTruth;
  return cast(reduction.type,
              binary(isBoolSum ? Op::BitOr : opOf(op), cast(operands, left), cast(operands, right)));
}

}  // namespace xmp::ir
