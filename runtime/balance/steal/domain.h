#pragma once

#include <atomic>
#include <cstdlib>
#include <memory>

#include "base/interval.h"
#include "base/report/report.h"
#include "steal/memory.h"

namespace xmp {

/// The sizes of a domain's memory.
struct DomainShape {
  Index groups = 1;
  Index capacity = XMP_QUEUE_TASKS;  ///< The tasks that a stack has room for: a power of two.
  Index words = 0;

  /// Of the part that the host sets and reads.
  Index headBytes() const { return static_cast<Index>(sizeof(xmp_domain) + (groups * sizeof(xmp_group))); }
  Index taskBytes() const { return words * static_cast<Index>(sizeof(long)); }
  Index bytes() const { return headBytes() + (groups * (XMP_QUEUE_TASKS + capacity) * taskBytes()); }
};

/// What a domain is told of its loop and its pool, as in xmp_domain.
struct DomainTerms {
  Index number = 0, step = 1, span = 1, patience = 1;
};

/// A domain in host memory: the CPU workers', or a copy of the head of a device's.
class Domain {
 public:
  /// CPU workers' stacks may grow by `spareBytes` in all. A device's domain has a negative number.
  Domain(DomainShape shape, DomainTerms terms, Index spareBytes);
  Domain(Domain&&) = delete;

  xmp_domain& head() const { return *reinterpret_cast<xmp_domain*>(memory_.get()); }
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

  DomainShape shape_;
  Memory memory_;
  std::vector<Memory> grown_;  ///< By group.
  std::atomic<Index> spareBytes_;
};

}  // namespace xmp
