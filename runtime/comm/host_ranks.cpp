#include "comm/host_ranks.h"

namespace xmp {

MPI_Comm ranksOnHost(MPI_Comm job) {
  MPI_Comm host = MPI_COMM_NULL;
  MPI_Comm_split_type(job, MPI_COMM_TYPE_SHARED, 0, MPI_INFO_NULL, &host);
  return host;
}

HostGathering gatherOnHost(MPI_Comm host, const std::string& bytes) {
  HostGathering result;
  int ranks = 0;
  MPI_Comm_size(host, &ranks);
  MPI_Comm_rank(host, &result.rank);
  const auto length = static_cast<int>(bytes.size());
  std::string all(bytes.size() * ranks, '\0');
  MPI_Allgather(bytes.data(), length, MPI_BYTE, all.data(), length, MPI_BYTE, host);
  for (size_t start = 0; start < all.size(); start += length)
    result.bytes.push_back(all.substr(start, length));
  return result;
}

}  // namespace xmp
