#include "api/async.h"

#include "api/process.h"
#include "api/space.h"
#include "comm/world.h"
#include "xmp.h"

namespace xmp {

void Asyncs::add(Index id, Operation operation) {
  if (id == XMP_RT_ABSENT) return operation.finish();
  pending_.emplace(id, std::move(operation));
}

void Asyncs::finish(Index id) {
  const std::lock_guard working(Process::get().node().gate);
  while (pending_.contains(id)) pending_.extract(pending_.lower_bound(id)).mapped().finish();
}

void Asyncs::finishAll() {
  while (!pending_.empty()) finish(pending_.begin()->first);
}

void Asyncs::finishAll(Interval bytes) {
  const std::lock_guard working(Process::get().node().gate);
  std::erase_if(pending_, [&](const auto& each) {
    const bool uses =
        std::ranges::any_of(each.second.memory, [&](Interval used) { return used.overlaps(bytes); });
    if (uses) each.second.finish();
    return uses;
  });
}

bool Asyncs::tryToFinish(Index id) {
  const std::lock_guard working(Process::get().node().gate);
  const auto [first, end] = pending_.equal_range(id);
  if (!std::all_of(first, end, [](const auto& each) { return each.second.hasArrived(); })) return false;
  finish(id);
  return true;
}

}  // namespace xmp

using namespace xmp;

void xmp_rt_wait_async(const xmp_rt_site* site, xmp_rt_index async, const xmp_rt_reference* on) {
  if (nodesOf(site, on).positionOf(world::rank()) >= 0) Process::get().asyncs.finish(async);
}

int xmp_test_async(int async_id) { return Process::at(nullptr).asyncs.tryToFinish(async_id) ? 1 : 0; }
