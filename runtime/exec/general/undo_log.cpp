#include "exec/general/undo_log.h"

namespace xmp {

void UndoLog::save(Interval bytes) {
  memory_.acquire(bytes, XMP_RT_READ);
  saved_.emplace_back(bytes, std::vector(pointerTo(bytes.begin), pointerTo(bytes.end)));
}

void UndoLog::restore() const {
  for (const auto& [bytes, values] : saved_) {
    memory_.acquire(bytes, XMP_RT_WRITE);
    // The bounds of a write may take in bytes that are read-only, or that another thread uses.
    char* now = pointerTo(bytes.begin);
    for (size_t at = 0; at < values.size(); ++at)
      if (now[at] != values[at]) now[at] = values[at];
  }
}

}  // namespace xmp
