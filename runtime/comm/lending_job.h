#pragma once

#include <mpi.h>

#include <span>
#include <string>

#include "comm/cores.h"

namespace xmp {

/// The ranks of a job in which the first runs the program, and the others lend it their workers.
struct LendingJob {
  /// Starts MPI, and tells whether this process is a lender. Collective, among the ranks of `mpirun`.
  static bool startRank();
  /// Collective. The job of those ranks, or, for a lender that spawn() has started, that one.
  static LendingJob join();
  /// Starts this program again on each of the hosts, as a lender. Ends the job if that takes over
  /// `seconds`, unless those are 0.
  static LendingJob spawn(std::span<const std::string> hosts, double seconds);

  int size() const { return static_cast<int>(hosts.size()); }

  MPI_Comm ranks = MPI_COMM_NULL;
  int rank = 0;
  std::vector<std::string> hosts;  ///< By rank.
  HostShare host;
};

/// Collective, among all ranks. Ends the job if only some of them have been told to lend.
void requireAlikeInLending(bool lends);

}  // namespace xmp
