#include "pgas/indirect/inspector.h"

#include <climits>

namespace xmp::indirect {

Inspector::Inspector(const Description& loop, Plan& plan, int readingCount, const Protection& protection)
    : readings(readingCount, protection), loop_(loop), plan_(plan) {
  for (int use = 0; use < std::ssize(loop.uses); ++use)
    rooms_.push_back({std::vector<Index>(Index{XMP_RT_MOST_NOTES} * loop.axesOf(use)),
                      std::vector((Index{XMP_RT_MOST_NOTES} + 1) * (2 + loop.uses[use].depth), LONG_MIN)});
}

Index* Inspector::takeNotes(int use, Index count, const Index* runs) {
  Index* const first = &rooms_[use].runs[2 + loop_.uses[use].depth];
  if (count > 0) plan_.note(loop_, use, count, subscriptsOf(use), {first, runs});
  return first;
}

void Inspector::endPass(Index iterations) {
  for (size_t use = 0; use < loop_.uses.size(); ++use)
    if (loop_.channels[loop_.uses[use].channel].level == plan_.level) plan_.reaches[use].close();
  plan_.iterationCount = iterations;
}

}  // namespace xmp::indirect
