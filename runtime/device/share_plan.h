#pragma once

#include "abi.h"
#include "device/workers.h"

namespace xmp {

/// A request's iterations, numbered from 0 in ascending order of the index.
class Iterations {
 public:
  explicit Iterations(const xmp_rt_launch& request)
      : count_(xmp_rt_trips(request.first, request.last, request.step)),
        step_(std::abs(request.step)),
        lowest_(request.step > 0 ? request.first : request.first - ((count_ - 1) * step_)) {}

  Index count() const { return count_; }
  /// A kernel's last two arguments.
  Interval indices(Interval share) const {
    return {lowest_ + (share.begin * step_), lowest_ + ((share.end - 1) * step_) + 1};
  }

 private:
  Index count_;
  Index step_;
  Index lowest_;
};

/// The iterations that run in one memory, and the bytes that they use.
struct Share {
  Interval iterations;
  size_t device = 0;  ///< Unused in the CPU workers' share.
  Footprint footprint;
  Index across = 1;
  Index down = 1;
};

struct SharePlan {
  Share cpu;
  std::vector<Share> devices;  ///< None is empty, and the residency covers all their runs.
  bool tuned = false;          ///< Split at the tuner's ratio.
};

/// The request's kernel, or its `overlapping` form if the arrays call for that.
const xmp_rt_kernel* chooseForm(Workers& workers, const xmp_rt_site& site, const xmp_rt_launch& request);

SharePlan planShares(Workers& workers, const xmp_rt_site& site, const xmp_rt_launch& request);

/// Arguments for a kernel's CPU forms and its survey. Holds pointers to its own members.
class HostArguments {
 public:
  HostArguments(const xmp_rt_launch& request, std::vector<void*> partials, Interval indices);
  HostArguments(const HostArguments&) = delete;
  HostArguments& operator=(const HostArguments&) = delete;
  ~HostArguments() = default;
  void* const* get() const { return const_cast<void* const*>(arguments_.data()); }

 private:
  std::vector<void*> partials_;
  Interval indices_;
  std::vector<const void*> arguments_;
};

}  // namespace xmp
