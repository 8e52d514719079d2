#include "driver/toolchain.h"

#include <fmt/core.h>
#include <llvm/ADT/StringExtras.h>
#include <llvm/Support/Program.h>
#include <llvm/Support/Regex.h>

#include <algorithm>

namespace xmp {
namespace {

Words piecesOf(llvm::StringRef list, char separator) {
  Words pieces;
  for (const llvm::StringRef piece : llvm::split(list, separator)) pieces.push_back(piece.str());
  return pieces;
}

/// Without the `-std` flags of the other language, for a command with sources of both.
Words flagsFor(bool isCxx, Words flags) {
  std::erase_if(flags, [&](const std::string& flag) {
    return flag.starts_with("-std=") && (flag.find("++") != std::string::npos) != isCxx;
  });
  return flags;
}

/// Empty if there is none, or if the runtime could not run its kernels.
std::string findNvcc(const std::string& installed) {
  if (installed.empty()) return "";
  // It may be run in another folder.
  if (const llvm::StringRef chosen = std::getenv("XMPCC_NVCC"); !chosen.empty())
    return chosen.contains('/') ? std::filesystem::absolute(chosen.str()).string() : chosen.str();
  if (std::filesystem::exists(installed)) return installed;
  const auto onPath = llvm::sys::findProgramByName("nvcc");
  return onPath ? std::filesystem::absolute(*onPath) : "";
}

Words architectureFlags(const std::string& list, bool differs) {
  // Machine code for A100 and H100, and PTX that the driver compiles for any other GPU.
  if (list.empty() && differs)
    return {"-gencode=arch=compute_75,code=compute_75", "-gencode=arch=compute_80,code=sm_80",
            "-gencode=arch=compute_90,code=[sm_90,compute_90]"};
  if (list.empty()) return {"-arch=compute_75", "-code=compute_75,sm_80,sm_90"};
  if (list == "native") return {"-arch=native"};
  Words flags;
  for (const std::string& name : piecesOf(list, ',')) {
    llvm::SmallVector<llvm::StringRef> parts;
    if (!llvm::Regex("^(sm_)?([0-9]+[af]?)$").match(name, &parts))
      throw DriverError(fmt::format("'--cuda-arch' takes names such as sm_90, or 'native', not '{}'", name));
    flags.push_back(fmt::format("-gencode=arch=compute_{0},code=[sm_{0},compute_{0}]", parts[2].str()));
  }
  return flags;
}

}  // namespace

Toolchain::Toolchain(const Options& options, std::filesystem::path home)
    : installed(std::move(home)), options_(options) {
  // OMPI_CC=xmpcc serves a makefile that names mpicc, which must not then call us again.
  for (const char* name : {"OMPI_CC", "OMPI_CXX", "MPICH_CC", "MPICH_CXX", "I_MPI_CC", "I_MPI_CXX"})
    if (llvm::StringRef(std::getenv(name)).contains("xmpc")) unsetenv(name);
  const Words kinds = piecesOf(options.devices.empty() ? "cuda,opencl" : options.devices, ',');
  for (const std::string& kind : kinds)
    if (kind != "cuda" && kind != "opencl" && options.devices != "none")
      throw DriverError(
          fmt::format("'--devices' takes cuda, opencl, cuda,opencl or none, not '{}'", options.devices));
  buildsOpenCl_ = llvm::is_contained(kinds, "opencl");
  if (options.noCuda || !llvm::is_contained(kinds, "cuda")) return;
  nvcc_ = findNvcc(installed.nvcc);
  if (nvcc_.empty() && (!options.devices.empty() || !options.cudaArchitectures.empty()))
    throw DriverError(installed.nvcc.empty() ? "CUDA is asked for, but this xmpcc was built without it"
                                             : "CUDA is asked for, but nvcc is not on the PATH");
}

std::string Toolchain::backEnd(bool isCxx) const {
  if (!options_.backEnd.empty()) return options_.backEnd;
  return isCxx ? installed.mpicxx : installed.mpicc;
}

Words Toolchain::ourFlags() const {
  return joined(
      {{"-D_XCALABLEMP", "-D_XMP_DEVICE", "-isystem", installed.home / "include", "-isystem",
        installed.home / "include/xmpdev"},
       options_.models.openAcc ? Words{"-isystem", installed.home / "include/xmpdev/openacc"} : Words()});
}

Words Toolchain::bareCompileFlags() const {
  Words flags = ourFlags();
  for (const std::string& folder : installed.mpiIncludes) flags.insert(flags.end(), {"-isystem", folder});
  return flags;
}

Words Toolchain::hostCompiler(bool isCxx, const Words& first) const {
  const Words flags = flagsFor(isCxx, options_.hostFlags);
  if (!options_.backEnd.empty()) return joined({{options_.backEnd}, first, flags, bareCompileFlags()});
  // gcc has C23 from version 14 on.
  const bool needsClang = std::stoi(installed.gccVersion) < 14 &&
                          (llvm::is_contained(flags, "-std=c23") || llvm::is_contained(flags, "-std=gnu23"));
  if (!needsClang) return joined({{backEnd(isCxx)}, first, flags, ourFlags()});
  if (options_.openMp)
    throw DriverError("C23 with OpenMP needs gcc 14; with this gcc, -std=gnu2x gives what it has of C23");
  return joined({{installed.clang}, first, flags, bareCompileFlags()});
}

Words Toolchain::frontendFlags(bool isCxx) const {
  return joined({flagsFor(isCxx, options_.frontendFlags),
                 bareCompileFlags(),
                 {"-idirafter", installed.gccIncludes, "-x", isCxx ? "c++" : "c"}});
}

Words Toolchain::kernelCompiler() const {
  Words command{installed.clang,   "-std=c++20",           "-O3", "-fPIC", "-fno-math-errno",
                "-fno-exceptions", "-fno-strict-aliasing", "-w"};
#ifdef __x86_64__
  // Clang would join single loads into gathers, which many processors run slowly.
  command.emplace_back("-mno-gather");
#endif
  // The schedules unroll and prefetch for themselves, so -march only chooses the instructions.
  command.emplace_back("-mtune=generic");
  // Otherwise a plain loop down a column is vectorised only for rows of one element.
  command.insert(command.end(), {"-mllvm", "-enable-mem-access-versioning=false"});
  if (options_.debugs) command.emplace_back("-g");
  // The other sanitizers would take lanes that are masked off, and the workers' hand-overs, for mistakes.
  for (const llvm::StringRef flag : options_.hostFlags)
    if ((flag.starts_with("-fsanitize=") || flag.starts_with("-fno-sanitize=")) && flag.contains("address"))
      command.push_back(flag.split('=').first.str() + "=address");
  return joined({command, options_.kernelFlags, ourFlags()});
}

Words Toolchain::cudaCompiler(bool differs) const {
  return joined({{nvcc_, "-O3", "-w", "-Xcompiler=-fPIC"},
                 architectureFlags(options_.cudaArchitectures, differs),
                 options_.debugs ? Words{"-lineinfo"} : Words{},
                 options_.check ? Words{"-fmad=false", "-DXMP_UNFUSED"} : Words{}});
}

Words Toolchain::cudaCommand(const std::filesystem::path& source, const std::filesystem::path& object,
                             const Words& flags, bool differs) const {
  // Line information has the current folder, as the user wants unless told to hide it.
  if (options_.debugs && options_.prefixMaps.empty())
    return joined({cudaCompiler(differs), flags, {source, "-o", object}});
  // nvcc would name symbols after the source's whole path, and after temporary files that have its process
  // ID.
  const std::string name = source.filename();
  return joined({{"env", "-C", source.parent_path(), "PWD=/proc/self/cwd"},
                 cudaCompiler(differs),
                 flags,
                 {"--keep", "-Xcudafe=--orig_src_path_name=" + name, "-Xcicc=--orig_src_path_name=" + name,
                  name, "-o", object.filename()}});
}

}  // namespace xmp
