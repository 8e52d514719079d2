#include "driver/installation.h"

#include <fmt/core.h>
#include <llvm/ADT/StringExtras.h>

#include <map>

#include "driver/jobs.h"

namespace xmp {

Installation::Installation(std::filesystem::path folder) : home(std::move(folder)) {
  const std::string file = home / "etc/xmpcc.conf";
  const std::string text = readFile(file);
  std::map<llvm::StringRef, llvm::StringRef> values;
  for (const llvm::StringRef line : llvm::split(text, '\n')) values.insert(line.trim().split('='));
  const auto one = [&](const char* name) {
    if (!values.contains(name)) throw DriverError(fmt::format("'{}' has no line '{}=...'", file, name));
    return values[name].str();
  };
  const auto list = [&](const char* name) {
    const std::string items = one(name);
    llvm::SmallVector<llvm::StringRef> pieces;
    llvm::SplitString(items, pieces, ";");
    return Words(pieces.begin(), pieces.end());
  };
  version = one("version");
  revision = one("revision");
  clang = one("clang");
  gccVersion = one("gcc_version");
  gccIncludes = one("gcc_includes");
  linker = one("linker");
  linkerFlags = one("linker_flags");
  mpicc = one("mpicc");
  mpicxx = one("mpicxx");
  mpiexec = one("mpiexec");
  mpiIncludes = list("mpi_includes");
  mpiLibraries = list("mpi_libraries");
  starPuVersion = one("starpu_version");
  nvcc = one("nvcc");
  cudart = one("cudart");
}

}  // namespace xmp
