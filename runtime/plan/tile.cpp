#include "plan/tile.h"

namespace xmp {

Arguments::Arguments(const xmp_rt_launch& request, const Tile& tile, std::vector<void*> partials,
                     std::span<const Index> more)
    : partials_(std::move(partials)),
      indices_(Iterations(request).indices(tile.iterations)),
      windows_(tile.windows.size()) {
  const xmp_rt_kernel& kernel = *request.kernel;
  partials_.resize(kernel.reductions);
  arguments_.reserve(kernel.values + kernel.arrays + kernel.reductions + 2);
  arguments_.assign(request.values, request.values + kernel.values);
  for (size_t axis = 0; axis < windows_.size(); ++axis) {
    windows_[axis] = {tile.windows[axis].begin, tile.windows[axis].end - 1};
    arguments_[request.window_values[axis]] = &windows_[axis].low;
    arguments_[request.window_values[axis] + 1] = &windows_[axis].high;
  }
  for (int array = 0; array < kernel.arrays; ++array)
    arguments_.push_back(static_cast<const void*>(&request.arrays[array].data));
  for (void* const& partial : partials_) arguments_.push_back(static_cast<const void*>(&partial));
  arguments_.insert(arguments_.end(), {&indices_.begin, &indices_.end});
  for (const Index& each : more) arguments_.push_back(&each);
}

Box windowsOf(const xmp_rt_launch& request) {
  const auto valueAt = [&](int position) { return *static_cast<const Index*>(request.values[position]); };
  Box windows;
  for (const int position : std::span(request.window_values, request.windows))
    windows.push_back({valueAt(position), valueAt(position + 1) + 1});
  return windows;
}

}  // namespace xmp
