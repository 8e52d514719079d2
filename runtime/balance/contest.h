#pragma once

#include <array>

namespace xmp {

/// Finds by timing whether a loop's kernel or its host form is the faster on the CPU. The slower is tried
/// again as often as costs a small part of the time.
class Contest {
 public:
  enum Form { Host, Kernel };

  Form next() const;
  void observe(Form form, double iterations, double seconds);
  /// Whether the kernel has had its chances, and is not the faster.
  bool isLost() const;

 private:
  Form leader() const;

  std::array<int, 2> calls_{};
  std::array<double, 2> pace_{};  ///< Seconds for an iteration.
  double leadingCalls_ = 0;       ///< Since the other form last ran.
};

}  // namespace xmp
