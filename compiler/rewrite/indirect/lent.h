#pragma once

#include "sema/mapping.h"

namespace xmp::indirect {

/// The elements and rows whose addresses the divided loops and their callees take, and then use. No check
/// follows a pointer, so the node must hold these.
std::set<const clang::Expr*> lentElements(const Program& program, const Mapping& mapping);

}  // namespace xmp::indirect
