#pragma once

#include <array>

namespace xmp {

/// Finds by timing which of two ways to do some work is the faster, such as a loop's host form or its kernel.
/// The slower is tried again as often as costs a small part of the time.
class Contest {
 public:
  enum Form { Incumbent, Challenger };

  Form next() const;
  void observe(Form form, double iterations, double seconds);
  /// Whether the challenger has had its chances, and is not the faster.
  bool isLost() const;

 private:
  Form leader() const;

  std::array<int, 2> calls_{};
  std::array<double, 2> pace_{};  ///< Seconds for an iteration.
  double leadingCalls_ = 0;       ///< Since the other form last ran.
};

}  // namespace xmp
