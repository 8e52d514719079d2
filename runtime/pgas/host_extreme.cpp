#include "pgas/host_extreme.h"

#include <cmath>

#include "base/floating_point.h"
#include "base/reduction.h"
#include "pgas/ordered_extreme.h"

namespace xmp {

HostExtreme::HostExtreme(const xmp_rt_reduction& reduction, std::optional<Index> place)
    : reduction_(reduction), place_(place), initial_(realAt(reduction.data, reduction.type, 0)) {
  clear(reduction);
}

void HostExtreme::reduce(const xmp_rt_site* site, Collectives& collectives, const NodeSet& nodes) const {
  const WithoutTraps quiet;
  const auto set = [&](long double value) { setRealAt(reduction_.data, reduction_.type, 0, value); };
  xmp_rt_reduction keeping = reduction_;
  xmp_rt_reduction skipping = reduction_;
  keeping.op = isMaximum(reduction_.op) ? XMP_RT_MAX : XMP_RT_MIN;
  skipping.op = isMaximum(reduction_.op) ? XMP_RT_FMAX : XMP_RT_FMIN;
  const long double own = realAt(reduction_.data, reduction_.type, 0);
  if (hasMetNan) set(NAN);
  collectives.reduce(site, nodes, keeping);
  if (!holdsNan(reduction_)) {
    std::max_align_t before{};
    setRealAt(&before, reduction_.type, 0, initial_);
    return combine(skipping, &before);
  }
  if (!place_) refuseUnordered(site);
  Index last = hasMetNan ? *place_ : -XMP_RT_FAR;
  collectives.reduce(site, nodes, reductionOf(&last, 1, XMP_RT_I64, XMP_RT_MAX));
  *place_ >= last ? set(own) : clear(reduction_);
  collectives.reduce(site, nodes, skipping);
}

}  // namespace xmp
