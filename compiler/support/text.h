#pragma once

#include <string>
#include <string_view>

namespace xmp {

/// A C string literal of any bytes. It is plain ASCII on one line, so it is also safe in a `//` comment.
std::string stringLiteral(std::string_view bytes);

}  // namespace xmp
