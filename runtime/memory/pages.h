#pragma once

#include <sys/mman.h>
#include <unistd.h>

#include "base/interval.h"
#include "base/messages.h"
#include "memory/blocks/blocks.h"

namespace xmp {

/// Zeroed pages, each placed by whoever touches it first.
class Pages {
 public:
  /// `room` more bytes follow, which take no memory until they are used.
  Pages(const xmp_rt_site* site, Index bytes, Index room = 0) : room_(room) {
    // An array that fills a good part of a huge page gets whole ones, which must be aligned.
    constexpr Index kHugePage = 2 << 20;
    const Index unit = bytes >= kHugePage / 4 ? kHugePage : 1;
    const Index skew = nextSkew();
    bytes_ = (ceilDiv(skew + bytes + room, unit) + 1) * unit;
    start_ = mmap(nullptr, bytes_, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
    if (start_ == MAP_FAILED) fail(site, "cannot allocate {} bytes for this array", bytes);
    madvise(start_, bytes_, MADV_HUGEPAGE);
    const auto address = reinterpret_cast<Index>(start_);
    data_ = static_cast<char*>(start_) + ((ceilDiv(address, unit) * unit) - address) + skew;
    blocks::note(addressesOf(data_, bytes + room));
    blocks::noteOwnPages(addressesOf(data_, 0).begin, true);
  }
  ~Pages() {
    blocks::announceEnd(addressesOf(data_, 0).begin, false);
    blocks::noteOwnPages(addressesOf(data_, 0).begin, false);
    blocks::forget(addressesOf(data_, 0).begin);
    munmap(start_, bytes_);
  }
  Pages(Pages&&) = delete;

  char* data() const { return data_; }
  /// With the slack around the data.
  Interval mapped() const {
    return addressesOf(start_, ceilDiv(static_cast<Index>(bytes_), getpagesize()) * getpagesize());
  }
  /// Places one of some equal parts near the calling thread, and changes no byte. An array that would fill
  /// most of the free memory is left alone, since the program may mean to use only some of it.
  void touch(Index part, Index parts) const {
    const Index page = getpagesize();
    const Index pages = (static_cast<Index>(bytes_) - room_) / page;
    const Index first = part * pages / parts;
    if (pages < sysconf(_SC_AVPHYS_PAGES) / 2)
      madvise(static_cast<char*>(start_) + (first * page), (((part + 1) * pages / parts) - first) * page,
              MADV_POPULATE_WRITE);
  }

 private:
  /// Arrays that start at the same place in a page compete for the same cache sets.
  static Index nextSkew() {
    static Index made = 0;
    return made++ * 5 % 16 * 256;
  }

  size_t bytes_;
  Index room_;
  void* start_;
  char* data_;
};

}  // namespace xmp
