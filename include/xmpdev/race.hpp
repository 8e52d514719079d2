// Lets a CPU kernel find by timing whether its SIMD lanes beat its plain loops, where they gather or diverge.
#pragma once

#include "abi.h"

namespace xmp {

/// What one thread has found of one kernel. A trial is a few heats, in each of which both forms run a stretch
/// of iterations. The winner then runs until the next trial would hardly show, but no longer than a few times
/// all that has run so far: the first calls may be unlike the later ones, as in a factorisation.
struct RaceRecord {
  long untilTrial = 0;  ///< In iterations.
  long ran = 0;         ///< Iterations, of either form.
  long stretch = 0;
  double lanesPace = 0;  ///< Seconds for an iteration in this heat. 0 until the lanes have had their turn.
  double lost = 0;       ///< By the slower form in this trial, in iterations of the faster.
  int lead = 0;          ///< Of the lanes, in heats.
  int heats = 0;
  bool isPlain = false;  ///< The last winner.
};

/// Cuts a call's iterations into stretches, and chooses a form for each.
class Race {
 public:
  /// A call of fewer than `fewest` iterations would leave most lanes idle.
  Race(RaceRecord& record, long first, long end, long grain, long fewest)
      : to(first), record_(record), end_(end), grain_(grain), isTooShort_(end - first < fewest) {}

  /// Ends a stretch, and starts the next if there is one.
  [[gnu::noinline]] bool goesOn() {
    if (started_ > 0) note(xmp_rt_now() - started_);
    from = to;
    if (from >= end_) return false;
    if (record_.stretch == 0) {
      record_.stretch = grain_;
      record_.untilTrial = xmp_rt_may_race() != 0 ? 0 : XMP_RT_FAR;
    }
    if (isTooShort_ && record_.untilTrial < XMP_RT_FAR / 2) {
      to = end_;
      return isPlain = true;
    }
    const bool isTrial = record_.untilTrial <= 0;
    to = xmp_rt_min(from + (isTrial ? record_.stretch : (record_.untilTrial / grain_ * grain_) + grain_),
                    end_);
    isPlain = isTrial ? record_.lanesPace > 0 : record_.isPlain;
    record_.untilTrial -= isTrial ? 0 : to - from;
    record_.ran += to - from;
    started_ = isTrial ? xmp_rt_now() : 0;
    return true;
  }

  long from = 0, to;
  bool isPlain = false;

 private:
  void note(double seconds) {
    constexpr double kLeastSeconds = 50e-6;
    constexpr double kClearRatio = 1.5;
    constexpr int kMostHeats = 7;
    constexpr double kRarity = 200;
    constexpr long kMostGrowth = 2, kMostClearGrowth = 8;
    const auto count = static_cast<double>(to - from);
    const double pace = (seconds + 1e-9) / count;
    if (!isPlain) {
      const bool isTooShort = seconds < kLeastSeconds && to < end_;
      isTooShort ? void(record_.stretch *= 2) : void(record_.lanesPace = pace);
      return;
    }
    const bool lanesWin = record_.lanesPace < pace;
    const double ratio = lanesWin ? pace / record_.lanesPace : record_.lanesPace / pace;
    // The lanes go first, and so may have paid for cold caches: their loss must be greater to be clear.
    const bool isClear = ratio > (lanesWin ? kClearRatio : 2 * kClearRatio);
    record_.lead += (lanesWin ? 1 : -1) * (isClear ? 2 : 1);
    record_.lost += count * (ratio > 100 ? 100 : ratio - 0.9);
    record_.lanesPace = 0;
    if (++record_.heats < kMostHeats && record_.lead < 2 && record_.lead > -3) return;
    record_ = {.untilTrial = xmp_rt_min(static_cast<long>(kRarity * record_.lost),
                                        (isClear ? kMostClearGrowth : kMostGrowth) * record_.ran),
               .ran = record_.ran,
               .stretch = record_.stretch,
               .isPlain = record_.lead < 0};
  }

  RaceRecord& record_;
  long end_, grain_;
  bool isTooShort_;
  double started_ = 0;
};

}  // namespace xmp
