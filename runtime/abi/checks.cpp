// The calls of `xmpcc --check`.
#include "abi/process.h"

using namespace xmp;

namespace {

/// Null on other threads.
Checker* activeChecker() {
  return Process::mainWorkers() != nullptr && Process::get().checker ? &*Process::get().checker : nullptr;
}

}  // namespace

void xmp_rt_check_access(const xmp_rt_probe* probe, const xmp_rt_array* array, xmp_rt_index pointer,
                         const xmp_rt_index* subscripts, const xmp_rt_index* extents, xmp_rt_index address,
                         xmp_rt_index bytes) {
  Access access{probe, {}, {address, address + bytes}};
  std::copy_n(subscripts, probe->subscripts, access.subscripts.begin());
  if (const auto* view = static_cast<const Array*>(array)) {
    const Array& seen = Process::get().arrays.seenThrough(*view, pointer);
    requireStored(access, extents, seen.layout, seen.hasExtent);
  }
  requireInBounds(access, extents);
  Checker* checker = activeChecker();
  if (checker == nullptr) return;
  if (const Array* overrun =
          access.is(XMP_RT_READS | XMP_RT_WRITES) ? Process::get().arrays.overrunAt(address) : nullptr)
    access.refuse(fmt::format(", which lies outside its part of '{}'", overrun->label->name));
  checker->note(access, array != nullptr);
}

int xmp_rt_check_loop_begin() {
  if (Checker* checker = activeChecker()) checker->beginLoop();
  return 0;
}

void xmp_rt_check_loop_end(const int* /*began*/) {
  if (Checker* checker = activeChecker()) checker->endLoop();
}

int xmp_rt_check_iteration_begin(int count, const xmp_rt_index* indices) {
  if (Checker* checker = activeChecker()) checker->races().beginIteration(std::span(indices, count));
  return 0;
}

void xmp_rt_check_iteration_end(const int* /*began*/) {
  if (Checker* checker = activeChecker()) checker->races().endIteration();
}

int xmp_rt_check_turn() { return Process::get().checker->nextTurn() ? 1 : 0; }

int xmp_rt_check_is_launch() { return Process::get().checker->replay().isLaunch() ? 1 : 0; }

int xmp_rt_check_is_repeat() { return Process::get().checker->replay().isFirstTurn() ? 0 : 1; }

void xmp_rt_check_watch(xmp_rt_index frame, int arrays, int variables, const xmp_rt_watched* list,
                        int reductions, const xmp_rt_reduction* reduction_list) {
  Process::get().checker->replay().watch(frame, std::span(list, arrays), std::span(list + arrays, variables),
                                         std::span(reduction_list, reductions));
}
