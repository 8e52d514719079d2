#pragma once

#include <mpi.h>

#include <vector>

namespace xmp {

/// A rank's place on its host.
struct HostShare {
  int rank = 0;
  int ranks = 1;
  int cores = 1;          ///< This rank's fair part.
  int boundCores = 1;     ///< Those that any of the host's ranks may use.
  int hostCores = 1;      ///< Those that the launcher could have given them.
  int deviceSharers = 1;  ///< The ranks that the launcher has shown the same devices as this one.
  int rankAmongSharers = 0;
  std::vector<int>
      ownCores{};        ///< Which its part is. Empty if the ranks outnumber the cores, and it gets none.
  long memoryBytes = 0;  ///< What its arrays may take.
};

/// Collective. Hardware threads of one core count once.
HostShare shareHost(MPI_Comm job);

}  // namespace xmp
