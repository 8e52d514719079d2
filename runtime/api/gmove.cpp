// Assignments between any two mappings.
#include <list>

#include "api/array.h"
#include "api/operand.h"
#include "api/process.h"
#include "comm/world.h"
#include "core/messages.h"

using namespace xmp;

namespace {

/// Memory that every node has is replicated over the executing ones.
Operand operandOf(const xmp_rt_site* site, const xmp_rt_section& given, const NodeSet& executing,
                  Index elementBytes) {
  const auto* array = static_cast<const Array*>(given.array);
  Operand operand{{}, addressesOf(array != nullptr ? array->data : given.data, 0).begin, elementBytes};
  if (array != nullptr) {
    operand.layout = array->layout;
    operand.key = array->key;
  } else {
    operand.layout.with.grid.extents = {executing.size()};
    if (&executing != &NodeSet::everyone()) operand.layout.with.grid.seat(executing.ranks());
  }
  for (int axis = 0; axis < given.rank; ++axis) {
    const auto& [extent, isSection, first, count, step] = given.axes[axis];
    const Index whole = array != nullptr ? operand.layout.axes[axis].extent : extent;
    const xmp_rt_triplet triplet = xmp_rt_array_triplet(site->file, site->line, whole, first, count, step);
    const Slice& slice = operand.slices.emplace_back(Slice{first, triplet.count, step, isSection != 0});
    if (array == nullptr)
      operand.layout.axes.push_back(
          {whole < 0 ? std::max({first, slice.at(slice.count - 1), Index{0}}) + 1 : whole, -1, 0, {}});
  }
  return operand;
}

std::vector<Index> lengthsOf(const Operand& operand) {
  std::vector<Index> lengths;
  for (const Slice& slice : operand.slices)
    if (slice.isSection) lengths.push_back(slice.count);
  return lengths;
}

/// A section of one element need not have a partner.
void pairSections(const xmp_rt_site* site, Operand& target, Operand& source) {
  if (source.isElement() || lengthsOf(target) == lengthsOf(source)) return;
  for (Operand* side : {&target, &source})
    for (Slice& slice : side->slices) slice.isSection &= slice.count != 1;
  if (lengthsOf(target) != lengthsOf(source)) fail(site, "the two sides of this gmove differ in shape");
}

Interval addressesUsedBy(const Operand& operand) {
  const Index bytes = operand.elementBytes * volumeOf(operand.layout.stored(world::rank()));
  return {operand.address, operand.address + bytes};
}

bool reachesOutside(const xmp_rt_section& given, const Operand& operand, const NodeSet& executing) {
  return given.array != nullptr && !isHeldWithin(operand, executing);
}

[[noreturn]] void refuseOutsiders(const xmp_rt_site* site) {
  fail(site,
       "this gmove names elements of a node that is outside the enclosing task or loop iteration; 'gmove in' "
       "can read those, and 'gmove out' can write them");
}

std::shared_ptr<Exchange> exchangeFor(const xmp_rt_site* site, const Operand& target, const Operand& source,
                                      const NodeSet& executing, bool isAsync) {
  const MovePlan plan =
      planMove(target, source, world::rank(), [&](int rank) { return executing.positionOf(rank) >= 0; });
  const auto bind = [&](const std::vector<Move>& moves, const Operand& side) {
    std::vector<Exchange::Message> messages;
    for (const Move& move : moves) {
      if (executing.positionOf(move.peer) < 0) refuseOutsiders(site);
      messages.push_back({move.peer, side.patternOn(world::rank(), move, side.address), move.shape()});
    }
    return messages;
  };
  return std::make_shared<Exchange>(
      bind(plan.sends, source), bind(plan.receives, target),
      Exchange::Manner{!isAsync && !addressesUsedBy(target).overlaps(addressesUsedBy(source)),
                       plan.reversedAxes, source.isElement() ? source.elementBytes : 0});
}

void mixSubscripts(size_t& hash, const Operand& operand) {
  for (const Slice& slice : operand.slices)
    for (const Index number : {slice.first, slice.count, slice.step}) hash = (hash * 31) + number;
}

struct KeptPlan {
  Operand target, source;
  const NodeSet* executing;
  bool isAsync;
  std::shared_ptr<Exchange> exchange;
};

/// Each directive keeps its latest plans.
std::shared_ptr<Exchange> keptExchange(const xmp_rt_site* site, const Operand& target, const Operand& source,
                                       const NodeSet& executing, bool isAsync) {
  constexpr size_t kMostPlans = 8;
  static auto& bySite = *new std::map<const xmp_rt_site*, std::list<KeptPlan>>;
  std::list<KeptPlan>& plans = bySite[site];
  for (const KeptPlan& plan : plans) {
    const bool isIdle = plan.exchange.use_count() == 1;
    if (isIdle && plan.executing == &executing && plan.isAsync == isAsync && plan.target == target &&
        plan.source == source)
      return plan.exchange;
  }
  if (plans.size() == kMostPlans) plans.pop_back();
  return plans
      .emplace_front(KeptPlan{target, source, &executing, isAsync,
                              exchangeFor(site, target, source, executing, isAsync)})
      .exchange;
}

}  // namespace

bool xmp::isHeldWithin(const Operand& operand, const NodeSet& nodes) {
  return nodes.size() == world::size() ||
         std::ranges::all_of(holdersOf(operand), [&](int rank) { return nodes.positionOf(rank) >= 0; });
}

void xmp::moveAmongNodes(const xmp_rt_site* site, const Operand& target, const Operand& source,
                         const xmp_rt_label* label) {
  Process& process = Process::get();
  process.run(exchangeFor(site, target, source, process.executing.nodes(), false), label, {}, XMP_RT_ABSENT);
}

void xmp_rt_gmove(const xmp_rt_site* site, const xmp_rt_section* to, const xmp_rt_section* from,
                  xmp_rt_index element_bytes, int mode, xmp_rt_index async) {
  Process& process = Process::at(site);
  const std::lock_guard working(process.node().gate);
  const NodeSet& executing = process.executing.nodes();
  Operand target = operandOf(site, *to, executing, element_bytes);
  Operand source = operandOf(site, *from, executing, element_bytes);
  pairSections(site, target, source);
  process.node().shadows.finish();

  const bool writesOutside = reachesOutside(*to, target, executing);
  if (writesOutside && mode != XMP_RT_OUT) refuseOutsiders(site);
  if (writesOutside && reachesOutside(*from, source, executing)) refuseOutsiders(site);
  if (writesOutside || (mode == XMP_RT_IN && reachesOutside(*from, source, executing)))
    return moveOneSided(site, target, source, mode);
  size_t subscripts = 0;
  if (process.checker && to->array != nullptr) mixSubscripts(subscripts, target);
  if (process.checker && from->array != nullptr) mixSubscripts(subscripts, source);
  if (to->array != nullptr || from->array != nullptr) process.meet(site, executing, nullptr, subscripts);
  process.run(keptExchange(site, target, source, executing, async != XMP_RT_ABSENT),
              from->rank > 0 ? from->label : nullptr, {addressesUsedBy(target), addressesUsedBy(source)},
              async);
}
