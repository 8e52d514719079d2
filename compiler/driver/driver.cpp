#include "driver/driver.h"

#include <fmt/core.h>
#include <llvm/ADT/StringExtras.h>
#include <llvm/Support/FileSystem.h>
#include <llvm/Support/Path.h>
#include <llvm/Support/xxhash.h>

#include <algorithm>

#include "directive/near_misses.h"
#include "driver/assembly.h"
#include "driver/general_kernels.h"
#include "driver/internal_errors.h"
#include "driver/jobs.h"
#include "driver/objects.h"
#include "rewrite/rewrite.h"

namespace xmp {
namespace {

namespace fs = std::filesystem;

/// Sources are kept for reading, without the marks that tie them to the user's lines.
std::string withoutLineMarks(const std::string& source) {
  std::string text;
  for (const llvm::StringRef line : llvm::split(source, '\n'))
    if (!line.starts_with("#line ")) text += line.str() + "\n";
  return text;
}

/// The flags of each compilation of the CPU kernels: see cpu_kernel.hpp.
std::vector<Words> partsOf(const std::string& kernels) {
  constexpr size_t kMostBytesInOne = 40'000;
  if (withoutLineMarks(kernels).size() <= kMostBytesInOne) return {{}};
  return {{"-DXMP_PART=1"}, {"-DXMP_PART=2"}, {"-DXMP_PART=3"}};
}

/// They are precompiled, and nothing is linked.
bool hasOnlyHeaders(const Options& options) {
  return std::ranges::any_of(options.inputs, &Input::isHeader) &&
         std::ranges::all_of(options.inputs,
                             [](const Input& input) { return input.isHeader() || !input.isFile(); });
}

/// Whether the command makes an executable of one source, with no library of the user's and no exports.
bool isWholeProgram(const Options& options) {
  const auto bringsCode = [](const Input& input) {
    const llvm::StringRef text = input.text;
    return input.isFile() || (text.starts_with("-l") && text != "-lm") || text.starts_with("-Wl,") ||
           text == "-Xlinker" || text == "-shared" || text == "-rdynamic";
  };
  return options.links() && !options.linksPartly && std::ranges::count_if(options.inputs, bringsCode) == 1;
}

/// Tells a source's kernels from those of all others in a program. It is the same in any folder that
/// -ffile-prefix-map hides.
std::string identityOf(const std::string& source, llvm::StringRef preprocessed, const Options& options) {
  llvm::SmallString<128> whole(source);
  if (const std::error_code error = llvm::sys::fs::make_absolute(whole))
    throw DriverError("cannot tell the current folder: " + error.message());
  llvm::sys::path::remove_dots(whole, /*remove_dot_dot=*/true);
  for (const llvm::StringRef map : llvm::reverse(options.prefixMaps))
    if (llvm::sys::path::replace_path_prefix(whole, map.split('=').first, map.split('=').second)) break;
  std::string text = whole.str().str();
  for (const llvm::StringRef line : llvm::split(preprocessed, '\n'))
    if (!line.starts_with("#") || line.starts_with("#pragma")) text += line;
  return fmt::format("{:08x}", llvm::xxh3_64bits(text) >> 32);
}

/// False if a warning is an error.
bool warnOfNearMisses(const HostView& host, const WarningPolicy& warnings) {
  bool mayGoOn = true;
  for (const HostView::Pragma& pragma : host.pragmas)
    if (const std::optional<std::string> message = nearMissIn(pragma.text))
      mayGoOn &=
          warnings.print(Warning::MisspelledPragma, fmt::format("{}:{}", pragma.file, pragma.line), *message);
  return mayGoOn;
}

/// Compiles one source.
class Compilation {
 public:
  /// `folder` is for its own use.
  Compilation(const Options& options, const Toolchain& tools, const Input& source, fs::path folder)
      : options_(options), tools_(tools), source_(source), folder_(std::move(folder)), file_(source.text) {}

  /// Returns the objects that the link needs, or nothing after an error.
  std::optional<Words> run() {
    fs::create_directory(folder_);
    if (source_.text == "-") writeFile(file_ = folder_ / "stdin", "#line 1 \"<stdin>\"\n" + readFile("-"));
    if (!source_.mayHaveDirectives() || options_.dependenciesOnly) return compileAsItIs();
    if (options_.preprocessOnly) return preprocess();
    const Words flags = joined({quotedIncludes(), tools_.frontendFlags(source_.isCxx())});
    const std::string preprocessed = preprocessedByHost();
    const HostView host = hostViewOf(preprocessed);
    if (!warnOfNearMisses(host, options_.warnings)) return std::nullopt;
    // These need an object of machine code, with the variables and the layouts that Clang expects.
    const bool suitsGeneralKernels =
        !options_.check && !options_.assemblyOnly && options_.unsupportedFlag.empty() &&
        (!options_.openMp || preprocessed.find("omp threadprivate") == std::string::npos);
    const bool hostIsClang = llvm::StringRef(fs::path(hostCompiler().front()).filename()).contains("clang");
    const bool exportsCode =
        suitsGeneralKernels && !isWholeProgram(options_) && !options_.syntaxOnly && !options_.dryRun;
    const std::optional<Translation> translation =
        translate({.withCuda = tools_.buildsCuda(),
                   .withOpenCl = tools_.buildsOpenCl(),
                   .printIr = options_.printIr,
                   .verifyIr = options_.verifyIr,
                   .check = options_.check,
                   .isWholeProgram = isWholeProgram(options_),
                   .hostIsClang = hostIsClang,
                   .hasCommonSymbols = llvm::is_contained(options_.hostFlags, "-fcommon"),
                   .sanitizesAddresses = llvm::any_of(options_.hostFlags,
                                                      [](llvm::StringRef flag) {
                                                        return flag.starts_with("-fsanitize=") &&
                                                               flag.contains("address");
                                                      }),
                   .summarises = options_.summarises,
                   .makesGeneralKernels = suitsGeneralKernels,
                   .exportsCode = exportsCode,
                   .emitting = {identityOf(source_.text, preprocessed, options_),
                                !llvm::is_contained(options_.hostFlags, "-ffp-contract=off"),
                                !llvm::is_contained(options_.hostFlags, "-fno-strict-aliasing"), !hostIsClang,
                                options_.models.any()},
                   .parsing = {.source = file_,
                               .clang = tools_.installed.clang,
                               .gccIncludes = tools_.installed.gccIncludes,
                               .flags = flags,
                               .warnings = options_.warnings,
                               .remarks = options_.remarks,
                               .host = host,
                               .models = options_.models,
                               .checksPlainFiles = options_.check,
                               .readsPlainFiles = exportsCode}});
    if (!translation) return std::nullopt;
    if (translation->host.empty()) {
      std::optional<Words> objects = compileAsItIs();
      // What link-time optimisation needs has no symbols of its own yet.
      if (objects &&
          llvm::none_of(options_.hostFlags, [](llvm::StringRef flag) { return flag.starts_with("-flto"); }))
        annotate(options_.links() ? (folder_ / "host.o").string() : outputOr(".o"), *translation);
      return objects;
    }
    if (!options_.unsupportedFlag.empty())
      throw DriverError(fmt::format("{}: '{}' is not supported on a file with directives", source_.text,
                                    options_.unsupportedFlag));
    if (options_.keepSources) keep(*translation);
    if (options_.syntaxOnly) return Words();
    return compile(*translation) && combine() ? std::optional(products_) : std::nullopt;
  }

 private:
  std::string stem() const { return fs::path(source_.text).stem(); }
  std::string outputOr(const char* extension) const {
    return options_.output.empty() ? stem() + extension : options_.output;
  }
  const char* step() const { return options_.assemblyOnly ? "-S" : "-c"; }
  Words original() const { return {"-x", source_.language, file_}; }
  Words quotedIncludes() const { return {"-iquote", fs::path(source_.text).parent_path() / "."}; }
  bool execute(const std::vector<Words>& commands) const { return runAll(commands, options_); }

  /// The back end would name its other outputs after files of ours.
  Words dependencyFlags() const {
    Words flags = options_.dependencyFlags;
    if (!options_.writesDependencies) return flags;
    const std::string object = outputOr(".o");
    if (options_.dependencyFile.empty())
      flags.insert(flags.end(), {"-MF", fs::path(object).replace_extension(".d")});
    if (options_.dependencyTarget.empty()) flags.insert(flags.end(), {"-MQ", object});
    return flags;
  }
  Words besideObject() const {
    if (!options_.writesBesideObject) return {};
    const fs::path output = outputOr("");
    if (options_.links())
      return {"-dumpdir", (options_.output.empty() ? "a" : options_.output) + "-", "-dumpbase", stem()};
    return {"-dumpdir", (output.parent_path() / "").string(), "-dumpbase", output.stem()};
  }

  /// The back end leaves the macros in our directives unexpanded, so their definitions must stay. Otherwise a
  /// compiler cache would take two different programs for one.
  std::optional<Words> preprocess() const {
    const std::string text = folder_ / "plain.i";
    if (!execute({joined({hostCompiler(), original(), {"-w", "-E", "-o", text}})})) return std::nullopt;
    const std::string plain = fs::exists(text) ? readFile(text) : "";
    const bool hasDirectives = llvm::StringRef(plain).contains_insensitive("#pragma xmp") ||
                               (options_.models.openAcc && plain.find("#pragma acc") != std::string::npos);
    return compileAsItIs(hasDirectives ? Words{"-dD"} : Words());
  }

  /// Empty if the host compiler cannot preprocess the file, as it will say itself when it compiles it.
  std::string preprocessedByHost() const {
    const std::string text = folder_ / "host.i";
    // -fdirectives-only would be quicker, but gcc then miscounts lines.
    const bool succeeded = runQuietly(
        joined({hostCompiler(),
                {"-w", "-E", "-dD", "-dI", "-x", source_.isCxx() ? "c++" : "c", file_, "-o", text}}));
    return succeeded && fs::exists(text) ? readFile(text) : "";
  }

  Words hostCompiler() const {
    return tools_.hostCompiler(source_.isCxx(), source_.text == "-" ? quotedIncludes() : Words());
  }

  std::optional<Words> compileAsItIs(const Words& flags = {}) const {
    const bool isLinked = options_.links() && !hasOnlyHeaders(options_);
    Words rest{options_.preprocessOnly || options_.dependenciesOnly ? "-E"
               : options_.syntaxOnly                                ? "-fsyntax-only"
                                                                    : step()};
    if (isLinked) {
      rest = joined({rest, besideObject(), {"-o", folder_ / "host.o"}});
    } else if (!options_.output.empty()) {
      rest.insert(rest.end(), {"-o", options_.output});
    }
    if (!execute({joined({hostCompiler(), flags, dependencyFlags(), original(), rest})})) return std::nullopt;
    return isLinked && !source_.isHeader() ? Words{folder_ / "host.o"} : Words();
  }

  void annotate(const std::string& object, const Translation& translation) const {
    if (translation.code.bitcode.empty() || options_.dryRun) return;
    ObjectNotes notes{isWholeProgram(options_) ? "" : translation.code.bitcode, translation.code.aliases, {}};
    for (const general::Finished& kernel : translation.generalKernels)
      if (kernel.awaitsLink) notes.awaited.push_back(kernel.outline.symbol);
    annotateObject(object, notes);
  }

  const char* hostExtension() const { return source_.isCxx() ? ".cc" : ".c"; }

  void keep(const Translation& translation) const {
    for (const auto& [text, extension] : {std::pair(translation.host, hostExtension()),
                                          {translation.cpu, ".cpp"},
                                          {translation.cuda, ".cu"},
                                          {translation.openCl, ".cl"}})
      if (!text.empty()) writeFile(stem() + ".xmp" + extension, withoutLineMarks(text));
    for (const general::Finished& kernel : translation.generalKernels) keepSources(kernel);
  }

  bool compile(const Translation& translation) {
    std::vector<Words> commands;
    const auto add = [&](const std::string& text, const std::string& extension, const Words& compiler) {
      if (text.empty()) return;
      // The compilers get a plain name: nvcc passes its arguments through a shell.
      const std::string file = folder_ / ("generated" + extension);
      writeFile(file, text);
      products_.push_back(fmt::format("{}.{}.o", file, products_.size()));
      commands.push_back(extension == ".cu" ? tools_.cudaCommand(file, products_.back(), compiler,
                                                                 translation.usesMatrixUnits)
                                            : joined({compiler, {file, "-o", products_.back()}}));
    };
    const std::string hidesFolder = fmt::format("-ffile-prefix-map={}=xmpcc", folder_.string());
    const Words kernels = joined({tools_.kernelCompiler(), {step(), hidesFolder}});
    if (options_.assemblyOnly) add(translation.cpu, ".cpp", joined({kernels, {"-g0", "-fno-integrated-as"}}));
    if (!options_.assemblyOnly)
      for (const Words& part : partsOf(translation.cpu))
        add(translation.cpu, ".cpp", joined({kernels, part}));
    if (tools_.buildsCuda()) add(translation.cuda, ".cu", {"-c", std::string("-Xcompiler=") + step()});
    for (const general::Finished& kernel : translation.generalKernels)
      addCommandsFor(kernel, tools_, folder_, commands, products_);
    const size_t kernelCommands = commands.size();
    // A short loop that straddles two cache lines loses up to a fifth of its speed. An object cannot hold
    // both machine code and what link-time optimisation needs. A global subscript exceeds the extent of a
    // node's part.
    add(translation.host, hostExtension(),
        joined({tools_.hostCompiler(source_.isCxx(), joined({quotedIncludes(), {"-falign-loops=64"}})),
                besideObject(),
                options_.models.openAcc && !options_.openMp ? Words{"-fopenmp", "-U_OPENMP"} : Words(),
                {"-fno-lto", "-fno-sanitize=bounds", hidesFolder, step(), "-x",
                 source_.isCxx() ? "c++" : "c"}}));
    if (options_.writesDependencies)
      commands.push_back(
          joined({hostCompiler(), dependencyFlags(), original(), {"-w", "-E", "-o", "/dev/null"}}));
    const std::vector<size_t> failed = failuresOf(commands, options_);
    if (!failed.empty() && failed.front() < kernelCommands)
      fmt::print(stderr,
                 "xmpcc: error: {}: its kernels did not compile; unless an option is at fault, this is an "
                 "internal error\n",
                 source_.text);
    if (failed.empty()) annotate(products_.back(), translation);
    return failed.empty();
  }

  /// Makes one output of the products, unless they go to the link.
  bool combine() const {
    if (options_.links()) return true;
    if (!options_.assemblyOnly)
      return execute({joined({{tools_.installed.linker, "-r", "-o", outputOr(".o")}, products_})});
    if (options_.dryRun) return true;
    Words texts;
    for (const std::string& product : products_) texts.push_back(readFile(product));
    writeFile(outputOr(".s"), joinAssembly(texts));
    return true;
  }

  const Options& options_;
  const Toolchain& tools_;
  const Input& source_;
  fs::path folder_;
  std::string file_;  ///< The source, or a copy of standard input.
  Words products_;
};

void checkFiles(const Options& options) {
  int sources = 0;
  for (const Input& input : options.inputs) {
    sources += input.isSource() ? 1 : 0;
    if (!input.isSource() || input.text == "-") continue;
    if (!fs::exists(input.text) || fs::is_directory(input.text))
      throw DriverError(fmt::format("no such file: '{}'", input.text));
    if (std::error_code ignored;
        fs::is_regular_file(input.text) && fs::equivalent(input.text, options.output, ignored))
      throw DriverError(fmt::format("the output '{}' is also an input", options.output));
  }
  if (sources == 0 &&
      !(options.links() && (options.asksBackEnd || std::ranges::any_of(options.inputs, &Input::isFile))))
    throw DriverError("no input files");
  if (!options.links() && sources > 1 && !options.output.empty())
    throw DriverError("'-o' cannot name the outputs of several sources");
}

}  // namespace

bool drive(const Options& options, const Toolchain& tools) {
  checkFiles(options);
  const ScratchFolder scratch;
  Words link;
  bool succeeded = true;
  int compiled = 0;
  for (const Input& input : options.inputs) {
    std::optional<Words> words = Words{input.text};
    if (input.isSource())
      reportingInternalErrors(input.text, [&] {
        words = Compilation(options, tools, input, scratch.path() / std::to_string(compiled++)).run();
      });
    succeeded &= words.has_value();
    link = joined({link, words.value_or(Words())});
  }
  if (!succeeded || !options.links() || hasOnlyHeaders(options)) return succeeded;
  if (!options.output.empty()) link.insert(link.end(), {"-o", options.output});
  return linkWithGeneralKernels(link, options, tools, scratch.path());
}

}  // namespace xmp
