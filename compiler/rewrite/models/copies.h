#pragma once

#include "rewrite/models/surroundings.h"

namespace xmp::models {

/// Declarations that give a statement its own copies of variables, when its construct has become plain host
/// code.
struct Copies {
  std::string opening, closing;
  std::set<const clang::VarDecl*> variables;
};

/// For a construct that is meant for a device. The clauses of a loop that it is combined with are left to
/// that.
Copies copiesOfRegion(const File& file, const ModelDirective& directive, const clang::Stmt* statement,
                      const Surroundings& around);
/// For a loop that the host runs in order.
Copies copiesOfLoop(const File& file, const ModelDirective& directive, const clang::Stmt* statement,
                    const Surroundings& around);

}  // namespace xmp::models
