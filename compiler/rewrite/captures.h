#pragma once

#include "host/editor.h"
#include "sema/mapping.h"

namespace xmp {

/// Makes lambdas capture the descriptors that their new text uses. One that a kernel reads gets its captures
/// spelled out, since only then are Clang and the host compiler sure to lay it out alike.
void rewriteCaptures(const Program& program, const Mapping& mapping,
                     const std::set<const clang::CXXRecordDecl*>& inKernels, host::Editor& editor);

}  // namespace xmp
