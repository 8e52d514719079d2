// What a loop's host code tells of the NaNs in its maxima and minima.
#include "extremes.h"
#include "abi/process.h"
#include "base/reduction.h"

using namespace xmp;

void xmp_rt_loop_may_forget(int reduction, int axis, int sign, int doubts) {
  // A template's instantiations may reduce integers.
  if (Loop& loop = Process::openLoops().back();
      loop.executing->size() > 1 && loop.reductions[reduction].type >= XMP_RT_F32)
    loop.forgetful.try_emplace(reduction, loop.reductions[reduction],
                               axis >= 0 ? std::optional(sign * loop.windows[axis].first) : std::nullopt,
                               doubts);
}

void xmp_rt_loop_forgot(const xmp_rt_site* site, int reduction) {
  for (Loop& loop : Process::openLoops()) {
    if (loop.site != site) continue;
    if (loop.forgetful.contains(reduction)) loop.forgetful.at(reduction).hasMetNan = true;
    if (loop.ordered.contains(reduction)) loop.ordered.at(reduction).noteNanOnHost();
  }
}

void xmp_rt_loop_forgot_in(const xmp_rt_site* site, int reduction, const volatile void* element) {
  for (Loop& loop : Process::openLoops()) {
    if (loop.site != site) continue;
    if (loop.forgetful.contains(reduction))
      loop.forgetful.at(reduction).noteNanAt(addressesOf(element, 0).begin);
    if (loop.ordered.contains(reduction) && (element != nullptr || holdsNan(loop.reductions[reduction])))
      loop.ordered.at(reduction).noteNanOnHost();
  }
}
