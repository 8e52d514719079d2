#include "rewrite/loops/loops.h"
#include "analysis/liveness.h"
#include "analysis/shared_scalars.h"
#include "rewrite/loops/early_exits.h"
#include "rewrite/loops/general_kernel.h"
#include "rewrite/loops/host_extremes.h"
#include "rewrite/loops/kernel_choice.h"
#include "rewrite/loops/last_writers.h"
#include "rewrite/loops/launch.h"
#include "rewrite/loops/narrowing.h"
#include "rewrite/loops/offer.h"
#include "rewrite/loops/private_copies.h"
#include "rewrite/loops/watches.h"
#include "rewrite/operands.h"

namespace xmp {
namespace {

using namespace host;

class LoopRewriter {
 public:
  LoopRewriter(const Program& program, const Mapping& mapping, Editor& editor, Reporter& reporter,
               const TranslationOptions& options, Loop loop)
      : program_(program),
        mapping_(mapping),
        editor_(editor),
        reporter_(reporter),
        options_(options),
        loop_(std::move(loop)) {}

  const clang::FunctionDecl* function() const { return placed_.function; }
  KernelChoice& choice() { return choice_; }
  void makeKernel(std::set<long>& tags) { choice_.tryAffine(tags, reductions_.list); }

  void keepWhatIsRead(Liveness& liveness) { choice_.keepWhatIsRead(liveness, reductions_.list); }
  void settle(const std::vector<general::Finished>& kernels, Liveness& liveness) {
    choice_.testUpdatesInstead(kernels, liveness, reductions_.list);
    choice_.settle(kernels);
  }

  void declarePrivates(Liveness& liveness) const {
    for (const Item& item : directive_.privates)
      liveness.ignore(placed_.statement, variableOf(placed_[item.object]));
    if (kernel_)
      for (const clang::VarDecl* variable : kernel_->privatised())
        liveness.ignore(outer_.statement->getBody(), variable);
  }

  /// All but the launch, which must come before what this puts at the same place.
  void rewrite(Liveness& liveness, SharedScalars& shared) {
    if (directive_.isImplied() && !directive_.on && !kernel_ && !general_ && !placed_.isShared) return;
    if (!kernel_ && directive_.on) shared.check(placed_, nest_);
    if (directive_.profile) editor_.atStart(RT(xmp_rt_profile)(siteOf(placed_)));
    Codes opening = reductions_.declarations;
    Codes closing{copyIn_};
    if (guards_) llvm::append_range(opening, guards_->declarations);
    // Every thread of a team runs this code, and only one may touch the reductions.
    const bool mayHaveTeam = isOffered() && !directive_.on;
    if (mayHaveTeam) std::tie(onceMet_, opening, closing) = std::tuple(opening, Codes(), Codes());
    if (options_.check)
      opening.push_back(
          guard(name<int>("checked_loop"), RT(xmp_rt_check_loop_begin)(), RT(xmp_rt_check_loop_end)));
    if (directive_.on || directive_.byTasks) {
      const Int begin = RT(xmp_rt_loop_begin)(
          siteOf(placed_), referenceTo(placed_, loop_.on),
          llvm::count_if(loop_.reductions, [](const Loop::Reduction& each) { return !each.isLocal; }),
          reductions_.list);
      opening.push_back(guard(name<int>("loop"), begin, RT(xmp_rt_loop_leave)));
      if (!general_ && (!kernel_ || mayFallBack())) {
        // A kernel has its own notices, which serve a node that falls back too.
        const Codes notices = watchExtremes(program_, loop_, editor_);
        if (!kernel_) llvm::append_range(opening, notices);
      }
      opening.push_back(copyOut_);
      closing.push_back(RT(xmp_rt_loop_end)());
      rewriteEarlyExits(program_, loop_, sequence({sequence(closing), copyOut_}), editor_, reporter_);
    }
    if (!kernel_) keepInnerIndices(liveness, closing);
    if (!outer_.declaresIndex && !(directive_.isImplied() && isListedPrivate(placed_, outer_.index)) &&
        (liveness.readAfter(placed_.function, outer_.statement, outer_.index) != nullptr ||
         (general_ && mayBeReadUnnamed(program_, placed_, outer_.index, options_.isWholeProgram))))
      keepLastIndex(opening, closing);

    Codes body;
    for (const NestLoop& loop : nest_)
      if (loop.axis >= 0)
        body.push_back(declare(windowOf(placed_, loop.axis), RT(xmp_rt_loop_window)(loop.axis), kConstant));
    LastWriters writers;
    if (!kernel_ || placed_.isShared || options_.check ||
        (directive_.on && (mayFallBack() || directive_.isImplied()))) {
      if (loop_.isOnDevices() && directive_.on && !directive_.isOffered() &&
          (!kernel_ || options_.check || mayFallBack()))
        writers =
            followLastWriters(program_, mapping_, loop_, kernel_ ? &*kernel_ : nullptr, options_, editor_);
      runAsHostCode(body);
    }
    for (const auto& [pointer, warning] : loop_.sharedTargets)
      if (!writers.scratch.contains(pointer)) reporter_.warn(Warning::UnalignedWrite, warning);
    // A node may have any number of boxes.
    if (directive_.reshaping && !kernel_ && !placed_.isShared) {
      llvm::append_range(opening, std::exchange(writers.before, {}));
      closing.insert(closing.begin(), sequence(std::exchange(writers.after, {})));
    }
    llvm::append_range(writers.after, writers.counters);
    body.push_back(hole());
    editor_.replaceDirective(
        placed_, block({sequence(opening), directive_.reshaping ? inBoxes(sequence(body)) : sequence(body),
                        sequence(closing), mayHaveTeam ? Code() : copyOut_}));
    if (sequence(writers.before) || sequence(writers.after))
      editor_.wrap(outer_.statement,
                   block({inThisInstance(writers.before), hole(), inThisInstance(writers.after)}));
    startIterationsWith(loop_, sequence(reductions_.tracking), editor_);
    startIterationsWith(loop_, writers.eachIteration, editor_);
    if (options_.check) markIterations();
    if (isOffered()) offer_.guardHostForm(editor_);
  }

  /// The loop stays, never run, so that the user's variables and functions remain used.
  void launch(RewrittenLoops& result) {
    isTiled_ = kernel_ && kernel_->compiled.forms.back().cpu.isTiled;
    if (kernel_) launchAffine(result);
    if (general_) launchGeneral(result);
  }

  /// Goes around the launches of all of a template's instantiations, so it must be the same for each.
  void offer() {
    if (isOffered())
      offer_.open(kernel_ || placed_.isShared, isTiled_ && !placed_.isShared, onceMet_, editor_);
  }

  void launchAffine(RewrittenLoops& result) {
    auto& evaluated = result.launches[outer_.statement] = {placed_.marker};
    Codes statements{options_.check ? watchOf(loop_, *kernel_, reductions_.list) : Code()};
    const NestLoop& shared = nest_[kernel_->code().sharedDepth];
    for (const NestLoop& loop : nest_) {
      if (&loop != &shared && (loop.axis < 0 || !hasOuterBounds(placed_, loop))) continue;
      evaluated.insert(evaluated.end(), {loop.from, loop.bound, loop.step});
      if (&loop != &shared) statements.push_back(as<void>(ownBoundsOf(placed_, loop).from));
    }
    statements.push_back(launchOf(
        loop_, *kernel_, {ownIterationsOf(placed_, shared), guards_->reductions, mayWait(), options_.check},
        editor_));
    llvm::append_range(statements, guards_->after);
    editor_.wrap(
        outer_.statement,
        kernel_->compiled.isTested() || directive_.needsProof()
            ? ifThen(all({launchCondition(), blockValue({declare(kHasRun), block(statements), kHasRun})}),
                     block({copyOut_}), hole())
            : ifThen(launchCondition(), block({sequence(statements), copyOut_}), hole()));
    for (const ir::Variable* array : kernel_->code().withRole(ir::Role::Memory))
      if (const clang::VarDecl* variable = kernel_->lowered.bindings.at(array).variable)
        result.inKernels.insert(variable);
    result.inKernels.set_union(kernel_->lowered.roots);
    result.closures.merge(kernel_->lowered.closures);
    result.kernels.push_back(std::move(kernel_->compiled));
  }

  /// With `--check`, the launch and the loop itself take turns.
  void takeTurns() {
    if (!kernel_ || !options_.check) return;
    const Int goesOn = own<int>("goes_on");
    editor_.wrap(outer_.statement,
                 whileLoop(blockValue({declare(goesOn), copyIn_, assign(goesOn, RT(xmp_rt_check_turn)()),
                                       copyOut_, goesOn}),
                           hole()));
  }

 private:
  template <class T>
  Typed<T> name(const char* stem) const {
    return own<T>(stem, directive_.where);
  }

  void launchGeneral(RewrittenLoops& result) {
    result.launches.try_emplace(outer_.statement, std::vector<const clang::Stmt*>{placed_.marker, outer_.from,
                                                                                  outer_.bound, outer_.step});
    // Both kinds of kernel have a dependence test of their own.
    const bool isDoubted = kernel_ && (!assumptions_.tests.empty() || kernel_->compiled.testsSubscripts());
    const Int standing = !kernel_ && !choice_.isTooLong ? RT(XMP_RT_ONLY_KERNEL)
                         : isDoubted                    ? RT(XMP_RT_BESIDE_AFFINE)
                                                        : RT(XMP_RT_BESIDE_UNTESTED);
    const Code launch = generalLaunchOf(*general_, reductions_.list, standing, editor_);
    editor_.wrap(
        outer_.statement,
        ifThen(all({isOffered() ? offer_.launches() : Int(), instanceTest_, unwrappedTest(), launch}),
               block({copyOut_}), hole()));
    // Through the functions that it calls, it may reach any of the file's arrays and closures.
    for (const clang::ValueDecl* variable : general_->variables)
      if (llvm::isa_and_nonnull<clang::VarDecl>(variable) &&
          isAggregate(llvm::cast<clang::VarDecl>(variable)))
        result.inKernels.insert(llvm::cast<clang::VarDecl>(variable));
    for (const clang::VarDecl* variable : program_.globals)
      if (isAggregate(variable) && mapping_.owned(variable) == nullptr)
        result.inKernels.insert(variable->getCanonicalDecl());
    for (const clang::LambdaExpr* lambda : program_.lambdas)
      if (!isWithin(placed_.context, at(lambda), placed_.body) &&
          llvm::none_of(lambda->captures(), std::mem_fn(&clang::LambdaCapture::capturesVLAType)))
        result.closures.insert(lambda->getLambdaClass());
  }

  bool isOffered() const { return directive_.isOffered() && (kernel_ || general_ || placed_.isShared); }

  /// Whether nothing that follows the launch needs its results, but what acquires them.
  bool mayWait() const {
    return kernel_->compiled.streams && !directive_.isImplied() && !options_.check && !placed_.isConcurrent &&
           loop_.reductions.empty() && guards_->after.empty();
  }

  bool mayFallBack() const { return !assumptions_.tests.empty() || kernel_->compiled.isTested(); }

  Code inThisInstance(const Codes& statements) const {
    return instanceTest_ ? ifThen(instanceTest_, block(statements)) : sequence(statements);
  }

  /// An index that wraps would leave a template.
  Int unwrappedTest() const { return directive_.on ? Int() : isUnwrapped(placed_, outer_); }

  Code launchCondition() const {
    Int tests = all(assumptions_.tests);
    // A kernel and host code exchange last values in different ways.
    if (directive_.on && tests && !kernel_->choices.kept.empty()) tests = RT(xmp_rt_loop_agrees)(tests);
    tests = all({all(assumptions_.notices), tests});
    // A test may be collective, so each node makes it once, however many turns it takes.
    if (options_.check)
      tests = all(
          {RT(xmp_rt_check_is_launch)(), test(ir::Op::Or, RT(xmp_rt_check_is_repeat)(), tests ? tests : 1)});
    const Int isLauncher = isOffered() ? offer_.launches() : directive_.on ? Int() : RT(xmp_rt_may_launch)();
    tests =
        all({isLauncher, instanceTest_, unwrappedTest(), tests,
             directive_.needsProof() && directive_.condition ? valueOf(placed_.operand(*directive_.condition))
                                                             : Code()});
    return tests ? tests : 1;
  }

  /// Runs a reshaped nest once for each of its boxes.
  Code inBoxes(const Code& body) const {
    std::vector<Typed<xmp_rt_widening>> axes;
    for (const NestLoop& loop : nest_) {
      if (loop.widths == nullptr) continue;
      if (!hasOuterBounds(placed_, loop))
        throw unsupported(at(loop.statement), "widening a loop whose bounds change within the nest");
      const auto [from, to, step] = writtenBoundsOf(placed_, loop);
      axes.push_back(record<xmp_rt_widening>(MEMBER(axis) = loop.axis, MEMBER(from) = from, MEMBER(to) = to,
                                             MEMBER(step) = step,
                                             MEMBER(below) = integerOf(placed_.integer(loop.widths->below)),
                                             MEMBER(above) = integerOf(placed_.integer(loop.widths->above)),
                                             MEMBER(unbound) = loop.widths->isModified));
    }
    const std::array<Int, 3> kinds{RT(XMP_RT_EXPAND), RT(XMP_RT_MARGIN), RT(XMP_RT_PEEL_AND_WAIT)};
    return sequence({RT(xmp_rt_loop_reshape)(kinds.at(directive_.reshaping.value()), axes.size(), list(axes),
                                             asyncOf(placed_)),
                     whileLoop(RT(xmp_rt_loop_next)(), block({body, copyIn_}))});
  }

  /// Leaves the inner indices that nodes divide as the serial loop would, where no kernel does.
  void keepInnerIndices(Liveness& liveness, Codes& closing) const {
    const std::map<const clang::VarDecl*, int> noStores;
    for (const NestLoop& loop : llvm::drop_begin(nest_)) {
      if (loop.declaresIndex || loop.axis < 0 || isListedPrivate(placed_, loop.index)) continue;
      const clang::Expr* read = liveness.readAfter(placed_.function, outer_.statement, loop.index);
      if (read == nullptr) continue;
      const std::optional<Code> setting = Counters(placed_, nest_, noStores).lastValueOf(loop.index);
      if (!setting)
        throw UserError{at(read),
                        fmt::format("'{}' is read here, but each node of an earlier loop had its own copy",
                                    nameOf(loop.index)),
                        directive_.where, "the loop is here"};
      closing.push_back(*setting);
    }
  }

  /// Leaves the outermost index as the serial loop would.
  void keepLastIndex(Codes& opening, Codes& closing) const {
    const auto endsIt = [&](const clang::Stmt* jump) {
      return nest_.size() == 1 && isa<clang::BreakStmt>(jump);
    };
    if (!hasOuterBounds(placed_, outer_) || llvm::any_of(jumpsOutOf(placed_.context, nest_), endsIt))
      throw unsupported(at(outer_.statement),
                        fmt::format("reading '{}' after this loop", nameOf(outer_.index)));
    const auto [from, to, step] = writtenBoundsOf(placed_, outer_);
    opening.push_back(
        declare(name<long>("after"), from + (RT(xmp_rt_trips)(from, to, step) * step), kConstant));
    closing.push_back(assign(word(nameOf(outer_.index)), name<long>("after")));
  }

  void markIterations() {
    std::vector<Long> indices;
    for (const NestLoop& loop : nest_) indices.push_back(as<long>(word(nameOf(loop.index))));
    startIterationsWith(
        loop_,
        guard(name<int>("checked_iteration"), RT(xmp_rt_check_iteration_begin)(indices.size(), list(indices)),
              RT(xmp_rt_check_iteration_end)),
        editor_);
  }

  void runAsHostCode(Codes& before) {
    if ((loop_.isOnDevices() || directive_.profile) && !directive_.isImplied()) {
      const auto [first, last, step] = ownIterationsOf(placed_, outer_);
      const Long trips = name<long>("trips_in_order");
      const auto started = name<double>("started");
      before.insert(before.end(), {declare(trips), declare(started)});
      // The acquires before a loop that several instantiations share may be those of a launch.
      const Code start =
          comma({placed_.isShared ? call(word("XMP_RT_HOST"), {RT(xmp_rt_host_any)(1)}) : Code(),
                 assign(trips, hasOuterBounds(placed_, outer_) ? RT(xmp_rt_trips)(first, last, step) : 0),
                 assign(started, RT(xmp_rt_now)())});
      editor_.wrap(
          outer_.statement,
          forLoop(start, test(ir::Op::Ge, trips, Long(0)),
                  comma({RT(xmp_rt_ran_in_order)(siteOf(placed_), trips, started), assign(trips, Long(-1))}),
                  hole()));
    }
    narrow(program_, loop_, editor_);
    if (program_.isCxx && !placed_.isShared) llvm::append_range(before, earlyLoads());
  }

  /// gcc keeps a descriptor's members in registers through a nest only if they are read before it.
  std::set<Code> earlyLoads() const {
    std::set<Code> loads;
    const auto input = [](const Code& value) { return call(literal("r"), {value}); };
    forEach<clang::DeclRefExpr>(placed_.body, [&](const clang::Expr* use) {
      const DistributedArray* array = mapping_.owned(variableOf(use));
      if (array == nullptr || array->isLocal() || array->isLate()) return;
      for (size_t axis = 1; axis < array->movedRank(); ++axis)
        loads.insert(call(word("__asm__"),
                          {words({literal(""), word(": :"), input(variableOf(*array)[MEMBER(origin)])}),
                           input(variableOf(*array)[MEMBER(extent)][axis])}));
    });
    return loads;
  }

  const Program& program_;
  const Mapping& mapping_;
  Editor& editor_;
  Reporter& reporter_;
  const TranslationOptions& options_;
  const Loop loop_;
  const Placed& placed_ = loop_.placed;
  const Directive& directive_ = placed_.directive;
  const std::vector<NestLoop>& nest_ = loop_.nest;
  const NestLoop& outer_ = nest_.front();
  const LoopReductions reductions_{loop_};
  const Code copyIn_ = sequence(reductions_.copyIn), copyOut_ = sequence(reductions_.copyOut);
  KernelChoice choice_{program_, mapping_, editor_, reporter_, options_, loop_};
  std::optional<DeviceKernel>& kernel_ = choice_.affine;
  const std::optional<outline::OutlinedLoop>& general_ = choice_.outlined;
  const Code& instanceTest_ = choice_.instanceCondition;
  const Assumptions& assumptions_ = choice_.assumptions;
  const std::optional<KernelGuards>& guards_ = choice_.guards;
  bool isTiled_ = false;
  const Offer offer_{loop_};
  Codes onceMet_;  ///< Declarations for within the offer.
};

}  // namespace

RewrittenLoops rewriteLoops(const Parsed& parsed, const Program& program, const Mapping& mapping,
                            Editor& editor, const TranslationOptions& options) {
  Reporter& reporter = parsed.reporter;
  std::vector<std::unique_ptr<LoopRewriter>> loops;
  const OwnershipFacts facts(program, mapping);
  std::set<long> tags;
  for (const Placed& placed : program.directives)
    if (placed.directive.isLoop())
      editor.within(placed.function, [&] {
        try {
          auto loop = std::make_unique<LoopRewriter>(program, mapping, editor, reporter, options,
                                                     loopOf(program, mapping, facts, reporter, placed));
          loop->makeKernel(tags);
          loops.push_back(std::move(loop));
        } catch (const UserError& error) {
          if (!placed.directive.isImplied() || placed.directive.on) throw;
          reporter.inform(
              {placed.directive.where,
               (placed.directive.isOffered() ? general::kStays : general::kInOrder) + error.message});
        }
      });
  Liveness liveness(program);
  SharedScalars shared(program, mapping, reporter, liveness);
  for (const auto& loop : loops) loop->declarePrivates(liveness);
  for (const auto& loop : loops) editor.within(loop->function(), [&] { loop->keepWhatIsRead(liveness); });
  RewrittenLoops result;
  std::vector<const outline::OutlinedLoop*> outlined;
  for (const auto& loop : loops)
    if (const outline::OutlinedLoop* each = loop->choice().outlineBody(liveness)) outlined.push_back(each);
  if (!reporter.failed() && (!outlined.empty() || options.exportsCode))
    result.code = outline::emitModule(parsed, program, mapping, outlined, options.emitting);
  if (!outlined.empty() && !result.code.bitcode.empty())
    result.generalKernels = general::finishKernels({result.code.bitcode}, options.isWholeProgram,
                                                   [](const std::string&) { return true; });
  for (const auto& loop : loops)
    editor.within(loop->function(), [&] { loop->settle(result.generalKernels, liveness); });
  std::erase_if(result.generalKernels, [&](const general::Finished& each) {
    return llvm::none_of(loops, [&](const auto& loop) { return loop->choice().uses(each); });
  });
  for (const auto& loop : loops) editor.within(loop->function(), [&] { loop->rewrite(liveness, shared); });
  for (const auto& loop : loops) editor.within(loop->function(), [&] { loop->launch(result); });
  for (const auto& loop : loops) editor.within(loop->function(), [&] { loop->takeTurns(); });
  for (const auto& loop : loops) editor.within(loop->function(), [&] { loop->offer(); });
  return result;
}

}  // namespace xmp
