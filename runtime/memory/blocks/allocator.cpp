// Stands before the process's allocator, and notes each of its blocks. While devices may be used, a large
// block gets whole pages, so that those can be protected.
#include <malloc.h>
#include <sys/mman.h>
#include <unistd.h>

#include <algorithm>
#include <array>
#include <cstdlib>
#include <cstring>

#include "base/inside_runtime.h"
#include "memory/blocks/blocks.h"
#include "memory/blocks/next.h"

namespace xmp::blocks {
namespace {

constexpr size_t kPage = 4096;

auto nextMalloc() { return XMP_NEXT(malloc); }
auto nextCalloc() { return XMP_NEXT(calloc); }
auto nextRealloc() { return XMP_NEXT(realloc); }
auto nextFree() { return XMP_NEXT(free); }
auto nextUsableSize() { return XMP_NEXT(malloc_usable_size); }

/// `dlsym` frees the loader's last error, which `dlerror` may be using as it calls one of these. No such
/// error exists before the first `malloc`.
void lookUpAllocator() {
  static constinit std::atomic<bool> isDone = false;
  if (isDone.load(std::memory_order_relaxed)) return;
  nextFree(), nextMalloc(), nextCalloc(), nextRealloc(), nextUsableSize();
  isDone = true;
}

bool deservesPages(size_t bytes) {
  return bytes >= 2 * kPage && bytes < size_t{1} << 48 && isNoting.load(std::memory_order_relaxed) &&
         !thisThread.isInRuntime();
}

/// How many live blocks have each offset in their first page. A new one takes the least used, so a program
/// that frees and allocates its temporaries in each step finds them where they were, and so do inspections.
constinit std::array<std::atomic<int>, 63> blocksAtOffset{};

/// It precedes a block that has whole pages but does not start on one. If all did, they would compete for the
/// same cache sets.
struct Stagger {
  size_t mapped;  ///< Unless 0, the size of a mapping of its own.
  size_t bytes;
  std::atomic<int>* count;  ///< Among `blocksAtOffset`.
  size_t seal;

  static size_t sealFor(const void* block) { return reinterpret_cast<size_t>(block) ^ 0xd1b54a32d192ed03U; }
  /// Null for any other block.
  static Stagger* of(void* block) {
    if (reinterpret_cast<size_t>(block) % kPage == 0) return nullptr;
    Stagger* before = static_cast<Stagger*>(block) - 1;
    return before->seal == sealFor(block) ? before : nullptr;
  }
};

size_t usableSize(void* block) {
  const Stagger* stagger = Stagger::of(block);
  return stagger != nullptr ? stagger->bytes : nextUsableSize()(block);
}

void* noted(void* block, bool isPrograms = true) {
  if (block == nullptr) return block;
  const Interval bytes = addressesOf(block, static_cast<Index>(usableSize(block)));
  note(bytes);
  if (!isPrograms) noteRuntimes(bytes);
  return block;
}

void* allocatePages(size_t alignment, size_t bytes) {
  constexpr size_t kStep = size_t{7} * 64;
  const InsideRuntime inside;
  auto* const count =
      std::ranges::min_element(blocksAtOffset, {}, [](const std::atomic<int>& each) { return each.load(); });
  size_t offset = (count - blocksAtOffset.data() + 1) * kStep % kPage & -std::max(alignment, size_t{1});
  void* pages = XMP_NEXT(memalign)(std::max(alignment, kPage), (offset + bytes + kPage - 1) / kPage * kPage);
  const size_t mapped = pages == nullptr && mayOvercommit && alignment < kPage ? bytes + kPage : 0;
  if (mapped != 0) {
    offset = kPage / 2;
    pages = mmap(nullptr, mapped, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS | MAP_NORESERVE, -1, 0);
  }
  if (pages == nullptr || pages == MAP_FAILED) return nullptr;
  char* const block = static_cast<char*>(pages) + offset;
  // One that starts on a page has nowhere to note its count, and keeps it.
  if (alignment < kPage) ++*count;
  if (offset == 0) return block;
  reinterpret_cast<Stagger*>(block)[-1] = {mapped, bytes, count, Stagger::sealFor(block)};
  noteOwnPages(addressesOf(block, 0).begin, true);
  return block;
}

void release(void* block) {
  if (Stagger* stagger = Stagger::of(block)) {
    const size_t mapped = stagger->mapped;
    --*stagger->count;
    // A plain store before `free` could be left out.
    explicit_bzero(stagger, sizeof *stagger);
    noteOwnPages(addressesOf(block, 0).begin, false);
    block = static_cast<char*>(block) - (reinterpret_cast<size_t>(block) % kPage);
    if (mapped != 0) return void(munmap(block, mapped));
  }
  nextFree()(block);
}

void* resize(void* block, size_t bytes) {
  const Stagger* stagger = Stagger::of(block);
  if (stagger == nullptr) return nextRealloc()(block, bytes);
  void* moved = bytes != 0 ? nextMalloc()(bytes) : nullptr;
  if (moved != nullptr) std::memcpy(moved, block, std::min(bytes, stagger->bytes));
  if (moved != nullptr || bytes == 0) release(block);
  return moved;
}

/// Leaves large ones untouched, as `calloc` does.
void clearPages(void* block, size_t bytes) {
  constexpr size_t kLeastDropped = 1 << 20;
  const InsideRuntime inside;
  // The system's pages may be larger than ours, and the last may hold another block.
  const auto page = static_cast<size_t>(getpagesize());
  char* const start = static_cast<char*>(block);
  const size_t head = -reinterpret_cast<size_t>(block) % page;
  const size_t tail = (reinterpret_cast<size_t>(block) + bytes) % page;
  const bool isDropped =
      bytes >= kLeastDropped && madvise(start + head, bytes - head - tail, MADV_DONTNEED) == 0;
  std::memset(start, 0, isDropped ? head : bytes);
  if (isDropped) std::memset(start + bytes - tail, 0, tail);
}

bool isForProgram() { return !thisThread.isInRuntime() || thisThread.runsLoopBody; }
bool mustClear() { return areCleared.load(std::memory_order_relaxed) && isForProgram(); }

/// `plain` calls the next allocator. A signal's handler must not fault while that holds its locks.
template <class Plain>
void* allocate(size_t alignment, size_t bytes, Plain plain) {
  if (!isActive()) return plain();
  const bool clears = bytes != 0 && mustClear();
  if (deservesPages(bytes) && (alignment & (alignment - 1)) == 0) {
    void* block = allocatePages(alignment, bytes);
    if (clears && block != nullptr) clearPages(block, bytes);
    return noted(block);
  }
  const bool isPrograms = isForProgram();
  const InsideRuntime inside;
  void* block = plain();
  if (clears && block != nullptr) std::memset(block, 0, usableSize(block));
  return noted(block, isPrograms);
}

/// Once a block is freed, another thread may be given its address.
void end(void* block, bool isKept) {
  announceEnd(addressesOf(block, 0).begin, isKept);
  forget(addressesOf(block, 0).begin);
}

}  // namespace

extern "C" {

void* interposedMalloc(size_t bytes) {
  lookUpAllocator();
  return allocate(0, bytes, [=] { return nextMalloc()(bytes); });
}
void* interposedMemalign(size_t alignment, size_t bytes) {
  return allocate(alignment, bytes, [=] { return XMP_NEXT(memalign)(alignment, bytes); });
}
void* interposedAlignedAlloc(size_t alignment, size_t bytes) {
  return allocate(alignment, bytes, [=] { return XMP_NEXT(aligned_alloc)(alignment, bytes); });
}

void* interposedCalloc(size_t count, size_t size) {
  size_t bytes = 0;
  if (__builtin_mul_overflow(count, size, &bytes) || !deservesPages(bytes))
    return allocate(0, 0, [=] { return nextCalloc()(count, size); });
  void* block = allocatePages(0, bytes);
  if (block != nullptr) clearPages(block, bytes);
  return noted(block);
}

int interposedPosixMemalign(void** result, size_t alignment, size_t bytes) {
  int error = ENOMEM;
  void* block = allocate(alignment, alignment >= sizeof(void*) ? bytes : 0, [&] {
    void* made = nullptr;
    error = XMP_NEXT(posix_memalign)(&made, alignment, bytes);
    return made;
  });
  if (block == nullptr && error != 0) return error;
  *result = block;
  return 0;
}

void interposedFree(void* block) {
  if (!isActive()) return release(block);
  const InsideRuntime inside;
  end(block, false);
  release(block);
}

void* interposedRealloc(void* block, size_t bytes) {
  if (!isActive()) return resize(block, bytes);
  if (block == nullptr) return interposedMalloc(bytes);
  const size_t clearedFrom = mustClear() ? usableSize(block) : SIZE_MAX;
  const bool isPrograms = isForProgram();
  const InsideRuntime inside;
  end(block, true);
  void* moved = resize(block, bytes);
  if (moved != nullptr && bytes > clearedFrom)
    std::memset(static_cast<char*>(moved) + clearedFrom, 0, usableSize(moved) - clearedFrom);
  noted(moved == nullptr && bytes != 0 ? block : moved, isPrograms);
  return moved;
}

size_t interposedMallocUsableSize(void* block) { return usableSize(block); }

void* interposedMmap(void* pages, size_t bytes, int protection, int flags, int file, off_t offset) {
  if ((flags & MAP_FIXED) != 0 && !thisThread.isInRuntime())
    noteGuard(addressesOf(pages, static_cast<Index>(bytes)));
  return XMP_NEXT(mmap)(pages, bytes, protection, flags, file, offset);
}

int interposedMprotect(void* pages, size_t bytes, int protection) {
  if (!thisThread.isInRuntime() && protection != (PROT_READ | PROT_WRITE))
    noteGuard(addressesOf(pages, static_cast<Index>(bytes)));
  return XMP_NEXT(mprotect)(pages, bytes, protection);
}
}

XMP_INTERPOSE(interposedMalloc, malloc, "2.2.5")
XMP_INTERPOSE(interposedCalloc, calloc, "2.2.5")
XMP_INTERPOSE(interposedMemalign, memalign, "2.2.5")
XMP_INTERPOSE(interposedAlignedAlloc, aligned_alloc, "2.16")
XMP_INTERPOSE(interposedPosixMemalign, posix_memalign, "2.2.5")
XMP_INTERPOSE(interposedFree, free, "2.2.5")
XMP_INTERPOSE(interposedRealloc, realloc, "2.2.5")
XMP_INTERPOSE(interposedMallocUsableSize, malloc_usable_size, "2.2.5")
XMP_INTERPOSE(interposedMmap, mmap, "2.2.5")
XMP_INTERPOSE(interposedMmap, mmap64, "2.2.5")
XMP_INTERPOSE(interposedMprotect, mprotect, "2.2.5")

}  // namespace xmp::blocks
