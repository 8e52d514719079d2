/* Maxima and minima whose updates forget the earlier terms at a NaN, in a loop that nodes share as host code.
 */
#ifndef XMPDEV_EXTREMES_H
#define XMPDEV_EXTREMES_H

#include "abi.h"

#ifdef __cplusplus
extern "C" {
#endif

enum {
  XMP_RT_MAY_KEEP_NAN = 1, /* Some update may not replace one. */
  XMP_RT_MAY_HIDE_NAN = 2  /* Some update may take one and replace it, with no call of xmp_rt_loop_forgot. */
};
/* On all of the loop's nodes, before its iterations. The variable then starts from the identity. Unless
 * `axis` is negative, it alone divides the iterations, in blocks, and `sign` is that of their step. */
void xmp_rt_loop_may_forget(int reduction, int axis, int sign, int doubts);
/* Follows each update that leaves a NaN in a scalar. */
void xmp_rt_loop_forgot(const xmp_rt_site* site, int reduction);
/* The same for one element of an array. If that is null, it is for those that are NaNs now. */
void xmp_rt_loop_forgot_in(const xmp_rt_site* site, int reduction, const volatile void* element);

#ifdef __cplusplus
}
#endif

#endif
