#pragma once

#include "host/nest.h"
#include "kernel/ir.h"

namespace xmp {

/// What a kernel's variable stands for in the host code around the loop.
struct Binding {
  const clang::VarDecl* variable = nullptr;  ///< The user's, or else:
  std::string text{};                        ///< C for a `long`, or:
  int windowAxis = -1;                       ///< the axis of `on` whose window has `text` as a member, or:
  bool isStart = false;                      ///< the outermost index's first value, or:
  std::string address{};                     ///< C for the address of a part of some object,
  std::string bytes = "-1";                  ///< with its size if it is Memory,
  const clang::NamedDecl* named = nullptr;   ///< and the member or variable that names it.
  std::string array{};                       ///< C for a distributed array's xmp_rt_array.
  bool isRuntimes = false;  ///< The address is not of the user's memory, and is known only within the launch.
};

/// What lowering cannot see from the loop.
struct LoweringChoices {
  bool isWholeProgram = false, hostIsClang = false;  ///< As in TranslationOptions.
  /// The private variables whose last values the host needs.
  std::set<const clang::VarDecl*> kept{};
  /// Pointers and references from outside that stand for their initialisers.
  std::set<const clang::VarDecl*> aliases{};
};

/// A `static const` local whose value the program works out when it first gets there.
struct LateConstant {
  const clang::VarDecl* variable = nullptr;
  const clang::Stmt* declaration = nullptr;
  std::string pointer;  ///< The name of the host's pointer to it, which is null until then.
};

struct LoweredLoop {
  std::unique_ptr<ir::Kernel> kernel;
  std::map<const ir::Variable*, Binding> bindings;
  ir::Variable* step = nullptr;  ///< The size of the outermost loop's step, unless that is a constant.
  std::vector<const clang::VarDecl*> roots{};        ///< The objects of which it uses parts.
  std::set<const clang::CXXRecordDecl*> closures{};  ///< Those whose captures it finds by their offsets.
  std::map<const clang::VarDecl*, int> stores{};     ///< How many assignments each outer variable has.
  std::vector<LateConstant> lateConstants{};
};

/// Turns a device loop, with the functions that it calls, into IR. Throws UserError or NotAKernel.
LoweredLoop lowerLoop(Unit& unit, const Mapping& mapping, const Placed& placed,
                      const std::vector<NestLoop>& nest, const LoweringChoices& choices);

}  // namespace xmp
