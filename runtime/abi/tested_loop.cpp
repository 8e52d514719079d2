// Running a kernel unless its strides, bounds and pointers make iterations meet.
#include "abi/process.h"
#include "exec/launch.h"
#include "exec/slices/meetings.h"
#include "exec/timed_test.h"
#include "general_dependence_test.h"
#include "plan/dependences/verdicts.h"

using namespace xmp;

static bool needsOneNode(const Dependence& found, int how) {
  // Iterations on other nodes would meet these too.
  return ((how & XMP_RT_IS_DIVIDED) != 0 && (found.write->traits & XMP_RT_IS_DISTRIBUTED) != 0) ||
         (how & XMP_RT_NODES_MUST_AGREE) != 0;
}

static int fallBackFor(const xmp_rt_site* site, const Dependence& found, int how) {
  return xmp_rt_fall_back(site, needsOneNode(found, how) ? 1 : 0, reasonFor(found).c_str());
}

/// Asks the test's slices about what its formulas leave open. False if the launch has fallen back.
static bool passesSlices(const xmp_rt_site* site, const xmp_rt_launch& launch,
                         const xmp_rt_dependence_test& test, const Findings& found, int how) {
  Process& process = Process::at(site);
  acquireArguments(Process::lockedAt(site)->workers.memory, launch);
  if (!process.mayRunSlices(launch, (how & XMP_RT_IF_HELD) != 0)) return true;
  if (found.pivot && changesPivots(Process::lockedAt(site)->workers, *test.pivots, launch, found.pivots))
    return fallBackFor(site, *found.pivot, how) != 0;
  const std::optional<int> array =
      found.doubted ? meetingArray(Process::lockedAt(site)->workers, *test.doubts, launch, test.independent)
                    : -1;
  if (array == -1) return true;
  const std::string reason =
      array ? fmt::format(kOthersElement, launch.arrays[*array].label->name)
            : fmt::format("what it writes decides which elements of '{}' its iterations use",
                          found.doubted->write->name);
  return xmp_rt_fall_back(
             site, (array ? needsOneNode(*found.doubted, how) : (how & XMP_RT_NODES_MUST_AGREE) != 0) ? 1 : 0,
             reason.c_str()) != 0;
}

int xmp_rt_run_if_independent(const xmp_rt_site* site, const xmp_rt_launch* launch,
                              xmp_rt_dependence_test* test, const xmp_rt_slice* slices, int how) {
  const Findings& found = DependenceVerdicts::of(*test, launch);
  std::optional<TimedTest> timed;
  if (found.certain) {
    // A check's probes tell more.
    Process& process = Process::at(site);
    if (!process.checker || !process.checker->takesLaunch()) return fallBackFor(site, *found.certain, how);
  } else if (found.doubted || found.pivot) {
    Process& process = Process::at(site);
    process.workers.started();
    if (found.doubted && !process.checker && (how & XMP_RT_NODES_MUST_AGREE) == 0 && slices == nullptr &&
        timed.emplace(process.workers, *site).isSkipped())
      return Process::leaveToHost();
    if (!passesSlices(site, *launch, *test, found, how)) return 0;
    if (timed) timed->pass();
    // The next launch's test would run it at once.
    how &= ~XMP_RT_MAY_WAIT;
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
    if (const std::optional<Dependence>& found = DependenceVerdicts::of(*test, &arguments).certain)
      return standing == XMP_RT_ONLY_KERNEL ? fallBackFor(site, *found, 0) : 0;
  return xmp_rt_run_general(site, kernel, launch, iterations, count, variables, standing);
}
