#include "check/watched.h"

#include <fmt/core.h>

#include <cstring>

#include "base/reduction.h"

namespace xmp {
namespace {

/// Long double holds every 64-bit integer.
using Number = std::complex<long double>;

Number numberAt(const char* place, xmp_rt_type type) {
  Number number;
  withType(type, [&]<class T>(T*) {
    T value{};
    std::memcpy(&value, place, sizeof value);
    number = Number(value);
  });
  return number;
}

std::string textOf(Number number, xmp_rt_type type) {
  if (type < XMP_RT_F32) return fmt::format("{:.0f}", number.real());
  return number.imag() == 0 ? fmt::format("{:.17g}", number.real())
                            : fmt::format("{:.17g}{:+.17g}i", number.real(), number.imag());
}

bool differByRounding(Number expected, Number found, xmp_rt_type type, long double largest,
                      long double terms) {
  // A double may hold what a function has computed in single precision.
  const bool isSingle = type == XMP_RT_F32 || type == XMP_RT_COMPLEX_F32;
  const long double rounding = isSingle ? 1e-3 + (1e-7 * terms) : 1e-6 + (2e-16 * terms);
  const long double allowed = type < XMP_RT_F32 ? 0 : rounding * (std::abs(expected) + largest + 1);
  return expected == found || (std::isnan(std::abs(expected)) && std::isnan(std::abs(found))) ||
         (std::isfinite(allowed) && std::abs(expected - found) <= allowed);
}

}  // namespace

long double magnitudeAt(const char* place, xmp_rt_type type) {
  const long double size = std::abs(numberAt(place, type));
  return std::isfinite(size) ? size : 0;
}

Watched::Watched(const xmp_rt_watched& description)
    : fate(description.fate),
      bytes{description.address, description.address + description.bytes},
      origin(description.address),
      name(description.name != nullptr ? description.name : ""),
      elementBytes_(std::max<Index>(description.element_bytes, 1)),
      fields_(description.field_list, description.field_list + description.fields) {}

Watched Watched::startedOn(Interval stretch) const {
  Watched started = *this;
  started.bytes = stretch;
  started.before_.assign(pointerTo(stretch.begin), pointerTo(stretch.end));
  return started;
}

/// Memory that the loop only may write can be read-only, or another thread's.
void Watched::write(const std::vector<char>& values) const {
  char* const memory = pointerTo(bytes.begin);
  for (size_t at = 0; at < values.size(); ++at)
    if (memory[at] != values[at]) memory[at] = values[at];
}

template <class Visit>
void Watched::forEachNumber(Interval stretch, Visit visit) const {
  const Index into = (((stretch.begin - origin) % elementBytes_) + elementBytes_) % elementBytes_;
  for (Index element = stretch.begin - into; element < stretch.end; element += elementBytes_)
    for (const auto& [offset, count, stride, type] : fields_)
      for (Index at = 0, size = sizeOf(type); at < count; ++at)
        if (const Interval number = Interval{0, size}.shift(element + offset + (at * stride));
            stretch.contains(number))
          visit(number, type);
}

std::vector<Interval> Watched::changes() const {
  std::vector<Interval> changed;
  forEachNumber(bytes, [&](Interval number, xmp_rt_type) {
    const Index at = number.begin - bytes.begin;
    if (std::memcmp(&before_[at], &result_[at], number.size()) != 0) changed.push_back(number);
  });
  return changed;
}

long double Watched::largestIn(Interval stretch) const {
  long double largest = 0;
  forEachNumber(stretch, [&](Interval number, xmp_rt_type type) {
    if (type >= XMP_RT_F32) largest = std::max(largest, magnitudeAt(pointerTo(number.begin), type));
  });
  return largest;
}

std::optional<Watched::Difference> Watched::compare(long double largest, Index terms) const {
  if ((fate != XMP_RT_RESULT && fate != XMP_RT_SUMMED) ||
      std::ranges::equal(result_, std::string_view(pointerTo(bytes.begin), bytes.size())))
    return std::nullopt;
  std::optional<Difference> first;
  forEachNumber(bytes, [&](Interval number, xmp_rt_type type) {
    const Number expected = numberAt(&result_[number.begin - bytes.begin], type);
    const Number found = numberAt(pointerTo(number.begin), type);
    if (first || differByRounding(expected, found, type, largest, fate == XMP_RT_SUMMED ? terms : 0)) return;
    const bool isWhole = number == bytes && number.begin == origin;
    first = {number.begin,
             isWhole ? name : fmt::format("element {} of {}", (number.begin - origin) / elementBytes_, name),
             textOf(expected, type), textOf(found, type)};
  });
  return first;
}

}  // namespace xmp
