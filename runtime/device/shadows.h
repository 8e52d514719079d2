#pragma once

#include "comm/postbox.h"
#include "device/residency.h"
#include "layout/halo_plan.h"

namespace xmp {

/// A halo plan bound to an array's memory, ready to run many times. It takes the values from wherever they
/// are newest, and leaves them in every memory that holds the shadows.
class HaloExchange {
 public:
  /// `stored` is what the array's memory holds.
  HaloExchange(const HaloPlan& plan, Box stored, const xmp_rt_array& array, Index elementBytes, bool isFull);

  Interval arrayBytes() const { return array_; }
  /// A full shadow travels without a copy, so nothing may use the array until finish().
  bool isInPlace() const { return isInPlace_; }
  /// Returns the bytes sent to other nodes.
  Index start(Residency& residency);
  bool hasArrived() { return postbox_.haveArrived(); }
  void finish(Residency& residency);

  /// Whether a touch of the array may reach a shadow that this fills.
  bool isAwaitedBy(const xmp_rt_touch& touch) const;
  /// The most indices, in any dimension that it widens, by which a shadow reaches in.
  Index depth() const { return depth_; }

 private:
  struct Message {
    int peer = 0;
    Box box;  ///< Counted from the start of what is stored.
    Pattern pattern;
    std::vector<char> buffer;  ///< Empty if it travels in place.

    std::span<char> bytes();
  };

  const char* name_;
  Interval array_;
  Box stored_;
  bool isInPlace_;
  Index depth_ = 0;
  std::vector<Message> sends_, receives_;
  Postbox postbox_;
  double started_ = 0;
};

/// The reflects that have started and not yet finished.
class Shadows {
 public:
  explicit Shadows(Residency& residency) : residency_(residency) {}

  /// `exchange` must live until it is finished. Returns the bytes sent to other nodes.
  Index start(HaloExchange& exchange);
  const std::vector<HaloExchange*>& pending() const { return pending_; }
  /// Finishes those that need no more waiting.
  void poll();
  /// Finishes those of arrays that overlap these bytes.
  void finish(Interval bytes = kAnywhere);

 private:
  template <class Predicate>
  void finishIf(Predicate chosen);

  Residency& residency_;
  std::vector<HaloExchange*> pending_;
};

}  // namespace xmp
