#pragma once

#include "exec/slices/running.h"
#include "pgas/collectives.h"

namespace xmp {

/// An element of an array of a real type.
long double realAt(const void* elements, xmp_rt_type type, Index element);
void setRealAt(void* elements, xmp_rt_type type, Index element, long double value);

/// A maximum or a minimum whose updates take a NaN and then replace it, as `m = m > x ? m : x` does. Its
/// serial result comes from the terms after the last NaN, which no worker can know. So if there has been one,
/// the kernel's slice makes the updates again.
class OrderedExtreme {
 public:
  /// The variable holds its value from before the loop, and is the kernel's reduction of this number.
  OrderedExtreme(const xmp_rt_site* site, const xmp_rt_reduction& reduction, int number);

  /// One that has run on this node.
  void add(std::shared_ptr<const SlicedLaunch> launch, bool hasMetNan);
  /// The loop has run as host code on this node, and met a NaN. No slice can repeat that.
  void noteNanOnHost() { hasMetNan_ = true; }
  /// Gives the variable the serial result of those launches.
  void settle(Coherence& memory) const { replay({memory}); }
  /// Collective. Gives it that of all the nodes' launches. `windows` are their loop's.
  void reduce(Coherence& memory, Collectives& collectives, const NodeSet& nodes,
              std::span<const xmp_rt_window> windows) const;

 private:
  /// An iteration's place in the serial order.
  using Key = std::array<Index, 17>;
  struct Outcome {
    Key key;
    long double value;
  };
  struct Setting {
    Coherence& memory;
    Collectives* collectives = nullptr;  ///< Null: only this node takes part.
    const NodeSet* nodes = nullptr;
    std::span<const xmp_rt_window> windows{};
  };

  void replay(const Setting& setting) const;
  long double serialValueOf(const Setting& setting, Index element) const;
  /// Tells what each iteration would leave in an element that held `start`.
  void forEachOutcome(const Setting& setting, Index element, long double start,
                      const std::function<void(const Outcome&)>& visit) const;
  /// The one with the greatest key among the nodes.
  Outcome agreed(const Setting& setting, Outcome own) const;
  long double load(const void* elements, Index element) const {
    return realAt(elements, reduction_.type, element);
  }
  void store(void* elements, Index element, long double value) const {
    setRealAt(elements, reduction_.type, element, value);
  }

  const xmp_rt_site* site_;
  xmp_rt_reduction reduction_;
  int number_;
  long double identity_;
  std::vector<char> initial_;
  std::vector<std::shared_ptr<const SlicedLaunch>> launches_;
  bool hasMetNan_ = false;
};

/// Ends the job: a loop's result depends on its order, and its iterations cannot be repeated.
[[noreturn]] void refuseUnordered(const xmp_rt_site* site);

}  // namespace xmp
