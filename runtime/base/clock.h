// Time, in seconds from some fixed moment.
#pragma once

#include <chrono>
#include <thread>

namespace xmp {

inline double now() {
  return std::chrono::duration<double>(std::chrono::steady_clock::now().time_since_epoch()).count();
}

/// A thread polls this long before it sleeps, since waking it takes longer than many a loop.
inline constexpr double kPollSeconds = 100e-6;

/// Returns whether `holds` came true in that time.
template <class Condition>
bool pollBriefly(Condition holds) {
  if (holds()) return true;
  for (const double until = now() + kPollSeconds; now() < until; std::this_thread::yield())
    if (holds()) return true;
  return false;
}

}  // namespace xmp
