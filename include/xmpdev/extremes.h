/* Maxima and minima whose updates forget the earlier terms at a NaN, in a loop that nodes share as host code.
 */
#ifndef XMPDEV_EXTREMES_H
#define XMPDEV_EXTREMES_H

#include "slice.h"

#ifdef __cplusplus
extern "C" {
#endif

enum {
  XMP_RT_MAY_KEEP_NAN = 1, /* Some update may not replace one. */
  XMP_RT_MAY_HIDE_NAN = 2  /* Some update may take one and replace it, with no call of xmp_rt_loop_forgot. */
};
/* In place of xmp_rt_loop_forgets, if any of those hold. */
void xmp_rt_loop_may_forget(int reduction, int axis, int sign, int doubts);
/* As xmp_rt_loop_forgot, for one element of an array. If that is null, it is for those that are NaNs now. */
void xmp_rt_loop_forgot_in(const xmp_rt_site* site, int reduction, const volatile void* element);

#ifdef __cplusplus
}
#endif

#endif
