#include "kernel/reduction_ops.h"

#include <limits>

#include "kernel/build.h"

namespace xmp::ir {
namespace {

Expr extremeOf(const Variable& variable, bool highest) {
  constexpr long double kInfinity = std::numeric_limits<long double>::infinity();
  if (variable.type.isReal()) return real(variable.type, highest ? kInfinity : -kInfinity);
  const auto [low, high] = variable.isBool ? std::pair(0L, 1L) : limitsOf(variable.type);
  return constant(variable.type, highest ? high : low);
}

}  // namespace

const char* spellingOf(xmp_rt_operator op) {
  constexpr std::array kSpellings{
#define XMP_REDUCTION(name, spelling, idempotent) spelling,
#include "reductions.def"
  };
  return kSpellings[op];
}

const char* enumeratorOf(xmp_rt_operator op) {
  constexpr std::array kNames{
#define XMP_REDUCTION(name, spelling, idempotent) #name,
#include "reductions.def"
  };
  return kNames[op];
}

bool isIdempotent(xmp_rt_operator op) {
  constexpr std::array kIdempotent{
#define XMP_REDUCTION(name, spelling, idempotent) idempotent,
#include "reductions.def"
  };
  return kIdempotent[op] != 0;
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
    const Expr loses = binary(op == XMP_RT_MAX ? "<" : ">", left, right);
    // A worker has a NaN only if the updates let one through.
    return select(reduction.type.isReal() ? binary("||", loses, binary("!=", right, right)) : loses, right,
                  left);
  }
  const bool isBoolSum = reduction.isBool && op == XMP_RT_SUM;
  Type operands = reduction.type.bytes() < 4 ? kInt : reduction.type;
  if (op == XMP_RT_AND || op == XMP_RT_OR) operands = kTruth;
  return cast(reduction.type,
              binary(isBoolSum ? "|" : spellingOf(op), cast(operands, left), cast(operands, right)));
}

}  // namespace xmp::ir
