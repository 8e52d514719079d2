#pragma once

#include "host/editor.h"
#include "host/values.h"

namespace xmp {

/// Writes the code of the declarative directives, and takes the storage of the arrays that the runtime
/// allocates away: `double a[N][M]` becomes a pointer that only carries the type.
/// `firstLate` is from sema/start_up.h.
void rewriteDeclarations(const Program& program, const Mapping& mapping, const Placed* firstLate,
                         host::Editor& editor);

/// Whether an array is reached through a local pointer of its own name.
bool isAliased(const DistributedArray& array);
/// The declaration of that.
host::Code aliasOf(const DistributedArray& array);
/// `declarator[extent]...`, with the stored extents of the dimensions after the first that the type does not
/// give.
host::Code withStoredRows(host::Code declarator, const DistributedArray& array,
                          const host::Descriptor& descriptor);

/// Whether an initialiser gives only zeros.
bool isAllZero(const clang::ASTContext& context, const clang::Expr* init);

/// Makes a function stop the run if a constructor calls it before the directives of an array that it uses
/// have taken effect. This must precede the other edits at the function's entry.
void guardWaitingArrays(const Program& program, const Mapping& mapping, const Placed* firstLate,
                        host::Editor& editor);

}  // namespace xmp
