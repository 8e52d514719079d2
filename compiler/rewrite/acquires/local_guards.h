#pragma once

#include "rewrite/acquires/calls.h"

namespace xmp {

/// Tells the runtime when each array dies, so that it may stay on devices until then. A jump into its scope
/// would pass that by.
void guardArrays(const FileFacts& file, const AcquireCalls& acquires, const clang::FunctionDecl* function,
                 const clang::DeclStmt* declarations, const clang::CompoundStmt* block);

/// Acquires for the variables' cleanups and destructors, through a later variable whose own runs first.
void guardCleanups(const FileFacts& file, const clang::FunctionDecl* function,
                   const clang::DeclStmt* declarations);
/// The declaration of one that acquires everything.
host::Code cleanupGuard(Location where);
bool needsCleanupGuard(const clang::DeclStmt* declarations);

}  // namespace xmp
