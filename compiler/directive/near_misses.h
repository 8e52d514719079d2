#pragma once

#include <optional>
#include <string>
#include <string_view>

namespace xmp {

/// Given what follows `#pragma`, a message if it is no directive of ours but seems meant as one.
std::optional<std::string> nearMissIn(std::string_view pragma);

}  // namespace xmp
