#include "base/locations.h"

#include <cmath>
#include <concepts>
#include <cstring>

namespace xmp {
namespace {

/// -1, 0 or 1. `nanOrder` is that of a NaN against a number.
int compare(xmp_rt_type type, const char* left, const char* right, int nanOrder) {
  int order = 0;
  withType(type, [&]<class T>(T*) {
    if constexpr (std::totally_ordered<T>) {
      T first{};
      T second{};
      std::memcpy(&first, left, sizeof first);
      std::memcpy(&second, right, sizeof second);
      order = int{first > second} - int{first < second};
      if constexpr (std::floating_point<T>)
        order += nanOrder * (int{std::isnan(first)} - int{std::isnan(second)});
    }
  });
  return order;
}

}  // namespace

Records::Records(const xmp_rt_reduction& reduction)
    : reduction_(reduction), fields_{{reduction.data, 1, reduction.type}} {
  if (const xmp_rt_locations* locations = reduction.locations) {
    prefersGreatest_ = locations->prefers_greatest != 0;
    for (const auto& [data, count, type] : std::span(locations->list, locations->count))
      fields_.push_back({data, count / std::max<Index>(reduction.count, 1), type});
  }
  for (const xmp_rt_values& field : fields_) recordBytes_ += field.count * sizeOf(field.type);
}

template <class Visit>
void Records::forEachField(Visit visit) const {
  Index offset = 0;
  for (Index record = 0; record < reduction_.count; ++record)
    for (const auto& [data, count, type] : fields_) {
      const Index bytes = count * sizeOf(type);
      visit(static_cast<char*>(data) + (record * bytes), offset, bytes);
      offset += bytes;
    }
}

std::vector<char> Records::read() const {
  std::vector<char> records(reduction_.count * recordBytes_);
  forEachField([&](const char* field, Index offset, Index bytes) {
    std::memcpy(records.data() + offset, field, bytes);
  });
  return records;
}

void Records::write(std::span<const char> records) const {
  forEachField(
      [&](char* field, Index offset, Index bytes) { std::memcpy(field, records.data() + offset, bytes); });
}

bool Records::beats(const char* record, const char* other) const {
  const bool isMax = isMaximum(reduction_.op);
  const int nanOrder = letsNanPrevail(reduction_.op) == isMax ? 1 : -1;
  for (const xmp_rt_values& field : fields_)
    for (Index at = 0; at < field.count; ++at, record += sizeOf(field.type), other += sizeOf(field.type))
      if (const int order = compare(field.type, record, other, nanOrder); order != 0)
        return (order > 0) == (&field == fields_.data() ? isMax : prefersGreatest_);
  return false;
}

void Records::combine(char* whole, const char* part, Index count) const {
  if (fields_.size() == 1)
    return xmp::combine(reductionOf(whole, count, reduction_.type, reduction_.op), part);
  for (; count-- > 0; whole += recordBytes_, part += recordBytes_)
    if (beats(part, whole)) std::memcpy(whole, part, recordBytes_);
}

}  // namespace xmp
