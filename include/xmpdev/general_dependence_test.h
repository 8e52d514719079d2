/* The test of dependence_test.h, for a general kernel. */
#ifndef XMPDEV_GENERAL_DEPENDENCE_TEST_H
#define XMPDEV_GENERAL_DEPENDENCE_TEST_H

#include "dependence_test.h"
#include "general.h"

#ifdef __cplusplus
extern "C" {
#endif
#pragma pack(push, 8)

/* What its `read` is given. */
typedef struct {
  xmp_rt_index words[XMP_RT_WORD_ATOMIC]; /* The kernel's first. */
  const xmp_rt_variable* variables;
} xmp_rt_general_arguments;

/* As xmp_rt_run_general, unless two iterations would meet. `test` may be null. */
int xmp_rt_run_general_if_independent(const xmp_rt_site* site, const xmp_rt_general_kernel* kernel,
                                      xmp_rt_dependence_test* test, const xmp_rt_launch* launch,
                                      xmp_rt_index iterations, int count, const xmp_rt_variable* variables,
                                      int standing);

#pragma pack(pop)
#ifdef __cplusplus
}
#endif

#endif
