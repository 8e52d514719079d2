// Which pages can be read.
#include <cstdio>
#include <fstream>

#include "memory/blocks/blocks.h"

namespace xmp::blocks {

Interval readableAround(Index address) {
  std::ifstream mappings("/proc/self/maps");
  Interval stretch;
  for (std::string line; std::getline(mappings, line);) {
    size_t begin = 0;
    size_t end = 0;
    char permission = '-';
    std::sscanf(line.c_str(), "%zx-%zx %c", &begin, &end, &permission);
    if (permission != 'r') continue;
    if (static_cast<Index>(begin) != stretch.end) {
      if (stretch.contains(address)) break;
      stretch.begin = static_cast<Index>(begin);
    }
    stretch.end = static_cast<Index>(end);
  }
  return stretch.contains(address) ? stretch : Interval();
}

}  // namespace xmp::blocks
