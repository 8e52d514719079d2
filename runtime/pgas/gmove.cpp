#include "pgas/gmove.h"

#include "base/messages.h"

namespace xmp {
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
    const xmp_rt_triplet triplet = tripletOf(site, whole, first, count, step);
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
      world::rank(), bind(plan.sends, source), bind(plan.receives, target),
      Exchange::Manner{!isAsync && !addressesUsedBy(target).overlaps(addressesUsedBy(source)),
                       plan.reversedAxes, source.isElement() ? source.elementBytes : 0});
}

void mixSubscripts(size_t& hash, const Operand& operand) {
  for (const Slice& slice : operand.slices)
    for (const Index number : {slice.first, slice.count, slice.step}) hash = (hash * 31) + number;
}

const Move& moveWithThisNode(const std::vector<Move>& moves) {
  return *std::ranges::find(moves, world::rank(), &Move::peer);
}

}  // namespace

xmp_rt_triplet tripletOf(const xmp_rt_site* site, Index extent, Index first, Index count, Index step) {
  if (step == 0) fail(site, "a section's step is 0");
  if (count == XMP_RT_ABSENT) count = xmp_rt_trips(first, step > 0 ? extent - 1 : 0, step);
  const Interval whole{extent < 0 ? -XMP_RT_FAR : 0, extent < 0 ? XMP_RT_FAR : extent};
  if (count < 0 || (count > 0 && !(whole.contains(first) && whole.contains(first + ((count - 1) * step)))))
    fail(site, "the subscript {}:{}:{} is outside its dimension{}", first, count, step,
         extent < 0 ? "" : fmt::format(" of {}", extent));
  return {first, count, step};
}

void requireConforming(const xmp_rt_site& site, Index count, Index other) {
  if (count != other) fail(&site, "sections of {} and of {} elements cannot be paired", count, other);
}

Operand wholeOf(const ArrayLayout& layout, Index elementBytes, Index address) {
  Operand operand{{layout, {}}, address, elementBytes};
  for (const ArrayLayout::Axis& axis : layout.axes) operand.slices.push_back({0, axis.extent, 1, true});
  return operand;
}

/// Each directive keeps its latest plans.
std::shared_ptr<Exchange> Moves::keptExchange(const xmp_rt_site* site, const Operand& target,
                                              const Operand& source, const NodeSet& executing, bool isAsync) {
  constexpr size_t kMostPlans = 8;
  std::list<KeptPlan>& plans = plans_[site];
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

bool isHeldWithin(const Operand& operand, const NodeSet& nodes) {
  return nodes.size() == world::size() ||
         std::ranges::all_of(holdersOf(operand), [&](int rank) { return nodes.positionOf(rank) >= 0; });
}

void Moves::move(const xmp_rt_site* site, const Operand& target, const Operand& source,
                 const xmp_rt_label* label) {
  collectives_.run(exchangeFor(site, target, source, executing_.nodes(), false), label, {}, XMP_RT_ABSENT);
}

void Moves::gmove(const xmp_rt_site* site, const xmp_rt_section* to, const xmp_rt_section* from,
                  Index elementBytes, int mode, Index async) {
  const NodeSet& executing = executing_.nodes();
  Operand target = operandOf(site, *to, executing, elementBytes);
  Operand source = operandOf(site, *from, executing, elementBytes);
  pairSections(site, target, source);
  memory_.shadows.finish();

  const bool writesOutside = reachesOutside(*to, target, executing);
  if (writesOutside && mode != XMP_RT_OUT) refuseOutsiders(site);
  if (writesOutside && reachesOutside(*from, source, executing)) refuseOutsiders(site);
  if (writesOutside || (mode == XMP_RT_IN && reachesOutside(*from, source, executing)))
    return moveOneSided(site, target, source, mode);
  size_t subscripts = 0;
  if (checker_ && to->array != nullptr) mixSubscripts(subscripts, target);
  if (checker_ && from->array != nullptr) mixSubscripts(subscripts, source);
  if (to->array != nullptr || from->array != nullptr) collectives_.meet(site, executing, nullptr, subscripts);
  collectives_.run(keptExchange(site, target, source, executing, async != XMP_RT_ABSENT),
                   from->rank > 0 ? from->label : nullptr, {addressesUsedBy(target), addressesUsedBy(source)},
                   async);
}

void Moves::moveOneSided(const xmp_rt_site* site, const Operand& target, const Operand& source, int mode) {
  Regions& regions = collectives_.regions.value();
  Window& window = regions.window;
  Residency& residency = memory_.residency;
  const NodeSet& executing = executing_.nodes();
  window.requireOpen(site);
  const auto remote = [&](const Operand& side, int peer, const Move& move) {
    if (side.key == 0)
      fail(site,
           "other nodes can reach only arrays that 'align' or xmp_malloc has allocated, and {} at a time",
           kMostRegions);
    const std::optional<Index> address = regions.addressOn(peer, side.key);
    if (!address) fail(site, "rank {} has not allocated this array", peer);
    return side.patternOn(peer, move, *address);
  };

  const int self = world::rank();
  const MovePlan plan = planMove(target, source, self);
  const std::vector<Move>& moves = mode == XMP_RT_IN ? plan.receives : plan.sends;
  std::vector<std::pair<Pattern, std::vector<char>>> parcels;
  collectives_.yieldExposed();
  executing.barrier();
  for (const Move& move : moves) {
    const MovePlan theirs = planMove(target, source, move.peer);
    const Move& sent = mode == XMP_RT_IN ? moveWithThisNode(theirs.sends) : move;
    const Pattern from =
        mode == XMP_RT_IN ? remote(source, move.peer, sent) : source.patternOn(self, sent, source.address);
    Pattern to = mode == XMP_RT_IN ? target.patternOn(self, move, target.address)
                                   : remote(target, move.peer, moveWithThisNode(theirs.receives));
    std::vector<char> bytes(bytesOf(to));
    if (mode == XMP_RT_IN) {
      window.get(move.peer, from, bytes.data());
    } else {
      residency.acquire(hullOf(from), XMP_RT_READ);
      pack(from, bytes.data());
    }
    reverseAxes(bytes, sent.shape(), plan.reversedAxes);
    fillWithFirst(bytes, source.isElement() ? source.elementBytes : 0);
    parcels.emplace_back(std::move(to), std::move(bytes));
  }
  // The two sides may overlap.
  executing.barrier();
  auto move = moves.begin();
  for (const auto& [to, bytes] : parcels)
    mode == XMP_RT_IN ? residency.write(to, bytes.data()) : window.put(move++->peer, to, bytes.data());
  if (mode == XMP_RT_OUT) executing.barrier();
}

}  // namespace xmp
