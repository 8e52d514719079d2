#include "rewrite/acquires/host_range.h"

#include <fmt/core.h>

namespace xmp {

HostRange HostRange::of(const std::string& value) {
  HostRange range;
  range.known_.reset();
  range.isSingle_ = true;
  range.text_ = fmt::format("XMP_RT_JUST({})", value);
  return range;
}

std::string HostRange::text() const {
  if (!known_) return text_;
  return isAny() ? "XMP_RT_ANY" : fmt::format("xmp_rt_between({}, {})", known_->low, known_->high);
}

HostRange HostRange::with(char op, const HostRange& other) const {
  constexpr size_t kLongestText = 2000;
  HostRange result;
  if (known_ && other.known_) {
    result.known_ = operate(*known_, op, *other.known_);
    return result;
  }
  if (other.isAny() || (isAny() && op != '%') || text_.size() + other.text_.size() > kLongestText)
    return result;
  if ((op == '+' && is(0)) || (op == '*' && is(1))) return other;
  if (((op == '+' || op == '-') && other.is(0)) || (op == '*' && other.is(1))) return *this;
  result.known_.reset();
  result.isSingle_ =
      isSingle() &&
      (op == '=' || (other.isSingle() && std::string_view("+-*/").find(op) != std::string_view::npos));
  result.text_ = fmt::format("xmp_rt_operate({}, '{}', {})", text(), op, other.text());
  return result;
}

}  // namespace xmp
