#pragma once

#include <cmath>
#include <functional>
#include <numeric>

#include "balance/dispenser.h"
#include "random.h"

namespace xmp {

/// A node with invented speeds, which runs plans in simulated time.
class SimulatedMachine {
 public:
  static constexpr double kThreadSpeed = 1e6;

  /// A device's speed is given over that of all the threads. The balancer is told none of them.
  SimulatedMachine(int threads, const std::vector<double>& devices) {
    for (int thread = 0; thread < threads; ++thread) {
      team.push_back({-1, thread == 0 ? 0 : 2e-6});
      speeds.push_back(kThreadSpeed);
    }
    for (const double speed : devices) {
      team.push_back({static_cast<int>(team.size()) - threads, 20e-6, 4.0 * threads});
      speeds.push_back(speed * threads * kThreadSpeed);
    }
  }

  /// The seconds of one call, which the balancer then observes.
  double run(Balancer& balancer, const Workload& workload, bool isDynamic = false) {
    last = balancer.plan({workload, 0, 1, isDynamic, moveSeconds});
    Observation observation{std::vector<Observation::Part>(team.size()), 0, last.isSettled};
    std::vector<double> clocks(team.size());
    if (last.isDispensed) {
      Dispenser dispenser(workload, team, last, {1, 1, isDynamic && !workload.hasCosts()});
      std::vector<size_t> busy(team.size());
      std::iota(busy.begin(), busy.end(), 0);
      while (!busy.empty()) {
        const size_t worker = *std::ranges::min_element(busy, {}, [&](size_t each) { return clocks[each]; });
        const Interval chunk = dispenser.take(worker, clocks[worker]);
        if (chunk.empty()) std::erase(busy, worker);
        clocks[worker] += work(worker, chunk, workload, observation.parts[worker]);
        chunks += chunk.empty() ? 0 : 1;
      }
      for (const Interval left : dispenser.leftovers())
        clocks[0] += work(0, left, workload, observation.parts[0]);
    } else {
      for (size_t worker = 0; worker < team.size(); ++worker)
        clocks[worker] = work(worker, last.shares[worker], workload, observation.parts[worker]);
    }
    done = 0;
    offloaded = 0;
    for (size_t worker = 0; worker < team.size(); ++worker) {
      done += observation.parts[worker].work / workload.total();
      offloaded += team[worker].isDevice() ? observation.parts[worker].work / workload.total() : 0;
    }
    observation.download = offloaded * workload.total() * downloadCost;
    balancer.observe(observation);
    return std::ranges::max(clocks) + observation.download;
  }

  /// The mean seconds at the best ratio of a sweep, each side being divided by its workers' true speeds.
  double best(const Workload& workload) {
    double threads = 0;
    double devices = 0;
    for (size_t worker = 0; worker < team.size(); ++worker)
      (team[worker].isDevice() ? devices : threads) += trueSpeed(worker);
    std::vector<double> ratios{0, 1};
    for (int step = -10; step <= 10; ++step)
      ratios.push_back(devices / (devices + (threads * std::pow(1.03, step))));
    double least = INFINITY;
    for (const double ratio : ratios) {
      std::vector<double> fractions;
      for (size_t worker = 0; worker < team.size(); ++worker)
        fractions.push_back(trueSpeed(worker) *
                            (team[worker].isDevice() ? ratio / devices : (1 - ratio) / threads));
      const auto shares = workload.divide({0, workload.count()}, fractions);
      const int calls = noise > 0 ? 400 : 1;
      double total = 0;
      for (int call = 0; call < calls; ++call) {
        double longest = 0;
        Observation::Part ignored;
        for (size_t worker = 0; worker < team.size(); ++worker)
          longest = std::max(longest, work(worker, shares[worker], workload, ignored));
        total += longest + (ratio * workload.total() * downloadCost);
      }
      least = std::min(least, total / calls);
    }
    return least;
  }

  Team team;
  std::vector<double> speeds;
  double noise = 0;                         ///< Each time is off by up to this part.
  double uploadCost = 0, downloadCost = 0;  ///< The seconds, in every call, for a unit of the devices' work.
  double moveSeconds = 0;
  std::function<double(Interval)> trueWork;  ///< Where the workload is wrong about it.

  Plan last;
  double done = 0, offloaded = 0;  ///< Parts of the last call's work.
  int chunks = 0;

 private:
  double trueSpeed(size_t worker) const {
    return 1 / ((1 / speeds[worker]) + (team[worker].isDevice() ? uploadCost : 0));
  }

  double work(size_t worker, Interval chunk, const Workload& workload, Observation::Part& part) {
    if (chunk.empty()) return 0;
    const double jitter = 1 + (noise * random_.between(-1000, 1000) / 1000);
    const double seconds = jitter * (trueWork ? trueWork(chunk) : workload.of(chunk)) / speeds[worker];
    const double upload = team[worker].isDevice() ? workload.of(chunk) * uploadCost : 0;
    part.work += workload.of(chunk);
    part.seconds += seconds;
    part.upload += upload;
    return team[worker].latency + seconds + upload;
  }

  Random random_;
};

}  // namespace xmp
