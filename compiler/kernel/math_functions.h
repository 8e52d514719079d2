#pragma once

#include <algorithm>
#include <array>
#include <string_view>

namespace xmp::ir {

/// A function of <math.h> that C, CUDA and OpenCL share. Its result has the type of its first argument.
struct MathFunction {
  std::string_view name;
  bool hasVectorForm = false;  ///< Clang has an elementwise builtin that gives the same bits.
};

inline constexpr auto kMathFunctions = std::to_array<MathFunction>({
    {"acos"},       {"acosh"},       {"asin"},        {"asinh"},          {"atan"},       {"atan2"},
    {"atanh"},      {"cbrt"},        {"ceil", true},  {"copysign", true}, {"cos"},        {"cosh"},
    {"erf"},        {"erfc"},        {"exp"},         {"exp10"},          {"exp2"},       {"expm1"},
    {"fabs", true}, {"fdim"},        {"floor", true}, {"fma", true},      {"fmax", true}, {"fmin", true},
    {"fmod"},       {"hypot"},       {"ldexp"},       {"lgamma"},         {"log"},        {"log10"},
    {"log1p"},      {"log2"},        {"logb"},        {"nextafter"},      {"pow"},        {"remainder"},
    {"rint", true}, {"round", true}, {"sin"},         {"sinh"},           {"sqrt", true}, {"tan"},
    {"tanh"},       {"tgamma"},      {"trunc", true},
});

/// Null if there is none.
inline const MathFunction* findMathFunction(std::string_view name) {
  const auto* found = std::ranges::find(kMathFunctions, name, &MathFunction::name);
  return found == kMathFunctions.end() ? nullptr : found;
}

}  // namespace xmp::ir
