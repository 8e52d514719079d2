#pragma once

#include <filesystem>

#include "balance/device_trial.h"

namespace xmp {

/// What earlier runs of this command, on this host, have found out about its devices. It lies in the cache,
/// and may be deleted at any time.
class History {
 public:
  /// `setting` tells this rank and its workers from others.
  explicit History(const std::string& setting);

  /// Absent if the devices were of use, or if it is time to try them again.
  std::optional<DeviceTrial::Precedent> precedent() const;
  /// At exit: this run has followed the precedent, or has a verdict of its own.
  void noteFollowed() const;
  void record(const std::optional<DeviceTrial::Precedent>& precedent) const;

 private:
  void write(const DeviceTrial::Precedent& precedent, int runsLeft) const;

  size_t key_;
  std::filesystem::path file_;
  DeviceTrial::Precedent stored_;
  int runsLeft_ = 0;
  bool isStored_ = false;
};

}  // namespace xmp
