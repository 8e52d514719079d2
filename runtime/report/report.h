#pragma once

#include <map>
#include <string>
#include <vector>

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

/// By file and line.
using Report = std::map<std::pair<std::string, int>, LoopTotals>;

std::string encode(const Report& report);
Report decode(const std::string& bytes);

/// Both take one report for each rank.
std::string formatJson(const std::vector<Report>& ranks);
std::string formatTable(const std::vector<Report>& ranks);

}  // namespace xmp
