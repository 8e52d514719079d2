#include "layout/indirect/merge.h"

#include <array>
#include <cstring>

namespace xmp {
namespace {

/// Applies to `own` whatever operand has led from `before` to `after`.
bool repeatUpdate(xmp_rt_type type, xmp_rt_operator op, char* own, const char* before, const char* after) {
  if (isIdempotent(op)) combine(reductionOf(own, 1, type, op), after);
  if (op == XMP_RT_BIT_XOR)
    for (const char* each : {before, after}) combine(reductionOf(own, 1, type, op), each);
  if (op == XMP_RT_SUM)
    withType(type, [&]<class T>(T*) {
      std::array<T, 2> values{};
      std::memcpy(values.data(), before, sizeof(T));
      std::memcpy(&values[1], after, sizeof(T));
      T added{};
      if constexpr (std::is_integral_v<T>) {
        added = static_cast<T>(static_cast<size_t>(values[1]) - static_cast<size_t>(values[0]));
      } else {
        added = values[1] - values[0];
      }
      combine(reductionOf(own, 1, type, op), &added);
    });
  return op != XMP_RT_PRODUCT;
}

}  // namespace

bool overwriteRecord(std::span<char> own, char* before, const char* assigned) {
  const auto equals = [&](const char* other) { return std::memcmp(own.data(), other, own.size()) == 0; };
  if (!equals(before) && !equals(assigned)) return false;
  std::memcpy(own.data(), assigned, own.size());
  *before = static_cast<char>(~own.front());
  return true;
}

bool RecordMerge::apply(char* own, const char* before, const char* after) const {
  const bool isTyped = type != XMP_RT_TYPES && bytes % sizeOf(type) == 0;
  // Two changes that read what they change might meet in one number, and yet in no byte.
  const Index unit = isTyped      ? sizeOf(type)
                     : isAssigned ? 1
                                  : std::min<Index>(bytes & -bytes, sizeof(double));
  for (Index at = 0; at < bytes; at += unit) {
    const auto equal = [&](const char* one, const char* other) {
      return std::memcmp(one + at, other + at, unit) == 0;
    };
    if (equal(before, after)) continue;
    if (equal(own, before)) {
      std::memcpy(own + at, after + at, unit);
    } else if (op && isTyped ? !repeatUpdate(type, *op, own + at, before + at, after + at)
                             : !isAssigned || !equal(own, after)) {
      return false;
    }
  }
  return true;
}

}  // namespace xmp
