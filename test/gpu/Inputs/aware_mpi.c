/* Makes MPI take addresses of the simulated GPU, and say so. */
#include <mpi.h>
#include <stdint.h>
#include <stdlib.h>

int cudaMemcpy(void *, const void *, size_t, int), cudaDeviceSynchronize(void);
enum { ANY_DIRECTION = 4, MOST = 64 };
static struct {
  MPI_Request request;
  void *device, *host;
  int bytes;
} arriving[MOST];

static int is_on_device(const void *address) { return (uintptr_t)address >> 56 != 0; }

int MPIX_Query_cuda_support(void) { return 1; }

int MPI_Isend(const void *data, int bytes, MPI_Datatype type, int to, int tag, MPI_Comm nodes, MPI_Request *request) {
  if (is_on_device(data)) {
    void *host = malloc(bytes);
    cudaMemcpy(host, data, bytes, ANY_DIRECTION);
    data = host;
  }
  return PMPI_Isend(data, bytes, type, to, tag, nodes, request);
}

int MPI_Irecv(void *data, int bytes, MPI_Datatype type, int from, int tag, MPI_Comm nodes, MPI_Request *request) {
  if (!is_on_device(data)) return PMPI_Irecv(data, bytes, type, from, tag, nodes, request);
  int slot = 0;
  while (arriving[slot].device) slot++;
  const int status = PMPI_Irecv(arriving[slot].host = malloc(bytes), bytes, type, from, tag, nodes, request);
  arriving[slot].request = *request, arriving[slot].device = data, arriving[slot].bytes = bytes;
  return status;
}

int MPI_Testall(int count, MPI_Request *requests, int *done, MPI_Status *statuses) {
  MPI_Request before[count + 1];
  for (int each = 0; each < count; each++) before[each] = requests[each];
  const int status = PMPI_Testall(count, requests, done, statuses);
  for (int each = 0; *done && each < count; each++)
    for (int slot = 0; slot < MOST; slot++)
      if (arriving[slot].device && arriving[slot].request == before[each]) {
        cudaMemcpy(arriving[slot].device, arriving[slot].host, arriving[slot].bytes, ANY_DIRECTION);
        cudaDeviceSynchronize();
        arriving[slot].device = NULL;
      }
  return status;
}
