#pragma once

#include <array>
#include <atomic>
#include <optional>

#include "layout/copies.h"
#include "layout/footprint.h"

namespace xmp {

inline constexpr Index kPageBytes = 4096;
/// The pages that some bytes touch, and those that they fill.
inline Interval pagesAround(Interval bytes) {
  return bytes.empty() ? Interval()
                       : Interval{bytes.begin & -kPageBytes, (bytes.end + kPageBytes - 1) & -kPageBytes};
}
inline Interval pagesWithin(Interval bytes) {
  return {(bytes.begin + kPageBytes - 1) & -kPageBytes, bytes.end & -kPageBytes};
}

/// What host code may do with each page of the program's arrays, without a fault. Only the thread that holds
/// the runtime's gate may change it, but any may ask, even in a signal's handler.
class Protection {
 public:
  enum Level : Memories { Open = 1, Readable = 2, Closed = 4 };
  static Level levelFor(xmp_rt_use use) { return use == XMP_RT_READ ? Readable : Open; }

  /// Pages that a system call of some thread is using. They are left as they are while it lives.
  class InUse {
   public:
    InUse(Protection& protection, Interval bytes);
    ~InUse();
    InUse(InUse&&) = delete;

   private:
    Protection& protection_;
    Interval* slot_ = nullptr;
  };

  /// Some pages that are closed to writes. It trips when one of them is opened, or written on a device.
  struct Tripwire {
    std::vector<Interval> pages;
    bool hasTripped = false;
  };

  bool isAnyLowered() const { return isAnyLowered_; }
  /// Whether all the pages of some bytes are at least so open.
  bool allows(Interval bytes, Level level) const;
  /// Counts the changes.
  long generation() const { return generation_; }

  // The rest is for the holder of the gate.

  /// Those of the bytes whose pages are less open than this.
  std::vector<Interval> below(Interval bytes, Level level) const;
  /// The pages around an address that are all as open as its own.
  Interval runAround(Index address) const;
  /// The pages around an address that the program may read, if only after a fault.
  Interval readableAround(Index address) const;
  std::vector<Interval> pagesInUse() const;

  /// Makes pages at most so open. Returns those that the system has refused.
  std::vector<Interval> lower(Interval pages, Level level);
  /// Makes them at least so open.
  void raise(Interval pages, Level level);

  /// A wire must stay where it is between these.
  void addTripwire(Tripwire& wire);
  void removeTripwire(Tripwire& wire) { std::erase(wires_, &wire); }
  bool isTripped(const Tripwire& wire);
  /// Some bytes are being written. Returns the wires' runs of pages that they lie in.
  std::vector<Interval> trip(Interval bytes);

  /// For a thread of the runtime's that has faulted, and cannot wait for the gate. It wants only bytes that
  /// it has acquired, but a vector or a library may reach beside them.
  void openInPassing(Index address);
  /// Undoes that.
  void restore();
  /// In a child of `fork`: opens all pages for good.
  void abandon();

  bool isOn = false;

 private:
  class Lock;
  /// The levels that are less open than one.
  static Memories lessOpenThan(Level level) { return (Open | Readable | Closed) & ~((2 * level) - 1); }
  void note(Interval pages, Level level);

  mutable std::atomic_flag isLocked_;
  Copies levels_{kAnywhere};  ///< Each page's "holder" is its level.
  std::array<Interval, 64> inUse_;
  std::atomic<int> inUseCount_ = 0;
  std::atomic<bool> isAnyLowered_ = false, hasPassed_ = false;
  std::atomic<long> generation_ = 0;
  std::vector<Tripwire*> wires_;
  /// Bound the addresses that have been opened in passing, and that the wires have not been told of.
  std::atomic<Index> lowestPassed_ = XMP_RT_FAR, highestPassed_ = 0;
};

}  // namespace xmp
