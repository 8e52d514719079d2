#pragma once

#include <stdexcept>
#include <string>
#include <vector>

#include "frontend/parse.h"
#include "support/warnings.h"

namespace xmp {

using Words = std::vector<std::string>;

Words joined(std::initializer_list<Words> lists);

/// Ends the run with a message that has no place in a source.
struct DriverError : std::runtime_error {
  using std::runtime_error::runtime_error;
};

/// A file or a flag of the link, or a source whose objects take its place there.
struct Input {
  std::string text;
  std::string language{};  ///< A source's, as `-x` spells it.

  bool isSource() const { return !language.empty(); }
  bool isCxx() const { return language.starts_with("c++"); }
  bool isFile() const { return isSource() || !text.starts_with('-'); }
  bool isHeader() const { return language.ends_with("-header"); }
  bool mayHaveDirectives() const {
    return language == "c" || language == "c++" || language.ends_with("cpp-output");
  }
};

struct Options {
  std::vector<Input> inputs;  ///< In their order.
  Words frontendFlags;
  Words hostFlags;
  Words kernelFlags;
  Words dependencyFlags;
  Words prefixMaps;  ///< Each `old=new`.
  WarningPolicy warnings;
  std::string unsupportedFlag;  ///< One that works only on files without directives.

  std::string output;
  std::string backEnd;
  std::string linker;  ///< As -fuse-ld names it.
  std::string devices;
  std::string cudaArchitectures;
  std::string deviceLoops;
  ModelOptions models;
  std::string dependencyFile;
  std::string dependencyTarget;

  bool isCxxDriver = false;  ///< It was called as xmpc++, so `.c` files are C++ too.
  bool openMp = false;
  bool openAcc = false;  ///< The host compiler's own.
  bool xcalableAcc = false;
  bool compileOnly = false;
  bool assemblyOnly = false;
  bool syntaxOnly = false;
  bool preprocessOnly = false;
  bool dependenciesOnly = false;
  bool writesDependencies = false;
  bool writesBesideObject = false;  ///< The back end does, as for coverage.
  bool linksPartly = false;
  bool linksStatically = false;
  bool debugs = false;
  bool keepSources = false;
  bool noCuda = false;
  bool printIr = false;
  bool verifyIr = false;
  bool showCommands = false;
  bool dryRun = false;
  bool check = false;
  bool remarks = false;
  bool summarises = false;

  bool help = false;
  bool version = false;
  bool showCompileFlags = false;
  bool showLinkFlags = false;
  bool showTools = false;
  bool asksBackEnd = false;  ///< A flag is a question that needs no input.

  bool links() const {
    return !compileOnly && !assemblyOnly && !syntaxOnly && !preprocessOnly && !dependenciesOnly;
  }
};

/// `command` starts with the program's name. Throws DriverError.
Options parseOptions(const Words& command);
std::string helpText();

}  // namespace xmp
