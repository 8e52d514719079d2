#include "pgas/indirect/inspector.h"

namespace xmp::indirect {

Inspector::Inspector(const Description& loop, Plan& plan, int readingCount, const Protection& protection)
    : readings(readingCount, protection), loop_(loop), plan_(plan) {
  for (int use = 0; use < std::ssize(loop.uses); ++use) {
    std::vector<Index>& room =
        rooms_.emplace_back(Plan::kBatch * (1 + loop.uses[use].depth + loop.axesOf(use)));
    notes_.push_back({room.data(), std::to_address(room.end())});
  }
}

void Inspector::takeNotes(xmp_rt_notes& notes) {
  const auto use = static_cast<int>(&notes - notes_.data());
  Index* const first = rooms_[use].data();
  plan_.note(loop_, use, {first, std::exchange(notes.next, first)});
}

void Inspector::endPass() {
  for (size_t use = 0; use < notes_.size(); ++use) {
    if (loop_.channels[loop_.uses[use].channel].level != plan_.level) continue;
    takeNotes(notes_[use]);
    plan_.reaches[use].close();
  }
  plan_.iterations = std::exchange(progress_, {}).iterations;
}

}  // namespace xmp::indirect
