#pragma once

#include "frontend/translate.h"
#include "host/counters.h"
#include "lower/lower.h"
#include "schedule/pipeline.h"

namespace xmp {

/// C for what only the run can tell. Each continues a condition with `&&`, or is empty.
struct Assumptions {
  std::string notices;  ///< They always hold, and tell the runtime what it must allow for if a test fails.
  std::string tests;    ///< Where one fails, the loop runs as host code.
};

/// A device loop that became a kernel.
struct DeviceKernel {
  ir::CompiledKernel compiled;
  std::map<const ir::Variable*, Binding> bindings;
  const ir::Variable* step = nullptr;
  std::vector<const clang::VarDecl*> roots;     ///< As in a LoweredLoop.
  std::map<const clang::VarDecl*, int> stores;  ///< As in a LoweredLoop.
  std::vector<LateConstant> lateConstants;
  /// Whether this is the kernel of the instantiation that is running.
  std::string test = "1";
  Assumptions assumptions{};
  /// C for the outermost loop, if its bounds may not compare or subtract as `long`.
  std::optional<CountText> count{};

  struct LastValues {
    std::set<const clang::VarDecl*> restored;  ///< The private variables that get the serial loop's values.
    std::string counters;                      ///< Statements that do so for some of them.
    std::set<const clang::VarDecl*> kept;      ///< The others, whose values the kernel keeps.
  } lastValues{};

  /// The user's variables that the compiler made private unasked, and whose values are lost.
  std::vector<const clang::VarDecl*> privatised() const;
};

/// The expression of a `cost` clause.
const clang::Expr* costOf(const Placed& placed);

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

/// The statements that run the kernel. If its survey has tests, they set `xmp__has_run`.
std::string launchText(Unit& unit, const Placed& placed, const DeviceKernel& kernel, LaunchOperands operands);

/// C for the address of an argument that is Memory, or a Value that has one.
std::string addressText(Unit& unit, const Placed& placed, const Binding& binding);

}  // namespace xmp
