/* XcalableMP's library routines. Valid C and C++. */
#ifndef XMPDEV_XMP_H
#define XMPDEV_XMP_H

#include <mpi.h>
#include <stddef.h>

#ifdef __cplusplus
extern "C" {
#endif

/* The executing node set: every node, or those of the enclosing task. */
int xmp_num_nodes(void);
int xmp_node_num(void);  /* From 1. */
int xmpc_node_num(void); /* From 0. */

/* The entire node set. */
int xmp_all_num_nodes(void);
int xmp_all_node_num(void);  /* From 1. */
int xmpc_all_node_num(void); /* From 0. */

/* Wall-clock seconds since some fixed time, and that clock's resolution. */
double xmp_wtime(void);
double xmp_wtick(void);

/* This node's devices. */
int xmp_num_devices(void);

/* Of this node's last device loop: the seconds each side spent, and the devices' share. */
double xmp_cpu_time(void);
double xmp_gpu_time(void);
double xmp_device_ratio(void);

/* Collective. A gblock mapping of n indices, in proportion to each executing node's measured speed. */
void xmp_balanced_blocks(long n, int sizes[]);

#ifdef __cplusplus
}
#endif

#endif
