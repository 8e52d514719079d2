#pragma once

#include <string>

#include "plan/dependences/search.h"

namespace xmp {

/// Keeps what searches have found in one kernel, by the numbers of their launches. A launch like the last
/// costs only the reading of its numbers.
class DependenceVerdicts {
 public:
  /// `arguments` are for the test's `read`. Only the main thread may call it.
  static const Findings& of(xmp_rt_dependence_test& test, const void* arguments) {
    if (test.state == nullptr) test.state = new DependenceVerdicts(test);  // Lasts as long as the kernel.
    auto& own = *static_cast<DependenceVerdicts*>(test.state);
    if (test.read(arguments, own.numbers_.data()) != 0) own.update();
    return own.latest_;
  }

 private:
  struct Verdict {
    std::vector<Index> numbers;
    Findings found;
  };

  explicit DependenceVerdicts(const xmp_rt_dependence_test& test)
      : search_(test), numbers_(test.number_count) {}
  void update();

  DependenceSearch search_;
  std::vector<Index> numbers_;
  Findings latest_;
  std::array<Verdict, 64> kept_;  ///< By a hash of the numbers.
};

/// Why its loop must run in order.
std::string reasonFor(const Dependence& found);

}  // namespace xmp
