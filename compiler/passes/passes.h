#pragma once

#include "ir/walk.h"

/// The passes from a lowered loop to one that is ready to schedule. schedule/pipeline.cpp gives their order.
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

/// Takes a LastValue's writes out of the loops and branches that follow another write.
void gatherLastValues(Kernel& kernel);
/// Leaves a LastValue's writes to the last iteration of each loop whose earlier ones cannot have the last
/// word.
void guardLastValues(Kernel& kernel);

/// Gives each For bounds that compare as signed numbers and lie far from overflow.
void normaliseLoops(Kernel& kernel);

/// Where a nest starts with short loops, as over the fields of a grid, has workers divide the long one inside
/// them. The loops keep their order. Comes after normaliseLoops.
void chooseSharedLoop(Kernel& kernel);

/// Spells signed arithmetic as unsigned, which wraps in every dialect. `spares` may exempt an operation.
void wrapSignedArithmetic(Block& block, const std::function<bool(const Node&)>& spares);

/// Makes subscripts that wrap around a distributed dimension name its periodic shadow, and sees
/// that none leaves the node's part: by proof, by a test at launch, or else by clamping it and noting when
/// that mattered.
void unwrapSubscripts(Kernel& kernel);

/// What is updated atomically may be used in no other way.
void checkUpdates(Kernel& kernel);

/// Drops the `else` of `if (x < low) low = x; else if (x > high) high = x;`, and lists the two in `ranges`.
void separateExtremes(Kernel& kernel);

/// A reduction variable may be used only in updates that suit its operator.
void checkReductions(Kernel& kernel);

/// Gives a reduced section a spare row for the updates that may miss it.
void guardSections(Kernel& kernel);

/// Refuses dependences between iterations that can be proved, and updates that may collide. One that needs
/// enough iterations becomes a DeclaredLoop's `distance`. Stores that may collide make their array
/// `isScattered`.
void checkDependences(Kernel& kernel);

/// Makes each reduction a flat array or a scalar, and adds a Partial for it. Comes before any schedule.
void addPartials(Kernel& kernel);
/// Marks the inner loops that are independent. Those that can continue the nest are fused, and moved outward
/// past those that are not.
/// It, and promoteAccumulators, take different arrays not to overlap.
void deepenNest(Kernel& kernel);
void deepenNestIn(Block& nest);
/// Only marks them.
void markIndependentLoops(Block& body);

/// Keeps an array element that an inner loop updates in a scalar meanwhile.
void promoteAccumulators(Kernel& kernel);
void promoteAccumulatorsIn(Kernel& kernel, Block& block);

/// Counts from 0 each loop that reads a window that slides with other indices, as from `j - 1` to `j + 1`.
/// All iterations then run it alike.
void rebaseWindows(Kernel& kernel);
void rebaseWindowsIn(Kernel& kernel, Block& body);

/// Makes Tables of the local arrays that get constants where they are declared, and keep them.
void hoistTables(Kernel& kernel);

/// Takes the rare Ifs that repair NaNs out of a summing loop, which runs again with them if it ends in a NaN.
void deferRepairs(Kernel& kernel);

}  // namespace xmp::ir
