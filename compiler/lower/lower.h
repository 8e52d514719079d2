#pragma once

#include "host/nest.h"
#include "kernel/ir.h"

namespace xmp {

/// What a kernel's variable stands for in the host code around the loop.
struct Binding {
  const clang::VarDecl* variable = nullptr;  ///< The user's, or else:
  std::string text{};                        ///< C for a `long`, or:
  int windowAxis = -1;                       ///< the axis of `on` whose window has `text` as a member, or:
  bool isStart = false;                      ///< the outermost index's first value.
};

struct LoweredLoop {
  std::unique_ptr<ir::Kernel> kernel;
  std::map<const ir::Variable*, Binding> bindings;
  ir::Variable* step = nullptr;  ///< The size of the outermost loop's step, unless that is a constant.
};

/// Turns a device loop, with the functions that it calls, into IR. Throws UserError or NotAKernel.
LoweredLoop lowerLoop(const Unit& unit, const Mapping& mapping, const Placed& placed,
                      const std::vector<NestLoop>& nest);

}  // namespace xmp
