/* XcalableMP's library routines. Valid C and C++. */
#ifndef XMPDEV_XMP_H
#define XMPDEV_XMP_H

/* MPI's withdrawn C++ bindings are slow to compile. A program that needs them includes <mpi.h> first. */
#ifndef OMPI_SKIP_MPICXX
#define OMPI_SKIP_MPICXX
#endif
#ifndef MPICH_SKIP_MPICXX
#define MPICH_SKIP_MPICXX
#endif
#include <mpi.h>
#include <stddef.h>

#ifdef __cplusplus
extern "C" {
#endif

/* What `xmp_desc_of(name)` gives for a node array, a template or a distributed array. */
typedef void* xmp_desc_t;

#define XMP_ENTIRE_NODES 2000
#define XMP_EXECUTING_NODES 2001
#define XMP_EQUIVALENCE_NODES 2003

#define XMP_NOT_DISTRIBUTED 2100
#define XMP_BLOCK 2101
#define XMP_CYCLIC 2102
#define XMP_GBLOCK 2103

/* The executing node set: every node, or those of the enclosing task. */
int xmp_num_nodes(void);
int xmp_node_num(void);  /* From 1. */
int xmpc_node_num(void); /* From 0. */

int xmp_num_images(void);
int xmpc_this_image(void); /* From 0. */

/* Coarrays. Images count from 0, and `status` may be null. */
#define XMP_STAT_SUCCESS 0
#define XMP_STAT_STOPPED_IMAGE 1
#define XMP_STAT_LOCKED 2
#define XMP_STAT_UNLOCKED 3
#define XMP_STAT_LOCKED_OTHER_IMAGE 4

typedef struct {
  int holder;
} xmp_lock_t;

void xmp_sync_memory(int* status);
void xmp_sync_all(int* status);
void xmp_sync_image(int image, int* status);
void xmp_sync_images(int count, const int* images, int* status);
void xmp_sync_images_all(int* status);

/* Translate images of a node array into the entire set's, or into the executing set's, where one that it
   lacks is -1. */
void xmp_get_primary_image_index(int count, const int* images, int* primary, xmp_desc_t nodes);
void xmp_get_image_index(int count, const int* images, int* current, xmp_desc_t nodes);

/* The entire node set. */
int xmp_all_num_nodes(void);
int xmp_all_node_num(void);  /* From 1. */
int xmpc_all_node_num(void); /* From 0. */

/* Wall-clock seconds since some fixed time, and that clock's resolution. */
double xmp_wtime(void);
double xmp_wtick(void);

void xmp_exit(int status) __attribute__((__noreturn__));

/* Whether the communications with this `async` identifier are complete. */
int xmp_test_async(int async_id);

/* This node's part, zeroed, of an array whose first dimension has this size. `free` takes it back. The
   pointer's type gives the other sizes. */
void* xmp_malloc(xmp_desc_t pointer, size_t size, ...);

/* The executing nodes' communicator. */
MPI_Comm xmp_get_mpi_comm(void);
void xmp_init_mpi(int* argc, char*** argv);
void xmp_finalize_mpi(void);
/* For an MPI program: the communicator becomes the entire node set. */
void xmp_init(MPI_Comm communicator);
void xmp_finalize(void);

/* Mapping inquiry. These return 0, or a negative number if there is no such value. Dimensions count from 1:
   in Fortran order for node arrays and templates, and in C order for arrays. */
int xmp_nodes_ndims(xmp_desc_t nodes, int* ndims);
int xmp_nodes_index(xmp_desc_t nodes, int dim, int* index);  /* From 1. */
int xmpc_nodes_index(xmp_desc_t nodes, int dim, int* index); /* From 0. */
int xmp_nodes_size(xmp_desc_t nodes, int dim, int* size);
int xmp_nodes_attr(xmp_desc_t nodes, int* attr);
int xmp_nodes_equiv(xmp_desc_t nodes, xmp_desc_t* from, int lower[], int upper[], int step[]);

int xmp_template_fixed(xmp_desc_t layout, int* fixed);
int xmp_template_ndims(xmp_desc_t layout, int* ndims);
int xmp_template_lbound(xmp_desc_t layout, int dim, int* lbound);
int xmp_template_ubound(xmp_desc_t layout, int dim, int* ubound);
int xmp_dist_format(xmp_desc_t layout, int dim, int* format);
int xmp_dist_blocksize(xmp_desc_t layout, int dim, int* blocksize);
int xmp_dist_gblockmap(xmp_desc_t layout, int dim, int map[]);
int xmp_dist_nodes(xmp_desc_t layout, xmp_desc_t* nodes);
int xmp_dist_axis(xmp_desc_t layout, int dim, int* axis);

int xmp_align_axis(xmp_desc_t array, int dim, int* axis);
int xmp_align_offset(xmp_desc_t array, int dim, int* offset);
int xmp_align_replicated(xmp_desc_t array, int template_dim, int* replicated);
int xmp_align_template(xmp_desc_t array, xmp_desc_t* layout);
int xmp_array_ndims(xmp_desc_t array, int* ndims);
int xmp_array_lshadow(xmp_desc_t array, int dim, int* lshadow);
int xmp_array_ushadow(xmp_desc_t array, int dim, int* ushadow);
int xmp_array_lbound(xmp_desc_t array, int dim, int* lbound);
int xmp_array_ubound(xmp_desc_t array, int dim, int* ubound);

/* Of this node's part: an index's place in it, shadows included; its size without them; its address; the
   length of its rows; and its first and last global index, which the last two return. */
int xmp_array_gtol(xmp_desc_t array, int dim, int global, int* local);
int xmp_array_lsize(xmp_desc_t array, int dim, int* lsize);
int xmp_array_laddr(xmp_desc_t array, void** laddr);
int xmp_array_lda(xmp_desc_t array, int* lda);
int xmp_array_lbound_global(xmp_desc_t array, int dim, int* first);
int xmp_array_ubound_global(xmp_desc_t array, int dim, int* last);
int xmp_array_gcllbound(xmp_desc_t array, int dim);
int xmp_array_gclubound(xmp_desc_t array, int dim);

/* This node's devices. */
int xmp_num_devices(void);
/* The number of the CUDA device whose addresses `device host_data` gives, or -1 if it gives the host's. */
int xmp_cuda_device(void);

/* Of this node's last device loop: the seconds each side spent, and the devices' share. */
double xmp_cpu_time(void);
double xmp_gpu_time(void);
double xmp_device_ratio(void);

/* Collective. A gblock mapping of n indices, in proportion to each executing node's measured speed. */
void xmp_balanced_blocks(long n, int sizes[]);

/* Like xmp_desc_of, these are part of the language, and need no declaration. Each array is a descriptor or a
   section such as `a[:][:]`. All are collective.

     xmp_transpose(x, a, option)        xmp_matmul(x, a, b)
     xmp_gather(x, a, indices...)       xmp_scatter(x, a, indices...)
     xmp_pack(vector, a[, mask])        xmp_unpack(a, vector[, mask])
     xmp_sort_up(x, a)                  xmp_sort_down(x, a)

   So are xmp_atomic_define(element, value) and xmp_atomic_ref(&value, element), for a coarray of integers. */

#ifdef __cplusplus
}
#endif

#include "xmp_io.h"

#endif
