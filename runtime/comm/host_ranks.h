#pragma once

#include <mpi.h>

#include <string>
#include <vector>

namespace xmp {

struct HostGathering {
  std::vector<std::string> bytes;
  int rank = 0;  ///< This rank's place among them.
};

/// Collective. The ranks of a job that are on this rank's host. The caller may free it.
MPI_Comm ranksOnHost(MPI_Comm job);
/// Collective. Each of those gets the bytes, all of one length, of them all.
HostGathering gatherOnHost(MPI_Comm host, const std::string& bytes);

}  // namespace xmp
