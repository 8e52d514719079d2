#include "pgas/ordered_extreme.h"

#include <cmath>

#include "base/floating_point.h"
#include "base/messages.h"
#include "base/reduction.h"

namespace xmp {

OrderedExtreme::OrderedExtreme(const xmp_rt_site* site, const xmp_rt_reduction& reduction, int number)
    : site_(site),
      reduction_(reduction),
      number_(number),
      identity_(isMaximum(reduction.op) ? -HUGE_VALL : HUGE_VALL),
      initial_(static_cast<char*>(reduction.data), static_cast<char*>(reduction.data) + bytesOf(reduction)) {
  reduction_.op = isMaximum(reduction.op) ? XMP_RT_MAX : XMP_RT_MIN;
}

void OrderedExtreme::add(std::shared_ptr<const SlicedLaunch> launch, bool hasMetNan) {
  launches_.push_back(std::move(launch));
  hasMetNan_ |= hasMetNan;
}

long double realAt(const void* elements, xmp_rt_type type, Index element) {
  long double value = 0;
  withType(type, [&]<class T>(T*) {
    if constexpr (std::floating_point<T>) value = static_cast<const T*>(elements)[element];
  });
  return value;
}

void setRealAt(void* elements, xmp_rt_type type, Index element, long double value) {
  withType(type, [&]<class T>(T*) {
    if constexpr (std::floating_point<T>) static_cast<T*>(elements)[element] = static_cast<T>(value);
  });
}

void OrderedExtreme::reduce(Coherence& memory, Collectives& collectives, const NodeSet& nodes,
                            std::span<const xmp_rt_window> windows) const {
  // Between the nodes, a NaN says only that one of them has met one.
  const auto replace = [&](const auto& isReplaced, long double value) {
    for (Index element = 0; element < reduction_.count; ++element)
      if (std::isnan(load(initial_.data(), element)) && isReplaced(load(reduction_.data, element)))
        store(reduction_.data, element, value);
  };
  replace([](long double each) { return std::isnan(each); }, identity_);
  if (hasMetNan_) store(reduction_.data, 0, NAN);
  collectives.reduce(site_, nodes, reduction_);
  if (holdsNan(reduction_)) return replay({memory, &collectives, &nodes, windows});
  replace([&](long double each) { return each == identity_; }, NAN);
}

void OrderedExtreme::replay(const Setting& setting) const {
  if (launches_.empty()) refuseUnordered(site_);
  setting.memory.acquire(addressesOf(reduction_.data, bytesOf(reduction_)), XMP_RT_WRITE);
  const WithoutTraps quiet;
  for (Index element = 0; element < reduction_.count; ++element)
    store(reduction_.data, element, serialValueOf(setting, element));
}

long double OrderedExtreme::serialValueOf(const Setting& setting, Index element) const {
  const auto negated = [](Outcome outcome) {
    for (Index& each : outcome.key) each = -each;
    return outcome;
  };
  // Only a NaN can make an iteration lose what nothing exceeds.
  Outcome last{{-XMP_RT_FAR}, load(initial_.data(), element)};
  forEachOutcome(setting, element, -identity_, [&](const Outcome& each) {
    if (each.value != -identity_ && each.key > last.key) last = each;
  });
  last = agreed(setting, last);
  if (std::isnan(last.value)) {
    Outcome first{{XMP_RT_FAR}, last.value};
    forEachOutcome(setting, element, last.value, [&](const Outcome& each) {
      if (!std::isnan(each.value) && each.key > last.key && each.key < first.key) first = each;
    });
    last = negated(agreed(setting, negated(first)));
  }
  long double result = last.value;
  forEachOutcome(setting, element, last.value, [&](const Outcome& each) {
    if (each.key > last.key)
      result = identity_ < 0 ? std::max(result, each.value) : std::min(result, each.value);
  });
  if (setting.collectives != nullptr)
    setting.collectives->reduce(site_, *setting.nodes, reductionOf(&result, 1, XMP_RT_F80, reduction_.op));
  return result;
}

void OrderedExtreme::forEachOutcome(const Setting& setting, Index element, long double start,
                                    const std::function<void(const Outcome&)>& visit) const {
  std::vector<char> elements = initial_;
  for (const std::shared_ptr<const SlicedLaunch>& launch : launches_) {
    const xmp_rt_slice* slice = launch->prepare(setting.memory, number_);
    if (slice == nullptr) refuseUnordered(site_);
    std::optional<Key> key;
    const auto endIteration = [&] {
      if (key) visit({*key, load(elements.data(), element)});
      store(elements.data(), element, start);
    };
    Observer observer;
    observer.onEnter = [&](int depth, Index own, int sign, int cyclicAxis) {
      endIteration();
      if (!key) key.emplace();
      const bool isCounted = cyclicAxis >= 0 && own != XMP_RT_FAR && !setting.windows.empty();
      key->at(depth) = isCounted ? sign * xmp_rt_global(setting.windows[cyclicAxis].cycle, sign * own) : own;
      std::fill(key->begin() + depth + 1, key->end(), -XMP_RT_FAR);
    };
    runSlice(*slice, launch->request(), observer, elements.data());
    endIteration();
  }
}

OrderedExtreme::Outcome OrderedExtreme::agreed(const Setting& setting, Outcome own) const {
  if (setting.collectives == nullptr) return own;
  const std::array<xmp_rt_values, 2> list{
      {{&own.key[1], std::ssize(own.key) - 1, XMP_RT_I64}, {&own.value, sizeof own.value, XMP_RT_U8}}};
  const xmp_rt_locations rest{1, list.size(), list.data()};
  setting.collectives->reduce(site_, *setting.nodes,
                              {own.key.data(), 1, XMP_RT_I64, XMP_RT_MAX, 0, nullptr, &rest});
  return own;
}

void refuseUnordered(const xmp_rt_site* site) {
  fail(site,
       "a NaN has reached an update such as 'm = m > x ? m : x', which then forgets the terms before it, so "
       "the iterations are not independent; 'm = fmax(m, x)' skips a NaN, and 'if (x > m || isnan(x)) m = x' "
       "keeps it");
}

}  // namespace xmp
