// Running a kernel unless its strides, bounds and pointers make iterations meet.
#include "abi/process.h"
#include "general_dependence_test.h"
#include "plan/dependences/verdicts.h"

using namespace xmp;

static int fallBackFor(const xmp_rt_site* site, const Dependence& found, int how) {
  // Iterations on other nodes would meet these too.
  const bool spansNodes =
      (how & XMP_RT_IS_DIVIDED) != 0 && (found.write->traits & XMP_RT_IS_DISTRIBUTED) != 0;
  return xmp_rt_fall_back(site, spansNodes || (how & XMP_RT_NODES_MUST_AGREE) != 0 ? 1 : 0,
                          reasonFor(found).c_str());
}

int xmp_rt_run_if_independent(const xmp_rt_site* site, const xmp_rt_launch* launch,
                              xmp_rt_dependence_test* test, const xmp_rt_slice* slices, int how) {
  if (const std::optional<Dependence>& found = DependenceVerdicts::of(*test, launch)) {
    // A check's probes tell more.
    Process& process = Process::at(site);
    if (!process.checker || !process.checker->takesLaunch()) return fallBackFor(site, *found, how);
  }
  if (slices != nullptr) return xmp_rt_run_sliced(site, launch, slices, how & XMP_RT_IF_HELD);
  if ((how & XMP_RT_IF_HELD) != 0) return xmp_rt_run_if_held(site, launch);
  (how & XMP_RT_MAY_WAIT) != 0 ? xmp_rt_run_later(site, launch) : xmp_rt_run(site, launch);
  return 1;
}

int xmp_rt_run_general_if_independent(const xmp_rt_site* site, const xmp_rt_general_kernel* kernel,
                                      xmp_rt_dependence_test* test, const xmp_rt_launch* launch,
                                      xmp_rt_index iterations, int count, const xmp_rt_variable* variables,
                                      int standing) {
  const xmp_rt_general_arguments arguments{{launch->first, launch->step, iterations - 1}, variables};
  if (test != nullptr && iterations > 1 && Process::isMainThread())
    // An affine kernel beside it has a test of its own.
    if (const std::optional<Dependence>& found = DependenceVerdicts::of(*test, &arguments))
      return standing == XMP_RT_ONLY_KERNEL ? fallBackFor(site, *found, 0) : 0;
  return xmp_rt_run_general(site, kernel, launch, iterations, count, variables, standing);
}
