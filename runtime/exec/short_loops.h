#pragma once

#include <array>
#include <cstddef>
#include <unordered_map>
#include <vector>

#include "balance/contest.h"
#include "base/report/report.h"

namespace xmp {

class Workers;

/// Runs the launches that are too short to repay planning: at once, on as many CPU workers as they can keep
/// busy. It knows them by the time that the same kernel has lately taken for its work.
class ShortLoops {
 public:
  explicit ShortLoops(Workers& workers) : workers_(workers) {}

  /// False if the launch needs planning. It takes no lock and allocates nothing, unless it uses other
  /// threads.
  bool run(const xmp_rt_launch& request);
  /// A launch has just been planned and started.
  void observe(const xmp_rt_site& site, const xmp_rt_launch& request);

 private:
  struct Pace {
    double seconds = 0;      ///< Of one thread, for a unit of work.
    double mostSeconds = 0;  ///< Of a launch that needs no planning.
    int callsLeft = 0;       ///< Until one is planned again, which may find that devices have started.
    LoopTotals* totals = nullptr;
    /// If the threads would write to the same rows: whether one thread is faster than all. Otherwise null.
    Contest* contest = nullptr;
  };

  Pace& paceOf(const xmp_rt_kernel& kernel);
  /// Returns the part of the work that the calling thread has done, and the seconds that that took.
  std::pair<double, double> runOnThreads(const xmp_rt_launch& request, int threads);

  Workers& workers_;
  std::unordered_map<const xmp_rt_kernel*, Pace> paces_;
  /// By a kernel's address. The division in a look-up of `paces_` would show.
  std::array<std::pair<const xmp_rt_kernel*, Pace*>, 61> recent_{};
  std::unordered_map<const xmp_rt_kernel*, Contest> contests_;
  std::vector<std::max_align_t> records_;
};

}  // namespace xmp
