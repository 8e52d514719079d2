#pragma once

#include "host/values.h"
#include "ir/ir.h"

namespace xmp {

/// What a kernel's variable stands for in the host code around the loop.
struct Binding {
  const clang::VarDecl* variable = nullptr;  ///< The user's, or else:
  host::Long value{};                        ///< a number, or:
  host::Long address{};                      ///< the address of a part of some object,
  host::Long bytes{};                        ///< with its size if it is Memory and that is known,
  const clang::NamedDecl* named = nullptr;   ///< and the member or variable that names it.
  host::Label label{};                       ///< For the report, if that is not simply the name of `named`.
  host::Descriptor array{};                  ///< Of a distributed array.
  bool startsWindow =
      false;  ///< The value is the node's first index of an inner loop, and the next argument its last.
  bool isRuntimes = false;  ///< The address is not of the user's memory, and is known only within the launch.
};

/// What lowering cannot see from the loop.
struct LoweringChoices {
  bool isWholeProgram = false, hostIsClang = false;  ///< As in TranslationOptions.
  bool testsUpdates = false;                         ///< As in ir::Kernel.
  /// The private variables whose last values the host needs.
  std::set<const clang::VarDecl*> kept{};
  /// Pointers and references from outside that stand for their initialisers.
  std::set<const clang::VarDecl*> aliases{};
};

/// A `static const` local whose value the program works out when it first gets there.
struct LateConstant {
  const clang::VarDecl* variable = nullptr;
  const clang::Stmt* declaration = nullptr;
  host::Typed<const void*> pointer;  ///< The host's pointer to it, which is null until then.
};

struct LoweredLoop {
  std::unique_ptr<ir::Kernel> kernel;
  std::map<const ir::Variable*, Binding> bindings;
  std::vector<const clang::VarDecl*> roots{};        ///< The objects of which it uses parts.
  std::set<const clang::CXXRecordDecl*> closures{};  ///< Those whose captures it finds by their offsets.
  std::map<const clang::VarDecl*, int> stores{};     ///< How many assignments each outer variable has.
  std::vector<LateConstant> lateConstants{};
};

/// Turns a device loop, with the functions that it calls, into IR. Throws UserError or NotAKernel.
LoweredLoop lowerLoop(const Program& program, const Mapping& mapping, Reporter& reporter, const Loop& loop,
                      const LoweringChoices& choices);

}  // namespace xmp
