// What a launch asks of its reductions before and after it runs.
#include <fmt/core.h>

#include "api/process.h"
#include "core/messages.h"
#include "core/reduction.h"

using namespace xmp;

struct xmp_rt_padding {
  xmp_rt_reduction& reduction;
  xmp_rt_reduction original;
  std::vector<char> copy;
};

namespace {

/// A scalar is the host code's own copy.
void fetchArray(const xmp_rt_reduction& reduction, xmp_rt_use use) {
  if (reduction.label != nullptr)
    XMP_RT_HOST(Process::get().node().useOnHost(addressesOf(reduction.data, bytesOf(reduction)), use));
}

}  // namespace

int xmp_rt_holds_nan(const xmp_rt_reduction* reduction) {
  fetchArray(*reduction, XMP_RT_READ);
  return holdsNan(*reduction) ? 1 : 0;
}

int xmp_rt_prevails(const xmp_rt_reduction* reduction, const void* value) {
  fetchArray(*reduction, XMP_RT_READ);
  return prevails(*reduction, value) ? 1 : 0;
}

xmp_rt_padding* xmp_rt_padding_begin(xmp_rt_reduction* reduction, xmp_rt_index spare) {
  auto* padding = new xmp_rt_padding{*reduction, *reduction, std::vector<char>(bytesOf(*reduction) + spare)};
  reduction->data = padding->copy.data();
  reduction->count += spare / elementBytes(*reduction);
  clear(*reduction);
  return padding;
}

void xmp_rt_padding_end(const xmp_rt_site* site, xmp_rt_padding* padding) {
  const std::unique_ptr<xmp_rt_padding> owner(padding);
  const Index spare = padding->reduction.count - padding->original.count;
  const xmp_rt_reduction& original = padding->reduction = padding->original;
  if (!isClear(reductionOf(&padding->copy[bytesOf(original)], spare, original.type, original.op)))
    fail(site, fmt::format("this loop updates '{}' outside the section that it reduces",
                           original.label != nullptr ? original.label->name : "an array"));
  fetchArray(original, XMP_RT_WRITE);
  combine(original, padding->copy.data());
}
