// For functions that stand before a library's own.
//
// Their names are exported only under the library's versions, and not as defaults. So the loader binds calls
// to them, but the linker does not take the runtime for a library that every program needs.
#pragma once

#include <dlfcn.h>

#include <atomic>

/// The definition that follows ours, as a pointer of some type. It is needed before any constructor has run.
#define XMP_NEXT_AS(Type, name)                                                          \
  [] {                                                                                   \
    static constinit std::atomic<void*> next = nullptr;                                  \
    if (next.load(std::memory_order_relaxed) == nullptr) next = dlsym(RTLD_NEXT, #name); \
    return reinterpret_cast<Type>(next.load(std::memory_order_relaxed));                 \
  }()
#define XMP_NEXT(name) XMP_NEXT_AS(decltype(&::name), name)

/// Exports a function with C linkage in place of the C library's of that name and version.
#if defined __SANITIZE_ADDRESS__ || defined __SANITIZE_THREAD__
// A sanitizer calls such functions as it starts, when no code that it has instrumented can run yet.
#define XMP_INTERPOSE(own, name, version)
#elif defined __aarch64__
// Its C library began with 2.17, which has all that is older.
#define XMP_INTERPOSE(own, name, version)                                                             \
  __asm__(                                                                                            \
      ".set .Lis_older, 0\n"                                                                          \
      ".irp older, 2.2.5, 2.3, 2.3.2, 2.3.4, 2.4, 2.5, 2.6, 2.7, 2.9, 2.10, 2.12, 2.14, 2.15, 2.16\n" \
      ".ifc \\older," version                                                                         \
      "\n.set .Lis_older, 1\n.endif\n.endr\n"                                                         \
      ".if .Lis_older\n.symver " #own ", " #name                                                      \
      "@GLIBC_2.17\n"                                                                                 \
      ".else\n.symver " #own ", " #name "@GLIBC_" version "\n.endif");
#else
#define XMP_INTERPOSE(own, name, version) __asm__(".symver " #own ", " #name "@GLIBC_" version);
#endif
