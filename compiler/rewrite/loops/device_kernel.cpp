#include "rewrite/loops/device_kernel.h"
#include "codegen/sources.h"
#include "frontend/file_names.h"
#include "ir/verify.h"
#include "rewrite/loops/narrowing.h"
#include "rewrite/loops/private_copies.h"
#include "support/text.h"

namespace xmp {
namespace {

/// Nodes, costs, chunks, locations and last values all go by the outermost index.
void markSharableLoops(const Loop& loop, DeviceKernel& kernel) {
  const Directive& directive = loop.placed.directive;
  if (directive.on || directive.byTasks || directive.cost || directive.chunk ||
      !kernel.choices.kept.empty() || loop.plainReductions() < loop.reductions.size())
    return;
  const Counters counters(loop.placed, loop.nest, kernel.lowered.stores);
  for (const auto& [each, declared] : llvm::drop_begin(llvm::zip(loop.nest, kernel.lowered.kernel->nest)))
    declared.mayBeShared = each.constantStep && each.statement->getForLoc().isFileID() &&
                           counters.hasHostBounds(each) && hasOuterBounds(loop.placed, each);
}

/// A larger kernel takes minutes to compile in lanes, and the CPU has the loop's OpenMP form.
void requireModestSize(const Placed& placed, const ir::Block& body) {
  constexpr long kMostNodes = 8000;
  if (ir::sizeOf(body) > kMostNodes)
    throw TooLong{{placed.directive.where, "it is very long, with what it calls"}};
}

/// File and line, for a comment.
std::string originOf(const Placed& placed) {
  const clang::PresumedLoc place =
      placed.context.getSourceManager().getPresumedLoc(decode(placed.directive.where));
  return fmt::format("{}, line {}", stringLiteral(recordedFileOf(placed.context, place)), place.getLine());
}

}  // namespace

std::vector<const clang::VarDecl*> DeviceKernel::privatised() const {
  std::vector<const clang::VarDecl*> found = privatisedBy(*this);
  std::erase_if(found,
                [&](const clang::VarDecl* variable) { return lastValues.restored.contains(variable); });
  return found;
}

void explain(const Program& program, Reporter& reporter, const Placed& placed, const DeviceKernel& kernel) {
  const Location where = placed.directive.where;
  const ir::Form& form = kernel.compiled.forms.back();
  std::vector<std::string> names;
  for (const clang::VarDecl* variable : privatisedBy(kernel)) names.push_back("'" + nameOf(variable) + "'");
  if (!names.empty()) reporter.remark({where, fmt::format("privatised: {}", fmt::join(names, ", "))});
  if (const ir::Kernel& code = kernel.code(); code.sharedDepth > 0)
    reporter.remark({where, fmt::format("workers divide the loop over '{}', since that over '{}' is short",
                                        code.sharedIndex()->name, code.nest.front().index->name)});
  reporter.remark({where, "on CPU workers: " + form.cpu.summary});
  if (!form.gpu) return;
  reporter.remark({where, "on devices: " + form.gpu->summary});

  for (const auto& [pointer, use] : kernel.compiled.footprint.endless)
    reporter.remark({isInSystemHeader(program.context, decode(use)) ? where : use,
                     fmt::format("this gives '{0}' no extent, so devices get its whole block, or what "
                                 "'device replicate ({0}[0:n])' says",
                                 pointer->name)});
}

DeviceKernel buildKernel(const Program& program, const Mapping& mapping, Reporter& reporter, const Loop& loop,
                         const TranslationOptions& options, const std::set<const clang::VarDecl*>& readLater,
                         bool testsUpdates) {
  const Placed& placed = loop.placed;
  const auto observe = [&](const std::string& pass, const ir::Block& body) {
    if (options.printIr)
      fmt::print("// {}, after {}\n{}", originOf(placed), pass,
                 codegen::Printer(codegen::Dialect::Cpu, "").block(body, 0));
    if (const std::string violation = options.verifyIr ? ir::firstViolation(body) : ""; !violation.empty())
      throw std::logic_error(fmt::format("{}, after {}: {}", originOf(placed), pass, violation));
    if (pass == "check-dependences" && placed.directive.isOffered() && !placed.directive.on)
      requireModestSize(placed, body);
  };
  DeviceKernel kernel{{}, {}, {options.isWholeProgram, options.hostIsClang, testsUpdates}};
  const auto compile = [&] {
    kernel.lowered = lowerLoop(program, mapping, reporter, loop, kernel.choices);
    if (resolveAliases(program, placed, loop.nest, kernel.lowered, kernel.choices))
      kernel.lowered = lowerLoop(program, mapping, reporter, loop, kernel.choices);
    markSharableLoops(loop, kernel);
    kernel.compiled =
        ir::compileKernel(std::move(kernel.lowered.kernel), observe, placed.directive.onCpuOnly);
  };
  // Which variables are private shows only in a kernel, and may call for another.
  compile();
  planLastValues(program, placed, loop.nest, readLater, kernel);
  if (!kernel.choices.kept.empty()) compile();
  kernel.compiled.origin = originOf(placed);
  return kernel;
}

}  // namespace xmp
