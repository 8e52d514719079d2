#pragma once

#include <atomic>
#include <cstdlib>
#include <memory>

#include "layout/interval.h"
#include "report/report.h"
#include "steal/memory.h"

namespace xmp {

/// The sizes of a site's memory.
struct SiteShape {
  Index groups = 1;
  Index capacity = XMP_STOCK;  ///< The tasks that a stack has room for: a power of two.
  Index words = 0;

  /// Of the part that the host sets and reads.
  Index headBytes() const { return static_cast<Index>(sizeof(xmp_site) + (groups * sizeof(xmp_group))); }
  Index taskBytes() const { return words * static_cast<Index>(sizeof(long)); }
  Index bytes() const { return headBytes() + (groups * (XMP_STOCK + capacity) * taskBytes()); }
};

/// What a site is told of its loop and its market, as in xmp_site.
struct SiteTerms {
  Index number = 0, step = 1, span = 1, patience = 1;
};

/// A site in host memory: the CPU workers', or a copy of the head of a device's.
class Site {
 public:
  /// CPU workers' stacks may grow by `spareBytes` in all. A device's site has a negative number.
  Site(SiteShape shape, SiteTerms terms, Index spareBytes);
  Site(const Site&) = delete;
  Site& operator=(const Site&) = delete;
  ~Site() = default;

  xmp_site& head() const { return *reinterpret_cast<xmp_site*>(memory_.get()); }
  Interval headBytes() const { return addressesOf(memory_.get(), shape_.headBytes()); }
  /// Of some of its groups.
  WorkerTotals totals(Interval groups) const;
  /// As xmp_rt_grow_stack. Each group may call it for itself at any time.
  bool grow(xmp_group& group);

 private:
  struct Free {
    void operator()(char* memory) const { std::free(memory); }
  };
  using Memory = std::unique_ptr<char, Free>;

  SiteShape shape_;
  Memory memory_;
  std::vector<Memory> grown_;  ///< By group.
  std::atomic<Index> spareBytes_;
};

}  // namespace xmp
