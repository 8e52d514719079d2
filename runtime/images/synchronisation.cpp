// What orders the work of images: the xmp_sync routines, `post` and `wait`.
#include <fmt/core.h>

#include "api/process.h"
#include "api/space.h"
#include "comm/world.h"
#include "core/messages.h"
#include "xmp.h"

using namespace xmp;

namespace {

/// Those of the enclosing `image` directives.
std::vector<const NodeSet*>& namedImages() {
  static auto& sets = *new std::vector<const NodeSet*>;  // Outlives the program's exit handlers.
  return sets;
}

const NodeSet& currentImages() {
  return namedImages().empty() ? Process::get().executing.taskNodes() : *namedImages().back();
}

/// After ending the segment.
Signals& signalsAt(const xmp_rt_site* site) {
  Process::at(site).endSegment();
  return Process::get().signals;
}

void conclude(const xmp_rt_site* site, bool areAllThere, int* status) {
  Process::at(site).endSegment();
  if (status != nullptr) *status = areAllThere ? XMP_STAT_SUCCESS : XMP_STAT_STOPPED_IMAGE;
  if (status == nullptr && !areAllThere) fail(site, "this waits for an image that has exited");
}

void synchroniseWith(const xmp_rt_site* site, const std::vector<int>& ranks, int* status) {
  const std::lock_guard working(Process::at(site).node().gate);
  Signals& signals = signalsAt(site);
  for (const int rank : ranks) signals.send(rank, Signals::Kind::Pair);
  bool areAllThere = true;
  for (const int rank : ranks) areAllThere &= signals.await(rank, Signals::Kind::Pair).has_value();
  conclude(site, areAllThere, status);
}

int rankOfImage(const xmp_rt_site* site, const NodeSet& images, int image) {
  if (image < 0 || image >= images.size())
    fail(site, fmt::format("there is no image {} among these {}, which count from 0", image, images.size()));
  return images.ranks()[image];
}

/// It may lie outside the enclosing task.
int partnerOf(const xmp_rt_site* site, const xmp_rt_reference& node) {
  const std::vector<int> ranks = node.space != nullptr
                                     ? ownersOf(*node.space, sectionsOf(site, node), world::rank())
                                     : currentImages().ranks();
  if (ranks.size() != 1) fail(site, "this must name exactly one node");
  return ranks[0];
}

const NodeSet& imagesOf(xmp_desc_t nodes) {
  const auto* space = dynamic_cast<const xmp_rt_space*>(Described::at(nodes));
  if (nodes != nullptr && (space == nullptr || !space->isNodes))
    fail(nullptr, "translating image indices needs the descriptor of a node array");
  return nodes != nullptr ? membersOf(*space) : Process::get().executing.taskNodes();
}

}  // namespace

void xmp_sync_memory(int* status) {
  Signals::poll();
  conclude(Process::get().takeCaller(), true, status);
}

void xmp_sync_all(int* status) {
  const xmp_rt_site* site = Process::get().takeCaller();
  const std::lock_guard working(Process::at(site).node().gate);
  Signals& signals = signalsAt(site);
  xmp_rt_wait();
  conclude(site, signals.barrier(currentImages()), status);
}

void xmp_sync_images(int count, const int* images, int* status) {
  const xmp_rt_site* site = Process::get().takeCaller();
  std::vector<int> ranks;
  for (int at = 0; at < count; ++at) ranks.push_back(rankOfImage(site, currentImages(), images[at]));
  synchroniseWith(site, ranks, status);
}

void xmp_sync_image(int image, int* status) { xmp_sync_images(1, &image, status); }

void xmp_sync_images_all(int* status) {
  synchroniseWith(Process::get().takeCaller(), currentImages().ranks(), status);
}

int xmp_rt_images_begin(const xmp_rt_site* site, const xmp_rt_space* nodes) {
  if (!nodes->grid.holds(world::rank())) fail(site, "this node is not in that node array");
  namedImages().push_back(&membersOf(*nodes));
  return 0;
}

void xmp_rt_images_end(const int* /*entered*/) { namedImages().pop_back(); }

void xmp_get_primary_image_index(int count, const int* images, int* primary, xmp_desc_t nodes) {
  for (int at = 0; at < count; ++at) primary[at] = rankOfImage(nullptr, imagesOf(nodes), images[at]);
}

void xmp_get_image_index(int count, const int* images, int* current, xmp_desc_t nodes) {
  for (int at = 0; at < count; ++at)
    current[at] = imagesOf(nullptr).positionOf(rankOfImage(nullptr, imagesOf(nodes), images[at]));
}

void xmp_rt_post(const xmp_rt_site* site, const xmp_rt_reference* to, xmp_rt_index tag) {
  signalsAt(site).send(partnerOf(site, *to), Signals::Kind::Post, static_cast<int>(tag));
}

void xmp_rt_await_post(const xmp_rt_site* site, const xmp_rt_reference* from, xmp_rt_index tag) {
  const std::lock_guard working(Process::at(site).node().gate);
  if (!signalsAt(site).await(from != nullptr ? std::optional(partnerOf(site, *from)) : std::nullopt,
                             Signals::Kind::Post,
                             tag != XMP_RT_ABSENT ? std::optional(static_cast<int>(tag)) : std::nullopt))
    fail(site, "no node is left that could post what this waits for");
  Process::at(site).endSegment();
}
