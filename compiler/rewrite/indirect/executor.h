#pragma once

#include "rewrite/indirect/spelling.h"

namespace xmp::indirect {

/// What makes the user's loop take its records from their slots.
struct Executor {
  std::string declarations;    ///< For before the loop, once the ghosts have been sent for.
  std::vector<Edit> edits;     ///< In its body.
  bool reportsMisses = false;  ///< It raises kMiss, of which the loop must find the maximum.
};
inline constexpr const char* kMiss = "xmp__miss";
/// A loop that names this awaits its ghosts by itself.
inline constexpr const char* kHeadStart = "xmp__head_start";

/// Throws Unspellable.
Executor executorOf(const Body& body, const Scheme& scheme, const Spelling& spelling);

}  // namespace xmp::indirect
