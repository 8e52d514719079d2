// What orders the work of images: the xmp_sync routines, locks, `post` and `wait`.
#include <thread>

#include "base/messages.h"
#include "pgas/images/images.h"
#include "pgas/mapping/space.h"
#include "xmp.h"

namespace xmp {
namespace {

/// A lock holds 0, or its holder's rank plus 1.
int swapHolder(const xmp_rt_site* site, xmp_rt_image image, Index address, int expected, int holder) {
  Coarray& coarray = *coarrayOf(image);
  const Index offset = coarray.offsetOf(*site, {address, address + Index{sizeof(xmp_lock_t)}});
  if (coarray.window) return coarray.windowFor(*site).exchangeIf(image.rank, offset, expected, holder);
  std::atomic_ref(reinterpret_cast<xmp_lock_t*>(pointerTo(address))->holder)
      .compare_exchange_strong(expected, holder);
  return expected;
}

}  // namespace

int rankOfImage(const xmp_rt_site* site, const NodeSet& images, int image) {
  if (image < 0 || image >= images.size())
    fail(site, "there is no image {} among these {}, which count from 0", image, images.size());
  return images.ranks()[image];
}

void Images::endSegment() {
  collectives_.yieldExposed();
  std::atomic_thread_fence(std::memory_order_seq_cst);
  for (Window* window : windows_) window->synchronise();
}

void Images::conclude(const xmp_rt_site* site, bool areAllThere, int* status) {
  endSegment();
  if (status != nullptr) *status = areAllThere ? XMP_STAT_SUCCESS : XMP_STAT_STOPPED_IMAGE;
  if (status == nullptr && !areAllThere) fail(site, "this waits for an image that has exited");
}

void Images::synchroniseWith(const xmp_rt_site* site, const std::vector<int>& ranks, int* status) {
  endSegment();
  for (const int rank : ranks) signals.send(rank, Signals::Kind::Pair);
  bool areAllThere = true;
  for (const int rank : ranks) areAllThere &= signals.await(rank, Signals::Kind::Pair).has_value();
  conclude(site, areAllThere, status);
}

/// It may lie outside the enclosing task.
int Images::partnerOf(const xmp_rt_site* site, const xmp_rt_reference& node) const {
  const std::vector<int> ranks = node.space != nullptr
                                     ? ownersOf(*node.space, sectionsOf(site, node), world::rank())
                                     : current().ranks();
  if (ranks.size() != 1) fail(site, "this must name exactly one node");
  return ranks[0];
}

void Images::post(const xmp_rt_site* site, const xmp_rt_reference& to, Index tag) {
  endSegment();
  signals.send(partnerOf(site, to), Signals::Kind::Post, static_cast<int>(tag));
}

void Images::awaitPost(const xmp_rt_site* site, const xmp_rt_reference* from, Index tag) {
  endSegment();
  if (!signals.await(from != nullptr ? std::optional(partnerOf(site, *from)) : std::nullopt,
                     Signals::Kind::Post,
                     tag != XMP_RT_ABSENT ? std::optional(static_cast<int>(tag)) : std::nullopt))
    fail(site, "no node is left that could post what this waits for");
  endSegment();
}

int Images::lock(const xmp_rt_site* site, xmp_rt_image image, Index address, bool hasStatus, int* acquired) {
  endSegment();
  const int own = world::rank() + 1;
  int holder = 0;
  while ((holder = swapHolder(site, image, address, 0, own)) != 0 && holder != own) {
    Signals::poll();
    if (acquired != nullptr) break;
    std::this_thread::yield();
  }
  if (acquired != nullptr) *acquired = holder == 0 ? 1 : 0;
  if (holder == own && !hasStatus) fail(site, "this image holds this lock already");
  endSegment();
  return holder == own ? XMP_STAT_LOCKED : XMP_STAT_SUCCESS;
}

int Images::unlock(const xmp_rt_site* site, xmp_rt_image image, Index address, bool hasStatus) {
  endSegment();
  const int own = world::rank() + 1;
  const int holder = swapHolder(site, image, address, own, 0);
  if (holder != own && !hasStatus)
    fail(site, holder == 0 ? "this lock is not locked" : "another image holds this lock");
  return holder == own ? XMP_STAT_SUCCESS : holder == 0 ? XMP_STAT_UNLOCKED : XMP_STAT_LOCKED_OTHER_IMAGE;
}

}  // namespace xmp
