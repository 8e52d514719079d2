#include "rewrite/indirect/inspector.h"

#include <fmt/ranges.h>
#include <llvm/Support/SaveAndRestore.h>

#include "frontend/standard_types.h"

namespace xmp::indirect {
namespace {

/// A clause of a directive's text, from its keyword to its last bracket. Empty if there is none.
std::string clauseOf(llvm::StringRef text, llvm::StringRef keyword) {
  llvm::SmallVector<llvm::StringRef> words;
  text.split(words, ' ', -1, false);
  std::string clause;
  int depth = 0;
  bool hasBrackets = false;
  for (const llvm::StringRef word : words) {
    const bool opens = word == "(" || word == "[";
    if (depth == 0 && hasBrackets && !opens) break;
    if (!clause.empty() || (depth == 0 && word.equals_insensitive(keyword))) clause += " " + word.str();
    hasBrackets |= opens && !clause.empty();
    depth += opens ? 1 : word == ")" || word == "]" ? -1 : 0;
  }
  return clause;
}

/// A plain `loop` over the same iterations as a directive's.
std::string plainLoopOf(const Mapping& mapping, const Placed& placed) {
  const std::string& text = placed.directive.text;
  std::vector<std::string> indices;
  for (const NestLoop& loop : nestOf(mapping, placed)) indices.push_back(nameOf(loop.index));
  if (placed.directive.byTasks) return fmt::format("loop ({}) __by_tasks", fmt::join(indices, ", "));
  const std::string peeled = clauseOf(text, "peel_and_wait");
  return fmt::format("loop ({}){}{}{}{}", fmt::join(indices, ", "), clauseOf(text, "on"),
                     clauseOf(text, "expand"), clauseOf(text, "margin"),
                     peeled.empty() ? "" : " expand(" + peeled.substr(peeled.find(',') + 1));
}

class InspectorWriter {
 public:
  InspectorWriter(const Body& body, const Scheme& scheme, const Spelling& spelling)
      : body_(body), scheme_(scheme), spelling_(spelling) {}

  std::string run() {
    std::string passes;
    bool readsUnseen = false;
    for (level_ = 0; level_ < scheme_.levels; ++level_) {
      slice_ = {};
      for (const Scheme::Site& site : scheme_.sites)
        if (isDue(&site)) slice_.add(site.slice);
      forks_.clear();
      passes += pass();
      readsUnseen |= slice_.readsUnseen;
    }
    std::string quiet;
    for (const char* warning :
         {"pragmas", "shadow", "unused", "unused-variable", "unused-but-set-variable", "empty-body",
          "implicit-fallthrough", "switch", "declaration-after-statement", "cast-qual", "pedantic"})
      quiet += fmt::format("\n#pragma GCC diagnostic ignored \"-W{}\"", warning);
    return fmt::format(
        "{0} if (xmp_rt_indirect_is_stale({1}, {2})) {{\n#pragma GCC diagnostic push{3}{4}"
        "xmp_rt_reading* const xmp__readings = xmp_rt_indirect_inspect({1}, {5}); {6}\n#pragma GCC "
        "diagnostic pop{4}}}",
        fmt::join(dependences_, " "), kRun, readsUnseen ? 1 : 0, quiet,
        spelling_.lineOf(body_.placed.directive.where), readings_, passes);
  }

 private:
  bool isDue(const Scheme::Site* site) const {
    return site != nullptr && site->isNoted && scheme_.channelOf(*site).level == level_;
  }

  std::string pass() {
    std::string copies;
    for (const clang::VarDecl* variable : slice_.variables)
      if (body_.declarationOf(variable) == nullptr)
        copies += fmt::format("__typeof__({0}) {0} = {1}; ", nameOf(variable),
                              variable->getType()->isScalarType() && !body_.program.isCxx ? "0"
                              : body_.program.isCxx                                       ? "{}"
                                                                                          : "{0}");
    const std::string nest = statement(body_.outermost);
    std::string rooms;
    std::string rest;
    for (const Scheme::Site& site : scheme_.sites) {
      if (!isDue(&site)) continue;
      rooms += fmt::format(
          "long* const xmp__subscripts{0} = xmp_rt_indirect_subscripts({1}, {0}); long xmp__count{0} = 0; "
          "long* xmp__runs{0} = xmp_rt_indirect_take_notes({1}, {0}, 0, 0); ",
          site.use, kRun);
      rest += takeNotes(site.use) + "; ";
    }
    return fmt::format(
        "{{ long xmp__iteration = -1, xmp__index = 0; {}{}{}{}{} {}xmp_rt_indirect_end_pass({}, "
        "xmp__iteration + 1); }} ",
        rooms, copies, std::exchange(earlyLoads_, {}), loopDirective(body_.placed), nest, rest, kRun);
  }

  static std::string takeNotes(size_t use) {
    return fmt::format("xmp_rt_indirect_take_notes({1}, {0}, xmp__count{0}, xmp__runs{0})", use, kRun);
  }

  std::string loopDirective(const Placed& placed) {
    const auto addOperand = [&](const std::optional<Expression>& operand) {
      if (operand && !placed.integerValue(*operand)) dependOnValue(operand->text());
    };
    if (placed.directive.on)
      for (const Subscript& subscript : placed.directive.on->subscripts) addOperand(subscript.first);
    for (const Widths& widths : placed.directive.widths) {
      addOperand(widths.below);
      addOperand(widths.above);
    }
    return spelling_.directive(placed.directive.where, plainLoopOf(body_.mapping, placed));
  }

  /// The one that stands for a general `on`.
  std::string task(const Placed& placed) {
    forEach<clang::DeclRefExpr>(placed.marker, [&](const clang::DeclRefExpr* name) {
      if (name->getType()->isIntegerType() && isFixed(name) && !constantOf(body_.context, name))
        dependOnValue(nameOf(name->getDecl()));
    });
    return fmt::format("{{{}{{ {} }} }} ", spelling_.directive(placed.directive.where, placed.directive.text),
                       statement(placed.body));
  }

  // ---- What the inspector reads ----

  void dependOnValue(const std::string& value) {
    dependences_.insert(fmt::format("xmp_rt_indirect_depend({}, (long)({}));", kRun, value));
  }

  /// Whether an lvalue can be read before the loop: it is a variable from outside, or a member of one.
  bool isFixed(const clang::Expr* lvalue) const {
    lvalue = lvalue->IgnoreParenImpCasts();
    const auto* member = dyn_cast<clang::MemberExpr>(lvalue);
    if (member != nullptr && !isa<clang::VarDecl>(member->getMemberDecl()))
      return member->isArrow() ? isa<clang::CXXThisExpr>(member->getBase()->IgnoreParenImpCasts())
                               : isFixed(member->getBase());
    if (const auto* binding = dyn_cast_or_null<clang::BindingDecl>(declarationOf(lvalue)))
      return !body_.changes(dyn_cast<clang::VarDecl>(binding->getDecomposedDecl()));
    return variableOf(lvalue) != nullptr && !body_.changes(variableOf(lvalue));
  }

  /// Whether it is an integer made of such values, which is safe to work out there.
  bool isFixedFormula(const clang::Expr* expr) const {
    expr = expr->IgnoreParenImpCasts();
    const auto* binary = dyn_cast<clang::BinaryOperator>(expr);
    if (!expr->getType()->isIntegerType()) return false;
    if (binary == nullptr) return isFixed(expr) || isa<clang::IntegerLiteral>(expr);
    const bool divides = binary->getOpcode() == clang::BO_Div || binary->getOpcode() == clang::BO_Rem;
    return !binary->isAssignmentOp() && isFixedFormula(binary->getLHS()) &&
           isFixedFormula(binary->getRHS()) &&
           (!divides || constantOf(body_.context, binary->getRHS()).value_or(0) > 0);
  }

  /// `lvalue` is the text of one, and the result is another.
  std::string watched(const std::string& lvalue) {
    const int number = readings_++;
    return fmt::format(
        "(*__extension__({{ {1} xmp__p{0} = {2}({3}); (__typeof__(xmp__p{0}))xmp_rt_indirect_load({4}, "
        "xmp__readings + {0}, (long)xmp__p{0}, sizeof *xmp__p{0}); }}))",
        number, body_.program.isCxx ? "auto" : "__auto_type",
        body_.program.isCxx ? "__builtin_addressof" : "&", lvalue, kRun);
  }

  /// The same for one that is in the same place in all iterations.
  std::string loadedEarly(const std::string& lvalue) {
    const std::string name = fmt::format("xmp__early{}", readings_);
    earlyLoads_ += fmt::format("{} const {} = {}({}); ", body_.program.isCxx ? "auto" : "__auto_type", name,
                               body_.program.isCxx ? "__builtin_addressof" : "&", watched(lvalue));
    return "(*" + name + ")";
  }

  std::optional<std::string> replacementOf(const clang::Expr* expr) {
    if (const clang::Stmt* parent = body_.parentOf(expr);
        parent != nullptr && slice_.forks.contains(parent) && expr == conditionOf(parent))
      return way(parent);
    if (expr->IgnoreParenImpCasts() != expr) return std::nullopt;
    // `step > 0` changes less often than `step`.
    if (isa<clang::BinaryOperator>(expr) && isFixedFormula(expr) && !constantOf(body_.context, expr)) {
      dependOnValue(spelling_.of(expr));
      return spelling_.of(expr);
    }
    const bool isLoad = slice_.loads.contains(expr);
    if (const Scheme::Site* site = scheme_.siteAt(expr); site != nullptr && site->access->isIndirect) {
      dependences_.insert(fmt::format("xmp_rt_indirect_depend_on({}, xmp_desc_of({}));", kRun,
                                      spelling_.of(site->access->base)));
      return fmt::format("(*({}*)xmp_rt_indirect_record({}, {}{}))", spelling_.recordTypeOf(*site->access),
                         kRun, site->use, subscriptsOf(*site->access));
    }
    if (body_.mapping.find(expr) != nullptr && isFixed(expr)) {
      dependences_.insert(
          fmt::format("xmp_rt_indirect_depend_on({}, xmp_desc_of({}));", kRun, spelling_.of(expr)));
      return spelling_.of(expr);
    }
    if (isFixed(expr) && !constantOf(body_.context, expr) && !expr->getType()->isFunctionType() &&
        !expr->hasPlaceholderType()) {
      const std::string name = spelling_.of(expr);
      const bool isScalar = expr->getType()->isScalarType();
      const bool isAddressed = !isScalar || llvm::isa_and_nonnull<clang::UnaryOperator>(body_.parentOf(expr));
      dependOnValue(isAddressed ? (body_.program.isCxx ? "__builtin_addressof(" : "&(") + name + ")" : name);
      return isLoad && !isScalar ? loadedEarly(name) : name;
    }
    if (isa<clang::CXXThisExpr>(expr)) dependOnValue("this");
    if (!isLoad || expr->refersToBitField() || isInRecord(expr)) return std::nullopt;
    if (body_.mapping.find(expr) != nullptr) {
      // An aligned pointer must keep its spelling.
      slice_.readsUnseen |=
          contains(expr, [&](const clang::Stmt* each) { return body_.changes(variableOf(each)); });
      dependences_.insert(
          fmt::format("xmp_rt_indirect_depend_on({}, xmp_desc_of({}));", kRun, spelling_.of(expr)));
      return spelling_.of(expr);
    }
    const std::string lvalue =
        spelling_.partsOf(expr, spelling_.rangeOf(expr->getSourceRange()), replacement_);
    const clang::Expr* root = expr;
    while (isa<clang::MemberExpr>(root) && !isFixed(root) && !isa<clang::CXXThisExpr>(takenFrom(root)))
      root = takenFrom(root);
    return isFixed(root) && root != expr ? loadedEarly(lvalue) : watched(lvalue);
  }

  /// Whether an lvalue is a part of a source's record. Its owner watches that.
  bool isInRecord(const clang::Expr* lvalue) const {
    for (; lvalue != nullptr && (scheme_.siteAt(lvalue) != nullptr || !lvalue->getType()->isPointerType());
         lvalue = takenFrom(lvalue))
      if (const Scheme::Site* site = scheme_.siteAt(lvalue)) return site->access->isIndirect;
    return false;
  }

  std::string value(const clang::Expr* expr) { return spelling_.of(expr, replacement_); }

  std::string subscriptsOf(const Access& access) {
    std::string text;
    for (const clang::Expr* subscript : access.subscripts) text += ", (long)(" + value(subscript) + ")";
    return text;
  }

  std::string way(const clang::Stmt* fork) {
    forks_.insert(fork);
    return fmt::format("(xmp__way >> {} & 1)", llvm::find(forks_, fork) - forks_.begin());
  }

  // ---- Statements. Each gives nothing if the slice has no part in it. ----

  /// Null unless the slice decides as the loop does, or tries both ways.
  std::optional<std::string> conditionIn(const clang::Stmt* control) {
    if (slice_.forks.contains(control)) return way(control);
    if (!slice_.tests.contains(control)) return std::nullopt;
    return conditionOf(control) != nullptr ? value(conditionOf(control)) : "";
  }

  std::string choice(const clang::Stmt* control, const std::string& yes, const std::string& no) {
    if (yes.empty() && no.empty()) return "";
    const std::optional<std::string> condition = conditionIn(control);
    return condition ? fmt::format("if ({}) {{ {} }} else {{ {} }} ", *condition, yes, no)
                     : fmt::format("{{ {} }} {{ {} }} ", yes, no);
  }

  bool defines(const clang::Stmt* expr) const {
    const clang::Expr* target = assignedBy(expr);
    return target != nullptr && slice_.variables.contains(Body::holderOf(target));
  }

  std::string expression(const clang::Expr* expr) {
    if (isa<clang::UnaryExprOrTypeTraitExpr>(expr)) return "";
    if (const auto* select = dyn_cast<clang::ConditionalOperator>(expr)) {
      const std::string first = statement(select->getCond());
      const std::string yes = statement(select->getTrueExpr());
      return first + choice(expr, yes, statement(select->getFalseExpr()));
    }
    if (const auto* lazy = dyn_cast<clang::BinaryOperator>(expr); lazy != nullptr && lazy->isLogicalOp()) {
      const std::string first = statement(lazy->getLHS());
      const std::string second = statement(lazy->getRHS());
      return first +
             (lazy->getOpcode() == clang::BO_LAnd ? choice(expr, second, "") : choice(expr, "", second));
    }
    std::string text;
    for (const clang::Stmt* part : partsOf(expr)) text += statement(part);
    if (defines(expr)) text += value(expr) + "; ";
    const Scheme::Site* site = scheme_.siteAt(expr);
    if (!isDue(site)) return text;
    return text + note(*site);
  }

  std::string note(const Scheme::Site& site) {
    const std::vector<NestLoop>& loops = scheme_.uses[site.use].loops;
    const std::string count = fmt::format("xmp__count{}", site.use);
    const std::string runs = fmt::format("xmp__runs{}", site.use);
    std::vector<std::string> numbers{count, "xmp__iteration"};
    for (const NestLoop& loop : loops) numbers.push_back(counterOf(body_, loop));
    if (!loops.empty()) numbers.back() += " - " + count;
    std::vector<std::string> changes;
    std::string start;
    for (const auto& [place, number] : llvm::enumerate(numbers)) {
      if (place >= (loops.empty() ? 1 : 2))
        changes.push_back(fmt::format("{}[-{}] != {}", runs, numbers.size() - place, number));
      start += fmt::format("*{}++ = {}; ", runs, number);
    }
    std::string text =
        fmt::format("if ({0} == XMP_RT_MOST_NOTES) {{ {1} = {2}; {0} = 0; }} if ({3}) {{ {4}}} ", count, runs,
                    takeNotes(site.use), fmt::join(changes, " || "), start);
    const std::vector<const clang::Expr*>& subscripts = site.access->subscripts;
    for (const auto& [axis, subscript] : llvm::enumerate(subscripts))
      text += fmt::format("xmp__subscripts{}[{} * {} + {}] = (long)({}); ", site.use, subscripts.size(),
                          count, axis, value(subscript));
    text += "++" + count + "; ";
    // The lists take each iteration once.
    return fmt::format("{}{}{{ {}}} ", spelling_.lineOf(at(site.access->expr)),
                       !loops.empty() && !slice_.forks.empty() ? "if (xmp__way == 0) " : "", text);
  }

  std::string declarations(const clang::DeclStmt* all) {
    std::string text;
    for (const clang::Decl* declared : all->decls()) {
      const auto* variable = dyn_cast<clang::VarDecl>(declared);
      if (variable == nullptr && all->isSingleDecl()) return spelling_.of(all) + " ";
      if (variable != nullptr) text += statement(variable->getInit());
      if (slice_.variables.contains(variable))
        text += spelling_.declarationOf(all, variable, replacement_) + " ";
    }
    return text;
  }

  /// The increments of a loop that the slice has, as one expression.
  std::string steps(const clang::Expr* increment) {
    std::vector<std::string> parts;
    forEach<clang::Expr>(increment, [&](const clang::Expr* each) {
      if (defines(each)) parts.push_back(value(each));
    });
    return fmt::format("{}", fmt::join(parts, ", "));
  }

  /// A header that a `loop` directive must be able to read. Its bounds are the same in all iterations, unless
  /// it is an inner one.
  std::string distributedLoop(const clang::ForStmt* loop) {
    std::string inner = statement(loop->getBody());
    if (loop == body_.nest.back().statement) {
      if (!slice_.forks.empty())
        inner = fmt::format("{{ int xmp__way; for (xmp__way = 0; xmp__way < {}; ++xmp__way) {{ {} }} }}",
                            1 << slice_.forks.size(), inner);
      inner = fmt::format(
          "xmp__iteration += xmp__iteration < 0 || xmp__index != (long){0}; xmp__index = (long){0}; {1}",
          nameOf(body_.nest.front().index), inner);
    }
    std::string start;
    if (const auto* declared = dyn_cast<clang::DeclStmt>(loop->getInit())) {
      start =
          spelling_.declarationOf(declared, llvm::cast<clang::VarDecl>(declared->getSingleDecl()), bounds_);
    } else {
      start = spelling_.of(llvm::cast<clang::Expr>(loop->getInit()), bounds_) + ";";
    }
    return fmt::format("for ({} {}; {}) {{ {} }} ", start, spelling_.of(loop->getCond(), bounds_),
                       spelling_.of(loop->getInc(), bounds_), inner);
  }

  /// A part of such a header that is the same in all iterations counts by its value.
  std::optional<std::string> boundOf(const clang::Expr* expr) {
    if (!expr->isPRValue() || !expr->getType()->isIntegerType() ||
        contains(expr, [&](const clang::Stmt* each) { return body_.changes(variableOf(each)); }))
      return replacementOf(expr);
    if (!constantOf(body_.context, expr)) dependOnValue(spelling_.of(expr));
    return spelling_.of(expr);
  }

  /// Whether a bound loads something, and no iteration of its loop changes it.
  bool isSteady(const clang::Expr* bound, const clang::ForStmt* loop) const {
    const auto isSet = [&](const clang::Stmt* each) {
      return llvm::any_of(body_.definitionsOf(variableOf(each)), [&](const Body::Definition& set) {
        return body_.encloses(loop, set.statement) && !body_.encloses(loop->getInit(), set.statement);
      });
    };
    return !contains(bound, isSet) && contains(bound, [&](const clang::Stmt* each) {
      return slice_.loads.contains(dyn_cast<clang::Expr>(each));
    });
  }

  std::string loop(const clang::Stmt* code, const clang::Stmt* inner) {
    const auto* counted = dyn_cast<clang::ForStmt>(code);
    const auto* range = dyn_cast<clang::CXXForRangeStmt>(code);
    const bool isDirected =
        body_.program.placedAt(body_.parentOf(code)) != nullptr || distributed_.contains(code);
    if (counted != nullptr &&
        (body_.encloses(code, body_.nest.back().statement) || (isDirected && slice_.tests.contains(code))))
      return distributedLoop(counted);
    std::string start = counted != nullptr ? statement(counted->getInit()) : "";
    start += statement(conditionOf(code));
    const std::string repeated = statement(inner);
    const std::string step = counted != nullptr ? steps(counted->getInc()) : "";
    if (const std::optional<NestLoop> form =
            counted != nullptr ? countedLoopOf(body_.context, counted) : std::nullopt;
        form && slice_.tests.contains(code) && !step.empty() && isSteady(form->bound, counted)) {
      // The bound is read once.
      const std::string bound = value(form->bound);
      const std::string name = fmt::format("xmp__bound{}", readings_);
      const auto named = [&](const clang::Expr* each) {
        return each->IgnoreParenImpCasts() == form->bound->IgnoreParenImpCasts() ? name : replacementOf(each);
      };
      return fmt::format("{{ {} {{ const {} {} = {}; for (; {}; {}) {{ {} }} }} }} ", start,
                         body_.program.isCxx ? "auto" : "__auto_type", name, bound,
                         spelling_.of(counted->getCond(), named), step, repeated);
    }
    const std::optional<std::string> condition =
        repeated.empty() && step.empty() ? std::nullopt : conditionIn(code);
    if (!condition)
      return start.empty() && repeated.empty() ? "" : fmt::format("{{ {} {{ {} }} }} ", start, repeated);
    if (isa<clang::DoStmt>(code))
      return fmt::format("{} do {{ {} }} while ({}); ", start, repeated, *condition);
    if (range == nullptr)
      return fmt::format("{{ {} for (; {}; {}) {{ {} }} }} ", start, *condition, step, repeated);
    const std::string name = fmt::format("xmp__each{}", readings_);
    const clang::SourceLocation variable =
        spelling_.rangeOf({range->getLoopVarStmt()->getBeginLoc(), range->getColonLoc()}).getBegin();
    return fmt::format("{} for (auto&& {} : {}) {{ {} = {}; {} }} ", start, name, *condition,
                       spelling_.textOf(clang::CharSourceRange::getCharRange(variable, range->getColonLoc())),
                       watched(name), repeated);
  }

  std::string switchOf(const clang::SwitchStmt* code) {
    const std::string first = statement(code->getInit()) + statement(code->getCond());
    if (!slice_.tests.contains(code)) {
      const llvm::SaveAndRestore flattened(hasCases_, false);
      return first + statement(code->getBody());
    }
    const llvm::SaveAndRestore kept(hasCases_, true);
    return fmt::format("{{ {} switch ({}) {{ {} }} }} ", first, value(code->getCond()),
                       statement(code->getBody()));
  }

  std::string statement(const clang::Stmt* code) {
    if (code == nullptr) return "";
    if (const Placed* placed = body_.program.placedAt(code)) {
      if (placed == body_.dividing) return task(*placed);
      if (placed->directive.kind != Directive::Kind::Loop || !placed->directive.on)
        return statement(placed->body);
      const std::vector<NestLoop> nest = nestOf(body_.mapping, *placed);
      if (!slice_.tests.contains(nest.back().statement)) return statement(placed->body);
      for (const NestLoop& each : nest) distributed_.insert(each.statement);
      return "{" + loopDirective(*placed) + statement(placed->body) + "} ";
    }
    if (const auto* expr = dyn_cast<clang::Expr>(code)) return expression(expr);
    if (const auto* all = dyn_cast<clang::DeclStmt>(code)) return declarations(all);
    if (const auto* branch = dyn_cast<clang::IfStmt>(code)) {
      std::string text = statement(branch->getInit());
      text += statement(branch->getConditionVariableDeclStmt());
      text += statement(branch->getCond());
      const std::string yes = statement(branch->getThen());
      text += choice(code, yes, statement(branch->getElse()));
      return text.empty() ? "" : "{ " + text + "} ";
    }
    if (const auto* repeated = dyn_cast<clang::DoStmt>(code)) return loop(code, repeated->getBody());
    if (isLoop(code)) return loop(code, partsOf(code).back());
    if (const auto* many = dyn_cast<clang::SwitchStmt>(code)) return switchOf(many);
    if (const auto* label = dyn_cast<clang::SwitchCase>(code)) {
      const clang::CharSourceRange head = spelling_.rangeOf({label->getKeywordLoc(), label->getColonLoc()});
      return (hasCases_ ? spelling_.textOf(head) + "; " : "") + statement(label->getSubStmt());
    }
    if (slice_.jumps.contains(code)) return isa<clang::BreakStmt>(code) ? "break; " : "continue; ";
    std::string text;
    for (const clang::Stmt* part : partsOf(code)) text += statement(part);
    return text.empty() || !isa<clang::CompoundStmt>(code) ||
                   body_.encloses(code, body_.nest.back().statement)
               ? text
               : "{ " + text + "} ";
  }

  const Body& body_;
  const Scheme& scheme_;
  const Spelling& spelling_;
  const Spelling::Replacement replacement_ = std::bind_front(&InspectorWriter::replacementOf, this);
  const Spelling::Replacement bounds_ = std::bind_front(&InspectorWriter::boundOf, this);
  int level_ = 0;
  Slice slice_;  ///< Of all the level's sites.
  llvm::SetVector<const clang::Stmt*> forks_;
  std::set<const clang::Stmt*> distributed_;  ///< The loops of the directives within.
  std::set<std::string> dependences_;
  std::string earlyLoads_;  ///< For before the pass.
  int readings_ = 0;
  bool hasCases_ = false;
};

}  // namespace

std::string inspectorOf(const Body& body, const Scheme& scheme, const Spelling& spelling) {
  return InspectorWriter(body, scheme, spelling).run();
}

}  // namespace xmp::indirect
