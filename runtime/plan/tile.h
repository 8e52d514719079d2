// How a launch is cut into tiles, and how a kernel is told to run one.
#pragma once

#include <span>

#include "abi.h"
#include "base/interval.h"

namespace xmp {

/// A request's iterations, numbered from 0 in ascending order of the index.
class Iterations {
 public:
  explicit Iterations(const xmp_rt_launch& request)
      : count_(request.step == 1 ? std::max(request.last - request.first + 1, 0L)
                                 : xmp_rt_trips(request.first, request.last, request.step)),
        step_(std::abs(request.step)),
        lowest_(request.step > 0 ? request.first : request.first - ((count_ - 1) * step_)) {}

  Index count() const { return count_; }
  /// The number that iteration 0 would have if the index started at 0.
  Index origin() const { return lowest_ / step_; }
  /// A kernel's last two arguments.
  Interval indices(Interval share) const {
    return {lowest_ + (share.begin * step_), lowest_ + ((share.end - 1) * step_) + 1};
  }

 private:
  Index count_;
  Index step_;
  Index lowest_;
};

/// Some iterations of the outermost index.
struct Tile {
  Interval iterations;
  Box windows{};  ///< Of the inner indices that are divided among nodes. Empty: all of this node's.
};

/// A tile's arguments for a kernel's CPU forms and its footprint function. Holds pointers to its own members.
class Arguments {
 public:
  /// Absent `partials` are null. `more` follow the indices, and must outlive it.
  Arguments(const xmp_rt_launch& request, const Tile& tile, std::vector<void*> partials = {},
            std::span<const Index> more = {});
  Arguments(Arguments&&) = delete;

  void* const* get() const { return const_cast<void* const*>(arguments_.data()); }
  Interval indices() const { return indices_; }

 private:
  std::vector<void*> partials_;
  Interval indices_;
  std::vector<xmp_rt_range> windows_;
  std::vector<const void*> arguments_;
};

/// The addresses of one of the values that a request passes.
inline Interval bytesOfValue(const xmp_rt_launch& request, int value) {
  return addressesOf(request.values[value], request.kernel->value_bytes[value]);
}
/// The windows of all of a request's iterations.
Box windowsOf(const xmp_rt_launch& request);

}  // namespace xmp
