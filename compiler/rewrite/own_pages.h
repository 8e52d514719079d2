#pragma once

#include "rewrite/loops/loops.h"

/// Static variables that start on a page, and have nothing else in their last one. The runtime can protect
/// such pages, or map shared memory over them.
namespace xmp {

/// False if this file has no definition of the coarray that can take them.
bool giveOwnPages(host::Editor& editor, const clang::VarDecl* coarray);

/// Does so for the large arrays and structs that a device loop may reach. One whose section cannot safely be
/// chosen only starts on a page.
void giveArraysOwnPages(const Program& program, const Mapping& mapping, const RewrittenLoops& loops,
                        const TranslationOptions& options, host::Editor& editor);

}  // namespace xmp
