#pragma once

#include "analysis/changes.h"
#include "rewrite/loops/loops.h"

namespace xmp {

/// The functions whose host code acquires what it uses, by canonical declaration.
class AcquiringFunctions {
 public:
  AcquiringFunctions(const Program& program, const RewrittenLoops& loops);

  /// Whether a statement is, or holds, a launch or a directive that leaves data on devices.
  bool hasDeviceDirective(const clang::Stmt* statement) const;
  /// The same, or a call of a launcher.
  bool launches(const clang::Stmt* statement) const;

  /// Data may be on devices when these return to a caller that expects it.
  Functions launchers;
  /// These use data only on some calls, and no host loop calls them. So they acquire for themselves.
  Functions choosers;

 private:
  bool isLauncher(const clang::FunctionDecl* function) const;
  void findPointedTo(const clang::Stmt* statement);
  void findChoosers();

  const Program& program_;
  const RewrittenLoops& loops_;
  Functions pointedTo_;  ///< Those that may be called other than by name.
  mutable llvm::DenseMap<const clang::Stmt*, bool> launches_;
};

}  // namespace xmp
