#pragma once

#include <functional>
#include <map>

#include "layout/interval.h"

namespace xmp {

/// The communications that `async` clauses have started.
class Asyncs {
 public:
  struct Operation {
    std::function<bool()> hasArrived;
    std::function<void()> finish;
    std::vector<Interval> memory{};  ///< The arrays that it uses.
  };

  /// With an absent identifier, finishes it at once.
  void add(Index id, Operation operation);
  void finish(Index id);
  void finishAll();
  /// Those that use some of these bytes.
  void finishAll(Interval bytes);
  /// Finishes them if that takes no waiting.
  bool tryToFinish(Index id);

 private:
  std::multimap<Index, Operation> pending_;
};

}  // namespace xmp
