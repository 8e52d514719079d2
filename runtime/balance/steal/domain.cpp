#include "balance/steal/domain.h"

#include <cstring>
#include <span>
#include <thread>

#include "abi.h"
#include "steal/protocol.h"

namespace xmp {

Domain::Domain(DomainShape shape, DomainTerms terms, Index spareBytes)
    : shape_(shape),
      memory_(
          static_cast<char*>(std::aligned_alloc(128, spareBytes < 0 ? shape.headBytes() : shape.bytes()))),
      grown_(spareBytes < 0 ? 0 : shape.groups),
      spareBytes_(spareBytes) {
  if (!memory_) throw std::bad_alloc();
  std::memset(memory_.get(), 0, shape.headBytes());
  xmp_domain& domain = head();
  domain.number = terms.number;
  domain.groups = shape.groups;
  domain.bytes = shape.bytes();
  domain.step = terms.step;
  domain.span = terms.span;
  domain.rounds = XMP_RT_FAR;
  domain.patience = terms.patience;
  domain.owner = spareBytes < 0 ? 0 : addressesOf(this, 0).begin;
  Index stack = shape.bytes();
  for (xmp_group& group : std::span(xmp_groups(&domain), shape.groups)) {
    group.stack = stack -= shape.capacity * shape.taskBytes();
    group.mask = shape.capacity - 1;
  }
}

WorkerTotals Domain::totals(Interval groups) const {
  WorkerTotals sum;
  for (const xmp_group& group : std::span(xmp_groups(&head()) + groups.begin, groups.size()))
    sum += {group.iterations, group.tasks, group.steals, group.steals_across};
  return sum;
}

bool Domain::grow(xmp_group& group) {
  constexpr unsigned kMostTasks = 1U << 31;  // Positions have 32 bits.
  const Index bytes = (group.mask + 1L) * shape_.taskBytes();
  if (group.mask + 1 == kMostTasks || spareBytes_.fetch_sub(bytes) < bytes) return false;
  Memory& stack = grown_[&group - xmp_groups(&head())];
  const bool isFirst = !stack;
  char* larger = static_cast<char*>(std::realloc(stack.get(), 2 * bytes));
  if (larger == nullptr) return false;
  std::ignore = stack.release();
  stack.reset(larger);
  if (isFirst) std::memcpy(larger, memory_.get() + group.stack, bytes);
  // A position now leads to its old slot, or to that slot's copy in the new half.
  std::memcpy(larger + bytes, larger, bytes);
  group.stack = addressesOf(larger, 0).begin - headBytes().begin;
  group.mask = (2 * group.mask) + 1;
  return true;
}

}  // namespace xmp

int xmp_rt_grow_stack(xmp_domain* domain, xmp_group* group) {
  // A lender's CPU workers have a device's domain.
  return domain->owner != 0 && std::bit_cast<xmp::Domain*>(domain->owner)->grow(*group) ? 1 : 0;
}

void xmp_rt_yield() { std::this_thread::yield(); }
