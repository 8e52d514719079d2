#include "driver/environment.h"

#include <fmt/core.h>
#include <gnu/libc-version.h>
#include <llvm/ADT/StringExtras.h>
#include <llvm/Support/Program.h>
#include <llvm/TargetParser/Host.h>
#include <sys/utsname.h>
#include <unistd.h>

#include <fstream>

#include "driver/jobs.h"
#include "driver/link_line.h"

namespace xmp {
namespace {

/// The first line of a program's answer to --version that has a number with a dot.
std::string versionOf(const std::string& program) {
  const std::string answer = outputOf({program, "--version"});
  for (const llvm::StringRef line : llvm::split(answer, '\n'))
    for (size_t dot = 1; dot + 1 < line.size(); ++dot)
      if (line[dot] == '.' && llvm::isDigit(line[dot - 1]) && llvm::isDigit(line[dot + 1])) {
        llvm::SmallVector<llvm::StringRef> words;
        llvm::SplitString(line, words);
        return fmt::format("{} ({})", program, llvm::join(words, " "));
      }
  return program + " (does not run)";
}

std::string versionOnPath(const char* name) {
  const auto found = llvm::sys::findProgramByName(name);
  return found ? versionOf(*found) : "none";
}

/// What follows `start` on the first line of a file that has it.
std::string lineAfter(const char* path, llvm::StringRef start) {
  std::ifstream file(path);
  for (std::string text; std::getline(file, text);)
    if (llvm::StringRef line = text; line.consume_front(start)) return line.trim("\" ").str();
  return "none";
}

std::string systemText() {
  utsname system{};
  uname(&system);
  return fmt::format("{}, {} {}, glibc {}, {} ({})", lineAfter("/etc/os-release", "PRETTY_NAME="),
                     system.sysname, system.release, gnu_get_libc_version(), system.machine,
                     llvm::sys::getHostCPUName().str());
}

/// Those that change what xmpcc or its tools do.
std::string variablesText() {
  constexpr std::array kStarts{"XMPCC_",        "OMPI_C",           "MPICH_C",         "I_MPI_C",
                               "NVCC_",         "CPATH=",           "C_INCLUDE_PATH=", "CPLUS_INCLUDE_PATH=",
                               "LIBRARY_PATH=", "LD_LIBRARY_PATH=", "LD_PRELOAD=",     "LOADEDMODULES="};
  Words found;
  for (char** entry = environ; *entry != nullptr; ++entry)
    if (llvm::any_of(kStarts, [&](const char* start) { return llvm::StringRef(*entry).starts_with(start); }))
      found.emplace_back(*entry);
  llvm::sort(found);
  return found.empty() ? "none" : shellText(found);
}

}  // namespace

std::string environmentText(const Options& options, const Toolchain& tools) {
  const Installation& installed = tools.installed;
  const std::vector<std::pair<const char*, std::string>> facts{
      {"xmpcc", installed.version + (installed.revision.empty() ? "" : ", commit " + installed.revision)},
      {"home", installed.home},
      {"system", systemText()},
      {"host compiler", versionOf(tools.backEnd(false))},
      {"Clang", versionOf(installed.clang)},
      {"linker", versionOf(installed.linker)},
      {"MPI's libraries", shellText(installed.mpiLibraries)},
      {"MPI's launcher", versionOf(installed.mpiexec)},
      {"mpirun on the PATH", versionOnPath("mpirun")},
      {"StarPU", installed.starPuVersion + (installed.cudart.empty() ? ", without CUDA" : ", with CUDA")},
      {"nvcc", tools.buildsCuda() ? versionOf(tools.cudaCompiler().front()) : "none"},
      {"NVIDIA driver", lineAfter("/proc/driver/nvidia/version", "NVRM version:")},
      {"variables", variablesText()},
      {"C", shellText(tools.hostCompiler(false))},
      {"C++", shellText(tools.hostCompiler(true))},
      {"CPU kernels", shellText(tools.kernelCompiler())},
      {"CUDA kernels", tools.buildsCuda() ? shellText(tools.cudaCompiler()) : "none"},
      {"libraries", shellText(runtimeLibraries(options, installed))}};
  std::string text;
  for (const auto& [name, value] : facts) text += fmt::format("{}: {}\n", name, value);
  return text;
}

}  // namespace xmp
