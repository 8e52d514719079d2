#include "comm/lending_job.h"

#include <fmt/ranges.h>
#include <unistd.h>

#include <filesystem>
#include <future>

#include "base/clock.h"
#include "base/messages.h"
#include "base/threads.h"
#include "comm/launcher.h"
#include "comm/vendors.h"
#include "comm/world.h"

namespace xmp {
namespace {

MPI_Comm parentJob() {
  MPI_Comm parent = MPI_COMM_NULL;
  MPI_Comm_get_parent(&parent);
  return parent;
}

LendingJob jobOf(MPI_Comm ranks) {
  int threads = 0;
  MPI_Query_thread(&threads);
  if (threads < MPI_THREAD_MULTIPLE)
    fail(nullptr, "XMP_REMOTE_DEVICES needs an MPI library that has MPI_THREAD_MULTIPLE");
  LendingJob job{ranks, 0, {}, shareHost(ranks)};
  int size = 0;
  MPI_Comm_rank(ranks, &job.rank);
  MPI_Comm_size(ranks, &size);
  std::vector<std::array<char, HOST_NAME_MAX + 1>> names(size);
  gethostname(names[job.rank].data(), HOST_NAME_MAX);
  MPI_Allgather(MPI_IN_PLACE, 0, MPI_DATATYPE_NULL, names.data(), sizeof names[0], MPI_CHAR, ranks);
  for (const auto& name : names) job.hosts.emplace_back(name.data());
  MPI_Comm_set_errhandler(ranks, MPI_ERRORS_RETURN);
  return job;
}

/// For `env`, which gives a lender the settings that `mpirun -x` would. It takes any word with `=` for a
/// variable, so a shell runs the program.
std::vector<std::string> lenderArguments() {
  std::vector<std::string> words;
  for (char** entry = environ; *entry != nullptr; ++entry)
    if (const std::string_view text = *entry;
        text.starts_with("XMP_") || text.starts_with("LD_LIBRARY_PATH="))
      words.emplace_back(text);
  words.insert(words.end(), {"XMP_REMOTE_DEVICES=ranks", "/bin/sh", "-c", "exec \"$0\"",
                             std::filesystem::read_symlink("/proc/self/exe")});
  return words;
}

/// MPI may wait for ever for a host that does not answer, or for a daemon of its own that has given up.
void watchStart(const std::future<void>& started, double seconds, const std::string& failure) {
  const bool hadDaemon = launcher::isRunning();
  for (const double until = now() + seconds;
       started.wait_for(std::chrono::milliseconds(100)) != std::future_status::ready;)
    if ((hadDaemon && !launcher::isRunning()) || (seconds > 0 && now() > until))
      failUnawaited(failure, launcher::stopWaiting);
}

}  // namespace

bool LendingJob::startRank() {
  world::startMpi(true);
  requireAlikeInLending(true);
  int rank = 0;
  MPI_Comm_rank(MPI_COMM_WORLD, &rank);
  return rank != 0 || parentJob() != MPI_COMM_NULL;
}

LendingJob LendingJob::join() {
  MPI_Comm ranks = MPI_COMM_NULL;
  MPI_Comm parent = parentJob();
  const bool isSpawned = parent != MPI_COMM_NULL;
  isSpawned ? MPI_Intercomm_merge(parent, 1, &ranks) : MPI_Comm_dup(MPI_COMM_WORLD, &ranks);
  if (isSpawned) MPI_Comm_free(&parent);
  return jobOf(ranks);
}

LendingJob LendingJob::spawn(std::span<const std::string> hosts, double seconds) {
  const SignalsHeld held;
  std::vector<std::string> words = lenderArguments();
  std::vector<char*> arguments;
  for (std::string& word : words) arguments.push_back(word.data());
  arguments.push_back(nullptr);
  std::string program = "/usr/bin/env";
  std::vector<char*> commands(hosts.size(), program.data());
  std::vector<char**> lists(hosts.size(), arguments.data());
  const std::vector<int> ones(hosts.size(), 1);
  std::vector<MPI_Info> places(hosts.size());
  for (size_t host = 0; host < hosts.size(); ++host) {
    MPI_Info_create(&places[host]);
    // The program's folder need not be on the other hosts.
    MPI_Info_set(places[host], "wdir", "/");
    vendors::placeOn(places[host], hosts[host]);
  }
  const std::string failure = fmt::format("XMP_REMOTE_DEVICES: MPI could not start '{}' on {}{}",
                                          words.back(), fmt::join(hosts, ", "), vendors::spawnAdvice());
  std::promise<void> started;
  std::jthread watcher(watchStart, started.get_future(), seconds, failure);
  MPI_Comm self = MPI_COMM_NULL;
  MPI_Comm lenders = MPI_COMM_NULL;
  MPI_Comm_dup(MPI_COMM_SELF, &self);
  MPI_Comm_set_errhandler(self, MPI_ERRORS_RETURN);
  if (MPI_Comm_spawn_multiple(static_cast<int>(hosts.size()), commands.data(), lists.data(), ones.data(),
                              places.data(), 0, self, &lenders, MPI_ERRCODES_IGNORE) != MPI_SUCCESS)
    fail(nullptr, failure);
  for (MPI_Info& place : places) MPI_Info_free(&place);
  MPI_Comm ranks = MPI_COMM_NULL;
  MPI_Intercomm_merge(lenders, 0, &ranks);
  MPI_Comm_free(&lenders);
  LendingJob job = jobOf(ranks);
  started.set_value();
  return job;
}

void requireAlikeInLending(bool lends) {
  int size = 0;
  int rank = 0;
  MPI_Comm_size(MPI_COMM_WORLD, &size);
  MPI_Comm_rank(MPI_COMM_WORLD, &rank);
  int lending = lends ? 1 : 0;
  MPI_Allreduce(MPI_IN_PLACE, &lending, 1, MPI_INT, MPI_SUM, MPI_COMM_WORLD);
  if (lending == 0 || lending == size) return;
  if (rank == 0)
    fmt::print(stderr,
               "xmp: error: only {} of the {} ranks have XMP_REMOTE_DEVICES=ranks; pass it to all, as with "
               "'mpirun env XMP_REMOTE_DEVICES=ranks ./program'\n",
               lending, size);
  MPI_Finalize();
  std::_Exit(1);
}

}  // namespace xmp
