#include "balance/steal/task_pool.h"

#include "steal/protocol.h"

namespace xmp {

Index TaskPool::bytesFor(int domains, Index words) {
  return static_cast<Index>(sizeof(xmp_pool) + (domains * words * XMP_QUEUE_TASKS * sizeof(long)));
}

TaskPool::TaskPool(void* memory, int domains, Index words, bool hasAtomics)
    : head_(new(memory) xmp_pool{}), words_(words) {
  head_->domains = domains;
  head_->has_atomics = hasAtomics ? 1 : 0;
}

long* TaskPool::farQueue(int domain) const { return xmp_far_queue(head_, domain, words_); }

void TaskPool::offer(int domain, Interval indices) {
  if (indices.empty()) return;
  long* task = farQueue(domain) + (head_->counts[domain]++ * words_);
  std::fill_n(task, words_, 0);
  std::ranges::copy(std::array<long, 3>{XMP_ITERATIONS, indices.begin, indices.end}, task);
}

void TaskPool::passHalfTo(TaskPool& other) {
  // Tasks go in turns, since the older ones are the larger.
  unsigned kept = 0;
  for (unsigned task = 0; task < head_->counts[0]; ++task) {
    long* to = task % 2 == 0 ? other.farQueue(0) + (other.head_->counts[0]++ * words_)
                             : farQueue(0) + (kept++ * words_);
    std::copy_n(farQueue(0) + (task * words_), words_, to);
  }
  head_->counts[0] = kept;
}

}  // namespace xmp
