#pragma once

#include "rewrite/loops/loops.h"

/// Static variables whose pages hold nothing else. The runtime can protect
/// such pages, or map shared memory over them.
namespace xmp {

/// A coarray also starts on a page. False if this file has no definition of the coarray that can take them.
bool giveOwnPages(host::Editor& editor, const clang::VarDecl* coarray);

/// Does so for the large arrays and structs that a device loop may reach. It leaves those whose section
/// cannot safely be chosen.
void giveArraysOwnPages(const Program& program, const Mapping& mapping, const RewrittenLoops& loops,
                        const TranslationOptions& options, host::Editor& editor);

}  // namespace xmp
