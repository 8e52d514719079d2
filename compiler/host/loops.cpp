#include "host/loops.h"

#include "host/device_loop.h"
#include "host/liveness.h"
#include "host/operands.h"
#include "host/ownership.h"
#include "host/shared_scalars.h"

namespace xmp {
namespace {

/// C for a loop's values, as `long`. `to` is inclusive and `step` is signed.
struct Bounds {
  std::string from, to, step;
};

Bounds boundsOf(Unit& unit, const NestLoop& loop) {
  const auto text = [&](const clang::Expr* expr) { return "(long)" + unit.source.textOf(expr); };
  const char* toInclusive = loop.descending ? " + 1" : " - 1";
  return {text(loop.from), text(loop.bound) + (loop.inclusive ? "" : toInclusive),
          loop.constantStep ? std::to_string(*loop.constantStep)
                            : fmt::format("({}{})", loop.subtractsStep ? "-" : "", text(loop.step))};
}

class LoopRewriter {
 public:
  LoopRewriter(Unit& unit, const Mapping& mapping, const Placed& placed, const TranslationOptions& options)
      : unit_(unit),
        mapping_(mapping),
        placed_(placed),
        directive_(placed.directive),
        nest_(nestOf(unit, mapping, placed)),
        name_(unit.freshName("loop")) {
    checkOwnership(unit, mapping, placed, nest_);
    setUpReductions();
    if (directive_.kind == Directive::Kind::DeviceLoop)
      kernel_ = buildKernel(unit, mapping, placed, nest_, options);
  }

  void declarePrivates(Liveness& liveness) const {
    for (const Item& item : directive_.privates)
      liveness.ignore(placed_.statement, variableOf(placed_[item.object]));
    if (kernel_)
      for (const clang::VarDecl* variable : kernel_->privatised())
        liveness.ignore(nest_.front().statement->getBody(), variable);
  }

  void rewrite(Liveness& liveness, RewrittenLoops& result) {
    checkReadsAfter(liveness);
    if (!kernel_ && directive_.on) checkSharedScalars(unit_, liveness, placed_, nest_);
    std::string opening = "{" + declarations_;
    std::string closing;
    if (directive_.on) {
      opening += beginText();
      closing += "\n  xmp_rt_loop_end();";
    }
    if (kernel_) {
      launch(result);
    } else {
      opening += directive_.on ? copyOut_ : "";
      closing.insert(0, copyIn_);
      runAsHostCode(opening, closing);
    }
    const NestLoop& outer = nest_.front();
    if (!outer.declaresIndex && liveness.readAfter(placed_.function, outer.statement, outer.index) != nullptr)
      keepLastIndex(opening, closing);
    unit_.source.replaceDirective(directive_, opening);
    unit_.source.after(placed_.body, closing + copyOut_ + " }");
  }

 private:
  std::string window(int axis) const { return fmt::format("{}_window{}", name_, axis); }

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
    auto [first, last] = ownBounds(loop, outerBounds_);
    if (!loop.isCyclic) return {first, last, outerBounds_.step};
    if (loop.descending) std::swap(first, last);
    return {fmt::format("xmp_rt_own({}.cycle, {})", window(loop.axis), first),
            fmt::format("xmp_rt_own({}.cycle, {} + 1) - 1", window(loop.axis), last), "1"};
  }

  /// The axes of `on` over which loop directives inside this one spread the updates of a variable.
  unsigned nestedAxes(const Item& item) const {
    const clang::VarDecl* variable = variableOf(Subscripted(placed_[item.object]).base);
    unsigned axes = 0;
    forEach<clang::IfStmt>(placed_.body, [&](const clang::IfStmt* each) {
      const Placed* inner = unit_.placedAt(each);
      if (inner == nullptr || !inner->directive.isLoop() || !inner->directive.on ||
          mentions(inner->marker, variable) || (variable != nullptr && !mentions(inner->body, variable)))
        return;
      for (const auto& [axis, subscript] : llvm::enumerate(inner->directive.on->subscripts))
        axes |= (subscript.index ? 1U : 0U) << axis;
    });
    return axes;
  }

  /// The runtime gets a copy of each scalar, so that the user's variable can stay in a register.
  void setUpReductions() {
    std::vector<std::string> reductions;
    for (const ReductionItem& reduction : directive_.reductions) {
      Storage storage = sizedStorageOf(unit_, mapping_, placed_, reduction.item);
      const std::string variable = reduction.item.object.text();
      if (llvm::count_if(directive_.reductions, [&](const ReductionItem& other) {
            return other.item.object.text() == variable;
          }) > 1)
        throw UserError{reduction.item.object.where(),
                        fmt::format("'{}' is in more than one reduction", variable)};
      if (storage.isScalar) {
        const std::string copy = fmt::format("{}_result{}", name_, reductions.size());
        declarations_ += fmt::format("\n  __typeof__({0}) {1} = {0};", variable, copy);
        copyIn_ += fmt::format("\n  {} = {};", copy, variable);
        copyOut_ += fmt::format("\n  {} = {};", variable, copy);
        storage.address = "&" + copy;
      }
      reductions.push_back(reductionText(unit_, placed_, reduction, storage, nestedAxes(reduction.item)));
    }
    declarations_ +=
        fmt::format("\n  const xmp_rt_reduction *const {}_reductions __attribute__((unused)) = {};", name_,
                    arrayLiteral("xmp_rt_reduction", reductions));
  }

  std::string beginText() {
    std::string text = fmt::format(
        "\n  xmp_rt_loop_begin({}, &(const xmp_rt_reference){}, {}, {}_reductions);", unit_.siteOf(placed_),
        referenceText(unit_, mapping_, placed_, directive_.on.value()), directive_.reductions.size(), name_);
    for (const NestLoop& loop : nest_)
      if (loop.axis >= 0)
        text +=
            fmt::format("\n  const xmp_rt_window {} = xmp_rt_loop_window({});", window(loop.axis), loop.axis);
    return text;
  }

  void checkReadsAfter(Liveness& liveness) const {
    std::vector<const clang::VarDecl*> lost =
        kernel_ ? kernel_->privatised() : std::vector<const clang::VarDecl*>();
    for (const NestLoop& loop : llvm::drop_begin(nest_))
      if (!loop.declaresIndex && (kernel_ || loop.axis >= 0)) lost.push_back(loop.index);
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
    requireOuterBounds(loop);
    const auto [from, to, step] = outerBounds_;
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

  void requireOuterBounds(const NestLoop& loop) const {
    if (!hasOuterBounds(loop))
      throw unsupported(at(loop.statement), fmt::format("reading '{}' after this loop", nameOf(loop.index)));
  }

  void runAsHostCode(std::string& opening, std::string& closing) {
    if (directive_.kind == Directive::Kind::DeviceLoop) {
      const auto [first, last, step] = ownIterations();
      opening += fmt::format(
          "\n  const long {0}_trips = {1};\n  const double {0}_started = xmp_rt_now();", name_,
          hasOuterBounds(nest_.front()) ? fmt::format("xmp_rt_trips({}, {}, {})", first, last, step) : "0");
      closing.insert(0, fmt::format("\n  xmp_rt_ran_in_order({1}, {0}_trips, {0}_started);", name_,
                                    unit_.siteOf(placed_)));
    }
    for (const NestLoop& loop : nest_) {
      if (loop.axis < 0) continue;
      const Bounds bounds = boundsOf(unit_, loop);
      const auto [first, last] = ownBounds(loop, bounds);
      const std::string index = nameOf(loop.index);
      const std::string beyond = fmt::format(fmt::runtime(loop.descending ? "{} - 1" : "{} + 1"), last);
      const auto inRange = [&](const std::string& value) {
        return loop.index->getType()->isSignedIntegerType() ? value : fmt::format("xmp_rt_max({}, 0)", value);
      };
      const auto ownedFrom = [&, to = last](const std::string& value) {
        const std::string owned = loop.isCyclic ? fmt::format("xmp_rt_next({}.cycle, {}, {}, {})",
                                                              window(loop.axis), value, to, bounds.step)
                                                : value;
        return fmt::format("(__typeof__({})){}", index, inRange(owned));
      };
      if (loop.isCyclic && unit_.source.followsOpenMp(loop.statement))
        throw unsupported(at(loop.statement), "an OpenMP loop over a cyclic dimension");
      if (loop.isCyclic)
        unit_.source.replace(loop.statement->getInc()->getSourceRange(),
                             index + " = " + ownedFrom(fmt::format("(long){} + {}", index, bounds.step)));
      unit_.source.replace(loop.from->getSourceRange(), ownedFrom(first));
      unit_.source.replace(loop.statement->getCond()->getSourceRange(),
                           fmt::format("{0} {1} (__typeof__({0} + 0))({2})", index,
                                       loop.descending ? ">" : "<", inRange(beyond)));
    }
  }

  /// The loop stays, never run, so that the user's variables and functions remain used.
  void launch(RewrittenLoops& result) {
    const NestLoop& outer = nest_.front();
    auto& evaluated = result.launches[outer.statement] = {placed_.marker};
    std::string checks;
    for (const NestLoop& loop : nest_) {
      if (&loop != &outer && (loop.axis < 0 || !hasOuterBounds(loop))) continue;
      evaluated.insert(evaluated.end(), {loop.from, loop.bound, loop.step});
      if (&loop != &outer)
        checks += fmt::format("(void){};\n  ", ownBounds(loop, boundsOf(unit_, loop)).first);
    }
    const auto [first, last, step] = ownIterations();
    const std::string run =
        launchText(unit_, mapping_, placed_, kernel_.value(),
                   {nameOf(outer.index), first, last, step, outerBounds_.from, outerBounds_.step,
                    outer.isCyclic ? window(outer.axis) + ".cycle" : "", name_ + "_reductions",
                    [&](int axis) { return window(axis); }});
    unit_.source.before(outer.statement, fmt::format("if (1) {{\n  {}{}\n  }} else", checks, run));
    for (const ir::Variable* array : kernel_->compiled.kernel->withRole(ir::Role::Memory))
      result.inKernels.insert(kernel_->bindings.at(array).variable);
    result.kernels.push_back(std::move(kernel_.value().compiled));
  }

  Unit& unit_;
  const Mapping& mapping_;
  const Placed& placed_;
  const Directive& directive_;
  std::vector<NestLoop> nest_;
  std::string name_;
  Bounds outerBounds_ = boundsOf(unit_, nest_.front());
  std::optional<DeviceKernel> kernel_;
  std::string declarations_, copyIn_, copyOut_;
};

}  // namespace

RewrittenLoops rewriteLoops(Unit& unit, const Mapping& mapping, const TranslationOptions& options) {
  std::deque<LoopRewriter> loops;
  for (const Placed& placed : unit.directives)
    if (placed.directive.isLoop())
      unit.reporter.attempt([&] { loops.emplace_back(unit, mapping, placed, options); });
  Liveness liveness(unit);
  for (const LoopRewriter& loop : loops) loop.declarePrivates(liveness);
  RewrittenLoops result;
  for (LoopRewriter& loop : loops) unit.reporter.attempt([&] { loop.rewrite(liveness, result); });
  return result;
}

}  // namespace xmp
