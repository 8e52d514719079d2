#include "comm/vendors.h"

#include <dlfcn.h>
#include <fmt/format.h>

#include <array>
#include <chrono>
#include <cstdlib>
#include <sstream>
#include <thread>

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

void placeOn(MPI_Info place, const std::string& host) {
  if (OMPI_MAJOR_VERSION < 5) {
    MPI_Info_set(place, "host", host.c_str());
    MPI_Info_set(place, "map_by", "node:OVERSUBSCRIBE");
    MPI_Info_set(place, "bind_to", "none");
    return;
  }
  for (const char* key : {"PMIX_HOST", "PMIX_ADD_HOST"}) MPI_Info_set(place, key, host.c_str());
  MPI_Info_set(place, "PMIX_MAPBY", "node:OVERSUBSCRIBE");
  MPI_Info_set(place, "PMIX_BINDTO", "none");
}

std::string spawnAdvice() {
  if (const char* isolated = std::getenv("OMPI_MCA_ess_singleton_isolated");
      OMPI_MAJOR_VERSION < 5 && isolated != nullptr && std::string_view(isolated) != "0")
    return fmt::format("; OMPI_MCA_ess_singleton_isolated={} forbids that without mpirun, so unset it",
                       isolated);
  return OMPI_MAJOR_VERSION < 5 ? ""
                                : "; with Open MPI 5, start the program with 'mpirun -np 1 --bind-to none'";
}

void finalize(MPI_Comm /*together*/) { MPI_Finalize(); }

std::string oneSidedAdvice() {
  return OMPI_MAJOR_VERSION < 5 ? "; with Open MPI, try 'mpirun --mca osc pt2pt'"
                                : "; with Open MPI, try 'mpirun --mca osc rdma'";
}

#else

void prepareStart(bool /*spawns*/) {}
void placeOn(MPI_Info place, const std::string& host) { MPI_Info_set(place, "host", host.c_str()); }
std::string spawnAdvice() { return "; if this MPI cannot spawn, use XMP_REMOTE_DEVICES=ranks under mpirun"; }

void finalize(MPI_Comm together) {
  // Over TCP, MPICH 4.0 hangs if a rank is in MPI_Finalize while another is still in any other call, even
  // this.
  MPI_Barrier(together);
  int ranks = 0;
  MPI_Comm_size(together, &ranks);
  if (ranks > 1) std::this_thread::sleep_for(std::chrono::milliseconds(100));
  MPI_Finalize();
}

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
