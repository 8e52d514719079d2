#pragma once

#include "directive/cursor.h"

namespace xmp {

/// Reads clauses up to the end of the directive.
void parseClauses(Cursor& cursor, Directive& directive);

/// `(op : list)`
void parseReduction(Cursor& cursor, Directive& directive);

}  // namespace xmp
