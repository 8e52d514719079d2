#include "driver/toolchain.h"

#include <fmt/core.h>
#include <llvm/ADT/StringExtras.h>
#include <llvm/Support/Program.h>
#include <llvm/Support/Regex.h>

#include <algorithm>

#include "config.h"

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

Words mpiIncludes() {
  Words flags;
  for (const std::string& folder : piecesOf(config::kMpiIncludes, ';'))
    flags.insert(flags.end(), {"-isystem", folder});
  return flags;
}

/// Empty if there is none, or if the runtime could not run its kernels.
std::string findNvcc() {
  if (*config::kNvcc == 0) return "";
  if (const llvm::StringRef chosen = std::getenv("XMPCC_NVCC"); !chosen.empty()) return chosen.str();
  if (std::filesystem::exists(config::kNvcc)) return config::kNvcc;
  const auto onPath = llvm::sys::findProgramByName("nvcc");
  return onPath ? *onPath : "";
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
    : options_(options), home_(std::move(home)) {
  // OMPI_CC=xmpcc serves a makefile that names mpicc, which must not then call us again.
  for (const char* name : {"OMPI_CC", "OMPI_CXX"})
    if (llvm::StringRef(std::getenv(name)).contains("xmpc")) unsetenv(name);
  const Words kinds = piecesOf(options.devices.empty() ? "cuda,opencl" : options.devices, ',');
  for (const std::string& kind : kinds)
    if (kind != "cuda" && kind != "opencl" && options.devices != "none")
      throw DriverError(
          fmt::format("'--devices' takes cuda, opencl, cuda,opencl or none, not '{}'", options.devices));
  buildsOpenCl_ = llvm::is_contained(kinds, "opencl");
  if (options.noCuda || !llvm::is_contained(kinds, "cuda")) return;
  nvcc_ = findNvcc();
  if (nvcc_.empty() && (!options.devices.empty() || !options.cudaArchitectures.empty()))
    throw DriverError(*config::kNvcc == 0 ? "CUDA is asked for, but this xmpcc was built without it"
                                          : "CUDA is asked for, but nvcc is not on the PATH");
}

std::string Toolchain::backEnd(bool isCxx) const {
  if (!options_.backEnd.empty()) return options_.backEnd;
  return isCxx ? config::kMpicxx : config::kMpicc;
}

Words Toolchain::ourFlags() const {
  return joined({{"-D_XCALABLEMP", "-D_XMP_DEVICE", "-isystem", home_ / "include", "-isystem",
                  home_ / "include/xmpdev"},
                 options_.models.openAcc ? Words{"-isystem", home_ / "include/xmpdev/openacc"} : Words()});
}

Words Toolchain::bareCompileFlags() const { return joined({ourFlags(), mpiIncludes()}); }

Words Toolchain::hostCompiler(bool isCxx, const Words& first) const {
  const Words flags = flagsFor(isCxx, options_.hostFlags);
  if (!options_.backEnd.empty()) return joined({{options_.backEnd}, first, flags, bareCompileFlags()});
  // gcc has C23 from version 14 on.
  const bool needsClang = std::stoi(config::kGccVersion) < 14 &&
                          (llvm::is_contained(flags, "-std=c23") || llvm::is_contained(flags, "-std=gnu23"));
  if (!needsClang) return joined({{backEnd(isCxx)}, first, flags, ourFlags()});
  if (options_.openMp)
    throw DriverError("C23 with OpenMP needs gcc 14; with this gcc, -std=gnu2x gives what it has of C23");
  return joined({{config::kClang}, first, flags, bareCompileFlags()});
}

Words Toolchain::frontendFlags(bool isCxx) const {
  return joined({flagsFor(isCxx, options_.frontendFlags),
                 bareCompileFlags(),
                 {"-idirafter", config::kGccIncludes, "-x", isCxx ? "c++" : "c"}});
}

Words Toolchain::kernelCompiler() const {
  // The SLP vectoriser would join single loads into gathers, which many processors run slowly.
  Words command{
      config::kClang,         "-std=c++20",         "-O3", "-fPIC", "-fno-math-errno", "-fno-exceptions",
      "-fno-strict-aliasing", "-fno-slp-vectorize", "-w"};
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

Words Toolchain::ourLibraries() const {
  const std::filesystem::path lib = home_ / "lib";
  Words words{lib / "libxmpdev_linked.a", config::kLinkerFlags, "-Wl,--push-state,--as-needed",
              lib / "libxmpdev.so"};
  if (*config::kCudart != 0) words.push_back(lib / config::kCudart);
  return joined({words, {"-lm", "-Wl,--pop-state", "-Xlinker", "-rpath", "-Xlinker", lib}});
}

Words Toolchain::bareLinkFlags() const {
  return joined({ourLibraries(), piecesOf(config::kMpiLibraries, ';'), {"-lstdc++"}});
}

Words Toolchain::libraries() const {
  if (options_.linksPartly) return {};
  if (options_.linksStatically)
    throw DriverError("a program cannot be static, since MPI and OpenCL load their parts as it runs");
  // Objects that have OpenACC's loops need OpenMP's threads, which a makefile's link does not know.
  return options_.backEnd.empty()
             ? joined({ourLibraries(), {"-Wl,--push-state,--as-needed", "-lgomp", "-Wl,--pop-state"}})
             : bareLinkFlags();
}

}  // namespace xmp
