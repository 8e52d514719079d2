#pragma once

#include "support/host_view.h"

namespace clang {
class Preprocessor;
}

namespace xmp {

/// Gives the user's files the host compiler's predefined macros, such as `__GNUC__`. System headers keep
/// Clang's, since they would otherwise use built-ins that it lacks. Call it before the first token is read.
void adoptHostMacros(clang::Preprocessor& preprocessor, const HostView& host);

}  // namespace xmp
