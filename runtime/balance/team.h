// What the balancer knows of the workers, and of a loop, before anything has run.
#pragma once

#include <algorithm>
#include <vector>

#include "base/interval.h"

namespace xmp {

/// GPUs differ so much, and so do their kernels, that a guess at one's speed can be off by this factor.
inline constexpr double kGpuDoubt = 64;
/// A CPU thread's time for a whole grain of iterations, over that for a single one, is at most about this.
inline constexpr double kMostGrainCost = 4;

/// A CPU thread or a device, as the balancer sees it.
struct Worker {
  int device = -1;       ///< -1: a CPU thread.
  double latency = 0;    ///< The seconds that a share with no work takes.
  double guess = 1;      ///< Its speed over a CPU thread's, until it is measured.
  bool isSpare = false;  ///< Its core drives a device, so it works only while no device does.
  double doubt = 4;      ///< The factor by which a device's guess may be off, either way.
  Index resident = 0;    ///< The threads that fill a GPU, which takes about as long for fewer.
  bool isPeer = false;   ///< It is another node's CPU workers, which are like the threads but far from them.

  bool isDevice() const { return device >= 0; }
  bool isGpu() const { return resident > 0; }
  /// Whether the two seem to be GPUs of one model.
  bool isSameModelAs(const Worker& other) const {
    return isGpu() && resident == other.resident && guess == other.guess;
  }
};

/// The workers that may run a loop: the CPU threads, then the devices. Their shares lie in that order.
using Team = std::vector<Worker>;

inline Team teamOfThreads(int count) {
  constexpr double kThreadLatency = 2e-6;
  Team team;
  for (int thread = 0; thread < count; ++thread)
    team.push_back({-1, thread == 0 ? 0 : kThreadLatency * (1 + (thread / 16.0))});
  return team;
}

/// What a loop's footprint tells before its first call.
struct LoopShape {
  double width = 1;          ///< The device threads of an iteration.
  Index bytes = 0;           ///< What all iterations read.
  Index iterationBytes = 0;  ///< What one reads.
  double uploadSeconds = 0;  ///< Of `bytes`, if devices have the last iteration's data but not the sample's.
  bool isOnDevices = false;  ///< Devices have the sample's data, and the host lacks some.

  /// The iteration to sample. CPU threads take the first ones, so devices that have its data have most.
  static Index sampleOf(Index count) { return count / 8; }
  /// Of what this part of the iterations reads: the part that any iteration does.
  double commonPartOf(double iterations) const {
    const auto common = static_cast<double>(iterationBytes);
    return common / std::max(common + (iterations * static_cast<double>(bytes - iterationBytes)), 1.0);
  }
  /// The iterations that fill a worker.
  double fillOf(const Worker& worker) const { return static_cast<double>(worker.resident) / width; }
  /// A guess at what the CPU threads need for the whole loop if only memory holds them back.
  double streamSeconds() const { return static_cast<double>(bytes) / 64e9; }
  /// A generous guess at the shortest chunk of a CPU thread, whose neighbours compete for memory.
  double threadSeconds(long threads) const {
    return static_cast<double>(iterationBytes) / std::min(4e9, 128e9 / static_cast<double>(threads));
  }
};

inline long threadsOf(const Team& team) { return std::ranges::count(team, false, &Worker::isDevice); }

}  // namespace xmp
