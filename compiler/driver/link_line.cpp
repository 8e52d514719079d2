#include "driver/link_line.h"

#include <llvm/ADT/StringExtras.h>
#include <llvm/Support/Path.h>

namespace xmp {
namespace {

/// `mpi` for `-lmpi`, `-l:libmpi.so` or `/lib/libmpi.so.40`. Empty for what is not a library.
llvm::StringRef libraryOf(llvm::StringRef word) {
  if (!word.consume_front("-l:") && word.starts_with("-")) return word.consume_front("-l") ? word : "";
  auto [name, suffix] = llvm::sys::path::filename(word).split('.');
  return name.consume_front("lib") && suffix.starts_with("so") ? name : "";
}

/// The runtime stands before functions of MPI and the C library, so the loader must meet it first.
bool followsRuntime(llvm::StringRef word, const Installation& installed) {
  const llvm::StringRef name = libraryOf(word);
  return name == "mpi" || name == "c" ||
         (!name.empty() && llvm::is_contained(llvm::map_range(installed.mpiLibraries, libraryOf), name));
}

/// A linker wraps the calls that shared libraries make too, though only to look for them, and then finds them
/// undefined. GNU ld can overlook just those. Any other must be told to overlook all that libraries lack.
std::string wrappingFlags(const Options& options, const Installation& installed) {
  if (!options.linker.empty() && options.linker != "bfd") return installed.linkerFlags;
  Words flags;
  for (llvm::StringRef flag : llvm::split(installed.linkerFlags, ',')) {
    if (flag != "--allow-shlib-undefined") flags.push_back(flag.str());
    if (flag.consume_front("--wrap=")) flags.push_back("--ignore-unresolved-symbol=__wrap_" + flag.str());
  }
  return llvm::join(flags, ",");
}

Words ownLibraries(const Installation& installed, const std::string& wrapping) {
  const std::filesystem::path lib = installed.home / "lib";
  Words words{lib / "libxmpdev_linked.a", wrapping, "-Wl,--push-state,--as-needed", lib / "libxmpdev.so"};
  if (!installed.cudart.empty()) words.push_back(lib / installed.cudart);
  return joined({words, {"-lm", "-Wl,--pop-state", "-Xlinker", "-rpath", "-Xlinker", lib}});
}

/// What MPI's wrapper for C++ would add.
Words wrappersLibraries(const Installation& installed) {
  Words words = joined({installed.mpiLibraries, {"-lstdc++"}});
  for (const std::string& library : installed.mpiLibraries)
    words.insert(words.end(),
                 {"-Xlinker", "-rpath", "-Xlinker", llvm::sys::path::parent_path(library).str()});
  return words;
}

}  // namespace

Words bareLinkFlags(const Installation& installed) {
  return joined({ownLibraries(installed, installed.linkerFlags), wrappersLibraries(installed)});
}

Words runtimeLibraries(const Options& options, const Installation& installed) {
  if (options.linksPartly) return {};
  if (options.linksStatically)
    throw DriverError("a program cannot be static, since MPI and OpenCL load their parts as it runs");
  // Objects that have OpenACC's loops need OpenMP's threads, which a makefile's link does not know.
  return joined({ownLibraries(installed, wrappingFlags(options, installed)),
                 options.backEnd.empty() ? Words{"-Wl,--push-state,--as-needed", "-lgomp", "-Wl,--pop-state"}
                                         : wrappersLibraries(installed)});
}

Words linkCommand(const Words& inputs, const Options& options, const Toolchain& tools) {
  Words first{tools.backEnd(true)};
  Words last;
  for (auto input = inputs.begin(); input != inputs.end(); ++input) {
    if (*input == "-Xlinker" || *input == "-o") {
      first.push_back(*input);
      if (input + 1 != inputs.end()) first.push_back(*++input);
      continue;
    }
    const std::string word = *input == "-l" && input + 1 != inputs.end() ? "-l" + *++input : *input;
    // A build that has asked for the flags of any linker gets those of this one instead.
    if (word != tools.installed.linkerFlags)
      (followsRuntime(word, tools.installed) ? last : first).push_back(word);
  }
  return joined({first, runtimeLibraries(options, tools.installed), last});
}

}  // namespace xmp
