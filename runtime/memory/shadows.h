#pragma once

#include "layout/halo_plan.h"
#include "memory/exchange.h"

namespace xmp {

/// The messages of a halo plan, in an array whose memory holds `stored`.
std::vector<Exchange::Message> messagesOf(const std::vector<HaloMessage>& planned, const Box& stored,
                                          const xmp_rt_array& array, Index elementBytes);

/// A halo plan bound to an array's memory.
class HaloExchange {
 public:
  /// `stored` is what the array's memory holds. `inPlace` is as for an Exchange.
  HaloExchange(int rank, const HaloPlan& plan, Box stored, const xmp_rt_array& array, Index elementBytes,
               bool inPlace);

  Interval arrayBytes() const { return array_; }
  /// Returns the bytes sent to other nodes.
  Index start(Residency& residency);
  bool hasArrived() { return exchange_.hasArrived(); }
  void finish(Residency& residency);

  /// Whether a touch of the array may reach a shadow that this fills.
  bool isAwaitedBy(const xmp_rt_touch& touch) const;
  /// The most indices, in any dimension that it widens, by which a shadow reaches in.
  Index depth() const { return depth_; }

 private:
  const char* name_;
  Interval array_;
  Box stored_;
  std::vector<Box> filled_;  ///< Counted from the start of what is stored.
  Index depth_ = 0;
  Exchange exchange_;
  std::vector<char> room_;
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
  void finishReflects(Interval bytes = kAnywhere);
  /// The same, and awaits the ghosts there.
  void finish(Interval bytes = kAnywhere) {
    residency_.awaitGhosts(bytes);
    finishReflects(bytes);
  }

 private:
  template <class Predicate>
  void finishIf(Predicate chosen);

  Residency& residency_;
  std::vector<HaloExchange*> pending_;
};

}  // namespace xmp
