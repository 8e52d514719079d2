#pragma once

#include "memory/lifetimes.h"

namespace xmp {

/// What kind of host memory an array lies in, which decides how long its data may stay on devices.
struct Home {
  enum class Kind {
    Plain,     ///< Until code runs that the compiler has not followed, or for good on pages that can be
               ///< protected.
    Constant,  ///< For good, since nothing can change it.
    Unruly,    ///< Not beyond a loop: it is a coroutine's stack, or a mapping that others can reach.
  };
  Kind kind = Kind::Plain;
  Interval pages{};        ///< Those that hold nothing but the array's own block or variable.
  bool isEndSeen = false;  ///< The runtime hears of it before the memory is freed.
};

/// `isWhole`: the bytes are a whole variable. For a block of the allocator's, it asks to hear of its end.
Home homeOf(Interval bytes, bool isWhole, const Lifetimes& lifetimes);

}  // namespace xmp
