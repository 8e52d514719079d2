#pragma once

#include <optional>
#include <set>

namespace xmp {

/// Decides whether a run's adaptive loops are offered to its devices yet. Starting a device and measuring it
/// cost time, which one that is of no use never gives back.
class DeviceTrial {
 public:
  /// A run of the same command to which the devices added nothing.
  struct Precedent {
    std::set<size_t> loops;  ///< Each stands for a loop and its size.
    double seconds = 0;      ///< Of all its loops.
  };

  /// Whether this run is still like the precedent, now that it reaches a loop.
  bool follows(size_t loop) {
    constexpr double kNoise = 0.01;
    if (precedent && (!precedent->loops.contains(loop) || seconds_ > (2 * precedent->seconds) + kNoise))
      precedent.reset();
    return precedent.has_value();
  }
  /// Whether the loops have run so long that starting the devices, and a slow call, would hardly show.
  bool isAffordable() const {
    constexpr double kStartSeconds = 0.25;
    constexpr double kRarity = 200;
    return seconds_ > kRarity * (kStartSeconds + longest_);
  }
  void addCall(double seconds) {
    seconds_ += seconds;
    longest_ = std::max(longest_, seconds);
  }
  double seconds() const { return seconds_; }

  std::optional<Precedent> precedent;

 private:
  double seconds_ = 0, longest_ = 0;
};

/// What devices have saved in one loop's calls.
class DeviceGain {
 public:
  /// `threadsSpeed` is that of all the CPU workers, in work for each second, or 0 if none ran.
  void addCall(double work, double seconds, bool usedDevices, double threadsSpeed) {
    // Beside a device the threads are slower, so a call without one knows better.
    if (threadsSpeed > 0 && (!usedDevices || !hasRunAlone_)) threadsSpeed_ = threadsSpeed;
    hasRunAlone_ |= !usedDevices;
    sharedWork_ += usedDevices ? work : 0;
    sharedSeconds_ += usedDevices ? seconds : 0;
  }
  /// Infinite if the CPU workers have never been measured.
  double seconds() const { return sharedWork_ > 0 ? (sharedWork_ / threadsSpeed_) - sharedSeconds_ : 0; }

 private:
  double threadsSpeed_ = 0, sharedWork_ = 0, sharedSeconds_ = 0;
  bool hasRunAlone_ = false;
};

}  // namespace xmp
