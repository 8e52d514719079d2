#include "pgas/host_extreme.h"

#include <cmath>

#include "base/floating_point.h"
#include "base/reduction.h"
#include "extremes.h"
#include "pgas/ordered_extreme.h"

namespace xmp {

HostExtreme::HostExtreme(const xmp_rt_reduction& reduction, std::optional<Index> place, int doubts)
    : reduction_(reduction),
      place_(place),
      mayKeep_((doubts & XMP_RT_MAY_KEEP_NAN) != 0),
      mayHide_((doubts & XMP_RT_MAY_HIDE_NAN) != 0),
      identity_(isMaximum(reduction.op) ? -HUGE_VALL : HUGE_VALL),
      metNan_(reduction.count) {
  for (Index at = 0; at < reduction.count; ++at) {
    initial_.push_back(realAt(reduction.data, reduction.type, at));
    // Only the updates can tell whether they replace it.
    if (!mayKeep_ || !std::isnan(initial_.back())) setRealAt(reduction.data, reduction.type, at, identity_);
  }
  if (!mayHide_) return;
  wasInvalid_ = std::fetestexcept(FE_INVALID) != 0;
  std::feclearexcept(FE_INVALID);
}

void HostExtreme::noteNanAt(Index address) {
  const Interval all = addressesOf(reduction_.data, bytesOf(reduction_));
  if (all.contains(address)) metNan_[(address - all.begin) / elementBytes(reduction_)] = true;
  for (Index at = 0; address == 0 && at < reduction_.count; ++at)
    if (std::isnan(realAt(reduction_.data, reduction_.type, at))) metNan_[at] = true;
}

void HostExtreme::reduce(const xmp_rt_site* site, Collectives& collectives, const NodeSet& nodes) const {
  // A comparison with a NaN raises it.
  if (mayHide_ && std::fetestexcept(FE_INVALID) != 0) refuseUnordered(site);
  const WithoutTraps quiet;
  if (wasInvalid_) std::feraiseexcept(FE_INVALID);
  const Index count = reduction_.count;
  const auto own = [&](Index at) { return realAt(reduction_.data, reduction_.type, at); };
  const auto hasMet = [&](Index at) { return hasMetNan || metNan_[at]; };
  const auto greatest = [&](const std::function<double(Index)>& valueOf) {
    std::vector<double> values(count);
    for (Index at = 0; at < count; ++at) values[at] = valueOf(at);
    collectives.reduce(site, nodes, reductionOf(values.data(), count, XMP_RT_F64, XMP_RT_MAX));
    return values;
  };
  const auto place = static_cast<double>(place_.value_or(0));
  const std::vector<double> last = greatest([&](Index at) { return hasMet(at) ? place : -HUGE_VAL; });
  const auto isMet = [](double each) { return each != -HUGE_VAL; };
  const auto isLast = [&](Index at) { return hasMet(at) && place == last[at]; };
  // Whether a node's first updates would have to start from a NaN, and may keep it.
  std::vector<double> isInherited(count);
  if (std::ranges::any_of(last, isMet) && (mayKeep_ || !place_))
    isInherited = greatest([&](Index at) {
      return isMet(last[at]) && (!place_ || std::isnan(initial_[at]) || (isLast(at) && std::isnan(own(at))));
    });

  for (Index at = 0; at < count; ++at)
    if (place < last[at] && !(mayKeep_ && std::isnan(initial_[at])))
      setRealAt(reduction_.data, reduction_.type, at, identity_);
  xmp_rt_reduction skipping = reduction_;
  skipping.op = identity_ < 0 ? XMP_RT_FMAX : XMP_RT_FMIN;
  collectives.reduce(site, nodes, skipping);
  for (Index at = 0; at < count; ++at) {
    if (isInherited[at] != 0 && !std::isnan(own(at))) refuseUnordered(site);
    const bool isBetter =
        identity_ < 0 ? std::isgreater(initial_[at], own(at)) : std::isless(initial_[at], own(at));
    if (!isMet(last[at]) && (isBetter || own(at) == identity_))
      setRealAt(reduction_.data, reduction_.type, at, initial_[at]);
  }
}

}  // namespace xmp
