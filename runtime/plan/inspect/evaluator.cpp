#include "plan/inspect/evaluator.h"

#include "memory/blocks/blocks.h"

namespace xmp {
namespace {

constexpr Range kNothing{1, 0};
constexpr Index kLargestScalar = 16;

bool givesNumber(const xmp_rt_step& step) { return step.kind < XMP_RT_STEP_ADDRESS; }

/// -1 where there is none.
std::array<int, 2> operandsOf(const xmp_rt_step& step) {
  switch (step.kind) {
    case XMP_RT_STEP_OPERATE:
    case XMP_RT_STEP_SWEEP:
    case XMP_RT_STEP_BEFORE:
    case XMP_RT_STEP_OFFSET: return {step.a, step.b};
    case XMP_RT_STEP_LOAD:
    case XMP_RT_STEP_FIT:
    case XMP_RT_STEP_UNSIGNED:
    case XMP_RT_STEP_POINTERS:
    case XMP_RT_STEP_FLOW: return {step.a, -1};
    default: return {-1, -1};
  }
}

Range combined(Range a, Index op, Range b) {
  if (op == '|') return hull(a, b);
  if (op == XMP_RT_UNLESS) return b.empty() ? a : kNothing;
  if (a.empty() || b.empty()) return kNothing;
  const bool areKnown = a.low == a.high && b.low == b.high && a.bounded() && b.bounded();
  switch (op) {
    case XMP_RT_LEAST: return least(a, b);
    case XMP_RT_MOST: return most(a, b);
    case XMP_RT_AT_LEAST: return atLeast(a, b);
    case XMP_RT_AT_MOST: return atMost(a, b);
    case XMP_RT_UNEQUAL: return unequal(a, b);
    case XMP_RT_BELOW_UNSIGNED: return b.low < 0 || !b.bounded() ? a : atMost(atLeast(a, 0), b - 1);
    case XMP_RT_ABOVE_UNSIGNED: return a.low < 0 || b.low < 0 ? a : atLeast(a, b);
    case XMP_RT_MODULO:
      return a.bounded() && b.low > 0 ? a % b : Range(0, b.bounded() ? b.high - 1 : XMP_RT_FAR);
    case XMP_RT_OR_BITS: return areKnown ? a.low | b.low : anything();
    case XMP_RT_XOR_BITS: return areKnown ? a.low ^ b.low : anything();
    case '&': return areKnown ? a.low & b.low : b.low >= 0 && !a.bounded() ? Range(0, b.high) : a & b;
    default: return operate(a, static_cast<int>(op), b);
  }
}

template <class Integer>
Range extremesIn(const Scan& scan) {
  Integer low = std::numeric_limits<Integer>::max();
  Integer high = std::numeric_limits<Integer>::min();
  for (Index at = 0; at < scan.count; ++at) {
    Integer value = 0;
    std::memcpy(&value, pointerTo(scan.first + (at * scan.stride)), sizeof value);
    low = std::min(low, value);
    high = std::max(high, value);
  }
  return hull(Range(low), Range(high));
}

Range extremesIn(const Scan& scan) {
  if (scan.width == sizeof(int)) return extremesIn<int>(scan);
  if (scan.width == sizeof(long)) return extremesIn<long>(scan);
  Range range = kNothing;
  for (Index at = 0; at < scan.count; ++at)
    range = hull(range, integerAt(pointerTo(scan.first + (at * scan.stride)), scan.width));
  return range;
}

}  // namespace

Index integerAt(const void* address, Index bytes) {
  if (int common = 0; bytes == sizeof common) return std::memcpy(&common, address, sizeof common), common;
  unsigned long bits = 0;
  bytes == sizeof bits ? std::memcpy(&bits, address, sizeof bits) : std::memcpy(&bits, address, bytes);
  const Index unused = 64 - (8 * bytes);
  return static_cast<Index>(bits << unused) >> unused;
}

Evaluator::Evaluator(const xmp_rt_general_kernel& kernel, std::span<const Index> words, AddressSpace& space,
                     std::span<const xmp_rt_access> accesses, Reader reader)
    : steps_(kernel.steps, kernel.step_count),
      words_(words),
      accesses_(accesses),
      space_(space),
      reader_(std::move(reader)),
      numbers_(steps_.size(), kNothing),
      sets_(steps_.size()) {
  std::vector<bool> isNeeded(steps_.size());
  bool hasGrown = false;
  const auto need = [&](int step) {
    if (step >= 0 && !isNeeded[step]) isNeeded[step] = hasGrown = true;
  };
  for (const xmp_rt_access& access : accesses)
    std::ranges::for_each(std::array{access.addresses, access.bytes}, need);
  while (std::exchange(hasGrown, false))
    for (int place = kernel.step_count - 1; place >= 0; --place) {
      if (steps_[place].kind == XMP_RT_STEP_FLOW && isNeeded[steps_[place].b]) need(place);
      if (isNeeded[place]) std::ranges::for_each(operandsOf(steps_[place]), need);
    }
  for (int place = 0; place < kernel.step_count; ++place) {
    if (!isNeeded[place]) continue;
    needed_.push_back(place);
    hasCycles_ |= steps_[place].kind == XMP_RT_STEP_UNION && steps_[place].value != 0;
  }
  if (hasCycles_) isWalked_ = walkedSteps(kernel);
}

std::vector<Index> Evaluator::usedWords() const {
  std::vector<Index> used;
  for (const int place : needed_)
    if (steps_[place].kind == XMP_RT_STEP_WORD || steps_[place].kind == XMP_RT_STEP_ADDRESS)
      used.push_back(steps_[place].value);
  return used;
}

std::vector<bool> Evaluator::walkedSteps(const xmp_rt_general_kernel& kernel) {
  std::vector<bool> isWalked(kernel.step_count);
  for (int place = 0; place < kernel.step_count; ++place) {
    const xmp_rt_step& step = kernel.steps[place];
    if (step.kind == XMP_RT_STEP_UNION && step.value != 0) isWalked[place] = true;
    if (step.kind > XMP_RT_STEP_ADDRESS && step.kind != XMP_RT_STEP_UNION && isWalked[step.a])
      isWalked[step.kind == XMP_RT_STEP_FLOW ? step.b : place] = true;
  }
  return isWalked;
}

bool Evaluator::mayReadUnusedPointers(const xmp_rt_general_kernel& kernel) {
  std::vector<bool> isLoose = walkedSteps(kernel);
  for (int place = 0; place < kernel.step_count; ++place) {
    const xmp_rt_step& step = kernel.steps[place];
    const bool isOwnLoose =
        step.kind == XMP_RT_STEP_ANYTHING || step.kind == XMP_RT_STEP_LOAD ||
        std::ranges::any_of(operandsOf(step), [&](int each) { return each >= 0 && isLoose[each]; });
    if (isOwnLoose && step.kind == XMP_RT_STEP_POINTERS) return true;
    if (isOwnLoose || step.kind == XMP_RT_STEP_SWEEP)
      isLoose[step.kind == XMP_RT_STEP_FLOW ? step.b : place] = true;
  }
  return false;
}

template <class Visit>
void Evaluator::resolve(const Addresses& addresses, Index bytes, bool mayStray, Visit visit) {
  const Interval wanted{addresses.low, moved(addresses.high, bytes, 1)};
  const bool isBounded = wanted.begin > -XMP_RT_FAR && wanted.end < XMP_RT_FAR;
  const auto within = [&](Interval around, Piece::Owner owner) {
    if (around.overlaps(wanted)) visit(Piece{wanted.intersect(around), around, owner});
  };
  const Interval own = addresses.object;
  guessesObjects |= !addresses.isFromStart && !own.contains(wanted);
  within(own, addresses.isVariable ? Piece::Owner::Variable : Piece::Owner::Object);
  // A pointer to one block's end also stands before the next.
  if (mayStray && !isBounded && !addresses.isFromStart && addresses.pointer == own.end)
    within(AddressSpace::blockAfter(addresses.pointer), Piece::Owner::Stranger);
  // A pointer far before its object may have subscripts that reach it only at their end.
  if (mayStray && isBounded && !hasCycles_ && !addresses.isFromStart && !own.contains(wanted))
    if (const Interval last = space_.objectAt(wanted.end - 1);
        last != own && last.begin > addresses.pointer &&
        !last.contains(std::midpoint(wanted.begin, wanted.end - 1)))
      within(last, Piece::Owner::Stranger);
  // One variable's start may be another's end.
  const bool isAtStart = !addresses.isVariable && !own.empty() && addresses.pointer == own.begin;
  const Interval before = isAtStart && wanted.begin < own.begin ? space_.objectAt(own.begin - 1) : Interval();
  if (wanted.end <= own.begin || addresses.anchor < own.begin - kLargestScalar) {
    within(before, Piece::Owner::Object);
  } else if (mayStray && wanted.begin <= -XMP_RT_FAR && before.size() > kLargestScalar) {
    within(before, Piece::Owner::Stranger);
  }
  // One that lies within a block may have been moved there from a later one.
  if (mayStray && !isBounded && !hasCycles_ && !addresses.isFromStart && !own.empty() &&
      wanted.begin >= own.end)
    within(space_.objectAt(wanted.begin), Piece::Owner::Stranger);
  if (!own.empty() && (!isBounded || addresses.isFromStart ||
                       2 * wanted.intersect(own).size() > std::min(wanted.size(), own.size())))
    return;
  if (!isBounded) {
    const std::optional<Interval> region = space_.regionAround(addresses.pointer);
    isUnbounded |= !region;
    return within(region.value_or(Interval()).intersect(wanted), Piece::Owner::None);
  }
  // A pointer may stand far outside the object that its subscripts lead to.
  const Interval other = space_.objectAt(std::midpoint(wanted.begin, wanted.end - 1));
  if (!other.empty() && other != own)
    within(other, own.overlaps(wanted) ? Piece::Owner::Stranger : Piece::Owner::Object);
  if (other.empty() && !own.overlaps(wanted) && !space_.isInKnownHeap(wanted.begin))
    within(space_.readablePartOf(wanted, addresses.pointer), Piece::Owner::None);
}

template <class Visit>
bool Evaluator::scan(const Addresses& addresses, int width, bool isOfPointers, Visit visit) {
  if (isOfPointers && hasCycles_ && addresses.object.empty() && blocks::isCode(addresses.pointer))
    return true;
  bool isRead = true;
  // A walk would follow whatever a stranger points to.
  resolve(addresses, width, !isOfPointers || !hasCycles_, [&](const Piece& piece) {
    const Index stride = std::max<Index>(addresses.stride, 1);
    const Index first = addresses.firstFrom(piece.bytes.begin);
    if (first + width > piece.bytes.end) return;
    const Scan values{first, stride, ((piece.bytes.end - width - first) / stride) + 1, width, isOfPointers};
    isRead = isRead && reader_(values, piece);
    if (isRead) visit(values);
  });
  return isRead;
}

/// Whether some pointers seem to have been moved far from their blocks, as the rows of a band matrix are, so
/// that any block within their reach may be meant.
bool Evaluator::isAstray(const Set& set) const {
  return !hasCycles_ && set.all.size() > 1 && std::ranges::any_of(set.all, [&](const Addresses& each) {
    const Interval own = each.object;
    return each.high < XMP_RT_FAR && !each.isVariable && !each.isFromStart && each.pointer != own.end &&
           (own.empty() ? space_.isInKnownHeap(each.pointer)
                        : each.low >= own.end || each.high > own.end + own.size());
  });
}

Range Evaluator::load(const xmp_rt_step& step) {
  if (isAstray(sets_[step.a])) return anything();
  Range range = kNothing;
  const auto take = [&](const Scan& values) { range = hull(range, extremesIn(values)); };
  for (const Addresses& addresses : sets_[step.a].all)
    if (!scan(addresses, static_cast<int>(step.value), false, take)) return anything();
  return range;
}

Range Evaluator::numberOf(const xmp_rt_step& step, Interval iterations) {
  switch (step.kind) {
    case XMP_RT_STEP_CONSTANT: return step.value;
    case XMP_RT_STEP_ITERATION: return {iterations.begin, iterations.end - 1};
    case XMP_RT_STEP_WORD: return integerAt(&words_[step.value], step.b);
    case XMP_RT_STEP_LOAD: return load(step);
    case XMP_RT_STEP_OPERATE: return combined(numbers_[step.a], step.value, numbers_[step.b]);
    case XMP_RT_STEP_FIT:
      return fit(numbers_[step.a], -(1L << (step.value - 1)), (1L << (step.value - 1)) - 1);
    case XMP_RT_STEP_UNSIGNED: {
      const Range range = numbers_[step.a];
      if (range.empty() || range.low >= 0) return range;
      if (step.value >= 32) return {0, XMP_RT_FAR};
      return range.high < 0 && range.bounded() ? range + (1L << step.value)
                                               : Range(0, (1L << step.value) - 1);
    }
    case XMP_RT_STEP_SWEEP: {
      const Range start = numbers_[step.a];
      const Range by = hull(numbers_[step.b], 0);
      return start.empty()
                 ? start
                 : Range(by.low < 0 ? -XMP_RT_FAR : start.low, by.high > 0 ? XMP_RT_FAR : start.high);
    }
    default: return anything();
  }
}

Evaluator::Addresses Evaluator::pointingAt(Index pointer) {
  const Interval object = space_.objectOf(pointer);
  return {{pointer, pointer, pointer, 0}, pointer, object, false, pointer == object.begin};
}

void Evaluator::follow(Set& set, Index link) {
  Addresses found = pointingAt(pointerAt(link));
  // What was left in unused memory may lead to the runtime's own data, which must never go to a device.
  if (hasCycles_ && blocks::isRuntimes(found.object)) return;
  // A walk takes each node for every type that it may have, and must not stray into the node's neighbours.
  if (hasCycles_ && !found.object.empty())
    found.isFromStart = found.object.contains(found.pointer) ||
                        (found.pointer == found.object.end && endsVector(link, found.object));
  include(set, found);
}

/// Whether a pointer is the second or third of three, which lead to a block's start and then further into it.
/// Such a one is not meant for the next block.
bool Evaluator::endsVector(Index link, Interval elements) {
  constexpr int kWord = sizeof(void*);
  const Interval holder = space_.objectAt(link);
  return std::ranges::any_of(std::array{link - kWord, link - (2L * kWord)}, [&](Index first) {
    const Scan three{first, kWord, 3, kWord, true};
    if (!holder.contains(three.hull()) || !reader_(three, {three.hull(), holder, Piece::Owner::Object}))
      return false;
    const Index last = pointerAt(first + kWord);
    return pointerAt(first) == elements.begin && elements.begin <= last && last <= elements.end &&
           pointerAt(first + (2L * kWord)) == elements.end;
  });
}

/// Keeps one member for each object while it can. After that each new one takes all of its object, so a cycle
/// comes to an end. A pointer that stands outside its object, or at its start, may be meant for another, so
/// it stays apart.
void Evaluator::include(Set& set, Addresses more) {
  constexpr size_t kFew = 8;
  const auto keyOf = [](const Addresses& each) {
    return each.object.contains(each.pointer) && each.pointer != each.object.begin ? each.object.begin
                                                                                   : -each.pointer;
  };
  const Index key = keyOf(more);
  for (size_t at = set.byObject.empty() && set.all.size() > kFew ? 0 : set.all.size(); at < set.all.size();
       ++at)
    set.byObject[keyOf(set.all[at])] = at;
  size_t place = set.all.size();
  if (set.byObject.empty()) {
    for (size_t at = 0; at < set.all.size(); ++at)
      if (keyOf(set.all[at]) == key) place = at;
  } else {
    place = set.byObject.try_emplace(key, place).first->second;
  }
  if (place == set.all.size()) return set.all.push_back(more);
  const Addresses known = set.all[place];
  more = {{std::min(known.low, more.low), std::max(known.high, more.high), known.anchor,
           std::gcd(std::gcd(known.stride, more.stride), known.anchor - more.anchor)},
          known.pointer,
          known.object.hull(more.object),
          known.isVariable && more.isVariable,
          known.isFromStart && more.isFromStart};
  if (more.low == known.low && more.high == known.high && more.stride == known.stride &&
      more.object == known.object)
    return;
  if (!set.isRead) return void(set.all[place] = more);
  if (more.low < known.low) more.low = -XMP_RT_FAR;
  if (more.high > known.high) more.high = XMP_RT_FAR;
  if (!set.byObject.empty()) set.byObject[key] = set.all.size();
  set.all.push_back(more);
}

Evaluator::Ends Evaluator::endsIn(const Set& set) {
  Ends ends;
  for (const Addresses& each : set.all) ends.emplace_back(each.low, each.high);
  std::ranges::sort(ends, {}, &Range::low);
  for (size_t at = 1; at < ends.size(); ++at) ends[at].high = std::max(ends[at].high, ends[at - 1].high);
  return ends;
}

bool Evaluator::advance(int place, Walk* walk) {
  const xmp_rt_step& step = steps_[place];
  if (step.kind == XMP_RT_STEP_UNION || step.kind == XMP_RT_STEP_ADDRESS) return false;
  Set& own = sets_[place];
  Set& source = sets_[step.a];
  const size_t before = own.taken;
  const Ends ends =
      step.kind == XMP_RT_STEP_BEFORE && before < source.all.size() ? endsIn(sets_[step.b]) : Ends();
  for (source.isRead |= !source.all.empty(); own.taken < source.all.size(); ++own.taken) {
    Addresses each = source.all[own.taken];
    if (step.kind == XMP_RT_STEP_FLOW) {
      include(sets_[step.b], each);
    } else if (step.kind == XMP_RT_STEP_POINTERS) {
      if (step.value != 0) {
        each.anchor = 0;
        each.stride = sizeof(void*);
        each.low &= -each.stride;
        each.high &= -each.stride;
      }
      scan(each, sizeof(void*), true, [&](const Scan& pointers) {
        for (Index at = 0; at < pointers.count; ++at)
          if (const Index link = pointers.first + (at * pointers.stride); mayBePointer(pointerAt(link)))
            walk != nullptr&& isWalked_[place] ? walk->add(place, link) : follow(own, link);
      });
    } else if (step.kind == XMP_RT_STEP_BEFORE) {
      // A loop that starts within an object ends there too.
      const bool isInside = each.object.contains(each.pointer) && each.object.contains(each.low);
      const auto next =
          isInside ? std::ranges::upper_bound(ends, each.object.end, {}, &Range::low) : ends.end();
      if (next == ends.begin() || each.keepBefore(std::prev(next)->high)) own.all.push_back(each);
    } else if (const Range count = numbers_[step.b]; !count.empty()) {
      each.move(count, step.value);
      own.all.push_back(each);
    }
  }
  return own.taken > before;
}

void Evaluator::run(Interval iterations, Nodes* nodes) {
  // A stale pointer must not lead a walk into what that walk is collecting.
  const blocks::Unnoted own;
  const auto walk = hasCycles_ && nodes != nullptr
                        ? std::make_unique<Walk>(steps_, needed_, accesses_, space_.residency, *nodes)
                        : nullptr;
  for (const int place : needed_) {
    Set& set = sets_[place];
    set.all.clear();
    if (!set.byObject.empty()) set.byObject = {};
    set.taken = 0;
    set.isRead = false;
  }
  // No number depends on a cycle, so one pass settles those.
  for (const int place : needed_) {
    const xmp_rt_step& step = steps_[place];
    if (givesNumber(step)) {
      numbers_[place] = numberOf(step, iterations);
    } else if (step.kind != XMP_RT_STEP_ADDRESS) {
      advance(place, walk.get());
    } else if (const Index address = words_[step.value]; mayBePointer(address)) {
      sets_[place].all.push_back(
          step.b < 0
              ? pointingAt(address)
              : Addresses{{address, address, address, 0}, address, {address, address + step.b}, true, true});
    }
  }
  for (bool goesOn = hasCycles_; std::exchange(goesOn, false) && !isUnbounded;) {
    for (const int place : needed_) goesOn |= !givesNumber(steps_[place]) && advance(place, walk.get());
    if (walk) goesOn |= walk->follow(numbers_, [this](int step, Index link) { follow(sets_[step], link); });
  }
}

Interval Evaluator::filledBy(const xmp_rt_access& overwrite, Index iterations) const {
  const Range bytes = numbers_[overwrite.bytes];
  if (bytes.empty() || sets_[overwrite.addresses].all.size() != 1) return {};
  const Addresses& starts = sets_[overwrite.addresses].all.front();
  // Had anything else varied, they would be further apart.
  const bool isExact = starts.high - starts.low == (iterations - 1) * bytes.low;
  const Interval filled{starts.low, starts.high + bytes.low};
  return isExact && starts.object.contains(filled) ? filled : Interval();
}

void Evaluator::forEachPiece(const xmp_rt_access& access, const std::function<void(const Piece&)>& visit) {
  const Range bytes = numbers_[access.bytes];
  if (bytes.empty() || bytes.high <= 0) return;
  // A walk that takes a node for another type may come upon a virtual table.
  const auto isConstant = [](Index pointer) {
    return blocks::isWritableStatic({pointer, pointer + 1}) == false;
  };
  for (const Addresses& addresses : sets_[access.addresses].all)
    if (!hasCycles_ || !stores(access) || !isConstant(addresses.pointer))
      resolve(addresses, bytes.high, !trustsEnds || !isEndOfUsed(addresses), std::cref(visit));
  if (!isAstray(sets_[access.addresses])) return;
  std::vector<Interval> reaches;
  for (const Addresses& each : sets_[access.addresses].all)
    if (each.low > -XMP_RT_FAR && each.high < XMP_RT_FAR)
      reaches.push_back({each.low, moved(each.high, bytes.high, 1)});
  coalesce(reaches, 0);
  for (const Interval reach : reaches)
    for (const Interval object : space_.objectsFrom(reach))
      visit({object.intersect(reach), object, Piece::Owner::Stranger});
}

bool Evaluator::isEndOfUsed(const Addresses& addresses) const {
  const auto pointsInside = [&](const Addresses& other) { return addresses.object.contains(other.pointer); };
  return addresses.pointer == addresses.object.end && std::ranges::any_of(sets_, [&](const Set& set) {
           return std::ranges::any_of(set.all, pointsInside);
         });
}

std::vector<Index> Evaluator::pointsAt(int step) const {
  std::vector<Index> points;
  for (const Addresses& each : sets_[step].all) {
    const Interval bytes = each.object.empty() ? Interval{each.pointer, each.pointer + 1} : each.object;
    if (blocks::isWritableStatic(bytes).value_or(true)) continue;
    for (Index at = bytes.begin; at < bytes.end; ++at)
      if (each.low <= at && at <= each.high && (at - each.anchor) % std::max<Index>(each.stride, 1) == 0)
        points.push_back(at);
  }
  return points;
}

}  // namespace xmp
