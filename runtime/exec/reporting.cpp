#include "exec/reporting.h"

#include <unistd.h>

#include <cerrno>
#include <cstring>
#include <filesystem>
#include <fstream>

#include "base/messages.h"
#include "base/report/trace.h"
#include "comm/world.h"

namespace xmp {
namespace {

[[noreturn]] void failToWrite(const char* variable, const std::string& path, int error = errno) {
  fail(nullptr, "{}: cannot write '{}': {}", variable, path, std::strerror(error));
}

void writeFile(const char* variable, const std::string& path, const std::string& text) {
  if (!(std::ofstream(path) << text << std::flush)) failToWrite(variable, path);
}

}  // namespace

void settleOutputPaths(Settings& settings) {
  namespace fs = std::filesystem;
  for (const auto& [variable, path] :
       {std::pair("XMP_REPORT", &settings.reportPath), {"XMP_TRACE", &settings.tracePath}}) {
    if (path->empty()) continue;
    std::error_code ignored;
    const fs::path file = fs::absolute(*path, ignored);
    if (fs::is_directory(file, ignored)) failToWrite(variable, *path, EISDIR);
    if (access((fs::exists(file, ignored) ? file : file.parent_path() / ".").c_str(), W_OK) != 0)
      failToWrite(variable, *path);
    *path = file;
  }
}

void writeReport(const Workers& workers, const std::set<const xmp_rt_site*>& profiled) {
  Report mine;
  mine.hostCode = workers.blame.totals();
  mine.waits = workers.memory.graph.waits();
  for (const auto& [site, totals] : workers.calls.totals()) mine.loops[{site->file, site->line}] += totals;
  for (const auto& [label, traffic] : workers.memory.traffic)
    mine.arrays[{label->site.file, label->site.line, asTheUserNames(label->name)}] += traffic;
  std::vector<Report> ranks;
  for (const std::string& bytes : world::gather(encode(mine))) ranks.push_back(decode(bytes));
  if (world::rank() != 0) return;
  if (!workers.settings.reportPath.empty())
    writeFile("XMP_REPORT", workers.settings.reportPath, formatJson(ranks));
  if (!workers.settings.reportTable) {
    std::set<std::pair<std::string, int>> wanted;
    for (const xmp_rt_site* site : profiled) wanted.emplace(site->file, site->line);
    for (Report& report : ranks) {
      std::erase_if(report.loops, [&](const auto& loop) { return !wanted.contains(loop.first); });
      report.arrays.clear();
    }
  }
  if (workers.settings.reportTable || !profiled.empty()) fmt::print(stderr, "{}", formatTable(ranks));
}

void writeTrace(const std::string& path) {
  if (Trace::get().isCutShort())
    warn(nullptr, fmt::format("XMP_TRACE: rank {} kept only its earliest events", world::rank()));
  const std::vector<std::string> ranks = world::gather(Trace::get().encode(world::rank()));
  if (world::rank() == 0) writeFile("XMP_TRACE", path, Trace::formatJson(ranks));
}

}  // namespace xmp
