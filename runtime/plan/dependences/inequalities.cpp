#include "plan/dependences/inequalities.h"

#include <algorithm>
#include <numeric>
#include <span>
#include <tuple>
#include <utility>

#include "abi.h"

namespace xmp {
namespace {

class Elimination {
 public:
  Elimination(int unknowns, long& effort) : unknowns_(unknowns), effort_(effort) {}

  bool run(std::vector<Inequality> system) {
    isolateFirst(system);
    for (const Inequality& each : system) add(each);
    while (!rest_.empty() && !hasFailed_) eliminate(cheapestUnknown());
    return !hasFailed_ && assign(std::ssize(stages_) - 1);
  }

 private:
  /// The bounds on an unknown, in terms of those that are eliminated after it.
  struct Stage {
    int unknown = 0;
    std::vector<Inequality> bounds;
  };

  Index fitted(__int128 value) {
    hasFailed_ |= value <= -XMP_RT_FAR || value >= XMP_RT_FAR;
    return hasFailed_ ? 0 : static_cast<Index>(value);
  }

  /// Changes the unknowns by Euclid's algorithm, until the first inequality has only one.
  void isolateFirst(std::vector<Inequality>& system) {
    const Inequality& first = system.front();
    for (bool hasOthers = true; std::exchange(hasOthers, false) && !hasFailed_;) {
      int least = 0;
      for (int at = 1; at <= unknowns_; ++at)
        if (first[at] != 0 && (least == 0 || std::abs(first[at]) < std::abs(first[least]))) least = at;
      for (int at = 1; at <= unknowns_ && !hasFailed_; ++at) {
        if (at == least || first[at] == 0) continue;
        const __int128 times = first[at] / first[least];
        for (Inequality& each : system) each[at] = fitted(each[at] - (times * each[least]));
        hasOthers |= first[at] != 0;
      }
    }
  }

  /// Rounds it to the integers first.
  void add(Inequality added) {
    Index divisor = 0;
    for (int at = 1; at <= unknowns_ && divisor != 1; ++at) divisor = std::gcd(divisor, added[at]);
    hasFailed_ |= --effort_ < 0 || (divisor == 0 && added[0] < 0);
    if (divisor == 0) return;
    for (int at = 0; at <= unknowns_ && divisor > 1; ++at) added[at] = roundedDown(added[at], divisor);
    const auto parallel = std::ranges::find_if(rest_, [&](const Inequality& each) {
      return std::ranges::mismatch(factorsOf(each), factorsOf(added)).in1 == factorsOf(each).end();
    });
    if (parallel == rest_.end()) return rest_.push_back(added);
    parallel->front() = std::min(parallel->front(), added[0]);
  }

  std::span<const Index> factorsOf(const Inequality& each) const {
    return std::span(each).subspan(1, unknowns_);
  }

  /// Prefers one that leaves no gaps among the solutions, since its factors are 1 on one side.
  int cheapestUnknown() const {
    std::tuple best(true, XMP_RT_FAR, 0);
    for (int at = 1; at <= unknowns_; ++at) {
      std::array<Index, 2> counts{};
      std::array<bool, 2> hasGaps{};
      for (const Inequality& each : rest_) {
        if (each[at] == 0) continue;
        ++counts[each[at] > 0 ? 0 : 1];
        hasGaps[each[at] > 0 ? 0 : 1] |= std::abs(each[at]) > 1;
      }
      if (const Index all = counts[0] + counts[1]; all > 0)
        best = std::min(best, {hasGaps[0] && hasGaps[1], (counts[0] * counts[1]) - all, at});
    }
    return std::get<2>(best);
  }

  void eliminate(int unknown) {
    const auto bounds =
        std::ranges::partition(rest_, [&](const Inequality& each) { return each[unknown] == 0; });
    const Stage& stage = stages_.emplace_back(Stage{unknown, {bounds.begin(), bounds.end()}});
    rest_.erase(bounds.begin(), bounds.end());
    for (const Inequality& lower : stage.bounds)
      for (const Inequality& upper : stage.bounds) {
        if (lower[unknown] < 0 || upper[unknown] > 0 || hasFailed_) continue;
        Inequality joined{};
        for (int at = 0; at <= unknowns_; ++at)
          joined[at] =
              fitted((__int128{upper[at]} * lower[unknown]) - (__int128{lower[at]} * upper[unknown]));
        add(joined);
      }
  }

  /// Tries values for a stage's unknown, and then for those before it. Those that no stage has stay 0.
  bool assign(long number) {
    if (number < 0) return true;
    const auto& [unknown, bounds] = stages_[number];
    Index low = -XMP_RT_FAR;
    Index high = XMP_RT_FAR;
    for (const Inequality& each : bounds) {
      Index others = each[0];
      for (int at = 1; at <= unknowns_; ++at)
        if (at != unknown) others = fitted(others + (__int128{each[at]} * values_[at]));
      if (each[unknown] > 0) low = std::max(low, -roundedDown(others, each[unknown]));
      if (each[unknown] < 0) high = std::min(high, roundedDown(others, -each[unknown]));
    }
    const Index step = low > -XMP_RT_FAR ? 1 : -1;
    for (Index value = step > 0 ? low : high; low <= value && value <= high; value += step) {
      hasFailed_ |= --effort_ < 0;
      if (hasFailed_) return false;
      values_[unknown] = value;
      if (assign(number - 1)) return true;
    }
    return false;
  }

  int unknowns_;
  long& effort_;
  std::vector<Inequality> rest_;
  std::vector<Stage> stages_;
  Inequality values_{};
  bool hasFailed_ = false;
};

}  // namespace

bool findsIntegers(std::vector<Inequality> system, int unknowns, long& effort) {
  return Elimination(unknowns, effort).run(std::move(system));
}

}  // namespace xmp
