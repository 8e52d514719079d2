#pragma once

#include "frontend/respelling.h"
#include "sema/program.h"

namespace xmp {

/// Respells what needs types to be put in plainer words: a device loop over a range or with an iterator as
/// one over positions, and the reduction of a struct as that of its members. Throws UserError.
void respellLoop(const Placed& placed, Respelling& respelling);

}  // namespace xmp
