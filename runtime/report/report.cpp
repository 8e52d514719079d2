#include "report/report.h"

#include <fmt/core.h>

#include <nlohmann/json.hpp>

namespace xmp {

NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE(LoopTotals, calls, seconds, cpu, cuda, opencl)

namespace {

Report sum(const std::vector<Report>& ranks) {
  Report total;
  for (const Report& rank : ranks)
    for (const auto& [place, loop] : rank) total[place] += loop;
  return total;
}

}  // namespace

LoopTotals& LoopTotals::operator+=(const LoopTotals& other) {
  calls += other.calls;
  seconds += other.seconds;
  cpu += other.cpu;
  cuda += other.cuda;
  opencl += other.opencl;
  return *this;
}

std::string encode(const Report& report) {
  std::string bytes;
  nlohmann::json::to_cbor(report, bytes);
  return bytes;
}

Report decode(const std::string& bytes) { return nlohmann::json::from_cbor(bytes).get<Report>(); }

std::string formatJson(const std::vector<Report>& ranks) {
  using Json = nlohmann::ordered_json;
  Json loops = Json::array();
  for (const auto& [place, loop] : sum(ranks))
    loops.push_back({{"file", place.first},
                     {"line", place.second},
                     {"calls", loop.calls},
                     {"seconds", loop.seconds},
                     {"iterations", {{"cpu", loop.cpu}, {"cuda", loop.cuda}, {"opencl", loop.opencl}}}});
  return Json{{"ranks", ranks.size()}, {"loops", loops}}.dump(2, ' ', false, Json::error_handler_t::replace) +
         "\n";
}

std::string formatTable(const std::vector<Report>& ranks) {
  constexpr size_t kMostRanksListed = 8;
  std::string table = fmt::format("{:>5} {:>8} {:>10} {:>12} {:>12} {:>12}  {}\n", "rank", "calls", "seconds",
                                  "cpu", "cuda", "opencl", "loop");
  for (const auto& total : sum(ranks)) {
    const auto& place = total.first;
    const auto addRow = [&](const std::string& rank, const LoopTotals& loop) {
      table += fmt::format("{:>5} {:>8} {:>10.4f} {:>12} {:>12} {:>12}  {}:{}\n", rank, loop.calls,
                           loop.seconds, loop.cpu, loop.cuda, loop.opencl, place.first, place.second);
    };
    for (size_t rank = 0; ranks.size() > 1 && ranks.size() <= kMostRanksListed && rank < ranks.size(); ++rank)
      if (ranks[rank].contains(place)) addRow(std::to_string(rank), ranks[rank].at(place));
    addRow("all", total.second);
  }
  return table;
}

}  // namespace xmp
