#include "steal/market.h"

#include "steal/protocol.h"

namespace xmp {

Index Market::bytesFor(int sites, Index words) {
  return static_cast<Index>(sizeof(xmp_market) + (sites * words * XMP_STOCK * sizeof(long)));
}

Market::Market(void* memory, int sites, Index words, bool hasAtomics)
    : head_(new(memory) xmp_market{}), words_(words) {
  head_->sites = sites;
  head_->has_atomics = hasAtomics ? 1 : 0;
}

long* Market::stall(int site) const { return xmp_stall(head_, site, words_); }

void Market::offer(int site, Interval indices) {
  if (indices.empty()) return;
  long* task = stall(site) + (head_->counts[site]++ * words_);
  std::fill_n(task, words_, 0);
  std::ranges::copy(std::array<long, 3>{XMP_ITERATIONS, indices.begin, indices.end}, task);
}

void Market::passHalfTo(Market& other) {
  // Tasks go in turns, since the older ones are the larger.
  unsigned kept = 0;
  for (unsigned task = 0; task < head_->counts[0]; ++task) {
    long* to =
        task % 2 == 0 ? other.stall(0) + (other.head_->counts[0]++ * words_) : stall(0) + (kept++ * words_);
    std::copy_n(stall(0) + (task * words_), words_, to);
  }
  head_->counts[0] = kept;
}

}  // namespace xmp
