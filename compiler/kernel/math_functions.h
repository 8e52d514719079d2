#pragma once

#include <algorithm>
#include <array>
#include <string_view>

namespace xmp::ir {

/// How a function runs in SIMD lanes.
enum class InLanes {
  No,
  Builtin,  ///< Clang has an elementwise builtin that gives the same bits.
  Library,  ///< libmvec has it, within 4 units in the last place.
};

/// A function of <math.h> that C, CUDA and OpenCL share. Its result has the type of its first argument.
struct MathFunction {
  std::string_view name;
  InLanes lanes = InLanes::No;
};

/// libmvec's cbrt, exp10, hypot and log10 miss results that programs expect to be exact, such as log10(1000).
inline constexpr auto kMathFunctions = [] {
  using enum InLanes;
  constexpr InLanes kNewer = __GLIBC_PREREQ(2, 35) ? Library : No;
  return std::to_array<MathFunction>({
      {"acos", kNewer},   {"acosh", kNewer}, {"asin", kNewer},   {"asinh", kNewer}, {"atan", kNewer},
      {"atan2", kNewer},  {"atanh", kNewer}, {"cbrt"},           {"ceil", Builtin}, {"copysign", Builtin},
      {"cos", Library},   {"cosh", kNewer},  {"erf", kNewer},    {"erfc", kNewer},  {"exp", Library},
      {"exp10"},          {"exp2", kNewer},  {"expm1", kNewer},  {"fabs", Builtin}, {"fdim"},
      {"floor", Builtin}, {"fma", Builtin},  {"fmax", Builtin},  {"fmin", Builtin}, {"fmod"},
      {"hypot"},          {"ldexp"},         {"lgamma"},         {"log", Library},  {"log10"},
      {"log1p", kNewer},  {"log2", kNewer},  {"logb"},           {"nextafter"},     {"pow", Library},
      {"remainder"},      {"rint", Builtin}, {"round", Builtin}, {"sin", Library},  {"sinh", kNewer},
      {"sqrt", Builtin},  {"tan", kNewer},   {"tanh", kNewer},   {"tgamma"},        {"trunc", Builtin},
  });
}();

/// Null if there is none.
inline const MathFunction* findMathFunction(std::string_view name) {
  const auto* found = std::ranges::find(kMathFunctions, name, &MathFunction::name);
  return found == kMathFunctions.end() ? nullptr : found;
}

}  // namespace xmp::ir
