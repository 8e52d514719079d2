#pragma once

#include <algorithm>
#include <array>
#include <optional>
#include <string_view>

namespace xmp::ir {

enum class Kind {
  Constant,
  Ref,  ///< A scalar within a variable. `operands` subscript its dimensions, then each field's.
  Unary,
  Binary,  ///< Both operands have one type. And and Or do not evaluate a second operand that they do not
           ///< need.
  Select,  ///< Evaluates only the operand that it chooses, unless its condition is in lanes.
  Cast,
  Math,       ///< A function of <math.h>, by its name for double.
  Intrinsic,  ///< A function or a macro of the code around the kernel.
  Lane,       ///< One lane of a value. Can be assigned.
  Wide,       ///< Consecutive elements, from a Ref. Can be assigned.
};

/// What a Unary, Binary, Math or Intrinsic node does. The other kinds have None.
enum class Op {
  None,
#define XMP_OP(name, ...) name,
#include "ir/ops.def"
};

/// How a Math function runs in SIMD lanes.
enum class InLanes {
  No,
  Builtin,  ///< Clang has an elementwise builtin that gives the same bits.
  Library,  ///< libmvec has it, within 4 units in the last place.
};
inline constexpr InLanes kInNewerLibrary = __GLIBC_PREREQ(2, 35) ? InLanes::Library : InLanes::No;

struct OpInfo {
  std::string_view spelling{};
  Kind kind = Kind::Constant;
  size_t operands = 0;
  int precedence = 0;  ///< Of a Binary, in C.
  InLanes lanes = InLanes::No;
};

inline constexpr auto kOps = std::to_array<OpInfo>({
    {},
#define XMP_OP(name, spelling, kind, ...) {spelling, Kind::kind, __VA_ARGS__},
#include "ir/ops.def"
});

inline const OpInfo& infoOf(Op op) { return kOps.at(static_cast<size_t>(op)); }

/// None if there is no such operation.
inline Op findOp(Kind kind, std::string_view spelling) {
  const auto* found = std::ranges::find_if(
      kOps, [&](const OpInfo& each) { return each.kind == kind && each.spelling == spelling; });
  return found == kOps.end() ? Op::None : static_cast<Op>(found - kOps.begin());
}

inline bool isComparison(Op op) { return Op::Eq <= op && op <= Op::Ge; }

}  // namespace xmp::ir
