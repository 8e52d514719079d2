#include "driver/general_kernels.h"

#include <fmt/core.h>

#include <algorithm>

#include "driver/internal_errors.h"
#include "driver/jobs.h"
#include "driver/link_line.h"
#include "driver/objects.h"

namespace xmp {
namespace {

/// False if the warning is an error.
bool warnOf(const general::Outline& loop, const Options& options, Warning kind, const std::string& message) {
  const std::string place = fmt::format("{}:{}", loop.file, loop.line);
  if (!loop.isImplied) return options.warnings.print(kind, place, message);
  if (options.warnings.levelOf(kind) != WarningPolicy::Level::Hidden)
    fmt::print(stderr, "{}: remark: {}\n", place, message);
  return true;
}

bool report(const general::Finished& kernel, const Options& options) {
  const general::Outline& loop = kernel.outline;
  if (options.remarks || options.summarises)
    fmt::print(stderr, "{}:{}: remark: {} [-Rpass=xmp{}]\n", loop.file, loop.line, summaryOf(kernel),
               options.remarks ? "" : "-summary");
  if (!kernel.refusal.empty())
    return warnOf(loop, options, Warning::SerialLoop,
                  (loop.isImplied ? general::kStays : general::kInOrder) + kernel.refusal);

  return kernel.obstacle.empty() || loop.onCpuOnly ||
         warnOf(loop, options, Warning::CpuOnly, general::kOnCpuOnly + kernel.obstacle);
}

}  // namespace

void addCommandsFor(const general::Finished& kernel, const Toolchain& tools,
                    const std::filesystem::path& folder, std::vector<Words>& commands, Words& objects) {
  const Words compiler = joined(
      {tools.kernelCompiler(),
       {"-mllvm", "-force-ordered-reductions", fmt::format("-ffile-prefix-map={}=xmpcc", folder.string())}});
  const auto add = [&](const std::string& text, const std::string& extension, const Words& flags = {}) {
    if (text.empty()) return;
    const std::string file = folder / (kernel.outline.symbol + extension);
    writeFile(file, text);
    objects.push_back(file + ".o");
    commands.push_back(extension == ".cu" ? tools.cudaCommand(file, objects.back(), {"-c"})
                                          : joined({compiler, flags, {"-c", file, "-o", objects.back()}}));
  };
  add(kernel.cuda, ".cu");
  add(kernel.bitcode, ".bc");
  // Its only code is for lenders, and tests each address, so more optimising gains little in a long one.
  constexpr size_t kMostBytesFullyOptimised = 100'000;
  add(kernel.descriptor, ".cpp",
      kernel.descriptor.size() > kMostBytesFullyOptimised ? Words{"-O1"} : Words());
}

void keepSources(const general::Finished& kernel) {
  for (const auto& [text, extension] : {std::pair(kernel.descriptor, ".cpp"),
                                        {kernel.bitcode, ".bc"},
                                        {kernel.cuda, ".cu"},
                                        {kernel.openCl, ".cl"}})
    if (!text.empty()) writeFile(kernel.outline.symbol + extension, text);
}

bool linkWithGeneralKernels(const Words& link, const Options& options, const Toolchain& tools,
                            const std::filesystem::path& folder) {
  if (!runAll({linkCommand(link, options, tools)}, options)) return false;
  const std::string program = options.output.empty() ? "a.out" : options.output;
  const LinkedCode code = options.dryRun || options.linksPartly ? LinkedCode() : codeIn(program);
  if (code.files.empty()) return true;
  std::vector<Words> commands;
  Words objects;
  bool succeeded = true;
  if (!code.awaited.empty())
    reportingInternalErrors(program, [&] {
      for (const general::Finished& kernel : general::finishKernels(
               code.files, true,
               [&](const std::string& symbol) { return std::ranges::count(code.awaited, symbol) > 0; })) {
        succeeded &= report(kernel, options);
        if (options.keepSources) keepSources(kernel);
        addCommandsFor(kernel, tools, folder, commands, objects);
      }
    });
  // Constructors run in the order of the link, and CUDA must know a kernel before its loop's file uses it.
  const auto others =
      std::ranges::stable_partition(objects, [](const std::string& each) { return each.ends_with(".cu.o"); });
  const Words inputs = joined({{objects.begin(), others.begin()}, link, {others.begin(), others.end()}});
  succeeded = succeeded && (commands.empty() || (runAll(commands, options) &&
                                                 runAll({linkCommand(inputs, options, tools)}, options)));
  succeeded ? removeCode(program) : void(std::filesystem::remove(program));
  return succeeded;
}

}  // namespace xmp
