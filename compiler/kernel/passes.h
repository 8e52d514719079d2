#pragma once

#include "kernel/walk.h"

/// The passes from a lowered loop to one that is ready to schedule. pipeline.cpp gives their order.
/// Those that check throw UserError or NotAKernel.
namespace xmp::ir {

/// A spawned call may write nothing but reductions, and use nothing that an iteration sets.
void checkTasks(Kernel& kernel);

/// Turns jumps to the end of a block, such as `continue` and an early `return`, into Ifs.
void structureExits(Kernel& kernel);

/// Turns each While that counts into a For with an index of its own.
void recogniseLoops(Kernel& kernel);

/// Makes Locals of the outer scalars and structs, or the outer arrays, that iterations write before reading.
void privatiseScalars(Kernel& kernel);
void privatiseArrays(Kernel& kernel);
/// Declares a variable in the body of the innermost independent loop that holds all its uses.
void declareInIteration(Kernel& kernel, Variable* variable);

/// Gives each field of a local struct a variable of its own.
void splitRecords(Kernel& kernel);

/// Moves each declaration into the innermost block in which the variable's values live.
void sinkDeclarations(Kernel& kernel);

/// Replaces integer locals that merely name a formula of the indices by that formula.
void propagateIndices(Kernel& kernel);

/// Makes subscripts that wrap around a distributed dimension name its periodic shadow, and keeps
/// those that depend on data within the node's part, noting when they would have left it.
void unwrapSubscripts(Kernel& kernel);

/// What is updated atomically may be used in no other way.
void checkUpdates(Kernel& kernel);

/// A reduction variable may be used only in updates that suit its operator.
void checkReductions(Kernel& kernel);

/// Refuses dependences between iterations that can be proved, and updates that may collide.
void checkDependences(Kernel& kernel);

/// Marks the inner loops that are independent. Those that can continue the nest are fused, and moved outward
/// past those that are not.
/// It, and promoteAccumulators, take different arrays not to overlap.
void deepenNest(Kernel& kernel);

/// Keeps an array element that an inner loop updates in a scalar meanwhile.
void promoteAccumulators(Kernel& kernel);

}  // namespace xmp::ir
