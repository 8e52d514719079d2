#include "comm/vendors.h"

#include <dlfcn.h>

#include <array>
#include <cstdlib>
#include <sstream>

#include "comm/regions.h"

namespace xmp::vendors {

#ifdef OPEN_MPI

void prepareStart(bool spawns) {
  // Without mpirun, version 4 would start a daemon: a child for which the program's own wait() would never
  // return.
  if (!spawns) setenv("OMPI_MCA_ess_singleton_isolated", "1", /*overwrite=*/0);
  // Processes of different launches share no memory, so they need a network.
  if (const char* chosen = std::getenv("OMPI_MCA_btl"); spawns && chosen != nullptr && *chosen != '^')
    setenv("OMPI_MCA_btl", (std::string(chosen) + ",tcp").c_str(), /*overwrite=*/1);
  setenv("OMPI_MCA_osc_rdma_max_attach", std::to_string(kMostRegions + 1).c_str(), /*overwrite=*/0);
}

void askForWholeHost(MPI_Info place) {
  MPI_Info_set(place, "map_by", "node:OVERSUBSCRIBE");
  MPI_Info_set(place, "bind_to", "none");
}

std::string oneSidedAdvice() {
  return OMPI_MAJOR_VERSION < 5 ? "; with Open MPI, try 'mpirun --mca osc pt2pt'"
                                : "; with Open MPI, try 'mpirun --mca osc rdma'";
}

#else

void prepareStart(bool /*spawns*/) {}
void askForWholeHost(MPI_Info /*place*/) {}
std::string oneSidedAdvice() { return ""; }

#endif

bool takesCudaMemory() {
  // Open MPI and MPICH both have this extension, in some builds.
  const auto query = reinterpret_cast<int (*)()>(dlsym(RTLD_DEFAULT, "MPIX_Query_cuda_support"));
  return query != nullptr && query() == 1;
}

std::string version() {
  std::array<char, MPI_MAX_LIBRARY_VERSION_STRING> text{};
  int length = 0;
  MPI_Get_library_version(text.data(), &length);
  const std::string all = text.data();
  std::istringstream words(all.substr(0, all.find_first_of(",\n")));
  std::string line;
  for (std::string word; words >> word;) line += (line.empty() ? "" : " ") + word;
  return line;
}

}  // namespace xmp::vendors
