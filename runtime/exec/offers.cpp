#include "exec/offers.h"

#include "base/clock.h"
#include "base/messages.h"

namespace xmp {

bool Offers::hasDevices() {
  const std::optional<double> ratio =
      workers_.chosenRatio ? workers_.chosenRatio : workers_.settings.deviceRatio;
  if (ratio == 0.0 || workers_.withDevices(false).devices.empty()) return false;
  return ratio || !workers_.areDevicesInTheWay();
}

void Offers::explain(const xmp_rt_site* site, const std::string& reason) {
  if (!hasDevices()) return;
  if (workers_.settings.fallbackIsError) fail(site, "this loop cannot use a device: " + reason);
  warn(site, "this loop stays on OpenMP's threads: " + reason);
}

bool Offers::begin(const xmp_rt_offered& loop, openmp::Meeting* meeting, bool areValuesAlike) {
  Open& open = open_.emplace(loop);
  const bool isAffine = (loop.traits & XMP_RT_IS_AFFINE) != 0;
  if (!areValuesAlike) {
    explain(loop.site, "it reads a variable in which its threads have different values");
  } else if (hasDevices() || (loop.traits & XMP_RT_IS_TILED) != 0 || workers_.settings.isReproducible) {
    open.form = Contest::Challenger;
  } else if (isAffine) {
    std::map<int, Contest>& contests = contests_[loop.site];
    open.contest = &contests[sizeClassOf(loop.iterations)];
    open.form = open.contest->next();
    // A team cannot be called back to a meeting.
    if (meeting != nullptr &&
        std::ranges::all_of(contests, [](const auto& each) { return each.second.isLost(); }))
      *loop.is_settled = 1;
  } else {
    *loop.is_settled = 1;
  }
  CpuPool& cpus = *workers_.started().cpus;
  if (meeting != nullptr) {
    cpus.standIn = std::bind_front(&openmp::Meeting::run, meeting);
  } else if (openmp::isLinked() &&
             (workers_.memory.residency.pool.isWatched || openmp::maxThreads() < cpus.workers())) {
    // A program that has no threads yet keeps more of its data on devices if it gets none.
    cpus.standIn = openmp::run;
  }
  open.started = now();
  return open.form == Contest::Challenger;
}

void Offers::decline() {
  Open& open = open_.value();
  if (open.form == Contest::Challenger && open.contest != nullptr) *open.loop.is_settled = 1;
  open.form = Contest::Incumbent;
  workers_.cpus->standIn = nullptr;
}

void Offers::end() {
  const Open open = std::exchange(open_, std::nullopt).value();
  workers_.cpus->standIn = nullptr;
  if (open.contest != nullptr)
    open.contest->observe(open.form, static_cast<double>(open.loop.iterations), now() - open.started);
}

}  // namespace xmp
