#pragma once

#include <span>

#include "base/interval.h"
#include "steal/memory.h"

namespace xmp {

/// The host's view of a pool. It may change one only while no group runs.
class TaskPool {
 public:
  static Index bytesFor(int domains, Index words);

  /// Makes an empty pool in `memory`, which must outlive it.
  TaskPool(void* memory, int domains, Index words, bool hasAtomics);

  /// Puts a kernel's `first` and `end` in a domain's far queue, unless they are empty.
  void offer(int domain, Interval indices);
  /// Moves half of the first far queue to that of another pool, which is empty.
  void passHalfTo(TaskPool& other);
  /// After a pause, or an end that new tasks have undone.
  void reopen() { head_->state = XMP_RUNNING; }

  unsigned queued(int domain) const { return head_->counts[domain]; }
  bool hasOverflowed() const { return head_->state == XMP_OVERFLOWED; }
  Interval bytes() const { return addressesOf(head_, bytesFor(static_cast<int>(head_->domains), words_)); }

 private:
  long* farQueue(int domain) const;

  xmp_pool* head_;
  Index words_;
};

}  // namespace xmp
