#include "api/process.h"

#include <fmt/core.h>
#include <unistd.h>

#include <cerrno>
#include <cstdlib>
#include <cstring>
#include <fstream>

#include "comm/world.h"
#include "core/messages.h"

namespace xmp {
namespace {

Settings readSettings() {
  std::map<std::string, std::string> environment;
  for (char** entry = environ; *entry != nullptr; ++entry)
    if (const char* equals = std::strchr(*entry, '='))
      environment[std::string(*entry, equals - *entry)] = equals + 1;
  try {
    return parseSettings(environment);
  } catch (const BadSetting& bad) {
    fail(nullptr, bad.what());
  }
}

}  // namespace

Process::Process() {
  world::start();
  NodeSet::everyone().communicator();
  settings_ = readSettings();
  if (world::rank() == 0)
    for (const std::string& name : settings_.unknownNames) warn(nullptr, name + " is not a known setting");
  host_ = shareHost();
  static const pid_t kProcess = getpid();
  on_exit(
      [](int status, void* self) {
        if (getpid() == kProcess) static_cast<Process*>(self)->finish(status);
      },
      this);
}

Process& Process::get() {
  static auto& process = *new Process;  // Outlives the program's exit handlers.
  return process;
}

Process& Process::at(const xmp_rt_site* site) {
  Process& process = get();
  if (std::this_thread::get_id() != process.mainThread_)
    fail(site, "only the program's main thread may run a directive");
  return process;
}

Workers& Process::workers() {
  if (!workers_) workers_ = std::make_unique<Workers>(settings_, host_);
  return *workers_;
}

Residency* Process::residency() {
  return workers_ && !workers_->devices.empty() ? &workers_->residency : nullptr;
}

void Process::useOnHost(Interval bytes, bool write) {
  if (Residency* data = residency()) data->acquire(bytes, accessMode(write));
}

void Process::record(const xmp_rt_site& site, LaunchOutcome outcome, double started) {
  outcome.totals.calls = 1;
  outcome.totals.seconds = xmp_rt_now() - started;
  loops_[&site] += outcome.totals;
  lastLoop = outcome;
}

void Process::finish(int exitStatus) {
  world::awaitAll(exitStatus);
  writeReport();
  world::stop();
}

/// Every node takes part, since only the first may have been told to report.
void Process::writeReport() const {
  Report mine;
  for (const auto& [site, totals] : loops_) mine[{site->file, site->line}] += totals;
  std::vector<Report> ranks;
  for (const std::string& bytes : world::gather(encode(mine))) ranks.push_back(decode(bytes));
  if (world::rank() != 0) return;
  if (settings_.reportTable) fmt::print(stderr, "{}", formatTable(ranks));
  if (!settings_.reportPath.empty() &&
      !(std::ofstream(settings_.reportPath) << formatJson(ranks) << std::flush))
    fail(nullptr,
         fmt::format("XMP_REPORT: cannot write '{}': {}", settings_.reportPath, std::strerror(errno)));
}

}  // namespace xmp

void xmp_rt_start() { xmp::Process::get(); }
