#pragma once

#include "check/replay.h"
#include "check/stale_shadows.h"
#include "comm/executing_set.h"

namespace xmp {

/// What a program built with `--check` keeps, on its main thread. Its device loops run as host code, where
/// every use of memory has a probe.
class Checker {
 public:
  Checker(Workers& workers, ExecutingSet& executing);

  void note(const Access& access, bool isDistributed);
  void beginLoop() { loops_.emplace_back(); }
  void endLoop();
  Races& races() { return loops_.back().races; }
  /// Ends a turn of the current device loop. False after the last.
  bool nextTurn();
  /// Whether a launch is that of the current replay, and not one from a file that is not checked.
  bool takesLaunch() const { return isLaunching() && loops_.back().replay->isWatching(); }
  Replay& replay() { return loops_.back().replay.value(); }

  /// At a directive that the executing nodes run without waiting for each other.
  void pass(const xmp_rt_site* site, bool startsLoop = false);
  /// Collective. `place` is for messages.
  void meet(const xmp_rt_site* site, const std::string& place, size_t arguments, const NodeSet& nodes);
  /// Collective, at exit.
  void finish();

  StaleShadows shadows;

 private:
  struct Loop {
    Races races;
    std::optional<Replay> replay;
  };
  bool isLaunching() const {
    return !loops_.empty() && loops_.back().replay && loops_.back().replay->isLaunch();
  }
  void tick(const std::string& place, bool startsLoop);

  Workers& workers_;
  ExecutingSet& executing_;
  std::deque<Loop> loops_;
  DroppedValues dropped_;
};

}  // namespace xmp
