#include "base/report/report.h"

#include <fmt/format.h>

#include <nlohmann/json.hpp>

namespace xmp {

NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE(WorkerTotals, iterations, tasks, steals, stealsAcross, launches)
NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE(LoopTotals, calls, seconds, cpu, onDevices, callsInOrder, callsWithOpenMp,
                                   stealing, workers)
NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE(Traffic, toDevices, fromDevices, betweenDevices, mpi)
NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE(HostTraffic, fetched, outdated)
NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE(Report, loops, arrays, hostCode, waits)

namespace {

Report sum(const std::vector<Report>& ranks) {
  Report total;
  for (const Report& rank : ranks) {
    for (const auto& [place, loop] : rank.loops) total.loops[place] += loop;
    for (const auto& [place, traffic] : rank.arrays) total.arrays[place] += traffic;
    for (const auto& [function, traffic] : rank.hostCode) total.hostCode[function] += traffic;
    total.waits += rank.waits;
  }
  return total;
}

std::vector<std::pair<std::string, HostTraffic>> costliestHostCode(const Report& report) {
  constexpr size_t kMostListed = 10;
  std::vector<std::pair<std::string, HostTraffic>> list(report.hostCode.begin(), report.hostCode.end());
  std::ranges::stable_sort(list, std::greater(),
                           [](const auto& each) { return each.second.fetched + each.second.outdated; });
  list.resize(std::min(list.size(), kMostListed));
  return list;
}

std::string spelled(const WorkerName& name) {
  const auto& [kind, number, half] = name;
  return fmt::format("{}:{}{}", kind, number, half != 0 ? fmt::format("/{}", half) : "");
}

std::string stealingTable(const Report& all) {
  std::string table;
  for (const auto& [place, loop] : all.loops) {
    if (loop.workers.empty()) continue;
    constexpr const char* kRow = "{:>12} {:>12} {:>14} {:>10} {:>10} {:>10}\n";
    table += fmt::format("\n{}:{} steals {}\n", place.first, place.second, fmt::join(loop.stealing, "; "));
    table += fmt::format(kRow, "worker", "iterations", "tasks", "steals", "across", "launches");
    for (const auto& [name, each] : loop.workers)
      table += fmt::format(kRow, spelled(name), each.iterations, each.tasks, each.steals, each.stealsAcross,
                           each.launches);
  }
  return table;
}

}  // namespace

LoopTotals& LoopTotals::operator+=(const LoopTotals& other) {
  calls += other.calls;
  seconds += other.seconds;
  cpu += other.cpu;
  for (size_t kind = 0; kind < onDevices.size(); ++kind) onDevices[kind] += other.onDevices[kind];
  callsInOrder += other.callsInOrder;
  callsWithOpenMp += other.callsWithOpenMp;
  stealing.insert(other.stealing.begin(), other.stealing.end());
  for (const auto& [name, totals] : other.workers) workers[name] += totals;
  return *this;
}

Traffic& Traffic::operator+=(const Traffic& other) {
  toDevices += other.toDevices;
  fromDevices += other.fromDevices;
  betweenDevices += other.betweenDevices;
  mpi += other.mpi;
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
  const Report total = sum(ranks);
  Json arrays = Json::array();
  for (const auto& [place, traffic] : total.arrays)
    arrays.push_back({{"name", std::get<2>(place)},
                      {"file", std::get<0>(place)},
                      {"line", std::get<1>(place)},
                      {"bytes",
                       {{"to_devices", traffic.toDevices},
                        {"from_devices", traffic.fromDevices},
                        {"between_devices", traffic.betweenDevices},
                        {"mpi", traffic.mpi}}}});
  Json hostCode = Json::array();
  for (const auto& [function, traffic] : costliestHostCode(total))
    hostCode.push_back(
        {{"function", function}, {"fetched", traffic.fetched}, {"outdated", traffic.outdated}});
  Json loops = Json::array();
  for (const auto& [place, loop] : total.loops) {
    const auto [cuda, opencl, remote] = loop.onDevices;
    loops.push_back(
        {{"file", place.first},
         {"line", place.second},
         {"calls", loop.calls},
         {"calls_in_order", loop.callsInOrder},
         {"calls_with_openmp", loop.callsWithOpenMp},
         {"seconds", loop.seconds},
         {"iterations", {{"cpu", loop.cpu}, {"cuda", cuda}, {"opencl", opencl}, {"remote", remote}}}});
    if (!loop.workers.empty()) loops.back()["stealing"] = fmt::format("{}", fmt::join(loop.stealing, "; "));
    for (const auto& [name, each] : loop.workers)
      loops.back()["workers"].push_back({{"worker", spelled(name)},
                                         {"iterations", each.iterations},
                                         {"tasks", each.tasks},
                                         {"steals", each.steals},
                                         {"steals_across", each.stealsAcross},
                                         {"launches", each.launches}});
  }
  return Json{{"ranks", ranks.size()},
              {"loops", loops},
              {"arrays", arrays},
              {"host_code", hostCode},
              {"waits", total.waits}}
             .dump(2, ' ', false, Json::error_handler_t::replace) +
         "\n";
}

std::string formatTable(const std::vector<Report>& ranks) {
  constexpr size_t kMostRanksListed = 8;
  const Report all = sum(ranks);
  const bool hasLenders =
      std::ranges::any_of(all.loops, [](const auto& each) { return each.second.onDevices[2] > 0; });
  const auto remoteCell = [&](const auto& value) { return hasLenders ? fmt::format(" {:>12}", value) : ""; };
  std::string table = fmt::format("{:>5} {:>8} {:>10} {:>12} {:>12} {:>12}{}  {}\n", "rank", "calls",
                                  "seconds", "cpu", "cuda", "opencl", remoteCell("remote"), "loop");
  for (const auto& total : all.loops) {
    const auto& place = total.first;
    const auto addRow = [&](const std::string& rank, const LoopTotals& loop) {
      const auto [cuda, opencl, remote] = loop.onDevices;
      table +=
          fmt::format("{:>5} {:>8} {:>10.4f} {:>12} {:>12} {:>12}{}  {}:{}{}\n", rank, loop.calls,
                      loop.seconds, loop.cpu, cuda, opencl, remoteCell(remote), place.first, place.second,
                      loop.callsInOrder > 0      ? fmt::format(" ({} in order)", loop.callsInOrder)
                      : loop.callsWithOpenMp > 0 ? fmt::format(" ({} with OpenMP)", loop.callsWithOpenMp)
                                                 : "");
    };
    for (size_t rank = 0; ranks.size() > 1 && ranks.size() <= kMostRanksListed && rank < ranks.size(); ++rank)
      if (ranks[rank].loops.contains(place)) addRow(std::to_string(rank), ranks[rank].loops.at(place));
    addRow("all", total.second);
  }
  table += stealingTable(all);
  if (!all.arrays.empty())
    table += fmt::format("\n{:>15} {:>15} {:>15} {:>15}  {}\n", "to devices", "from devices",
                         "between devices", "over MPI", "bytes of array");
  for (const auto& [place, traffic] : all.arrays)
    table += fmt::format("{:>15} {:>15} {:>15} {:>15}  {} ({}:{})\n", traffic.toDevices, traffic.fromDevices,
                         traffic.betweenDevices, traffic.mpi, std::get<2>(place), std::get<0>(place),
                         std::get<1>(place));
  if (!all.arrays.empty() && !all.hostCode.empty()) {
    table += fmt::format("\n{:>15} {:>15}  {}\n", "fetched", "outdated", "bytes, by host code in");
    for (const auto& [function, traffic] : costliestHostCode(all))
      table += fmt::format("{:>15} {:>15}  {}\n", traffic.fetched, traffic.outdated, function);
  }
  if (!all.arrays.empty() && all.waits > 0)
    table += fmt::format("\nwaits of the host for devices: {}\n", all.waits);
  return table;
}

}  // namespace xmp
