#include "abi/lending.h"

#include <dlfcn.h>

#include "abi/linked.h"
#include "backend/remote/lender.h"
#include "base/messages.h"
#include "base/threads.h"
#include "comm/world.h"

namespace xmp::lending {
namespace {

constinit bool isLoadedLate = false;
constinit bool hasLendingRanks = false;

bool callsMpi() {
  return &xmp_rt_calls_mpi != nullptr || &xmp_rt_calls_init_thread != nullptr ||
         &xmp_rt_calls_xmp_init != nullptr || &xmp_rt_calls_get_mpi_comm != nullptr;
}

/// Those that concern lenders. They have none if one is at fault, as Process will say, or if the program
/// cannot have any.
Settings usableSettings() try {
  std::map<std::string, std::string> given;
  for (const char* name : {"XMP_REMOTE_DEVICES", "XMP_REMOTE_TIMEOUT"})
    if (const char* text = std::getenv(name); text != nullptr && !isLoadedLate && !callsMpi())
      given[name] = text;
  return parseSettings(given);
} catch (const BadSetting&) {
  return {};
}

/// The loader calls it before the constructors of the program, and of the libraries that the program names. A
/// lender never returns.
[[gnu::constructor]] void divertLenders() {
  if (std::getenv("XMP_REMOTE_DEVICES") == nullptr) return;
  // What `dlopen` loads joins the program's scope only after its constructors, if at all.
  isLoadedLate = dlsym(dlopen(nullptr, RTLD_LAZY), "xmp_rt_at_start") == nullptr;
  hasLendingRanks = usableSettings().remote.ranks;
  if (!hasLendingRanks || !LendingJob::startRank()) return;
  const InsideRuntime inside;
  const LendingJob job = LendingJob::join();
  lend(job, readSettings());
}

}  // namespace

bool isAwaited() { return hasLendingRanks; }

std::optional<LendingJob> start(MPI_Comm nodes, bool forAllThreads) {
  constexpr double kTimeoutsToStart = 10;
  const Settings settings = usableSettings();
  const std::vector<std::string>& hosts = settings.remote.hosts;
  world::startMpi(forAllThreads || !hosts.empty(), !hosts.empty());
  int ranks = 0;
  MPI_Comm_size(MPI_COMM_WORLD, &ranks);
  if (hasLendingRanks) return ranks > 1 ? std::optional(LendingJob::join()) : std::nullopt;
  if (nodes == MPI_COMM_WORLD) requireAlikeInLending(false);
  if (ranks > 1 || hosts.empty()) return std::nullopt;
  return LendingJob::spawn(hosts, kTimeoutsToStart * settings.remoteTimeout);
}

void requirePossible(const Settings& settings) {
  if (callsMpi()) refuse(settings, nullptr, "calls MPI");
  if (settings.remote.isGiven() && isLoadedLate)
    fail(nullptr,
         "XMP_REMOTE_DEVICES needs a program that xmpcc has linked: this one loads its device loops as it "
         "runs, so its lenders would run it too");
  if (!settings.remote.hosts.empty() && world::size() > 1)
    fail(nullptr,
         "XMP_REMOTE_DEVICES lists hosts, but the program has {} ranks; start it without mpirun, or set "
         "XMP_REMOTE_DEVICES=ranks",
         world::size());
}

void refuse(const Settings& settings, const xmp_rt_site* site, const char* does) {
  if (settings.remote.isGiven())
    fail(site,
         "XMP_REMOTE_DEVICES is for a program that runs on one rank, but this one {}, and so uses the job's "
         "ranks itself; unset it",
         does);
}

}  // namespace xmp::lending
