// Coarrays, and what orders the work of images.
#include "abi/process.h"
#include "xmp.h"

using namespace xmp;

namespace {

Images& imagesForCoarray(const xmp_rt_site* site) {
  if (Process::mainWorkers() == nullptr) fail(site, "only the program's main thread may use another image");
  return Process::get().images;
}

const NodeSet& imagesOf(xmp_desc_t nodes) {
  const auto* space = Process::described<xmp_rt_space>(nodes);
  if (nodes != nullptr && (space == nullptr || !space->isNodes))
    fail(nullptr, "translating image indices needs the descriptor of a node array");
  return nodes != nullptr ? membersOf(*space) : Process::get().executing.taskNodes();
}

}  // namespace

void xmp_rt_coarray(const xmp_rt_site* site, const xmp_rt_label* label, xmp_rt_index address,
                    xmp_rt_index bytes, int has_own_pages, int count, const xmp_rt_index* extents) {
  Process::at(site).images.declare(site, {label, {address, address + bytes}, {extents, extents + count}},
                                   has_own_pages != 0);
}

void xmp_rt_coarray_on(const xmp_rt_site* site, xmp_rt_index address, const xmp_rt_space* nodes) {
  imagesForCoarray(site).coarrayAt(site, address).images = &membersOf(*nodes);
}

xmp_rt_image xmp_rt_image_of(const char* file, int line, xmp_rt_index address, int count, ...) {
  const xmp_rt_site site{file, line};
  va_list cosubscripts;
  va_start(cosubscripts, count);
  const xmp_rt_image image = imagesForCoarray(&site).imageOf(site, address, count, cosubscripts);
  va_end(cosubscripts);
  return image;
}

void* xmp_rt_get(const char* file, int line, xmp_rt_image image, xmp_rt_index address, xmp_rt_index bytes) {
  Images& images = Process::get().images;
  char* const value = images.roomFor(bytes).data();
  images.copyStretch({file, line}, {}, addressesOf(value, 0).begin, image, address, bytes);
  return value;
}

void xmp_rt_put(const char* file, int line, xmp_rt_image image, xmp_rt_index address,
                const volatile void* value, xmp_rt_index bytes) {
  Process::get().images.copyStretch({file, line}, image, address, {}, addressesOf(value, 0).begin, bytes);
}

xmp_rt_index xmp_rt_atomic_ref(const char* file, int line, xmp_rt_image image, xmp_rt_index address,
                               xmp_rt_index bytes) {
  return Process::get().images.exchangeAtomically({file, line}, image, {address, address + bytes}, {});
}

void xmp_rt_atomic_define(const char* file, int line, xmp_rt_image image, xmp_rt_index address,
                          xmp_rt_index bytes, xmp_rt_index value) {
  Process::get().images.exchangeAtomically({file, line}, image, {address, address + bytes}, value);
}

void xmp_rt_copy(const char* file, int line, const xmp_rt_lattice* to, const xmp_rt_lattice* from,
                 xmp_rt_index element_bytes) {
  Process::get().images.copy({file, line}, to, from, element_bytes);
}

void xmp_sync_memory(int* status) {
  Signals::poll();
  const xmp_rt_site* site = Process::takeCaller();
  Process::at(site).images.conclude(site, true, status);
}

void xmp_sync_all(int* status) {
  const xmp_rt_site* site = Process::takeCaller();
  const Process::Locked process = Process::lockedAt(site);
  process->images.endSegment();
  xmp_rt_wait();
  process->images.conclude(site, process->images.signals.barrier(process->images.current()), status);
}

void xmp_sync_images(int count, const int* images, int* status) {
  const xmp_rt_site* site = Process::takeCaller();
  const Process::Locked process = Process::lockedAt(site);
  std::vector<int> ranks;
  for (int at = 0; at < count; ++at)
    ranks.push_back(rankOfImage(site, process->images.current(), images[at]));
  process->images.synchroniseWith(site, ranks, status);
}

void xmp_sync_image(int image, int* status) { xmp_sync_images(1, &image, status); }

void xmp_sync_images_all(int* status) {
  const xmp_rt_site* site = Process::takeCaller();
  const Process::Locked process = Process::lockedAt(site);
  process->images.synchroniseWith(site, process->images.current().ranks(), status);
}

int xmp_rt_images_begin(const xmp_rt_site* site, const xmp_rt_space* nodes) {
  if (!nodes->grid.holds(world::rank())) fail(site, "this node is not in that node array");
  Process::get().images.named.push_back(&membersOf(*nodes));
  return 0;
}

void xmp_rt_images_end(const int* /*entered*/) { Process::get().images.named.pop_back(); }

void xmp_get_primary_image_index(int count, const int* images, int* primary, xmp_desc_t nodes) {
  for (int at = 0; at < count; ++at) primary[at] = rankOfImage(nullptr, imagesOf(nodes), images[at]);
}

void xmp_get_image_index(int count, const int* images, int* current, xmp_desc_t nodes) {
  for (int at = 0; at < count; ++at)
    current[at] = imagesOf(nullptr).positionOf(rankOfImage(nullptr, imagesOf(nodes), images[at]));
}

void xmp_rt_post(const xmp_rt_site* site, const xmp_rt_reference* to, xmp_rt_index tag) {
  Process::at(site).images.post(site, *to, tag);
}

void xmp_rt_await_post(const xmp_rt_site* site, const xmp_rt_reference* from, xmp_rt_index tag) {
  Process::lockedAt(site)->images.awaitPost(site, from, tag);
}

int xmp_rt_lock(const xmp_rt_site* site, xmp_rt_image image, xmp_rt_index address, int has_status,
                int* acquired) {
  return Process::at(site).images.lock(site, image, address, has_status != 0, acquired);
}

int xmp_rt_unlock(const xmp_rt_site* site, xmp_rt_image image, xmp_rt_index address, int has_status) {
  return Process::at(site).images.unlock(site, image, address, has_status != 0);
}
