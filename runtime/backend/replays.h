#pragma once

#include <map>
#include <span>

#include "backend/commands.h"
#include "backend/starpu/worker.h"

namespace xmp {

/// Keeps track of the runs of kernels that a device starts as one command: see Driver::replay(). Each kernel
/// is still a task of its own, but they all end together. Only for the device's own thread.
class Replays {
 public:
  using Job = Commands::Job;
  /// So StarPU has room for the first task of the next run, which starts it, while a run is under way.
  static constexpr size_t kLength = StarPuWorker::kDepth - 1;
  struct Span {
    double start = 0, end = 0;
  };

  /// Whether it is a lone kernel that was short last time, so that nothing waits much longer for its run.
  bool suits(const Job& job) const;
  /// All of these suit, and have just been started.
  void add(std::span<const Job* const> run);
  /// Whether an earlier job's command has started this one.
  bool follows(const Job& job) const;
  /// For each kernel as it ends, with the time that its own command took. Returns its part of its run's time,
  /// in proportion to what the kernels took before.
  Span finish(const Job& job, Span taken);

 private:
  using Kind = std::pair<const xmp_rt_kernel*, Index>;  ///< With its number of iterations.
  struct Part {
    bool isFirst = false;
    double fraction = 0;
  };
  static Kind kindOf(const Job& job);

  std::map<Kind, double> seconds_;
  std::map<long, Part> parts_;  ///< By the job's serial number.
  double runSeconds_ = 0, nextStart_ = 0;
};

}  // namespace xmp
