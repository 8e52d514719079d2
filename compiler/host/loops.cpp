#include "host/loops.h"

#include "host/adjacent_loops.h"
#include "host/early_exits.h"
#include "host/kernel_guards.h"
#include "host/last_writers.h"
#include "host/liveness.h"
#include "host/loop_reductions.h"
#include "host/operands.h"
#include "host/ownership.h"
#include "host/shared_scalars.h"
#include "host/watches.h"

namespace xmp {
namespace {

/// C for a loop's values, as `long`. `to` is inclusive and `step` is signed.
struct Bounds {
  std::string from, to, step;
};

Bounds boundsOf(Unit& unit, const NestLoop& loop, bool isShared) {
  const auto text = [&](const clang::Expr* expr) { return "(long)" + unit.source.textOf(expr); };
  const char* toInclusive = loop.descending ? " + 1" : " - 1";
  return {text(loop.from), text(loop.bound) + (loop.inclusive ? "" : toInclusive),
          loop.constantStep && (loop.step == nullptr || !isShared)
              ? std::to_string(*loop.constantStep)
              : fmt::format("({}{})", loop.subtractsStep ? "-" : "", text(loop.step))};
}

class LoopRewriter {
 public:
  /// Edits nothing.
  LoopRewriter(Unit& unit, const Mapping& mapping, const Placed& placed, const OwnershipFacts& facts,
               const TranslationOptions& options)
      : unit_(unit),
        mapping_(mapping),
        placed_(placed),
        directive_(placed.directive),
        isShared_(unit.isShared(placed.function)),
        isWholeProgram_(options.isWholeProgram),
        nest_(nestOf(unit, mapping, placed)),
        name_(unit.nameAt("loop", directive_.where)),
        reductions_(unit, mapping, placed, nest_, name_) {
    for (const NestLoop& loop : nest_) written_.push_back(boundsOf(unit, loop, isShared_));
    checkOwnership(unit, mapping, placed, nest_, facts);
    if (directive_.kind == Directive::Kind::DeviceLoop)
      kernel_ = buildKernel(unit, mapping, placed, nest_, options);
    if (kernel_) guards_.emplace(unit, placed, *kernel_, name_, reductions_.list);
  }

  const clang::FunctionDecl* function() const { return placed_.function; }

  void declarePrivates(Liveness& liveness) const {
    for (const Item& item : directive_.privates)
      liveness.ignore(placed_.statement, variableOf(placed_[item.object]));
    if (kernel_)
      for (const clang::VarDecl* variable : kernel_->privatised())
        liveness.ignore(nest_.front().statement->getBody(), variable);
  }

  /// All but the launch, which must come before what this puts at the same place.
  void rewrite(Liveness& liveness, SharedScalars& shared) {
    checkReadsAfter(liveness);
    if (!kernel_ && directive_.on) shared.check(placed_, nest_);
    const bool isDistributed = directive_.on || directive_.byTasks;
    std::string opening = "{" + reductions_.declarations;
    if (guards_) opening += guards_->declarations;
    std::string closing = reductions_.copyIn;
    if (directive_.profile) unit_.startUp += fmt::format("  xmp_rt_profile({});\n", unit_.siteOf(placed_));
    if (unit_.isChecked) opening += guardText("loop", "");
    if (isDistributed) {
      opening += beginText() + reductions_.copyOut;
      closing += "\n  xmp_rt_loop_end();";
      rewriteEarlyExits(unit_, placed_, nest_, closing + reductions_.copyOut);
    }
    const NestLoop& outer = nest_.front();
    if (!outer.declaresIndex && liveness.readAfter(placed_.function, outer.statement, outer.index) != nullptr)
      keepLastIndex(opening, closing);
    if (directive_.reshaping) {
      opening += reshapingText();
      closing.insert(0, reductions_.copyIn + " }");
    }
    for (const NestLoop& loop : nest_)
      if (loop.axis >= 0)
        opening +=
            fmt::format("\n  const xmp_rt_window {} = xmp_rt_loop_window({});", window(loop.axis), loop.axis);
    LastWriters writers;
    if (!kernel_ || isShared_ || unit_.isChecked || (directive_.on && mayFallBack())) {
      if (directive_.kind == Directive::Kind::DeviceLoop && directive_.on && !isShared_)
        writers = followLastWriters(unit_, mapping_, placed_, nest_, kernel_ ? &*kernel_ : nullptr,
                                    isWholeProgram_);
      runAsHostCode(opening);
    }
    unit_.source.replaceDirective(directive_, opening);
    unit_.source.after(placed_.body, closing + reductions_.copyOut + " }");
    if (!writers.before.empty() || !writers.after.empty()) {
      unit_.source.before(outer.statement, "{" + writers.before);
      unit_.source.after(outer.statement, writers.after + " }");
    }
    if (!reductions_.tracking.empty()) startIterationsWith(reductions_.tracking);
    if (!writers.eachIteration.empty()) startIterationsWith(writers.eachIteration);
    if (unit_.isChecked) markIterations();
  }

  void considerRunningWith(const LoopRewriter& next, const Escapes& escapes) {
    mayWait_ = kernel_ && next.kernel_ && !isShared_ && !unit_.isChecked && guards_->after.empty() &&
               next.guards_->wraps.empty() &&
               mayRunTogether(escapes, {placed_, nest_, *kernel_}, {next.placed_, next.nest_, *next.kernel_});
    if (mayWait_)
      unit_.reporter.remark(
          {directive_.where, "on CPU workers, this loop may run in one pass with the next"});
  }

  /// The loop stays, never run, so that the user's variables and functions remain used.
  void launch(RewrittenLoops& result) {
    if (!kernel_) return;
    const NestLoop& outer = nest_.front();
    auto& evaluated = result.launches[outer.statement] = {placed_.marker};
    std::string checks = unit_.isChecked ? watchText(unit_, placed_, nest_, *kernel_, reductions_.list) : "";
    for (const NestLoop& loop : nest_) {
      if (&loop != &outer && (loop.axis < 0 || !hasOuterBounds(loop))) continue;
      evaluated.insert(evaluated.end(), {loop.from, loop.bound, loop.step});
      if (&loop != &outer) checks += fmt::format("(void){};\n  ", ownBounds(loop, bounds(loop)).first);
    }
    const auto [first, last, step] = ownIterations();
    const std::string run =
        launchText(unit_, placed_, *kernel_,
                   {nameOf(outer.index), first, last, step, bounds(outer).from, bounds(outer).step,
                    outer.isCyclic ? window(outer.axis) + ".cycle" : "", guards_->reductions,
                    [&](int axis) { return window(axis); }, mayWait_});
    const std::string statements = checks + run + guards_->after;
    unit_.source.before(outer.statement,
                        kernel_->compiled.survey.hasTests
                            ? fmt::format("if ({} && __extension__({{ int xmp__has_run; {{\n  {}\n  }} "
                                          "xmp__has_run; }})) {{{} }} else",
                                          launchCondition(), statements, reductions_.copyOut)
                            : fmt::format("if ({}) {{\n  {}{}\n  }} else", launchCondition(), statements,
                                          reductions_.copyOut));
    for (const auto& [argument, binding] : kernel_->bindings)
      if (argument->role == ir::Role::Memory && binding.variable != nullptr)
        result.inKernels.insert(binding.variable);
    result.inKernels.set_union(kernel_->roots);
    result.kernels.push_back(std::move(kernel_->compiled));
  }

  /// With `--check`, the launch and the loop itself take turns.
  void takeTurns() {
    if (!kernel_ || !unit_.isChecked) return;
    unit_.source.before(nest_.front().statement,
                        fmt::format("while (__extension__({{ int xmp__goes_on;{} xmp__goes_on = "
                                    "xmp_rt_check_turn();{} xmp__goes_on; }}))",
                                    reductions_.copyIn, reductions_.copyOut));
  }

 private:
  bool mayFallBack() const {
    return !kernel_->assumptions.tests.empty() || !guards_->wraps.empty() ||
           kernel_->compiled.survey.hasTests;
  }

  std::string launchCondition() const {
    std::string tests = guards_->wraps + kernel_->assumptions.tests;
    // A kernel and host code exchange last values in different ways.
    if (directive_.on && !tests.empty() && !kernel_->lastValues.kept.empty())
      tests = " && xmp_rt_loop_agrees(1" + tests + ")";
    tests.insert(0, kernel_->assumptions.notices);
    // A test may be collective, so each node makes it once, however many turns it takes.
    return unit_.isChecked
               ? fmt::format("{} && xmp_rt_check_is_launch() && (xmp_rt_check_is_repeat() || (1{}))",
                             kernel_->test, tests)
               : kernel_->test + tests;
  }

  std::string window(int axis) const { return fmt::format("{}_window{}", name_, axis); }

  /// In a reshaped dimension, those of the current box.
  Bounds bounds(const NestLoop& loop) const {
    const Bounds& written = written_[&loop - nest_.data()];
    return loop.widths == nullptr
               ? written
               : Bounds{window(loop.axis) + ".from", window(loop.axis) + ".to", written.step};
  }

  /// This node's first and last values of an index.
  std::pair<std::string, std::string> ownBounds(const NestLoop& loop, const Bounds& bounds) {
    if (loop.axis < 0) return {bounds.from, bounds.to};
    return {
        fmt::format("xmp_rt_first({}, {}, {}, {}, {})", unit_.siteOf(placed_), window(loop.axis), bounds.from,
                    bounds.to, bounds.step),
        fmt::format(fmt::runtime(loop.descending ? "xmp_rt_max({}, {}.first)" : "xmp_rt_min({}, {}.last)"),
                    bounds.to, window(loop.axis))};
  }

  /// The values of the outermost index that this node runs, or, in a cyclic dimension, their numbers among
  /// its own.
  Bounds ownIterations() {
    const NestLoop& loop = nest_.front();
    auto [first, last] = ownBounds(loop, bounds(loop));
    if (!loop.isCyclic) return {first, last, bounds(loop).step};
    if (loop.descending) std::swap(first, last);
    return {fmt::format("xmp_rt_own({}.cycle, {})", window(loop.axis), first),
            fmt::format("xmp_rt_own({}.cycle, {} + 1) - 1", window(loop.axis), last), "1"};
  }

  std::string beginText() {
    return fmt::format(
        "\n  __attribute__((cleanup(xmp_rt_loop_leave), unused)) const int {} = xmp_rt_loop_begin({}, {}, "
        "{}, {});",
        name_, unit_.siteOf(placed_), nodesText(unit_, mapping_, placed_, directive_.on),
        directive_.reductions.size(), reductions_.list);
  }

  std::string reshapingText() {
    std::vector<std::string> axes;
    for (const auto& [loop, written] : llvm::zip(nest_, written_)) {
      if (loop.widths == nullptr) continue;
      if (!hasOuterBounds(loop))
        throw unsupported(at(loop.statement), "widening a loop whose bounds change within the nest");
      axes.push_back(fmt::format("{{{}, {}, {}, {}, {}, {}, {:d}}}", loop.axis, written.from, written.to,
                                 written.step, unit_.integerText(placed_, loop.widths->below),
                                 unit_.integerText(placed_, loop.widths->above), loop.widths->isModified));
    }
    constexpr std::array kKinds{"EXPAND", "MARGIN", "PEEL_AND_WAIT"};
    return fmt::format("\n  xmp_rt_loop_reshape(XMP_RT_{}, {}, {}, {});\n  while (xmp_rt_loop_next()) {{",
                       kKinds[*directive_.reshaping], axes.size(), unit_.list("xmp_rt_widening", axes),
                       asyncText(unit_, placed_));
  }

  void checkReadsAfter(Liveness& liveness) const {
    std::vector<const clang::VarDecl*> lost =
        kernel_ ? kernel_->privatised() : std::vector<const clang::VarDecl*>();
    for (const NestLoop& loop : llvm::drop_begin(nest_))
      if (!loop.declaresIndex &&
          (kernel_ ? !kernel_->lastValues.restored.contains(loop.index) : loop.axis >= 0))
        lost.push_back(loop.index);
    for (const clang::VarDecl* variable : lost) {
      if (llvm::any_of(directive_.privates,
                       [&](const Item& item) { return variableOf(placed_[item.object]) == variable; }))
        continue;
      if (const clang::Expr* read = liveness.readAfter(placed_.function, nest_.front().statement, variable))
        throw UserError{
            at(read),
            fmt::format("'{}' is read here, but each iteration of an earlier loop had its own copy",
                        nameOf(variable)),
            directive_.where,
            kernel_ ? "list it in this loop's 'reduction', or in 'private' if the value does not matter"
                    : "the loop is here"};
    }
  }

  /// Leaves the outermost index as the serial loop would.
  void keepLastIndex(std::string& opening, std::string& closing) {
    const NestLoop& loop = nest_.front();
    const auto endsIt = [&](const clang::Stmt* jump) {
      return nest_.size() == 1 && isa<clang::BreakStmt>(jump);
    };
    if (!hasOuterBounds(loop) || llvm::any_of(jumpsOutOf(unit_, nest_), endsIt))
      throw unsupported(at(loop.statement), fmt::format("reading '{}' after this loop", nameOf(loop.index)));
    const auto [from, to, step] = written_.front();
    opening += fmt::format("\n  const long {0}_after = {1} + xmp_rt_trips({1}, {2}, {3}) * {3};", name_, from,
                           to, step);
    closing += fmt::format("\n  {} = {}_after;", nameOf(loop.index), name_);
  }

  /// Whether the bounds mean the same at the directive as they do at the loop.
  bool hasOuterBounds(const NestLoop& loop) const {
    const auto isInner = [&](const clang::Stmt* each) {
      const clang::VarDecl* variable = isa<clang::DeclRefExpr>(each) ? variableOf(each) : nullptr;
      return variable != nullptr && (unit_.isWithin(at(variable), placed_.body) ||
                                     contains(placed_.body, [&](const clang::Stmt* other) {
                                       return variableOf(assignedBy(other)) == variable;
                                     }));
    };
    return llvm::none_of(std::array{loop.from, loop.bound, loop.step},
                         [&](const clang::Expr* part) { return contains(part, isInner); });
  }

  void startIterationsWith(const std::string& statements) {
    const clang::Stmt* body = nest_.back().statement->getBody();
    unit_.source.before(body, "{" + statements);
    unit_.source.after(body, " }");
  }

  /// A variable for the checker, whose life is that of a loop or an iteration.
  std::string guardText(const char* what, const std::string& arguments) const {
    return fmt::format(
        " __attribute__((cleanup(xmp_rt_check_{0}_end), unused)) const int {1}_checked_{0} = "
        "xmp_rt_check_{0}_begin({2});",
        what, name_, arguments);
  }

  void markIterations() {
    std::vector<std::string> indices;
    for (const NestLoop& loop : nest_) indices.push_back("(long)" + nameOf(loop.index));
    startIterationsWith(
        guardText("iteration", fmt::format("{}, {}", indices.size(), unit_.list("long", indices))));
  }

  void runAsHostCode(std::string& opening) {
    const NestLoop& outer = nest_.front();
    if (directive_.kind == Directive::Kind::DeviceLoop || directive_.profile) {
      const auto [first, last, step] = ownIterations();
      opening += fmt::format("\n  long {0}_trips;\n  double {0}_started;", name_);
      // The announcements before a loop that several instantiations share may be those of a launch.
      unit_.source.before(
          outer.statement,
          fmt::format(
              "for ({2}{0}_trips = {1}, {0}_started = xmp_rt_now(); {0}_trips >= 0;\n  "
              "xmp_rt_ran_in_order({3}, {0}_trips, {0}_started), {0}_trips = -1)",
              name_, hasOuterBounds(outer) ? fmt::format("xmp_rt_trips({}, {}, {})", first, last, step) : "0",
              isShared_ ? "XMP_RT_HOST(xmp_rt_host_all(1)), " : "", unit_.siteOf(placed_)));
    }
    for (const NestLoop& loop : nest_)
      if (loop.axis >= 0) narrow(loop);
    if (unit_.isCxx && !isShared_) opening += earlyLoadsText();
  }

  /// gcc keeps a descriptor's members in registers through a nest only if they are read before it.
  std::string earlyLoadsText() const {
    std::set<std::string> loads;
    forEach<clang::DeclRefExpr>(placed_.body, [&](const clang::Expr* name) {
      const DistributedArray* array = mapping_.owned(variableOf(name));
      if (array == nullptr || array->isLocal() || array->isLate()) return;
      for (size_t axis = 1; axis < array->movedRank(); ++axis)
        loads.insert(fmt::format(R"( __asm__("" : : "r"({0}->origin), "r"({0}->extent[{1}]));)",
                                 array->descriptor, axis));
    });
    return fmt::format("{}", fmt::join(loads, ""));
  }

  /// Edits a loop's header so that it runs this node's iterations. It keeps the form that OpenMP requires, if
  /// OpenMP may need that.
  void narrow(const NestLoop& loop) {
    const Bounds all = bounds(loop);
    const auto [first, last] = ownBounds(loop, all);
    const std::string index = nameOf(loop.index);
    const std::string cycle = window(loop.axis) + ".cycle";
    const bool isSigned = !isShared_ && loop.index->getType()->isSignedIntegerType();
    // An index that is declared `auto` has no type yet in its own initialiser.
    const std::string type = fmt::format(
        "__typeof__({})", loop.declaresIndex && loop.index->getType()->getContainedAutoType() != nullptr
                              ? unit_.source.textOf(loop.from)
                              : index);
    const auto inRange = [&](const std::string& value) {
      return isSigned    ? value
             : isShared_ ? fmt::format("xmp_rt_within<{}>({})", type, value)
                         : fmt::format("xmp_rt_max({}, 0)", value);
    };
    const auto ownedFrom = [&, to = last](const std::string& value) {
      return fmt::format(
          "({}){}", type,
          inRange(loop.isCyclic ? fmt::format("xmp_rt_next({}, {}, {}, {})", cycle, value, to, all.step)
                                : value));
    };
    const bool isRegular = loop.isCyclic && loop.step == nullptr && (isSigned || !loop.descending) &&
                           unit_.context.getIntWidth(loop.index->getType()) >= 32 &&
                           mapping_.resolve(placed_, *directive_.on).axes[loop.axis].width == 1;
    const clang::SourceRange increment = loop.statement->getInc()->getSourceRange();
    if (isRegular) {
      unit_.source.replace(increment, fmt::format("{0} {1}= (__typeof__({0})){2}.period", index,
                                                  loop.descending ? '-' : '+', cycle));
    } else if (loop.isCyclic && contains(placed_.body, [&](const clang::Stmt* each) {
                 return unit_.source.followsOpenMp(each) && unit_.isWithin(at(loop.statement), each);
               })) {
      startIterationsWith(
          fmt::format(" if (xmp_rt_next({0}, {1}, {1}, 1) != (long){1}) continue;", cycle, index));
    } else if (loop.isCyclic) {
      unit_.source.replace(increment,
                           index + " = " + ownedFrom(fmt::format("(long){} + {}", index, all.step)));
    }
    unit_.source.replace(unit_.source.rangeOf(loop.from), ownedFrom(first));
    unit_.source.replace(unit_.source.rangeOf(loop.statement->getCond()),
                         fmt::format("{0} {1} (__typeof__({0} + 0))({2})", index, loop.descending ? ">" : "<",
                                     inRange(last + (loop.descending ? " - 1" : " + 1"))));
  }

  Unit& unit_;
  const Mapping& mapping_;
  const Placed& placed_;
  const Directive& directive_;
  bool isShared_, isWholeProgram_;
  std::vector<NestLoop> nest_;
  std::string name_;
  LoopReductions reductions_;
  std::vector<Bounds> written_;
  std::optional<DeviceKernel> kernel_;
  std::optional<KernelGuards> guards_;  ///< If there is a kernel.
  bool mayWait_ = false;
};

}  // namespace

RewrittenLoops rewriteLoops(Unit& unit, const Mapping& mapping, const TranslationOptions& options) {
  std::deque<LoopRewriter> loops;
  const OwnershipFacts facts(unit, mapping);
  for (const Placed& placed : unit.directives)
    if (placed.directive.isLoop())
      unit.within(placed.function, [&] { loops.emplace_back(unit, mapping, placed, facts, options); });
  Liveness liveness(unit);
  SharedScalars shared(unit, liveness);
  for (const LoopRewriter& loop : loops) loop.declarePrivates(liveness);
  for (LoopRewriter& loop : loops) unit.within(loop.function(), [&] { loop.rewrite(liveness, shared); });
  const Escapes escapes(unit);
  for (size_t next = 1; next < loops.size(); ++next)
    loops[next - 1].considerRunningWith(loops[next], escapes);
  RewrittenLoops result;
  for (LoopRewriter& loop : loops) unit.within(loop.function(), [&] { loop.launch(result); });
  for (LoopRewriter& loop : loops) unit.within(loop.function(), [&] { loop.takeTurns(); });
  return result;
}

}  // namespace xmp
