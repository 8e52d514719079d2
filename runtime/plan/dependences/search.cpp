#include "plan/dependences/search.h"

#include <algorithm>
#include <numeric>
#include <ranges>

namespace xmp {
namespace {

static_assert(2 * XMP_RT_DOMAIN_COUNTERS <= kMostUnknowns);

/// No loop that ends has a counter beyond it.
constexpr Index kFurthestCount = Index{1} << 48;

/// Bounds on a sum of products.
struct WideRange {
  __int128 low = 0, high = 0;

  void add(Index factor, xmp_rt_range range) {
    low += __int128{factor} * (factor > 0 ? range.low : range.high);
    high += __int128{factor} * (factor > 0 ? range.high : range.low);
  }
  static Index limited(__int128 value) {
    return static_cast<Index>(std::clamp<__int128>(value, -XMP_RT_FAR, XMP_RT_FAR));
  }
  bool holdsMultipleOf(Index divisor) const {
    if (divisor == 0) return low <= 0 && 0 <= high;
    return low < -XMP_RT_FAR || high > XMP_RT_FAR ||
           roundedDown(limited(high), divisor) * __int128{divisor} >= low;
  }
};

bool hasTrait(const xmp_rt_linear_access& access, int trait) { return (access.traits & trait) != 0; }

}  // namespace

bool changesKeptValue(const xmp_rt_linear_access& write, const xmp_rt_linear_access& other) {
  return hasTrait(other, XMP_RT_IS_READ_ONCE) && !hasTrait(write, XMP_RT_IS_ATOMIC) &&
         write.array != other.array;
}

DependenceSearch::DependenceSearch(const xmp_rt_dependence_test& test)
    : test_(test), domains_(test.domain_count) {
  for (const xmp_rt_linear_access& access : std::span(test.accesses, test.access_count))
    uses_.push_back({&access});
}

/// False if it overflows.
bool DependenceSearch::evaluate(int sum, Linear& result) const {
  result = {};
  for (const auto& [counter, number, factor] :
       std::span(test_.terms + test_.sums[sum], test_.terms + test_.sums[sum + 1])) {
    const __int128 value = result[counter] + (__int128{factor} * numbers_[number]);
    if (value <= -XMP_RT_FAR / 4 || value >= XMP_RT_FAR / 4) return false;
    result[counter] = static_cast<Index>(value);
  }
  return true;
}

/// The sums come in the order of the program's loops and tests, so one pass bounds every counter.
void DependenceSearch::bound(const xmp_rt_domain& domain, Counters& counters) const {
  auto& [ranges, isEmpty] = counters;
  std::fill_n(&ranges[1], domain.counters, xmp_rt_range{-kFurthestCount, kFurthestCount});
  isEmpty = true;
  Linear sum;
  for (int number = domain.first_sum; number < domain.end_sum; ++number) {
    if (!evaluate(number, sum)) return;
    WideRange all{sum[0], sum[0]};
    for (int at = 1; at <= domain.counters; ++at) all.add(sum[at], ranges[at]);
    if (all.high < 0) return;
    for (int at = 1; at <= domain.counters && all.high < XMP_RT_FAR; ++at) {
      if (sum[at] == 0) continue;
      const Index slack = roundedDown(static_cast<Index>(all.high), std::abs(sum[at]));
      if (sum[at] > 0) ranges[at].low = std::max(ranges[at].low, ranges[at].high - slack);
      if (sum[at] < 0) ranges[at].high = std::min(ranges[at].high, ranges[at].low + slack);
    }
  }
  isEmpty = false;
}

void DependenceSearch::place(Use& use) const {
  const xmp_rt_linear_access& access = *use.access;
  const Counters& counters = domains_[access.domain];
  const Index pointer = numbers_[access.pointer];
  use.hull = {};
  if (counters.isEmpty || pointer <= 0 || pointer >= XMP_RT_FAR / 4 || !evaluate(access.bytes, use.address))
    return;
  use.bytes = use.address[0];
  if (use.bytes <= 0 || !evaluate(access.offset, use.address)) return;
  use.address[0] += pointer;
  WideRange hull{use.address[0], use.address[0] + use.bytes};
  for (int at = 1; at <= test_.domains[access.domain].counters; ++at)
    hull.add(use.address[at], counters.ranges[at]);
  use.hull = {WideRange::limited(hull.low), WideRange::limited(hull.high)};
}

std::optional<Dependence>* DependenceSearch::kindOf(const Use& write, const Use& other) {
  const xmp_rt_linear_access& first = *write.access;
  const xmp_rt_linear_access& second = *other.access;
  const auto certainIf = [&](bool holds) { return holds ? &found_.certain : nullptr; };
  const int either = first.traits | second.traits;
  const bool haveOnePointer = numbers_[first.pointer] == numbers_[second.pointer];
  // Updates through two names may be by two operators.
  // A store that lies far from the pointer is likely to be to another member, or to another row.
  if (first.array != second.array && (either & XMP_RT_GATHERS) != 0)
    return certainIf(haveOnePointer && write.hull.begin - numbers_[first.pointer] < write.hull.size());
  if (hasTrait(first, second.traits & XMP_RT_IS_ATOMIC) || (first.value != 0 && first.value == second.value))
    return nullptr;
  // A guard may be what keeps a subscript from running on into the next array.
  if (first.array != second.array)
    return certainIf(
        (changesKeptValue(first, second) && haveOnePointer) || (either & XMP_RT_IS_GUARDED) == 0 ||
        2 * write.hull.intersect(other.hull).size() > std::max(write.hull.size(), other.hull.size()));
  if ((either & XMP_RT_IS_SETTLED) != 0) return nullptr;
  // The data may be what keeps them apart, as with colours.
  if ((either & (XMP_RT_GATHERS | XMP_RT_IS_GUARDED)) == 0) return &found_.certain;
  if (hasTrait(first, XMP_RT_IS_DOUBTED)) return &found_.doubted;
  return certainIf(&write == &other && !hasTrait(first, XMP_RT_GATHERS));
}

bool DependenceSearch::stridesAllow(const Use& early, const Counters& counters, const Use& late,
                                    int counter) const {
  const auto& own = counters.ranges;
  const auto& others = domains_[late.access->domain].ranges;
  const xmp_rt_range distance =
      counter > 0 ? xmp_rt_range{1, others[counter].high - own[counter].low} : xmp_rt_range{};
  if (distance.high < distance.low) return false;
  // The addresses' difference: the terms, from the least factor to the greatest, and the rest.
  std::array<std::pair<Index, xmp_rt_range>, kMostUnknowns> terms;
  size_t count = 0;
  const Index apart = early.address[0] - late.address[0];
  WideRange rest{apart - late.bytes + 1, apart + early.bytes - 1};
  const auto add = [&](Index factor, xmp_rt_range range) {
    if (factor == 0 || range.low == range.high) return rest.add(factor, range);
    size_t at = count++;
    for (; at > 0 && std::abs(terms[at - 1].first) > std::abs(factor); --at) terms[at] = terms[at - 1];
    terms[at] = {factor, range};
  };
  add(-late.address[counter], distance);
  for (int at = 1; at <= test_.domains[early.access->domain].counters; ++at)
    add(early.address[at] - (at <= counter ? late.address[at] : 0), own[at]);
  for (int at = counter + 1; at <= test_.domains[late.access->domain].counters; ++at)
    add(-late.address[at], others[at]);
  // The greater terms make a multiple of their divisor, which the lesser ones must make up for.
  std::array<Index, kMostUnknowns + 1> divisors{};
  for (size_t at = count; at-- > 0;) divisors[at] = std::gcd(divisors[at + 1], terms[at].first);
  for (size_t at = 0; at < count; ++at) {
    if (!rest.holdsMultipleOf(divisors[at])) return false;
    rest.add(terms[at].first, terms[at].second);
  }
  return rest.holdsMultipleOf(0);
}

bool DependenceSearch::findsIterations(const Use& early, const Use& late, int counter) {
  constexpr long kMostEffortForOne = 2000;
  const xmp_rt_domain& own = test_.domains[early.access->domain];
  const xmp_rt_domain& other = test_.domains[late.access->domain];
  // The two share the counters before this one.
  const auto addTo = [&](Inequality& inequality, const Linear& sum, bool isLate, Index sign) {
    for (int at = 0; at <= (isLate ? other : own).counters; ++at)
      inequality[isLate && at >= counter ? own.counters + 1 + at - counter : at] += sign * sum[at];
  };
  std::vector<Inequality> system(3);
  for (const Index sign : {1, -1}) {
    Inequality& overlap = system[sign > 0 ? 0 : 1] = {(sign > 0 ? early : late).bytes - 1};
    addTo(overlap, early.address, false, sign);
    addTo(overlap, late.address, true, -sign);
  }
  system[2][0] = system[2][counter] = -1;
  system[2][own.counters + 1] = 1;
  Linear sum;
  for (const bool isLate : {false, true})
    for (int number = (isLate ? other : own).first_sum; number < (isLate ? other : own).end_sum; ++number)
      if (evaluate(number, sum)) addTo(system.emplace_back(), sum, isLate, 1);
  long effort = kMostEffortForOne;
  const bool isFound = findsIntegers(std::move(system), own.counters + 1 + other.counters - counter, effort);
  effort_ -= kMostEffortForOne - effort;
  return isFound;
}

Interval DependenceSearch::writersOf(const Use& write, const Use& load) const {
  const xmp_rt_range all = domains_[write.access->domain].ranges[1];
  const auto reaches = [&](xmp_rt_range some) {
    Counters counters = domains_[write.access->domain];
    counters.ranges[1] = some;
    return stridesAllow(write, counters, load, 0);
  };
  const auto numbers = std::views::iota(all.low, all.high + 1);
  const Index first =
      *std::ranges::partition_point(numbers, [&](Index last) { return !reaches({all.low, last}); });
  return {first, *std::ranges::partition_point(
                     numbers, [&](Index each) { return each < first || reaches({each, all.high}); })};
}

void DependenceSearch::search(const Use& write, const Use& other, std::optional<Dependence>& kind) {
  const Dependence both{write.access, other.access};
  if (changesKeptValue(*write.access, *other.access)) return void(kind = both);
  const int levels =
      std::min(test_.domains[write.access->domain].levels, test_.domains[other.access->domain].levels);
  const bool mayBePivot =
      hasTrait(*write.access, XMP_RT_MAY_KEEP) && !hasTrait(*other.access, XMP_RT_IS_STORE | XMP_RT_GATHERS);
  for (int counter = 1; counter <= levels; ++counter) {
    if ((test_.independent >> (counter - 1) & 1U) == 0) continue;
    if (mayBePivot && other.address[counter] == 0) {
      if (counter > 1 || write.access->array != other.access->array ||
          !hasTrait(*write.access, XMP_RT_HAS_PIVOTS))
        continue;
      const Interval writers = writersOf(write, other);
      found_.pivots = found_.pivots.hull(writers);
      if (!writers.empty()) found_.pivot = both;
      continue;
    }
    const auto meetInOrder = [&](const Use& early, const Use& late) {
      return effort_-- > 0 && stridesAllow(early, domains_[early.access->domain], late, counter) &&
             findsIterations(early, late, counter);
    };
    // Another write has its own turn at being the earlier.
    if (!kind && (meetInOrder(write, other) ||
                  (!hasTrait(*other.access, XMP_RT_IS_STORE) && meetInOrder(other, write))))
      kind = both;
  }
}

Findings DependenceSearch::run(std::span<const Index> numbers) {
  constexpr long kMostEffort = 20000;
  numbers_ = numbers;
  effort_ = kMostEffort;
  found_ = {};
  for (int domain = 0; domain < test_.domain_count; ++domain) bound(test_.domains[domain], domains_[domain]);
  for (Use& use : uses_) place(use);
  for (const Use& write : uses_) {
    if (!hasTrait(*write.access, XMP_RT_IS_STORE)) continue;
    for (const Use& other : uses_) {
      if (auto* kind = write.hull.overlaps(other.hull) ? kindOf(write, other) : nullptr)
        search(write, other, *kind);
      if (found_.certain) return found_;
    }
  }
  return found_;
}

}  // namespace xmp
