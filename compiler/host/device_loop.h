#pragma once

#include "frontend/translate.h"
#include "lower/lower.h"
#include "schedule/pipeline.h"

namespace xmp {

/// A device loop that became a kernel.
struct DeviceKernel {
  ir::CompiledKernel compiled;
  std::map<const ir::Variable*, Binding> bindings;
  const ir::Variable* step = nullptr;
  std::vector<const clang::VarDecl*> roots;  ///< As in a LoweredLoop.
  std::string test;  ///< Whether this is the kernel of the instantiation that is running.

  /// The user's variables that the compiler made private unasked.
  std::vector<const clang::VarDecl*> privatised() const;
};

/// Absent, after a warning, if the loop has to run as host code. Throws UserError.
std::optional<DeviceKernel> buildKernel(Unit& unit, const Mapping& mapping, const Placed& placed,
                                        const std::vector<NestLoop>& nest, const TranslationOptions& options);

/// C for what a launch takes from the loop's own host code.
struct LaunchOperands {
  std::string index;
  std::string first, last, step;  ///< In a cyclic dimension, they count this node's own indices.
  std::string start, ownStep;     ///< As the loop has them.
  std::string cycle;              ///< Empty unless the dimension is cyclic.
  std::string reductions;
  std::function<std::string(int)> window;  ///< By axis of `on`.
  bool mayWait = false;                    ///< As mayRunTogether() says of it and the next.
};

/// The statement that runs the kernel.
std::string launchText(Unit& unit, const Placed& placed, const DeviceKernel& kernel,
                       const LaunchOperands& operands);

}  // namespace xmp
