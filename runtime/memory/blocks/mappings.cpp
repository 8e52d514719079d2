// What the kernel says of the process's pages.
#include <sys/syscall.h>
#include <unistd.h>

#include <array>
#include <cerrno>
#include <cstdio>
#include <fstream>

#include "memory/blocks/blocks.h"

namespace xmp::blocks {
namespace {

/// Calls `visit` with each mapping's addresses and permissions, in ascending order, until it returns true.
template <class Visit>
void findMapping(Visit visit) {
  std::ifstream mappings("/proc/self/maps");
  for (std::string line; std::getline(mappings, line);) {
    size_t begin = 0;
    size_t end = 0;
    std::array<char, 4> permissions{};
    std::sscanf(line.c_str(), "%zx-%zx %4c", &begin, &end, permissions.data());
    if (visit(Interval{static_cast<Index>(begin), static_cast<Index>(end)}, permissions)) return;
  }
}

}  // namespace

Mapping mappingAround(Index address) {
  Mapping found;
  findMapping([&](Interval bytes, const std::array<char, 4>& permissions) {
    if (bytes.contains(address)) found = {bytes, permissions.back() == 's', permissions[2] == 'x'};
    return address < bytes.end;
  });
  return found;
}

Interval readableAround(Index address, const std::function<bool(Interval)>& isOnlyClosed) {
  // This is far quicker than the list, and most numbers that are taken for pointers lead nowhere.
  if (unsigned char state = 0;
      syscall(SYS_mincore, address / getpagesize() * getpagesize(), 1, &state) != 0 && errno == ENOMEM)
    return {};
  Interval stretch;
  findMapping([&](Interval bytes, const std::array<char, 4>& permissions) {
    if (permissions.front() != 'r' && !isOnlyClosed(bytes)) return false;
    if (bytes.begin != stretch.end) {
      if (stretch.contains(address)) return true;
      stretch.begin = bytes.begin;
    }
    stretch.end = bytes.end;
    return false;
  });
  return stretch.contains(address) ? stretch : Interval();
}

}  // namespace xmp::blocks
