#pragma once

#include "plan/tile.h"

namespace xmp {

/// A request that owns its arguments, apart from its reductions and costs. The values must be at home.
struct KeptLaunch {
  KeptLaunch(const xmp_rt_site& where, const xmp_rt_launch& given)
      : site(&where),
        request(given),
        arrays_(given.arrays, given.arrays + given.kernel->arrays),
        windowValues_(given.window_values, given.window_values + given.windows) {
    for (int value = 0; value < given.kernel->values; ++value) {
      const auto* start = static_cast<const char*>(given.values[value]);
      values_.push_back(bytes_.emplace_back(start, start + given.kernel->value_bytes[value]).data());
    }
    request.values = values_.data();
    request.arrays = arrays_.data();
    request.window_values = windowValues_.data();
  }
  KeptLaunch(KeptLaunch&&) = default;
  KeptLaunch& operator=(KeptLaunch&&) = default;

  /// From now on, an array of which it only reads these bytes is a copy of them.
  void copyArray(int array, Interval bytes) {
    constexpr Index kSpare = 64;  // A vector may be loaded from around its elements.
    std::vector<char>& copy = bytes_.emplace_back(bytes.size() + (2 * kSpare));
    std::copy_n(pointerTo(bytes.begin), bytes.size(), &copy[kSpare]);
    xmp_rt_memory& memory = arrays_[array];
    memory.data =
        pointerTo(addressesOf(&copy[kSpare], 0).begin + addressesOf(memory.data, 0).begin - bytes.begin);
    memory.bytes = -1;
  }

  const xmp_rt_site* site = nullptr;
  xmp_rt_launch request{};

 private:
  std::vector<std::vector<char>> bytes_;
  std::vector<const void*> values_;
  std::vector<xmp_rt_memory> arrays_;
  std::vector<int> windowValues_;
};

}  // namespace xmp
