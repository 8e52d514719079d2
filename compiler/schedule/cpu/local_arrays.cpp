#include "schedule/cpu/local_arrays.h"

#include "ir/build.h"
#include "passes/passes.h"

namespace xmp::ir {

Block withArraysInMemory(Kernel& kernel, Block body) {
  /// A smaller one had better stay in registers.
  constexpr long kFewestElements = 16;
  std::map<const Variable*, Variable*> moved;
  for (Stmt& each : body) {
    if (each.kind != Stmt::Kind::Declare || each.variable->role != Role::Local ||
        each.variable->type.record != nullptr ||
        constantOf(elementCount(*each.variable)).value_or(0) < kFewestElements)
      continue;
    Variable* scratch = moved[each.variable] = kernel.add(*each.variable);
    scratch->role = Role::Scratch;
    each.variable = scratch;
  }
  if (moved.empty()) return body;
  rewrite(body, renaming(moved));
  markIndependentLoops(body);
  promoteAccumulatorsIn(kernel, body);
  return body;
}

}  // namespace xmp::ir
