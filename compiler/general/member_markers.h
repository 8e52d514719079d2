#pragma once

namespace xmp::general {

/// What a kVariableMarker has for a variable's number, if it stands for a member in one of these clauses.
inline constexpr long kPrivateMember = -1, kFirstPrivateMember = -2;

}  // namespace xmp::general
