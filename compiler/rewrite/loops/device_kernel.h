#pragma once

#include "lower/lower.h"
#include "rewrite/loops/counters.h"
#include "rewrite/rewrite.h"
#include "schedule/pipeline.h"

namespace xmp {

/// A device loop that became a kernel.
struct DeviceKernel {
  ir::CompiledKernel compiled;
  LoweredLoop lowered;  ///< Without its IR, which `compiled` has.
  LoweringChoices choices;
  struct LastValues {
    std::set<const clang::VarDecl*> restored;  ///< The private variables that get the serial loop's values.
    host::Codes
        counters;  ///< Statements that do so for some of them. The kernel keeps the values of the others.
  } lastValues{};

  ir::Kernel& code() const { return *compiled.kernel; }
  /// The user's variables that the compiler made private unasked, and whose values are lost.
  std::vector<const clang::VarDecl*> privatised() const;
};

/// Remarks on what was done to the loop.
void explain(const Program& program, Reporter& reporter, const Placed& placed, const DeviceKernel& kernel);

/// The refusal of a kernel whose dependences have been checked.
struct TooLong : NotAKernel {};

/// Lowers and schedules a loop, after which the variables that are `readLater` have their serial values.
/// Throws UserError or NotAKernel.
DeviceKernel buildKernel(const Program& program, const Mapping& mapping, Reporter& reporter, const Loop& loop,
                         const TranslationOptions& options, const std::set<const clang::VarDecl*>& readLater,
                         bool testsUpdates);

}  // namespace xmp
