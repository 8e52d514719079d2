#pragma once

#include "check/dropped_values.h"
#include "check/races.h"
#include "exec/workers.h"

namespace xmp {

/// Runs a device loop as host code, and then, from the same starting values, as each kind of worker would.
/// The host code is the reference. What it writes must lie in memory that is compared, whatever the footprint
/// says.
class Replay {
 public:
  /// Begins the first turn.
  explicit Replay(Workers& workers) : workers_(workers) {}

  /// Ends a turn. After the last it returns false, and leaves the host code's results, with all data at home.
  bool advance(const Races& races, DroppedValues& dropped);
  bool isFirstTurn() const { return turn_ == Turn::Footprint; }
  bool isLaunch() const { return turn_ != Turn::Host; }
  bool isWatching() const { return frame_ != 0; }

  /// The two parts of a launch. The frame is that of the loop's function.
  void watch(Index frame, std::span<const xmp_rt_watched> arrays, std::span<const xmp_rt_watched> variables,
             std::span<const xmp_rt_reduction> reductions);
  void launch(const xmp_rt_site& site, xmp_rt_launch request);

  const Footprint& footprint() const { return footprint_; }
  bool isForDevices() const { return isForDevices_; }
  /// Whether iterations share the element, and may write it.
  bool mayBeRacedFor(const Access& access) const;
  /// Of the host code. Ends the job if it writes what the launch would not.
  void note(const Access& access, bool isDistributed);

 private:
  /// The first runs no iteration.
  enum class Turn { Footprint, Host, Split, Devices, Cpu };

  void watchReduction(const xmp_rt_reduction& reduction);
  void findFootprint(const xmp_rt_launch& request);
  bool isWatched(Interval bytes, size_t count) const;
  bool outlivesIteration(Index address) const;
  void keepResults();
  void compare(const Races& races) const;

  Workers& workers_;
  Turn turn_ = Turn::Footprint;
  const xmp_rt_site* site_ = nullptr;
  Index frame_ = 0;
  Footprint footprint_;
  std::vector<Watched> arrays_;   ///< Only their types.
  std::vector<Watched> watched_;  ///< The variables, and then what the footprint writes.
  size_t variables_ = 0;
  std::vector<bool> isUnprobed_;  ///< By array: one object, of whose numbers no probe has told.
  bool isForDevices_ = false, isRepeatable_ = false, hasRun_ = false, reducesSection_ = false;
  long double largest_ = 0;  ///< Of the reals that the loop uses, which shows how much rounding there may be.
  Index terms_ = 0;
};

}  // namespace xmp
