// The figures of XMP_REPORT, and their text. Those of different nodes add up.
#pragma once

#include <array>
#include <map>
#include <set>
#include <string>
#include <vector>

#include "abi.h"
#include "base/interval.h"

namespace xmp {

/// What one worker has done in a loop that steals. A device's are the sums over its groups.
struct WorkerTotals {
  Index iterations = 0;
  Index tasks = 0;  ///< Spawned calls.
  Index steals = 0;
  Index stealsAcross = 0;  ///< Those from another device, or between a device and the CPU workers.
  Index launches = 0;

  WorkerTotals& operator+=(const WorkerTotals& other) {
    return *this = {iterations + other.iterations, tasks + other.tasks, steals + other.steals,
                    stealsAcross + other.stealsAcross, launches + other.launches};
  }
};
/// A kind, a number, and 1 or 2 for a half of a device.
using WorkerName = std::tuple<std::string, int, int>;

/// What one device loop has done on one node, or on all.
struct LoopTotals {
  Index calls = 0;
  double seconds = 0;
  Index cpu = 0;                     ///< Iterations of the outermost independent loop, by kind of worker.
  std::array<Index, 3> onDevices{};  ///< By DeviceKind.
  Index callsInOrder =
      0;  ///< Those in which one thread ran it as host code. Their iterations count as the CPU's.
  Index callsWithOpenMp = 0;         ///< The same for OpenMP's threads.
  std::set<std::string> stealing{};  ///< Where tasks changed hands, if its workers steal.
  std::map<WorkerName, WorkerTotals> workers{};

  Index iterations() const { return cpu + onDevices[0] + onDevices[1] + onDevices[2]; }
  LoopTotals& operator+=(const LoopTotals& other);
};

/// The bytes of one array that one node has moved, or all have.
struct Traffic {
  Index toDevices = 0;
  Index fromDevices = 0;
  Index betweenDevices = 0;
  Index mpi = 0;  ///< Sent to other nodes.

  Traffic& operator+=(const Traffic& other);
};
using TrafficByArray = std::map<const xmp_rt_label*, Traffic>;

/// What host code has cost, in bytes: those that it fetched from devices, and those of their copies that it
/// outdated.
struct HostTraffic {
  Index fetched = 0;
  Index outdated = 0;

  HostTraffic& operator+=(const HostTraffic& other) {
    return *this = {fetched + other.fetched, outdated + other.outdated};
  }
};

struct Report {
  std::map<std::pair<std::string, int>, LoopTotals> loops;              ///< By file and line.
  std::map<std::tuple<std::string, int, std::string>, Traffic> arrays;  ///< By file, line and name.
  std::map<std::string, HostTraffic> hostCode;                          ///< By function.
  Index waits = 0;                                                      ///< Of the host, for devices.
};

std::string encode(const Report& report);
Report decode(const std::string& bytes);

/// Both take one report for each rank.
std::string formatJson(const std::vector<Report>& ranks);
std::string formatTable(const std::vector<Report>& ranks);

}  // namespace xmp
