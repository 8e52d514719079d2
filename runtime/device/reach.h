#pragma once

#include "device/lifetimes.h"

namespace xmp {

/// The memory that a loop can validly use through a pointer.
struct Reach {
  Interval bytes;
  /// If not, the bytes can only be read, and some may belong to others, who use them unannounced.
  bool isOneObject = false;
};

/// `used` bounds the addresses that the loop's subscripts give. A test on data may skip any of them.
Reach reachOf(Index pointer, Interval used, const Lifetimes& lifetimes);

}  // namespace xmp
