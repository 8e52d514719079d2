#include "comm/shared_pages.h"

#include <fcntl.h>
#include <sys/mman.h>
#include <sys/stat.h>
#include <unistd.h>

#include <array>
#include <cstring>
#include <utility>

#include "base/inside_runtime.h"
#include "base/messages.h"
#include "comm/host_ranks.h"
#include "comm/world.h"

namespace xmp {
namespace {

constexpr Index kPage = 4096;

/// How another process finds a node's pages.
struct Offer {
  Index rank = 0, process = 0, file = -1;
  ino_t node = 0;
};

ino_t nodeOf(int file) {
  struct stat facts{};
  return fstat(file, &facts) == 0 ? facts.st_ino : 0;
}

char* mapShared(int file, Index bytes, char* at = nullptr) {
  const InsideRuntime inside;
  void* pages =
      mmap(at, bytes, PROT_READ | PROT_WRITE, MAP_SHARED | (at != nullptr ? MAP_FIXED : 0), file, 0);
  return pages != MAP_FAILED ? static_cast<char*>(pages) : nullptr;
}

/// Pages of zeros stay untouched, so they still cost nothing.
bool moveInto(int file, Interval pages) {
  static const std::array<char, kPage> kZeros{};
  if (ftruncate(file, pages.size()) != 0) return false;
  for (Index offset = 0; offset < pages.size(); offset += kPage) {
    const char* page = pointerTo(pages.begin + offset);
    if (std::memcmp(page, kZeros.data(), kPage) != 0 && pwrite(file, page, kPage, offset) != kPage)
      return false;
  }
  return mapShared(file, pages.size(), pointerTo(pages.begin)) != nullptr;
}

}  // namespace

std::vector<char*> SharedPages::share(Interval bytes) {
  const Interval pages{bytes.begin, ceilDiv(bytes.end, kPage) * kPage};
  static MPI_Comm host = ranksOnHost(world::communicator());
  const bool isAlone = gatherOnHost(host, " ").bytes.size() == 1;
  const int file = isAlone ? -1 : memfd_create("coarray", MFD_CLOEXEC);
  const bool isMoved = file >= 0 && (pages.begin | pages.end) % getpagesize() == 0 && moveInto(file, pages);
  if (isMoved) moved_.push_back({pages});
  const Offer own{world::rank(), getpid(), isMoved ? file : -1, nodeOf(file)};
  std::vector<char*> copies(world::size());
  for (const std::string& text :
       gatherOnHost(host, {reinterpret_cast<const char*>(&own), sizeof own}).bytes) {
    Offer offer;
    std::memcpy(&offer, text.data(), sizeof offer);
    if (offer.rank == own.rank || offer.file < 0) continue;
    // In another container, that number may be another process's.
    const int theirs = open(fmt::format("/proc/{}/fd/{}", offer.process, offer.file).c_str(),
                            O_RDWR | O_CLOEXEC | O_NONBLOCK);
    if (theirs >= 0 && nodeOf(theirs) == offer.node) copies[offer.rank] = mapShared(theirs, pages.size());
    if (theirs >= 0) close(theirs);
  }
  gatherOnHost(host, " ");  // All have opened it.
  if (file >= 0) close(file);
  return copies;
}

void SharedPages::beforeFork() {
  for (auto& [pages, copy] : moved_) copy.assign(pointerTo(pages.begin), pointerTo(pages.end));
}

void SharedPages::inParentOfFork() {
  for (Moved& each : moved_) each.copy = std::vector<char>();
}

void SharedPages::inChildOfFork() {
  for (const auto& [pages, copy] : std::exchange(moved_, {})) {
    if (mmap(pointerTo(pages.begin), pages.size(), PROT_READ | PROT_WRITE,
             MAP_PRIVATE | MAP_ANONYMOUS | MAP_FIXED, -1, 0) == MAP_FAILED)
      fail(nullptr, "a child of 'fork' has no room for its coarrays");
    std::ranges::copy(copy, pointerTo(pages.begin));
  }
}

}  // namespace xmp
