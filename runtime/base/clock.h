// Time, in seconds from some fixed moment.
#pragma once

#include <chrono>
#include <thread>

namespace xmp {

inline double now() {
  return std::chrono::duration<double>(std::chrono::steady_clock::now().time_since_epoch()).count();
}

/// Polls for a moment, since waking a thread takes longer than many a loop. Returns whether `holds` came
/// true.
template <class Condition>
bool pollBriefly(Condition holds) {
  if (holds()) return true;
  for (const double until = now() + 100e-6; now() < until; std::this_thread::yield())
    if (holds()) return true;
  return false;
}

}  // namespace xmp
