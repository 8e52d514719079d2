#include "schedule/pipeline.h"

#include <fmt/core.h>

#include <algorithm>
#include <ranges>

#include "ir/accesses.h"
#include "ir/addresses.h"
#include "ir/build.h"
#include "ir/polynomial.h"
#include "passes/passes.h"
#include "schedule/cost.h"
#include "schedule/footprint/stored_bounds.h"
#include "schedule/work.h"

namespace xmp::ir {
namespace {

struct Pass {
  const char* name;
  void (*run)(Kernel&);
};

constexpr std::array kAnalysis{
    Pass{"check-tasks", checkTasks},
    Pass{"structure-exits", structureExits},
    Pass{"recognise-loops", recogniseLoops},
    Pass{"gather-last-values", gatherLastValues},
    Pass{"privatise-scalars", privatiseScalars},
    Pass{"split-records", splitRecords},
    Pass{"sink-declarations", sinkDeclarations},
    Pass{"propagate-indices", propagateIndices},
    Pass{"privatise-arrays", privatiseArrays},
    Pass{"split-records", splitRecords},
    Pass{"sink-declarations", sinkDeclarations},
    Pass{"separate-extremes", separateExtremes},
    Pass{"check-reductions", checkReductions},
    Pass{"check-updates", checkUpdates},
    Pass{"guard-last-values", guardLastValues},
    Pass{"check-dependences", checkDependences},
    Pass{"unwrap-subscripts", unwrapSubscripts},
    Pass{"guard-sections", guardSections},
    Pass{"normalise-loops", normaliseLoops},
    Pass{"choose-shared-loop", chooseSharedLoop},
    Pass{"add-partials", addPartials},
};

/// The footprint function and the slices need to see what this takes out.
constexpr std::array kBeforeSchedules{Pass{"hoist-tables", hoistTables},
                                      Pass{"rebase-windows", rebaseWindows}};

constexpr std::array kAssumingNoOverlap{
    Pass{"deepen-nest", deepenNest},
    Pass{"promote-accumulators", promoteAccumulators},
    Pass{"defer-repairs", deferRepairs},
};

bool hasPointers(Kernel& kernel) {
  const std::vector<Variable*> arrays = kernel.withRole(Role::Memory);
  return arrays.size() > 1 && std::ranges::any_of(arrays, &Variable::isPointer);
}

bool streams(Block& body) {
  const std::vector<Stmt*> nest = nestOf(body);
  const Block& inner = nest.back()->body;
  // Beside its sweeps, an iteration may set the ends of its row.
  const std::function<bool(const Block&)> isLight = [&](const Block& block) {
    if (!hasLoop(block)) return isBoundByMemory(block);
    return std::ranges::all_of(block, [&](const Stmt& each) {
      return !hasLoop(only(each)) || (each.independent && hasInvariantBounds(each) && isLight(each.body));
    });
  };
  return hasInvariantShape(nest) && isLight(inner);
}

bool crossesRows(const Stmt& loop) {
  constexpr long kMostElementBytes = 256;
  return !hasLoop(loop.body) && std::ranges::all_of(accessesOf(loop.body), [&](const Access& each) {
    const std::optional<Polynomial> pitch = Polynomial(byteOffsetOf(*each.ref)).slope(loop.variable);
    return !each.written || (pitch && std::abs(pitch->constant().value_or(XMP_RT_FAR)) > kMostElementBytes);
  }) && std::ranges::any_of(accessesOf(loop.body), &Access::written);
}

std::string findDeviceObstacle(Kernel& kernel) {
  constexpr long kMostPrivateBytes = 64L * 1024;
  constexpr long kMostReducedBytes = 4096;
  constexpr long kMostArgumentBytes = 1024;  // What every OpenCL device takes.
  const Variables declared = declaredBy(kernel.body);
  long privateBytes = 0;
  long argumentBytes = 0;
  for (const Variable& variable : kernel.variables) {
    if (variable.role == Role::Value) argumentBytes += variable.type.bytes();
    if (variable.role == Role::Memory || variable.role == Role::Partial) argumentBytes += 16;
    if (variable.updated && variable.updated->bytes() < 4)
      return fmt::format("a device cannot update '{}' atomically, since it has fewer than 32 bits",
                         variable.name);
    if (variable.role != Role::Reduction && !declared.contains(&variable)) continue;
    const auto count = constantOf(elementCount(variable));
    if (variable.role == Role::Reduction &&
        (!count || (*count - variable.spare) * variable.type.bytes() > kMostReducedBytes))
      return fmt::format("on a device, the reduction '{}' must have a constant size of at most {} bytes",
                         variable.name, kMostReducedBytes);
    privateBytes += count.value_or(0) * variable.type.bytes();
  }
  if (privateBytes > kMostPrivateBytes)
    return fmt::format("an iteration's own variables take more than {} bytes", kMostPrivateBytes);
  if (argumentBytes > kMostArgumentBytes) return "it uses too many variables from outside";

  const auto isLong = [](const auto& typed) { return typed.type.scalar == Scalar::F80; };
  bool usesLong = std::ranges::any_of(kernel.variables, isLong) ||
                  std::ranges::any_of(kernel.records, [&](const Record& record) {
                    return std::ranges::any_of(record.fields, isLong);
                  });
  forEachNode(kernel.body, [&](const Expr& expr) { usesLong |= isLong(*expr); });
  return usesLong ? "devices have no 'long double'" : "";
}

}  // namespace

std::vector<const Slice*> CompiledKernel::allSlices() const {
  std::vector<const Slice*> all;
  for (const Slice& each : slices) all.push_back(&each);
  if (extents) all.push_back(&*extents);
  if (dependenceTest)
    for (const std::optional<Slice>* each : {&dependenceTest->doubts, &dependenceTest->pivots})
      if (*each) all.push_back(&**each);
  return all;
}

CompiledKernel compileKernel(std::unique_ptr<Kernel> kernel, const PassObserver& observe, bool onCpuOnly) {
  const auto run = [&](std::span<const Pass> passes) {
    for (const Pass& pass : passes) {
      pass.run(*kernel);
      observe(pass.name, kernel->body);
    }
  };
  CompiledKernel compiled;
  observe("lower", kernel->body);
  run(kAnalysis);
  compiled.footprint = makeFootprintFunction(*kernel);
  observe("footprint", compiled.footprint.body);
  compiled.slices = slicesOf(*kernel);
  compiled.dependenceTest = dependenceTestOf(*kernel);
  if (const auto endless = std::views::keys(compiled.footprint.endless); !onCpuOnly)
    compiled.extents = extentsOf(*kernel, {endless.begin(), endless.end()});
  for (const Slice* slice : compiled.allSlices())
    if (slice->body) observe("slice", *slice->body);
  if (kernel->sharedDepth == 0) compiled.rowStart = findRowStart(kernel->body);
  run(kBeforeSchedules);
  compiled.work = workFormulaOf(*kernel);
  compiled.whyNoGpu = onCpuOnly ? "it has a 'threads' clause" : findDeviceObstacle(*kernel);
  const auto addForm = [&](const char* suffix, bool mayOverlap, bool isRare) {
    kernel->mayOverlap = mayOverlap;
    compiled.forms.push_back({suffix, scheduleCpu(*kernel, isRare), std::nullopt, !mayOverlap});
    observe("schedule-cpu", compiled.forms.back().cpu.body);
    if (!compiled.whyNoGpu.empty()) return;
    GpuSchedule& gpu = compiled.forms.back().gpu.emplace(scheduleGpu(*kernel));
    // Devices' compilers have no -fwrapv.
    if (kernel->wraps) wrapSignedArithmetic(gpu.body, [](const Node&) { return false; });
    observe("schedule-gpu", gpu.body);
  };
  // Without an inner loop, no pass or schedule reorders one iteration's uses of memory.
  const bool needsTwoForms =
      hasPointers(*kernel) && hasLoop(kernel->body.front().body) && kernel->tasks.empty();
  // A pointer of unknown extent seems to overlap everything. Otherwise the form serves calls that work in
  // place.
  constexpr long kMostNodesInPlace = 200;
  const bool seemsToOverlap =
      !compiled.footprint.endless.empty() || !findStoredBounds(kernel->body).arrays.empty();
  compiled.needsBlocks = needsTwoForms && seemsToOverlap;
  if (needsTwoForms)
    addForm("_overlapping", true, !seemsToOverlap && sizeOf(kernel->body) > kMostNodesInPlace);
  if (kernel->tasks.empty()) run(kAssumingNoOverlap);
  addForm("", hasPointers(*kernel) && !needsTwoForms, false);
  compiled.streams = !kernel->steals() && kernel->lastValues.empty() && streams(kernel->body);
  compiled.crossesRows = crossesRows(kernel->body.front());
  compiled.kernel = std::move(kernel);
  return compiled;
}

}  // namespace xmp::ir
