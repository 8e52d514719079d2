#include "driver/options.h"

#include <fmt/core.h>
#include <llvm/ADT/StringExtras.h>
#include <llvm/Support/CommandLine.h>

#include <algorithm>
#include <array>
#include <filesystem>
#include <map>

namespace xmp {
namespace {

/// Who gets a flag.
enum Route : unsigned {
  kNobody = 0,
  kFrontend = 1,
  kHost = 2,
  kKernel = 4,
  kLink = 8,
  kDependencies = 16,
  kPlainFilesOnly = 32
};
constexpr unsigned kCompilers = kFrontend | kHost;
constexpr unsigned kBackEnd = kHost | kLink;

enum class Shape {
  Exact,
  Prefix,
  WithValue,  ///< Joined to it, or the next word. After two dashes, `=` joins it.
};

struct Flag {
  std::string_view spelling;
  Shape shape;
  unsigned route;
  bool Options::* sets = nullptr;
  std::string_view help{};
  std::string Options::* takes = nullptr;

  bool matches(std::string_view word) const {
    if (shape == Shape::Exact || !word.starts_with(spelling)) return word == spelling;
    return shape == Shape::Prefix || !spelling.starts_with("--") || word == spelling ||
           word[spelling.size()] == '=';
  }
};

using enum Shape;

// The first match counts. A flag that is not here goes to the host compiler and the linker.
constexpr auto kFlags = std::to_array<Flag>({
    {"-omp", Exact, kNobody, &Options::openMp},
    {"-o", WithValue, kNobody, nullptr, "Write the output to this file.", &Options::output},
    {"-c", Exact, kNobody, &Options::compileOnly, "Compile each source to one object file; do not link."},
    {"-S", Exact, kNobody, &Options::assemblyOnly,
     "Compile each source to assembly: its kernels, then its host code."},
    {"-E", Exact, kNobody, &Options::preprocessOnly, "Only preprocess."},
    {"-fsyntax-only", Exact, kNobody, &Options::syntaxOnly, "Check and translate; do not compile."},
    {"-xacc", Exact, kNobody, &Options::xcalableAcc, "The same as --device-loops=openacc."},
    {"-x", WithValue, kNobody, nullptr, "Take the files that follow as this language."},
    {"--check", Exact, kNobody, &Options::check, "Make the program report its own mistakes as it runs."},
    {"--device-loops", WithValue, kNobody, nullptr,
     "Compile these models' loops as device loops: openmp, openacc or both.", &Options::deviceLoops},
    {"-fopenacc", Exact, kNobody, &Options::openAcc},
    {"--devices", WithValue, kNobody, nullptr, "Build kernels for these: cuda, opencl, cuda,opencl or none.",
     &Options::devices},
    {"--no-cuda", Exact, kNobody, &Options::noCuda, "Leave CUDA out of them."},
    {"--cuda-arch", WithValue, kNobody, nullptr, "Build for these GPUs, such as sm_80,sm_90 or native.",
     &Options::cudaArchitectures},
    {"--backend", WithValue, kNobody, nullptr,
     "Compile host code and link with this gcc or Clang, not with mpicc.", &Options::backEnd},
    {"--openmp", Exact, kNobody, &Options::openMp, "The same as -fopenmp, as is -omp."},
    {"-fopenmp", Exact, kNobody, &Options::openMp},
    {"--tmp", Exact, kNobody, &Options::keepSources, "Keep the generated sources in the current folder."},
    {"--print-ir", Exact, kNobody, &Options::printIr, "Print each device loop's IR after each pass."},
    {"--verify-ir", Exact, kNobody, &Options::verifyIr, "Check the IR's own rules after each pass."},
    {"-Rpass=xmp", Exact, kNobody, &Options::remarks,
     "Tell how each device loop runs, and which host code moves data."},
    {"-Rpass=xmp-summary", Exact, kNobody, &Options::summarises,
     "Print one line for each device loop: where it can run."},
    {"-v", Exact, kBackEnd, &Options::showCommands, "Print the commands that are run."},
    {"--verbose", Exact, kBackEnd, &Options::showCommands},
    {"-###", Exact, kNobody, &Options::dryRun, "Print them, and run none."},
    {"--showme:compile", Exact, kNobody, &Options::showCompileFlags,
     "Print the flags that find xmp.h and mpi.h."},
    {"-showme:compile", Exact, kNobody, &Options::showCompileFlags},
    {"--showme:link", Exact, kNobody, &Options::showLinkFlags,
     "Print the flags with which another compiler links."},
    {"-showme:link", Exact, kNobody, &Options::showLinkFlags},
    {"--show-env", Exact, kNobody, &Options::showTools, "Print the versions, tools and folders in use."},
    {"--help", Exact, kNobody, &Options::help, "Print this text."},
    {"--version", Exact, kNobody, &Options::version, "Print the version, and the back end's."},

    {"--help=", Prefix, kBackEnd, &Options::asksBackEnd},
    {"-print-", Prefix, kBackEnd, &Options::asksBackEnd},
    {"--print-", Prefix, kBackEnd, &Options::asksBackEnd},
    {"-dumpbase", WithValue, kBackEnd},
    {"-dumpdir", WithValue, kBackEnd},
    {"-dump", Prefix, kBackEnd, &Options::asksBackEnd},

    {"-M", Exact, kDependencies, &Options::dependenciesOnly},
    {"-MM", Exact, kDependencies, &Options::dependenciesOnly},
    {"-MD", Exact, kDependencies, &Options::writesDependencies},
    {"-MMD", Exact, kDependencies, &Options::writesDependencies},
    {"-MF", WithValue, kDependencies, nullptr, {}, &Options::dependencyFile},
    {"-MT", WithValue, kDependencies, nullptr, {}, &Options::dependencyTarget},
    {"-MQ", WithValue, kDependencies, nullptr, {}, &Options::dependencyTarget},
    {"-M", Prefix, kDependencies},

    {"-I", WithValue, kCompilers},
    {"-D", WithValue, kCompilers},
    {"-U", WithValue, kCompilers},
    {"-include", WithValue, kCompilers},
    {"-imacros", WithValue, kCompilers},
    {"-isystem", WithValue, kCompilers},
    {"-iquote", WithValue, kCompilers},
    {"-idirafter", WithValue, kCompilers},
    {"-iprefix", WithValue, kCompilers},
    {"-iwithprefixbefore", WithValue, kCompilers},
    {"-iwithprefix", WithValue, kCompilers},
    {"-isysroot", WithValue, kCompilers},
    {"--sysroot", WithValue, kCompilers | kLink},
    {"-nostdinc", Prefix, kCompilers},
    {"-Wp,", Prefix, kCompilers},
    {"-Xpreprocessor", WithValue, kCompilers},
    {"-std=", Prefix, kCompilers},
    {"-stdlib=", Prefix, kCompilers | kLink},
    {"-ansi", Exact, kCompilers},
    {"-fno-exceptions", Exact, kCompilers},
    {"-fno-rtti", Exact, kCompilers},
    {"-fms-extensions", Exact, kCompilers},
    {"-fgnu89-inline", Exact, kCompilers},
    {"-fchar8_t", Exact, kCompilers},
    {"-fno-char8_t", Exact, kCompilers},
    {"-ftemplate-depth=", Prefix, kCompilers},
    {"-fconstexpr-depth=", Prefix, kCompilers},
    {"-fsigned-char", Exact, kCompilers},
    {"-funsigned-char", Exact, kCompilers},
    {"-fno-signed-char", Exact, kCompilers},
    {"-fno-unsigned-char", Exact, kCompilers},
    {"-fno-short-enums", Exact, kCompilers},
    {"-fshort-enums", Exact, kCompilers},
    {"-fshort-wchar", Exact, kCompilers},
    {"-fno-short-wchar", Exact, kCompilers},
    {"-fpack-struct=", Prefix, kCompilers},
    {"-trigraphs", Exact, kCompilers},
    {"-fno-asm", Exact, kCompilers},
    {"-fno-operator-names", Exact, kCompilers},
    {"-fdiagnostics-color", Prefix, kCompilers | kLink},
    // Kernels or the runtime would not follow these.
    {"-fpack-struct", Exact, kCompilers | kPlainFilesOnly},
    {"-mms-bitfields", Exact, kHost | kPlainFilesOnly},
    {"-funsigned-bitfields", Exact, kHost | kPlainFilesOnly},
    {"-fno-signed-bitfields", Exact, kHost | kPlainFilesOnly},
    {"-fsso-struct=big-endian", Exact, kHost | kPlainFilesOnly},
    {"-fpcc-struct-return", Exact, kHost | kPlainFilesOnly},
    {"-mabi=ms", Exact, kHost | kPlainFilesOnly},
    {"-mx32", Exact, kBackEnd | kPlainFilesOnly},
    {"-fsingle-precision-constant", Exact, kHost | kPlainFilesOnly},
    {"-mlong-double-", Prefix, kHost | kPlainFilesOnly},
    {"-m32", Exact, kBackEnd | kPlainFilesOnly},

    {"-Ofast", Exact, kCompilers | kKernel | kLink},
    {"-O", Prefix, kCompilers | kLink},
    {"-pthread", Exact, kCompilers | kLink},
    {"-march=", Prefix, kCompilers | kKernel},
    {"-mcpu=", Prefix, kCompilers},
    {"-mavx", Prefix, kCompilers},
    {"-msse", Prefix, kCompilers},
    {"-mfma", Exact, kCompilers},
    {"-ffast-math", Exact, kCompilers | kKernel | kLink},
    {"-fno-fast-math", Exact, kCompilers | kKernel | kLink},
    {"-ffinite-math-only", Exact, kCompilers | kKernel},
    {"-fno-finite-math-only", Exact, kCompilers | kKernel},
    {"-fno-wrapv", Exact, kCompilers | kKernel},
    {"-ffp-contract=", Prefix, kHost | kKernel},
    {"-fwrapv", Exact, kCompilers | kKernel},
    {"-fstrict-overflow", Exact, kCompilers | kKernel},
    {"-fno-strict-overflow", Exact, kCompilers | kKernel},
    {"-gdwarf", Prefix, kBackEnd | kKernel, &Options::debugs},
    {"-gsplit-dwarf", Exact, kBackEnd, &Options::writesBesideObject},
    {"-g", Prefix, kBackEnd, &Options::debugs},
    {"-ffile-prefix-map=", Prefix, kCompilers | kKernel},
    {"-fmacro-prefix-map=", Prefix, kCompilers},
    {"-fdebug-prefix-map=", Prefix, kHost | kKernel},
    {"--coverage", Exact, kBackEnd, &Options::writesBesideObject},
    {"-ftest-coverage", Exact, kBackEnd, &Options::writesBesideObject},
    {"-fprofile-", Prefix, kBackEnd, &Options::writesBesideObject},
    {"-fstack-usage", Exact, kHost, &Options::writesBesideObject},
    {"-Xassembler", WithValue, kHost},
    {"-Xclang", WithValue, kHost},
    {"-mllvm", WithValue, kHost},
    {"--param", WithValue, kBackEnd},
    {"-B", WithValue, kBackEnd},

    {"-fuse-ld=", Prefix, kBackEnd, nullptr, {}, &Options::linker},
    {"-r", Exact, kLink, &Options::linksPartly},
    {"-static", Exact, kLink, &Options::linksStatically},
    {"-static-pie", Exact, kLink, &Options::linksStatically},
    {"-l", WithValue, kLink, &Options::asksBackEnd},
    {"-L", WithValue, kLink},
    {"-T", WithValue, kLink},
    {"-undef", Exact, kCompilers},
    {"-u", WithValue, kLink},
    {"-z", WithValue, kLink},
    {"-Wl,", Prefix, kLink, &Options::asksBackEnd},
    {"-Xlinker", WithValue, kLink, &Options::asksBackEnd},
});

/// Empty for what only the linker reads.
std::string languageOf(const std::string& file, bool isCxxDriver) {
  static const std::map<std::string, std::string> kLanguages{{".c", "c"},
                                                             {".cc", "c++"},
                                                             {".cp", "c++"},
                                                             {".cpp", "c++"},
                                                             {".cxx", "c++"},
                                                             {".c++", "c++"},
                                                             {".C", "c++"},
                                                             {".CPP", "c++"},
                                                             {".i", "cpp-output"},
                                                             {".ii", "c++-cpp-output"},
                                                             {".h", "c-header"},
                                                             {".hh", "c++-header"},
                                                             {".hpp", "c++-header"},
                                                             {".hxx", "c++-header"},
                                                             {".s", "assembler"},
                                                             {".S", "assembler-with-cpp"}};
  const auto known = kLanguages.find(file == "-" ? ".c" : std::filesystem::path(file).extension());
  if (known == kLanguages.end()) return {};
  const std::string& language = known->second;
  return isCxxDriver && (language == "c" || language == "c-header") ? "c++" + language.substr(1) : language;
}

/// Reads `@file`, and spells `-Wp,-MD,file` as flags of the driver's own.
Words plainWords(const Words& command) {
  llvm::SmallVector<const char*> given;
  for (const std::string& word : command) given.push_back(word.c_str());
  llvm::BumpPtrAllocator memory;
  if (llvm::Error error =
          llvm::cl::ExpansionContext(memory, llvm::cl::TokenizeGNUCommandLine).expandResponseFiles(given))
    throw DriverError(llvm::toString(std::move(error)));
  Words words;
  for (llvm::StringRef word : llvm::drop_begin(given)) {
    if (word.starts_with("-Wp,-MD,") || word.starts_with("-Wp,-MMD,")) {
      const auto [flag, file] = word.drop_front(4).split(',');
      words.insert(words.end(), {flag.str(), "-MF"});
      word = file;
    }
    words.push_back(word.str());
  }
  return words;
}

void route(Options& options, unsigned to, const Words& words) {
  if ((to & kPlainFilesOnly) != 0) options.unsupportedFlag = words[0];
  for (const std::string& word : words) {
    if ((to & kFrontend) != 0) options.frontendFlags.push_back(word);
    if ((to & kHost) != 0) options.hostFlags.push_back(word);
    if ((to & kKernel) != 0) options.kernelFlags.push_back(word);
    if ((to & kDependencies) != 0) options.dependencyFlags.push_back(word);
    if ((to & kLink) != 0) options.inputs.push_back({word});
  }
}

void chooseModels(Options& options) {
  ModelOptions& models = options.models;
  if (!options.deviceLoops.empty())
    for (const llvm::StringRef name : llvm::split(options.deviceLoops, ',')) {
      if (name != "openmp" && name != "openacc")
        throw DriverError(fmt::format("'--device-loops' takes openmp, openacc or openmp,openacc, not '{}'",
                                      options.deviceLoops));
      (name == "openmp" ? models.openMp : models.openAcc) = true;
    }
  models.openAcc |= options.xcalableAcc;
  models.hostHasOpenMp = options.openMp |= models.openMp;
  models.warnsOfOpenAcc = !options.openAcc;
  if (options.openMp) {
    route(options, kFrontend, {"-D_OPENMP=201511"});
    route(options, kBackEnd, {"-fopenmp"});
  }
  if (models.openMp && options.backEnd.empty()) route(options, kBackEnd, {"-foffload=disable"});
  if (!models.openAcc && options.openAcc) route(options, kBackEnd, {"-fopenacc"});
  if (!models.openAcc) return;
  route(options, kCompilers, {"-D_OPENACC=201811"});
  // OpenMP's threads run the loops that are no kernels.
  route(options, kLink, {"-fopenmp"});
}

}  // namespace

Words joined(std::initializer_list<Words> lists) {
  Words all;
  for (const Words& list : lists) all.insert(all.end(), list.begin(), list.end());
  return all;
}

Options parseOptions(const Words& command) {
  Options options;
  options.isCxxDriver = command.front().ends_with("++");
  const Words words = plainWords(command);
  std::string language = "none";
  for (auto word = words.begin(); word != words.end(); ++word) {
    if (!word->starts_with('-') || *word == "-") {
      options.inputs.push_back(
          {*word, language == "none" ? languageOf(*word, options.isCxxDriver) : language});
      continue;
    }
    if (options.warnings.apply(*word) && word->find("xmp") != std::string::npos) continue;
    const auto* flag = std::ranges::find_if(kFlags, [&](const Flag& each) { return each.matches(*word); });
    if (flag == kFlags.end()) {
      route(options, kBackEnd, {*word});
      continue;
    }
    Words given{*word};
    std::string value = word->substr(flag->spelling.size());
    if (flag->spelling.starts_with("--")) value.erase(0, 1);
    if (flag->shape == WithValue && *word == flag->spelling && word + 1 != words.end())
      given.push_back(value = *++word);
    if (flag->shape == WithValue && value.empty() && given.size() == 1)
      throw DriverError(fmt::format("'{}' needs a value", flag->spelling));
    if (flag->takes == &Options::deviceLoops && !options.deviceLoops.empty())
      value += "," + options.deviceLoops;
    if (flag->takes != nullptr) options.*flag->takes = value;
    if (flag->sets != nullptr) options.*flag->sets = true;
    if (flag->spelling == "-x") language = value;
    if (flag->spelling == "-ffile-prefix-map=") options.prefixMaps.push_back(value);
    if (flag->spelling == "-O") std::erase(options.kernelFlags, "-Ofast");
    if (*word == "-g0") options.debugs = false;
    route(options, flag->route, given);
  }
  // Results are compared with a device's, so both must round alike.
  if (options.check) route(options, kHost | kKernel, {"-ffp-contract=off"});
  chooseModels(options);
  return options;
}

std::string helpText() {
  std::string text =
      "Usage: xmpcc [options] file...\n\nCompiles XcalableMP programs with device loops. Run the result with "
      "mpirun.\n\n";
  for (const Flag& flag : kFlags)
    if (!flag.help.empty())
      text += fmt::format("  {:<17} {}\n",
                          fmt::format("{}{}", flag.spelling, flag.shape == WithValue ? " X" : ""), flag.help);
  return text +
         "\nOther options go to the back end and the linker. -Wno-NAME and -Werror=NAME also take these "
         "warnings:\n"
#define XMP_WARNING(enumerator, name) "  " name "\n"
#include "support/warnings.def"
         "  xmp, for all of them\n";
}

}  // namespace xmp
