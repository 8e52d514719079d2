#include <gtest/gtest.h>

#include <map>

#include "plan/dependences/element_uses.h"
#include "plan/dependences/search.h"
#include "random.h"

namespace xmp {
namespace {

/// A write and a read in a nest of two loops, of which the outer is independent. Each has a condition of its
/// own.
class RandomNest {
 public:
  explicit RandomNest(Random& random) : rows_(random.between(1, 9)), columns_(random.between(1, 9)) {
    for (int use = 0; use < 2; ++use) {
      const int bytes = 1 << random.between(0, 3);
      const auto small = [&](int most) { return Index{random.between(-most, most)}; };
      conditions_[use] = {small(6), small(2), small(2)};
      offsets_[use] = {small(60), bytes * small(12), bytes * small(random.coin() ? 1 : 12)};
      domains_[use] = {static_cast<int>(sums_.size()) - 1, static_cast<int>(sums_.size()) + 4, 2, 1};
      for (const Sum& each :
           {Sum{0, 1, 0}, {rows_ - 1, -1, 0}, {0, 0, 1}, {columns_ - 1, 0, -1}, conditions_[use]})
        add(each);
      const int offset = add(offsets_[use]);
      accesses_[use] = {
          use, 1, offset, add({bytes_[use] = bytes, 0, 0}), use, 0, use == 0 ? XMP_RT_IS_STORE : 0, ""};
    }
  }

  bool isFoundToMeet() const {
    const xmp_rt_dependence_test test{
        nullptr, terms_.data(), sums_.data(), domains_.data(), accesses_.data(), 2, 2, 2,
        1,       nullptr,       nullptr,      nullptr};
    return DependenceSearch(test).run(std::array<Index, 2>{1, Index{1} << 46}).certain.has_value();
  }

  bool meets() const {
    std::multimap<Index, Index> writers;
    for (int use = 0; use < 2; ++use)
      for (Index point = 0; point < rows_ * columns_; ++point) {
        const Index row = point / columns_;
        const auto at = [&](const Sum& sum) {
          return sum[0] + (sum[1] * row) + (sum[2] * (point % columns_));
        };
        for (Index byte = at(offsets_[use]);
             at(conditions_[use]) >= 0 && byte < at(offsets_[use]) + bytes_[use]; ++byte) {
          const auto [first, end] = writers.equal_range(byte);
          if (std::any_of(first, end, [&](const auto& each) { return each.second != row; })) return true;
          if (use == 0) writers.emplace(byte, row);
        }
      }
    return false;
  }

 private:
  using Sum = std::array<Index, 3>;

  int add(const Sum& sum) {
    for (int counter = 0; counter < 3; ++counter) terms_.push_back({counter, 0, sum[counter]});
    sums_.push_back(static_cast<int>(terms_.size()));
    return static_cast<int>(sums_.size()) - 2;
  }

  Index rows_, columns_;
  std::array<Sum, 2> conditions_{}, offsets_{};
  std::array<Index, 2> bytes_{};
  std::vector<xmp_rt_term> terms_;
  std::vector<int> sums_{0};
  std::array<xmp_rt_domain, 2> domains_{};
  std::array<xmp_rt_linear_access, 2> accesses_{};
};

TEST(DependenceSearch, AgreesWithTryingEveryIteration) {
  Random random;
  int meetings = 0;
  for (int round = 0; round < 20000; ++round) {
    const RandomNest nest(random);
    ASSERT_EQ(nest.isFoundToMeet(), nest.meets()) << round;
    meetings += nest.meets() ? 1 : 0;
  }
  EXPECT_GT(meetings, 4000);
  EXPECT_LT(meetings, 16000);
}

/// Each outer iteration has uses of its own, around two inner loops.
TEST(ElementUses, FindsTheFirstUseThatMeetsAConcurrentOne) {
  struct Use {
    int outer, loop, inner;  // `loop` is -1 outside the inner loops.
    Index element;
    bool isStore;
  };
  Random random;
  for (int round = 0; round < 2000; ++round) {
    ElementUses uses;
    std::vector<Use> earlier;
    bool hasMet = false;
    const auto make = [&](int outer, int loop, int inner) {
      if (hasMet || random.coin()) return;
      const Use use{outer, loop, inner, Index{random.between(-6, 6)} * 32768, random.between(0, 3) == 0};
      hasMet = std::ranges::any_of(earlier, [&](const Use& each) {
        return each.element == use.element && (each.isStore || use.isStore) &&
               (each.outer != outer || (loop >= 0 && each.loop == loop && each.inner != inner));
      });
      EXPECT_EQ(uses.meets(0, 8 * use.element, 8, use.isStore), hasMet) << round;
      earlier.push_back(use);
    };
    for (int outer = 0; outer < 3; ++outer) {
      uses.enter(0);
      for (int loop = 0; loop < 2; ++loop) {
        make(outer, -1, 0);
        for (int inner = 0; inner < 3; ++inner) {
          uses.enter(1);
          make(outer, loop, inner);
          make(outer, loop, inner);
        }
        uses.leave(1);
      }
    }
  }
}

}  // namespace
}  // namespace xmp
