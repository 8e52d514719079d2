#pragma once

#include "device/execution.h"
#include "device/link.h"
#include "steal/market.h"
#include "steal/site.h"

namespace xmp {

/// The sites and the markets of one attempt at a loop that steals.
class Crew {
 public:
  /// CPU workers number `threads`. A device's stacks have room for at least `capacity` tasks.
  Crew(Workers& workers, const xmp_rt_launch& request, const Team& team, Link link, int threads,
       Index capacity);

  /// False if some device has no room for even one stack.
  bool fits() const { return fits_; }
  /// Of the smallest stack on a device.
  Index capacity() const;
  /// Runs all of `share`, whose data the workers have or are getting. False if a stack overflowed.
  bool run(Execution& execution, const Share& share, Call& call);
  /// Gives the call what each worker did.
  void account(Call& call) const;

 private:
  /// A device.
  struct Member {
    size_t worker = 0;
    Accelerator* device = nullptr;
    SiteShape shape;
    Index threads = 1;  ///< Of a group.
    std::deque<Site> sites{};
    size_t market = 0;
    Index launches = 0, loans = 0;  ///< The latter are batches that the host has brought it.
    double seconds = 0, lastSeconds = 0, finished = 0;

    DeviceAddress addressOf(size_t site) const;
  };

  bool enlist(size_t worker, Accelerator& device, Index capacity);
  void openMarkets(int threads);
  /// Queues a launch, between the copies of its sites' heads.
  void start(Member& member, Execution& execution, const Share& share, Call& call);
  void copyMarkets(bool toDevices, Call& call);
  bool hasWork(const Member& member) const;
  bool hasOverflowed() const;
  void runThroughHost(Execution& execution, const Share& share, Call& call);

  Workers& workers_;
  const xmp_rt_launch& request_;
  Link link_;
  bool fits_ = true;
  Index parts_ = 1;  ///< The sites of each device.
  std::deque<Member> members_;
  std::optional<Site> cpus_;
  std::vector<Market> markets_;
  std::deque<std::vector<long>> marketMemory_;
  std::vector<std::pair<double, double>> cpuTimes_;
};

}  // namespace xmp
