#pragma once

#include <optional>
#include <span>
#include <vector>

#include "dependence_test.h"
#include "plan/dependences/inequalities.h"

namespace xmp {

/// Two accesses by which different iterations use one byte.
struct Dependence {
  const xmp_rt_linear_access* write = nullptr;
  const xmp_rt_linear_access* other = nullptr;
};

struct Findings {
  std::optional<Dependence> certain;
  std::optional<Dependence> doubted;  ///< The data decide, so the slice of doubts must tell.
  std::optional<Dependence> pivot;    ///< It does no harm unless one of the `pivots` changes a value.
  Interval pivots;                    ///< Iterations, numbered by ascending index.
};

/// Looks for two iterations of a launch that meet. It reports only those that it finds, so a loop that is too
/// hard for it passes. Most pairs of accesses are told apart by their hulls, or by their strides' divisors.
class DependenceSearch {
 public:
  explicit DependenceSearch(const xmp_rt_dependence_test& test);

  Findings run(std::span<const Index> numbers);

 private:
  /// A constant, and a factor for each counter.
  using Linear = std::array<Index, XMP_RT_DOMAIN_COUNTERS + 1>;
  /// Bounds on each of a domain's counters, from place 1.
  struct Counters {
    std::array<xmp_rt_range, XMP_RT_DOMAIN_COUNTERS + 1> ranges;
    bool isEmpty = false;
  };
  struct Use {
    const xmp_rt_linear_access* access = nullptr;
    Linear address{};
    Index bytes = 0;
    Interval hull{};  ///< Empty if it is never made.
  };

  bool evaluate(int sum, Linear& result) const;
  void bound(const xmp_rt_domain& domain, Counters& counters) const;
  void place(Use& use) const;
  /// Where a meeting of the two belongs among the findings. Null if it would show nothing.
  std::optional<Dependence>* kindOf(const Use& write, const Use& other);
  void search(const Use& write, const Use& other, std::optional<Dependence>& kind);
  /// The iterations in which a store may reach what all of them load.
  Interval writersOf(const Use& write, const Use& load) const;
  /// These two ask about iterations that first differ in `counter`, of which `early`'s is the lower. For the
  /// first, 0 stands for any two, and `own` bounds `early`'s counters.
  bool stridesAllow(const Use& early, const Counters& own, const Use& late, int counter) const;
  bool findsIterations(const Use& early, const Use& late, int counter);

  const xmp_rt_dependence_test& test_;
  std::span<const Index> numbers_;
  std::vector<Counters> domains_;
  std::vector<Use> uses_;
  long effort_ = 0;
  Findings found_;
};

/// Whether a store, if it overlaps the other access, changes a value that the kernel has kept.
bool changesKeptValue(const xmp_rt_linear_access& write, const xmp_rt_linear_access& other);

}  // namespace xmp
