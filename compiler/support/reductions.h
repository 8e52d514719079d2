#pragma once

#include <array>

#include "abi.h"

namespace xmp {

struct ReductionOperator {
  const char* enumerator;  ///< What follows `XMP_RT_` in its name.
  const char* spelling;
  bool isIdempotent;
};

inline constexpr auto kReductionOperators = std::to_array<ReductionOperator>({
#define XMP_REDUCTION(name, spelling, idempotent) {#name, spelling, (idempotent) != 0},
#include "reductions.def"
});

inline const char* enumeratorOf(xmp_rt_operator op) { return kReductionOperators.at(op).enumerator; }
inline const char* spellingOf(xmp_rt_operator op) { return kReductionOperators.at(op).spelling; }
inline bool isIdempotent(xmp_rt_operator op) { return kReductionOperators.at(op).isIdempotent; }

}  // namespace xmp
