#pragma once

#include <map>

#include "check/access.h"
#include "check/watched.h"

namespace xmp {

/// Finds a read of a variable that the compiler has made private, in the belief that nothing reads its last
/// value. Assignments to a variable have no probes, so its value is replaced by a mark that they remove.
class DroppedValues {
 public:
  void drop(const Watched& variable, const xmp_rt_site& loop);
  /// Ends the job if it reads a mark.
  void note(const Access& access) const;

 private:
  std::map<Index, const xmp_rt_site*> loops_;  ///< By the address of a number.
};

}  // namespace xmp
