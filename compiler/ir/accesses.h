#pragma once

#include "ir/walk.h"

namespace xmp::ir {

/// One use of Memory or Scratch. It points into the block that it came from.
struct Access {
  Expr ref;
  bool written = false;
  bool conditional = false;        ///< Some runs of the enclosing loops' bodies may skip it.
  std::vector<const Stmt*> loops;  ///< The enclosing Fors, outermost first.
};

std::vector<Access> accessesOf(Statements statements);

/// The integer locals that merely name a formula of indices, Values and integers in Memory that is not
/// written.
std::map<const Variable*, Expr> namedLoads(const Block& body);

/// The independent Fors that a kernel's body starts with, each the whole body of the one before.
std::vector<Stmt*> nestOf(Block& body);

bool hasInvariantBounds(const Stmt& loop);
bool hasInvariantShape(const std::vector<Stmt*>& nest);
/// The loop of a nest along which most accesses are contiguous; the innermost of equals.
std::vector<Stmt*>::const_iterator mostContiguous(const std::vector<Stmt*>& nest);

/// Whether consecutive values of an index give a Ref consecutive elements. `opaque` variables vary with it
/// too.
bool isContiguous(const Expr& reference, const Variable* index, const Variables& opaque = {});

}  // namespace xmp::ir
