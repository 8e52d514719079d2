// Stands before the process's allocator, and notes each of its blocks.
//
// The names are exported only under the C library's versions, and not as defaults. So the loader binds calls
// to them, but the linker does not take the runtime for a library that every program needs.
#include <dlfcn.h>
#include <malloc.h>
#include <sys/mman.h>

#include <atomic>
#include <cstdlib>

#include "memory/blocks/blocks.h"

namespace {

/// The definition that follows ours. It is needed before any constructor has run.
#define XMP_NEXT(name)                                                                   \
  [] {                                                                                   \
    static constinit std::atomic<void*> next = nullptr;                                  \
    if (next.load(std::memory_order_relaxed) == nullptr) next = dlsym(RTLD_NEXT, #name); \
    return reinterpret_cast<decltype(&::name)>(next.load(std::memory_order_relaxed));    \
  }()

void* noted(void* block) {
  if (block != nullptr && xmp::blocks::isActive())
    xmp::blocks::note(xmp::addressesOf(block, static_cast<xmp::Index>(malloc_usable_size(block))));
  return block;
}

void forget(void* block) { xmp::blocks::forget(reinterpret_cast<xmp::Index>(block)); }

}  // namespace

extern "C" {

void* interposedMalloc(size_t bytes) { return noted(XMP_NEXT(malloc)(bytes)); }
void* interposedCalloc(size_t count, size_t bytes) { return noted(XMP_NEXT(calloc)(count, bytes)); }
void* interposedMemalign(size_t alignment, size_t bytes) {
  return noted(XMP_NEXT(memalign)(alignment, bytes));
}
void* interposedAlignedAlloc(size_t alignment, size_t bytes) {
  return noted(XMP_NEXT(aligned_alloc)(alignment, bytes));
}

int interposedPosixMemalign(void** block, size_t alignment, size_t bytes) {
  const int error = XMP_NEXT(posix_memalign)(block, alignment, bytes);
  if (error == 0) noted(*block);
  return error;
}

// Once a block is freed, another thread may be given its address.
void interposedFree(void* block) {
  forget(block);
  XMP_NEXT(free)(block);
}

void* interposedRealloc(void* block, size_t bytes) {
  forget(block);
  void* moved = XMP_NEXT(realloc)(block, bytes);
  noted(moved == nullptr && bytes != 0 ? block : moved);
  return moved;
}

int interposedMprotect(void* pages, size_t bytes, int protection) {
  if ((protection & PROT_WRITE) == 0)
    xmp::blocks::noteGuard(xmp::addressesOf(pages, static_cast<xmp::Index>(bytes)));
  return XMP_NEXT(mprotect)(pages, bytes, protection);
}
}

__asm__(R"(
  .symver interposedMalloc, malloc@GLIBC_2.2.5
  .symver interposedCalloc, calloc@GLIBC_2.2.5
  .symver interposedMemalign, memalign@GLIBC_2.2.5
  .symver interposedAlignedAlloc, aligned_alloc@GLIBC_2.16
  .symver interposedPosixMemalign, posix_memalign@GLIBC_2.2.5
  .symver interposedFree, free@GLIBC_2.2.5
  .symver interposedRealloc, realloc@GLIBC_2.2.5
  .symver interposedMprotect, mprotect@GLIBC_2.2.5
)");
