#pragma once

#include <span>

#include "layout/interval.h"
#include "steal/memory.h"

namespace xmp {

/// The host's view of a market. It may change one only while no group runs.
class Market {
 public:
  static Index bytesFor(int sites, Index words);

  /// Makes an empty market in `memory`, which must outlive it.
  Market(void* memory, int sites, Index words, bool hasAtomics);

  /// Puts a kernel's `first` and `end` in a site's stall, unless they are empty.
  void offer(int site, Interval indices);
  /// Moves half of the first stall to that of another market, which is empty.
  void passHalfTo(Market& other);
  /// After a pause, or an end that new tasks have undone.
  void reopen() { head_->state = XMP_RUNNING; }

  unsigned stock(int site) const { return head_->counts[site]; }
  bool hasOverflowed() const { return head_->state == XMP_OVERFLOWED; }
  Interval bytes() const { return addressesOf(head_, bytesFor(static_cast<int>(head_->sites), words_)); }

 private:
  long* stall(int site) const;

  xmp_market* head_;
  Index words_;
};

}  // namespace xmp
