#pragma once

#include <map>
#include <string>
#include <vector>

#include "abi.h"
#include "layout/interval.h"

namespace xmp {

/// What one device loop has done on one node, or on all.
struct LoopTotals {
  Index calls = 0;
  double seconds = 0;
  Index cpu = 0;  ///< Iterations of the outermost independent loop, by kind of worker.
  Index cuda = 0;
  Index opencl = 0;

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

struct Report {
  std::map<std::pair<std::string, int>, LoopTotals> loops;              ///< By file and line.
  std::map<std::tuple<std::string, int, std::string>, Traffic> arrays;  ///< By file, line and name.
};

std::string encode(const Report& report);
Report decode(const std::string& bytes);

/// Both take one report for each rank.
std::string formatJson(const std::vector<Report>& ranks);
std::string formatTable(const std::vector<Report>& ranks);

}  // namespace xmp
