/* xmpcc links the program's calls of the routines in requests.def to these, which tell the runtime how long each buffer
   is in use. */
#include <stdlib.h>

#include "abi/linked.h"

/* A program without directives does not load the runtime. */
#pragma weak xmp_rt_buffer_begin
#pragma weak xmp_rt_buffer_end
#pragma weak xmp_rt_request_start
#pragma weak xmp_rt_has_requests

#define XMP_MPI(name) extern __typeof__(MPI_##name) __real_MPI_##name, __wrap_MPI_##name;
#include "requests.def"

static struct xmp_rt_buffer span(const void* buffer, long count, MPI_Datatype type, int is_written) {
  struct xmp_rt_buffer bytes = {0, 0, is_written};
  MPI_Aint lower, stride, first, size;
  if (!xmp_rt_buffer_begin || buffer == MPI_IN_PLACE || count <= 0 || type == MPI_DATATYPE_NULL) return bytes;
  MPI_Type_get_extent(type, &lower, &stride);
  MPI_Type_get_true_extent(type, &first, &size);
  bytes.begin = (long)buffer + first + (stride < 0 ? (count - 1) * stride : 0);
  bytes.end = (long)buffer + first + size + (stride > 0 ? (count - 1) * stride : 0);
  return bytes;
}

static struct xmp_rt_buffer used(struct xmp_rt_buffer bytes) {
  if (xmp_rt_buffer_begin) xmp_rt_buffer_begin(bytes, MPI_REQUEST_NULL, 0);
  return bytes;
}

static int posted(int status, struct xmp_rt_buffer bytes, const MPI_Request* request, int is_persistent) {
  if (xmp_rt_buffer_begin && status == MPI_SUCCESS) xmp_rt_buffer_begin(bytes, *request, is_persistent);
  return status;
}

#define TRANSFER(name, qualifier, is_written, is_persistent)                                                          \
  int __wrap_MPI_##name(qualifier void* buffer, int count, MPI_Datatype type, int peer, int tag, MPI_Comm nodes,      \
                        MPI_Request* request) {                                                                       \
    const struct xmp_rt_buffer bytes = span(buffer, peer == MPI_PROC_NULL ? 0 : count, type, is_written);             \
    if (!(is_persistent)) used(bytes);                                                                                \
    return posted(__real_MPI_##name(buffer, count, type, peer, tag, nodes, request), bytes, request, is_persistent);  \
  }
TRANSFER(Isend, const, 0, 0)
TRANSFER(Ibsend, const, 0, 0)
TRANSFER(Irsend, const, 0, 0)
TRANSFER(Issend, const, 0, 0)
TRANSFER(Irecv, , 1, 0)
TRANSFER(Send_init, const, 0, 1)
TRANSFER(Bsend_init, const, 0, 1)
TRANSFER(Rsend_init, const, 0, 1)
TRANSFER(Ssend_init, const, 0, 1)
TRANSFER(Recv_init, , 1, 1)

int __wrap_MPI_Start(MPI_Request* request) { return __wrap_MPI_Startall(1, request); }

int __wrap_MPI_Startall(int count, MPI_Request requests[]) {
  for (int at = 0; at < count; at++) {
    const MPI_Request before = requests[at];
    if (xmp_rt_request_start) xmp_rt_request_start(before, before);
    const int status = __real_MPI_Start(&requests[at]);
    if (status != MPI_SUCCESS) return status;
    /* Open MPI may hand out another request. */
    if (xmp_rt_request_start && requests[at] != before) xmp_rt_request_start(before, requests[at]);
  }
  return MPI_SUCCESS;
}

static long peers(MPI_Comm nodes) {
  int is_between = 0, count = 0;
  MPI_Comm_test_inter(nodes, &is_between);
  (is_between ? MPI_Comm_remote_size : MPI_Comm_size)(nodes, &count);
  return count;
}

static int is_root(MPI_Comm nodes, int root) {
  int is_between = 0, rank = 0;
  MPI_Comm_test_inter(nodes, &is_between);
  MPI_Comm_rank(nodes, &rank);
  return root == (is_between ? MPI_ROOT : rank);
}

#define BLOCKING_SEND(name)                                                                                  \
  int __wrap_MPI_##name(const void* buffer, int count, MPI_Datatype type, int peer, int tag, MPI_Comm nodes) { \
    used(span(buffer, peer == MPI_PROC_NULL ? 0 : count, type, 0));                                          \
    return __real_MPI_##name(buffer, count, type, peer, tag, nodes);                                         \
  }
BLOCKING_SEND(Send)
BLOCKING_SEND(Ssend)

int __wrap_MPI_Recv(void* buffer, int count, MPI_Datatype type, int peer, int tag, MPI_Comm nodes, MPI_Status* status) {
  used(span(buffer, peer == MPI_PROC_NULL ? 0 : count, type, 1));
  return __real_MPI_Recv(buffer, count, type, peer, tag, nodes, status);
}

int __wrap_MPI_Sendrecv(const void* from, int sent, MPI_Datatype sent_type, int receiver, int sent_tag, void* to, int count,
                        MPI_Datatype type, int sender, int tag, MPI_Comm nodes, MPI_Status* status) {
  used(span(from, receiver == MPI_PROC_NULL ? 0 : sent, sent_type, 0));
  used(span(to, sender == MPI_PROC_NULL ? 0 : count, type, 1));
  return __real_MPI_Sendrecv(from, sent, sent_type, receiver, sent_tag, to, count, type, sender, tag, nodes, status);
}

int __wrap_MPI_Bcast(void* buffer, int count, MPI_Datatype type, int root, MPI_Comm nodes) {
  used(span(buffer, count, type, !is_root(nodes, root)));
  return __real_MPI_Bcast(buffer, count, type, root, nodes);
}

int __wrap_MPI_Ibcast(void* buffer, int count, MPI_Datatype type, int root, MPI_Comm nodes, MPI_Request* request) {
  const struct xmp_rt_buffer bytes = used(span(buffer, count, type, !is_root(nodes, root)));
  return posted(__real_MPI_Ibcast(buffer, count, type, root, nodes, request), bytes, request, 0);
}

int __wrap_MPI_Ireduce(const void* from, void* to, int count, MPI_Datatype type, MPI_Op op, int root, MPI_Comm nodes,
                       MPI_Request* request) {
  const struct xmp_rt_buffer bytes = used(span(to, is_root(nodes, root) ? count : 0, type, 1));
  used(span(from, count, type, 0));
  return posted(__real_MPI_Ireduce(from, to, count, type, op, root, nodes, request), bytes, request, 0);
}

int __wrap_MPI_Iallreduce(const void* from, void* to, int count, MPI_Datatype type, MPI_Op op, MPI_Comm nodes,
                          MPI_Request* request) {
  const struct xmp_rt_buffer bytes = used(span(to, count, type, 1));
  used(span(from, count, type, 0));
  return posted(__real_MPI_Iallreduce(from, to, count, type, op, nodes, request), bytes, request, 0);
}

#define AMONG_ALL(name, parts)                                                                                  \
  int __wrap_MPI_##name(const void* from, int sent, MPI_Datatype sent_type, void* to, int count,                \
                        MPI_Datatype type, MPI_Comm nodes, MPI_Request* request) {                              \
    const struct xmp_rt_buffer bytes = used(span(to, count * peers(nodes), type, 1));                           \
    used(span(from, sent * (parts), sent_type, 0));                                                             \
    return posted(__real_MPI_##name(from, sent, sent_type, to, count, type, nodes, request), bytes, request, 0); \
  }
AMONG_ALL(Iallgather, 1L)
AMONG_ALL(Ialltoall, peers(nodes))

/* A request that completes is set to null, so this keeps what they were. Null if the runtime follows none. */
static MPI_Request* copied(int count, const MPI_Request* requests) {
  if (!xmp_rt_has_requests || !xmp_rt_has_requests() || count <= 0) return NULL;
  MPI_Request* copy = malloc(count * sizeof(MPI_Request));
  if (copy == NULL) abort();
  for (int at = 0; at < count; at++) copy[at] = requests[at];
  return copy;
}

static int settled(int status, int count, const MPI_Request* requests, MPI_Request* before) {
  for (int at = 0; before != NULL && at < count; at++) {
    int is_done = 0;
    MPI_Request_get_status(requests[at], &is_done, MPI_STATUS_IGNORE);
    if (is_done) xmp_rt_buffer_end(before[at], requests[at] == MPI_REQUEST_NULL);
  }
  free(before);
  return status;
}

#define COMPLETION(name, number, parameters, ...)                              \
  int __wrap_MPI_##name parameters {                                           \
    MPI_Request* before = copied(number, requests);                            \
    return settled(__real_MPI_##name(__VA_ARGS__), number, requests, before);  \
  }
COMPLETION(Request_free, 1, (MPI_Request* requests), requests)
COMPLETION(Wait, 1, (MPI_Request* requests, MPI_Status* status), requests, status)
COMPLETION(Test, 1, (MPI_Request* requests, int* flag, MPI_Status* status), requests, flag, status)
COMPLETION(Waitall, count, (int count, MPI_Request requests[], MPI_Status* all), count, requests, all)
COMPLETION(Testall, count, (int count, MPI_Request requests[], int* flag, MPI_Status all[]), count, requests, flag, all)
COMPLETION(Waitany, count, (int count, MPI_Request requests[], int* which, MPI_Status* status), count, requests, which, status)
COMPLETION(Testany, count, (int count, MPI_Request requests[], int* which, int* flag, MPI_Status* status), count, requests,
           which, flag, status)
COMPLETION(Waitsome, count, (int count, MPI_Request requests[], int* done, int which[], MPI_Status all[]), count, requests,
           done, which, all)
COMPLETION(Testsome, count, (int count, MPI_Request requests[], int* done, int which[], MPI_Status all[]), count, requests,
           done, which, all)
