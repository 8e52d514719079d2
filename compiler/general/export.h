#pragma once

#include <string>
#include <vector>

namespace llvm {
class Module;
}

namespace xmp::general {

struct ExportOptions {
  std::string identity;  ///< Tells the file from all others of a program.
  bool mayFuse = true, hasStrictAliasing = true;
  bool reversesArguments = true;  ///< As gcc does.
  bool hasThreads = false;        ///< OpenMP's directives and routines keep their meaning.
};

struct Exported {
  std::string bitcode;
  std::vector<std::string>
      aliases;  ///< The symbols that it may need for the file's static variables and functions.
};

/// Makes a file's LLVM IR, as Clang has emitted it, fit to stand beside the host compiler's object, which
/// keeps the only copy of each variable.
Exported exportModule(llvm::Module& module, const ExportOptions& options);

}  // namespace xmp::general
