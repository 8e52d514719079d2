#pragma once

#include <array>
#include <cstdint>
#include <memory>
#include <unordered_map>
#include <vector>

#include "base/interval.h"

namespace xmp {

/// Is told of the uses of arrays in a nest of independent loops, in any serial order of its iterations, and
/// finds the first that meets another iteration's. Elements of different sizes never meet.
class ElementUses {
 public:
  /// An iteration of the loop at this depth starts.
  void enter(int depth);
  /// That loop has ended.
  void leave(int depth);
  /// Whether the element has been used by an iteration that may run at the same time, and either use stores.
  bool meets(int array, Index offset, int bytes, bool isStore);

 private:
  using Time = std::uint32_t;  ///< Counts iterations, from 1.
  struct Element {
    Time used = 0, stored = 0;
  };
  static constexpr int kPageBits = 9;
  using Page = std::array<Element, 1 << kPageBits>;
  struct Pages {
    std::unordered_map<Index, Page> all;
    std::array<std::pair<Index, Page*>, 64> recent{};  ///< By a page's lowest bits.
  };
  struct Loop {
    int depth = 0;
    Time started = 0, current = 0;  ///< Its first iteration, and its latest.
  };

  bool isConcurrent(Time time) const;

  std::vector<Loop> loops_;
  std::vector<std::unique_ptr<Pages>> tables_;  ///< By array, and by the size of its elements.
  Time now_ = 0;
  bool isOutOfTime_ = false;
};

}  // namespace xmp
