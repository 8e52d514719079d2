#include "device/share_plan.h"

#include <fmt/core.h>

#include "core/messages.h"

namespace xmp {
namespace {

class Planner {
 public:
  Planner(Workers& workers, const xmp_rt_site& site, const xmp_rt_launch& request)
      : workers_(workers), site_(site), request_(request), kernel_(*request.kernel), iterations_(request) {
    for (const xmp_rt_memory& array : std::span(request.arrays, kernel_.arrays))
      bounds_.push_back(boundsOf(array));
  }

  bool arraysOverlap() const { return xmp::arraysOverlap(survey({0, iterations_.count()}, 0).footprint); }

  SharePlan plan() {
    std::optional<double> fixed = workers_.settings.deviceRatio;
    if (request_.has_ratio != 0 && fixed != 0.0 && fixed != 1.0) fixed = request_.ratio;
    const double ratio = fixed.value_or(workers_.tuner.ratio());
    const std::vector<size_t> devices = ratio > 0 ? usableDevices() : std::vector<size_t>();
    SharePlan alone;
    alone.cpu.iterations = {0, iterations_.count()};
    if (devices.empty() && workers_.residency.isIdle()) return alone;

    alone.cpu = survey(alone.cpu.iterations, 0);
    if (devices.empty()) return alone;
    if (!isBounded(alone.cpu.footprint)) {
      fallBack("the extent of a pointer that it uses is unknown; enclose it in 'device replicate (p[0:n])'");
      return alone;
    }
    SharePlan shared = split(ratio, devices);
    shared.tuned = !fixed;
    if (writesMeet(shared)) shared = split(ratio < 0.5 ? 0 : 1, {devices.front()});
    if (shared.devices.empty() || cover(shared)) return shared;
    fallBack("its arrays do not fit in the devices' memory");
    return alone;
  }

 private:
  void fallBack(const std::string& reason) const {
    if (workers_.settings.fallbackIsError) fail(&site_, "this loop cannot use a device: " + reason);
    warn(&site_, "this loop runs without a device: " + reason);
  }

  std::vector<size_t> usableDevices() const {
    std::vector<size_t> usable;
    if (request_.use_devices == 0 || kernel_.opencl == nullptr) return usable;
    for (size_t device = 0; device < workers_.devices.size(); ++device) {
      const std::string obstacle = workers_.obstacle(device, kernel_);
      if (obstacle.empty()) {
        usable.push_back(device);
      } else {
        fallBack(obstacle);
      }
    }
    return usable;
  }

  static ArrayBounds boundsOf(const xmp_rt_memory& array) {
    const Interval object = addressesOf(array.data, array.bytes);
    return {object.begin, array.bytes >= 0 ? object : kAnywhere};
  }

  Share survey(Interval iterations, size_t device) const {
    if (iterations.empty()) return {};
    std::vector<xmp_rt_touch> touches(kernel_.touches);
    xmp_rt_survey found{touches.data(), 0, 1, 1};
    const HostArguments arguments(request_, std::vector<void*>(kernel_.reductions),
                                  iterations_.indices(iterations));
    kernel_.survey(arguments.get(), &found);
    touches.resize(found.count);
    Footprint footprint = placeTouches(touches, bounds_);
    for (Run& run : footprint) {
      if (isBounded({run})) continue;
      const Interval replicated = workers_.residency.replicatedAround(bounds_[run.array].pointer);
      if (!replicated.empty()) run.bytes = run.bytes.intersect(replicated);
    }
    return {iterations, device, std::move(footprint), found.across, found.down};
  }

  SharePlan split(double ratio, const std::vector<size_t>& devices) const {
    const auto parts = splitIterations(iterations_.count(), ratio, static_cast<int>(devices.size()));
    SharePlan plan;
    plan.cpu = survey(parts.front(), 0);
    for (size_t part = 1; part < parts.size(); ++part)
      if (!parts[part].empty()) plan.devices.push_back(survey(parts[part], devices[part - 1]));
    return plan;
  }

  /// A piece has one newest copy, so two memories cannot both write it.
  static bool writesMeet(const SharePlan& plan) {
    Footprint earlier = plan.cpu.footprint;
    for (const Share& share : plan.devices) {
      if (writesMeetWrites(earlier, share.footprint)) return true;
      earlier.insert(earlier.end(), share.footprint.begin(), share.footprint.end());
    }
    return false;
  }

  bool cover(const SharePlan& plan) const {
    Footprint runs = plan.cpu.footprint;
    for (const Share& share : plan.devices)
      runs.insert(runs.end(), share.footprint.begin(), share.footprint.end());
    std::vector<Interval> objects(bounds_.size());
    for (const Run& run : runs) {
      const Interval object = bounds_[run.array].object;
      objects[run.array] = objects[run.array].hull(object == kAnywhere ? run.bytes : object);
    }
    return workers_.residency.cover(std::move(objects), runs);
  }

  Workers& workers_;
  const xmp_rt_site& site_;
  const xmp_rt_launch& request_;
  const xmp_rt_kernel& kernel_;
  Iterations iterations_;
  std::vector<ArrayBounds> bounds_;
};

}  // namespace

const xmp_rt_kernel* chooseForm(Workers& workers, const xmp_rt_site& site, const xmp_rt_launch& request) {
  const xmp_rt_kernel* overlapping = request.kernel->overlapping;
  return overlapping != nullptr && Planner(workers, site, request).arraysOverlap() ? overlapping
                                                                                   : request.kernel;
}

SharePlan planShares(Workers& workers, const xmp_rt_site& site, const xmp_rt_launch& request) {
  return Planner(workers, site, request).plan();
}

HostArguments::HostArguments(const xmp_rt_launch& request, std::vector<void*> partials, Interval indices)
    : partials_(std::move(partials)), indices_(indices) {
  const xmp_rt_kernel& kernel = *request.kernel;
  arguments_.reserve(kernel.values + kernel.arrays + kernel.reductions + 2);
  arguments_.assign(request.values, request.values + kernel.values);
  for (int array = 0; array < kernel.arrays; ++array)
    arguments_.push_back(static_cast<const void*>(&request.arrays[array].data));
  for (void* const& partial : partials_) arguments_.push_back(static_cast<const void*>(&partial));
  arguments_.insert(arguments_.end(), {&indices_.begin, &indices_.end});
}

}  // namespace xmp
