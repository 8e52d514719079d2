#include "rewrite/loops/launch.h"
#include "codegen/dependence_test.h"
#include "codegen/slices.h"
#include "ir/build.h"
#include "rewrite/operands.h"

namespace xmp {
namespace {

using namespace host;

Typed<const xmp_rt_slice*> slicesOf(const ir::CompiledKernel& compiled) {
  return Typed<const xmp_rt_slice*>(word(codegen::slicesSymbolOf(compiled)));
}

class Launch {
 public:
  Launch(const Loop& loop, const DeviceKernel& kernel, const LaunchOperands& operands)
      : loop_(loop),
        placed_(loop.placed),
        kernel_(kernel),
        operands_(operands),
        iterations_(operands.iterations),
        reductions_(operands.reductions) {
    addCount();
    addCandidates();
    addLastValues();
    addReductions();
    addCosts();
  }

  Code statements(const Typed<xmp_rt_kernel>& symbol) const {
    const auto launch = pointerToTemporary(recordFor(symbol));
    const Site site = siteOf(placed_);
    const ir::CompiledKernel& compiled = kernel_.compiled;
    const bool needsProof = placed_.directive.needsProof();
    const bool isTested = compiled.isTested() || needsProof;
    const bool hasTests = compiled.footprint.hasTests;
    Code run = (operands_.mayWait ? RT(xmp_rt_run_later) : RT(xmp_rt_run))(site, launch);
    if (hasTests) run = RT(xmp_rt_run_if_held)(site, launch);
    if (!compiled.slices.empty()) run = RT(xmp_rt_run_sliced)(site, launch, slicesOf(compiled), hasTests);
    if (compiled.dependenceTest)
      run = RT(xmp_rt_run_if_independent)(
          site, launch,
          address(Typed<xmp_rt_dependence_test>(word(codegen::dependenceTestSymbolOf(compiled)))),
          compiled.slices.empty() ? nullptr : slicesOf(compiled), mannerOfRun());
    if (needsProof) run = RT(xmp_rt_run_if_apart)(site, launch, hasTests);
    if (isTested) run = assign(kHasRun, Int(run));
    return sequence({sequence(declarations_), sequence(before_), run,
                     isTested
                         ? ifThen(kHasRun, block(after_), calledOff_.empty() ? Code() : block(calledOff_))
                         : sequence(after_),
                     placed_.isConcurrent ? RT(xmp_rt_host_any)(1) : Code()});
  }

 private:
  int mannerOfRun() const {
    const bool isDivided = kernel_.code().isDivided;
    // A kernel and host code exchange last values in different ways.
    return (operands_.mayWait ? XMP_RT_MAY_WAIT : 0) |
           (kernel_.compiled.footprint.hasTests ? XMP_RT_IF_HELD : 0) | (isDivided ? XMP_RT_IS_DIVIDED : 0) |
           (isDivided && !kernel_.choices.kept.empty() ? XMP_RT_NODES_MUST_AGREE : 0);
  }

  /// Counts the iterations in the loop's own type, if its bounds may not compare or subtract as `long`, and
  /// numbers them from 0 if the kernel does.
  void addCount() {
    const auto isInt = [&](clang::QualType type) {
      return placed_.context.hasSameUnqualifiedType(type, placed_.context.IntTy);
    };
    if (placed_.directive.on || (isInt(shared_.index->getType()) && isInt(shared_.bound->getType()))) return;
    const Count count = countOf(placed_.context, shared_);
    const Long trips = own<long>("trips");
    const ir::Variable* base = kernel_.code().base;
    declarations_ = {declare(launch::kBase, as<long>(count.from), {.isConst = true, .mayBeUnused = true}),
                     declare(trips, count.trips, kConstant)};
    iterations_.from = base != nullptr && base->role == ir::Role::Value
                           ? 0
                           : host::select(test(ir::Op::Gt, trips, Long(0)), launch::kBase, 0);
    iterations_.to = iterations_.from + ((trips - 1) * iterations_.step);
  }

  /// In the launch's list, the reductions with locations follow the kernel's own.
  void addCandidates() {
    const size_t earlier = kernel_.code().withRole(ir::Role::Reduction).size();
    for (size_t number = 0; loop_.plainReductions() + number < loop_.reductions.size(); ++number) {
      const auto candidates = launch::candidates(number);
      declarations_.push_back(
          declare(candidates,
                  RT(xmp_rt_candidates_begin)(address(reductions_[earlier + number]), iterations_.from,
                                              iterations_.to, iterations_.step),
                  kConstant));
      after_.push_back(RT(xmp_rt_candidates_end)(candidates, host::select(ascends_, 1, -1),
                                                 shared_.isCyclic ? address(cycle_) : nullptr));
      calledOff_.push_back(RT(xmp_rt_candidates_drop)(candidates));
      keepsIterationsWhole_ = true;
    }
  }

  void addLastValues() {
    const ir::Kernel& code = kernel_.code();
    if (!code.lastValues.empty()) {
      const Long end = own<long>("end");
      const Traits traits{.isConst = true, .mayBeUnused = true};
      declarations_.insert(
          declarations_.end(),
          {declare(launch::kSlots, RT(xmp_rt_trips)(iterations_.from, iterations_.to, iterations_.step),
                   traits),
           declare(end, iterations_.from + ((launch::kSlots - 1) * iterations_.step), traits),
           declare(launch::kLowest, RT(xmp_rt_min)(iterations_.from, end), traits),
           declare(launch::kFinal, host::select(ascends_, end, launch::kLowest), traits)});
      keepsIterationsWhole_ = true;
    }
    for (const auto& [number, last] : llvm::enumerate(code.lastValues)) {
      const auto [start, bytes] = memoryOf(
          llvm::cast<clang::VarDecl>(kernel_.lowered.bindings.at(last.values).named), placed_.point());
      const Long slots = ir::constantOf(last.values->dimensions[0].extent) ? 1 : launch::kSlots;
      declarations_.push_back(
          declare(launch::lastValue(number),
                  RT(xmp_rt_last_value_begin)(as<long>(start), bytes, code.nest.size(), slots), kConstant));
      // A check compares each node's own last value, and the host code then exchanges them.
      after_.push_back(RT(xmp_rt_last_value_end)(siteOf(placed_), launch::lastValue(number),
                                                 code.isDivided && !operands_.isChecked));
      calledOff_.push_back(RT(xmp_rt_last_value_end)(siteOf(placed_), launch::lastValue(number), 0));
    }
    llvm::append_range(after_, kernel_.lastValues.counters);
  }

  /// Gives the launch a list of its own where it needs other entries than the loop.
  void addReductions() {
    const std::vector<ir::Variable*> all = kernel_.code().withRole(ir::Role::Reduction);
    if (llvm::none_of(all, [](const ir::Variable* each) { return each->keepsNan || each->spare > 0; }))
      return;
    std::vector<Typed<xmp_rt_reduction>> entries(all.size() + loop_.reductions.size() -
                                                 loop_.plainReductions());
    for (const auto& [number, entry] : llvm::enumerate(entries)) entry = reductions_[number];
    reductions_ = own<xmp_rt_reduction*>("launch_reductions");
    declarations_.push_back(declareArray(reductions_, entries));
    for (const auto& [number, reduction] : llvm::enumerate(all)) {
      if (reduction->keepsNan)
        before_.push_back(assign(reductions_[number][MEMBER(op)], enumerator(reduction->op)));
      if (reduction->spare == 0) continue;
      const auto padding = own<xmp_rt_padding*>(fmt::format("padding{}", number));
      const Long row = sizeOf(firstElement(valueOf(loop_.reductions[number].storage.object), 1));
      declarations_.push_back(
          declare(padding, RT(xmp_rt_padding_begin)(address(reductions_[number]), row), kConstant));
      after_.push_back(RT(xmp_rt_padding_end)(siteOf(placed_), padding));
      calledOff_.push_back(after_.back());
    }
  }

  void addCosts() {
    const Costs costs(placed_, shared_, iterations_);
    llvm::append_range(declarations_, costs.declarations);
    before_.push_back(costs.evaluation);
    costs_ = costs.list;
  }

  /// The address of a copy where possible, so that the user's variable can stay in a register.
  Typed<const void*> valueFor(const ir::Variable& argument, const Binding& binding) const {
    if (binding.variable == nullptr && !binding.address) return pointerToTemporary(binding.value);
    if (binding.variable == nullptr) return RT(xmp_rt_value_at)(binding.address);
    // In another instantiation, it may be of a type that cannot be converted.
    if (argument.type.record != nullptr || argument.isReferred ||
        !placed_.point().canName(binding.variable) || placed_.isShared)
      return Typed<const void*>(addressOf(binding.variable, placed_.point()));
    return copyOf(argument.type, spellingOf(binding.variable));
  }

  Typed<xmp_rt_memory> memoryFor(const Binding& binding) const {
    if (const Descriptor& array = binding.array)
      return memoryRecord(array[MEMBER(data)], array[MEMBER(bytes)], array[MEMBER(label)],
                          binding.variable == nullptr);
    if (binding.variable == nullptr)
      return memoryRecord(startOf(placed_, binding), binding.bytes ? binding.bytes : -1,
                          binding.label ? binding.label : host::labelOf(binding.named), true);
    return memoryRecord(startOf(placed_, binding), memoryOf(binding.variable, placed_.point()).bytes,
                        host::labelOf(binding.variable));
  }

  Typed<xmp_rt_launch> recordFor(const Typed<xmp_rt_kernel>& symbol) const {
    std::vector<Typed<const void*>> values;
    std::vector<Typed<xmp_rt_memory>> arrays;
    std::vector<Int> windows;
    for (const ir::Variable* argument : codegen::argumentsOf(kernel_.code())) {
      if (!kernel_.lowered.bindings.contains(argument)) continue;
      const Binding& binding = kernel_.lowered.bindings.at(argument);
      if (binding.startsWindow && !keepsIterationsWhole_) windows.emplace_back(values.size());
      argument->role == ir::Role::Memory ? arrays.push_back(memoryFor(binding))
                                         : values.push_back(valueFor(*argument, binding));
    }
    return launchRecordOf(placed_,
                          {address(symbol), iterations_, values, arrays, reductions_, windows, costs_});
  }

  const Loop& loop_;
  const Placed& placed_;
  const DeviceKernel& kernel_;
  const LaunchOperands& operands_;
  const NestLoop& shared_ = loop_.nest[kernel_.code().sharedDepth];
  const Int ascends_ = test(ir::Op::Gt, boundsOf(placed_, shared_).step, Long(0));
  const Typed<xmp_rt_cycle> cycle_ = windowOf(placed_, shared_.axis)[MEMBER(cycle)];
  host::Bounds iterations_;
  ReductionList reductions_;
  Typed<double*> costs_ = nullptr;
  Codes declarations_, before_, after_;  ///< C89 wants the declarations first.
  Codes calledOff_;                      ///< In place of `after_`, if the kernel has not run.
  bool keepsIterationsWhole_ = false;
};

}  // namespace

Costs::Costs(const Placed& placed, const NestLoop& shared, const Bounds& iterations) {
  if (!placed.directive.cost) return;
  const Long first = own<long>("first");
  const Long count = own<long>("count");
  const Long at = own<long>("at");
  list = own<double*>("costs");
  declarations = {declare(first, iterations.from, kConstant),
                  declare(count, RT(xmp_rt_trips)(first, iterations.to, iterations.step), kConstant),
                  declare(list, RT(xmp_rt_costs)(count), kConstant), declare(at)};
  const Long index = shared.isCyclic
                         ? RT(xmp_rt_global)(windowOf(placed, shared.axis)[MEMBER(cycle)], first + at)
                         : first + (at * iterations.step);
  evaluation =
      forLoop(assign(at, Long(0)), test(ir::Op::Lt, at, count), prefix("++", at),
              block({declare(Long(word(nameOf(shared.index))), index, {.isConst = true, .mayBeUnused = true}),
                     assign(subscript(list, at), as<double>(written(costOf(placed))))}));
}

Typed<xmp_rt_launch> launchRecordOf(const Placed& placed, const LaunchMembers& own) {
  const Directive& directive = placed.directive;
  // Devices' compilers register their kernels in constructors, which may not have run yet.
  const Int flag = host::own<int>("is_registered");
  const Int isRegistered = requiring(
      flag,
      sequence({declare(flag, {}, {Traits::Linkage::Static}),
                function(word("void"), host::own("register"), assign(flag, Int(1)), word("constructor"))}));
  const Int usesDevices = all({directive.condition ? valueOf(placed.operand(*directive.condition)) : Code(),
                               test(ir::Op::Or, isRegistered, RT(xmp_rt_runs_unregistered)())});
  const std::array schedules{RT(XMP_RT_UNSCHEDULED), RT(XMP_RT_STATIC), RT(XMP_RT_ADAPTIVE),
                             RT(XMP_RT_DYNAMIC), RT(XMP_RT_STEAL)};
  return record<xmp_rt_launch>(
      MEMBER(kernel) = own.kernel, MEMBER(first) = own.iterations.from, MEMBER(last) = own.iterations.to,
      MEMBER(step) = own.iterations.step, MEMBER(values) = list(own.values),
      MEMBER(arrays) = list(own.arrays), MEMBER(reductions) = own.reductions,
      MEMBER(windows) = own.windows.size(), MEMBER(window_values) = list(own.windows),
      MEMBER(has_ratio) = directive.ratio.has_value(),
      MEMBER(ratio) = directive.ratio ? as<double>(valueOf(placed.operand(*directive.ratio))) : 0,
      MEMBER(use_devices) = usesDevices, MEMBER(schedule) = schedules.at(directive.schedule),
      MEMBER(chunk) = integerOr(placed.integer(directive.chunk), 1), MEMBER(costs) = own.costs);
}

Pointer startOf(const Placed& placed, const Binding& binding) {
  if (binding.variable == nullptr) return as<const void*>(binding.address);
  return placed.isShared && binding.variable->getType()->isPointerType()
             ? Pointer(prefix("*", as<void* const*>(addressOf(binding.variable, placed.point()))))
             : memoryOf(binding.variable, placed.point()).address;
}

Typed<const void*> copyOf(ir::Type type, const Code& value) {
  const Code name = word(codegen::Printer(codegen::Dialect::Cpu, "").type(type));
  return Typed<const void*>(listOf(name, {cast(name, value)}));
}

Code launchOf(const Loop& loop, const DeviceKernel& kernel, const LaunchOperands& operands, Editor& editor) {
  const Typed<xmp_rt_kernel> symbol(word(kernel.compiled.symbol));
  editor.printer.addToPrologue(declare(symbol, {}, {Traits::Linkage::Extern, true}));
  const char* linkage = loop.placed.context.getLangOpts().CPlusPlus ? "\"C\" " : "";
  if (kernel.compiled.dependenceTest)
    editor.printer.addToPrologue(
        line(fmt::format("#include <xmpdev/dependence_test.h>\nextern {}xmp_rt_dependence_test {};", linkage,
                         codegen::dependenceTestSymbolOf(kernel.compiled))));
  if (!kernel.compiled.slices.empty())
    editor.printer.addToPrologue(
        line(fmt::format("#include <xmpdev/slice.h>\nextern {}const xmp_rt_slice {}[];", linkage,
                         codegen::slicesSymbolOf(kernel.compiled))));
  editor.atStart(RT(xmp_rt_prepare)(siteOf(loop.placed), address(symbol)));
  return Launch(loop, kernel, operands).statements(symbol);
}

}  // namespace xmp
