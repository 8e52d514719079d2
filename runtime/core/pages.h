#pragma once

#include <fmt/core.h>
#include <sys/mman.h>

#include "core/messages.h"
#include "layout/interval.h"

namespace xmp {

/// Zeroed pages, each placed by whoever touches it first.
class Pages {
 public:
  Pages(const xmp_rt_site* site, Index bytes)
      : skew_(nextSkew()),
        bytes_(skew_ + bytes + 1),
        start_(mmap(nullptr, bytes_, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0)) {
    if (start_ == MAP_FAILED) fail(site, fmt::format("cannot allocate {} bytes for this array", bytes));
    madvise(start_, bytes_, MADV_HUGEPAGE);
  }
  ~Pages() { munmap(start_, bytes_); }
  Pages(const Pages&) = delete;
  Pages& operator=(const Pages&) = delete;

  char* data() const { return static_cast<char*>(start_) + skew_; }

 private:
  /// Arrays that start at the same place in a page compete for the same cache sets.
  static Index nextSkew() {
    static Index made = 0;
    return made++ * 5 % 16 * 256;
  }

  Index skew_;
  size_t bytes_;
  void* start_;
};

}  // namespace xmp
