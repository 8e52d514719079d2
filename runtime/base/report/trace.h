#pragma once

#include <mutex>
#include <string>
#include <vector>

#include "abi.h"
#include "base/clock.h"
#include "base/interval.h"

namespace xmp {

/// A node's timeline, in the Trace Event Format that Perfetto opens. Any thread may add to it.
class Trace {
 public:
  struct Entry {
    int track = 0;
    const char* category = "";
    const char* name = "";       ///< Outlives the trace.
    int line = 0;                ///< If `name` is a loop's file.
    const char* unit = nullptr;  ///< What `amount` counts.
    Index amount = 0;
    double start = 0, end = 0;
  };
  /// A CPU worker's track is its number.
  static constexpr int kMpiTrack = 9000, kHaloTrack = 9001;
  static int deviceTrack(size_t device) { return 5000 + static_cast<int>(device); }
  static int copyTrack(size_t device, bool isInward) {
    return 6000 + (2 * static_cast<int>(device)) + (isInward ? 0 : 1);
  }

  /// This process's.
  static Trace& get();
  /// Until this is called, events are dropped. Times count from `origin`.
  void begin(double origin);
  bool isOn() const { return isOn_; }
  void nameTrack(int track, std::string name);
  void add(const Entry& event);
  /// Whether later events were dropped to bound the memory.
  bool isCutShort() const;

  /// The events as members of a JSON array.
  std::string encode(int rank) const;
  static std::string formatJson(const std::vector<std::string>& ranks);

 private:
  mutable std::mutex mutex_;
  bool isOn_ = false;
  double origin_ = 0;
  std::vector<Entry> events_;
  std::vector<std::pair<int, std::string>> tracks_;
};

/// Traces an MPI call for as long as it lives.
class MpiSpan {
 public:
  explicit MpiSpan(const char* name, Index bytes = 0)
      : name_(name), bytes_(bytes), start_(Trace::get().isOn() ? now() : 0) {}
  ~MpiSpan() {
    if (start_ != 0) Trace::get().add({Trace::kMpiTrack, "mpi", name_, 0, "bytes", bytes_, start_, now()});
  }
  MpiSpan(MpiSpan&&) = delete;

 private:
  const char* name_;
  Index bytes_;
  double start_;
};

}  // namespace xmp
