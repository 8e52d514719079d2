#include "host/arrays.h"

#include <llvm/Support/SaveAndRestore.h>

namespace xmp {
namespace {

std::string shapeOf(const DistributedArray& array) { return "(*xmp__shape_" + nameOf(array.variable) + ")"; }

std::string elementOf(const DistributedArray& array) {
  std::string element = shapeOf(array);
  for (size_t axis = 0; axis < array.axes.size(); ++axis) element += "[0]";
  return element;
}

std::string aliasOf(const DistributedArray& array) {
  std::string inner;
  for (size_t axis = 1; axis < array.axes.size(); ++axis) {
    const auto& each = array.axes[axis];
    inner += each.isWhole() && each.extent ? fmt::format("[{}]", *each.extent)
                                           : fmt::format("[{}->extent[{}]]", array.descriptor, axis);
  }
  return fmt::format(" __typeof__({}) (*const {}){} __attribute__((unused)) = {}->origin;", elementOf(array),
                     nameOf(array.variable), inner, array.descriptor);
}

std::string allocationOf(Unit& unit, const DistributedArray& array) {
  std::vector<std::string> axes;
  for (const auto& axis : array.axes)
    axes.push_back(
        fmt::format("{{{}, {}, {}, {:d}, {}, {}}}",
                    axis.extent ? std::to_string(*axis.extent) : extentText(shapeOf(array), axes.size()),
                    axis.templateAxis, axis.offsetText, axis.fullShadow, axis.belowText, axis.aboveText));
  const std::string call =
      fmt::format("xmp_rt_align({}, {}, &{}, {}, sizeof {}, {}, (const xmp_rt_alignment[]){{{}}});",
                  unit.siteOf(*array.alignment), unit.labelOf(array.variable), array.descriptor,
                  array.with->variable, elementOf(array), axes.size(), fmt::join(axes, ", "));
  if (array.variable->isLocalVarDecl())
    return fmt::format(
        "\n  {} xmp_rt_array *{} = 0;\n  {}\n {}",
        array.variable->isStaticLocal() ? "static" : "__attribute__((cleanup(xmp_rt_free_array)))",
        array.descriptor, call, aliasOf(array));
  unit.prologue += fmt::format(
      "{} xmp_rt_array *{};\n",
      array.variable->hasExternalFormalLinkage() ? "__attribute__((weak))" : "static", array.descriptor);
  return "\n  " + call;
}

bool isAllZero(const clang::ASTContext& context, const clang::Expr* init) {
  if (const auto* list = dyn_cast<clang::InitListExpr>(init))
    return llvm::all_of(list->inits(), [&](const clang::Expr* each) { return isAllZero(context, each); });
  bool value = true;
  return isa<clang::ImplicitValueInitExpr>(init) ||
         (init->EvaluateAsBooleanCondition(value, context) && !value);
}

void removeStorage(Unit& unit, const DistributedArray& array) {
  for (const clang::VarDecl* declaration : array.variable->redecls()) {
    if (declaration->isLocalExternDecl())
      throw unsupported(at(declaration), "declaring a distributed array 'extern' inside a function");
    unit.source.replace(declaration->getLocation(), shapeOf(array));
    const clang::Expr* init = declaration->getInit();
    if (init == nullptr) continue;
    if (!isAllZero(unit.context, init) ||
        declaration->getTypeSourceInfo()->getType()->isIncompleteArrayType())
      throw unsupported(at(init), "an initialiser on a distributed array");
    unit.source.replace(init->getSourceRange(), "0");
  }
}

/// Finds the uses of distributed arrays in one function, or in one initialiser at file scope.
class Uses {
 public:
  Uses(Unit& unit, const Mapping& mapping, const clang::FunctionDecl* function)
      : unit_(unit), mapping_(mapping), function_(function) {}

  void run(const clang::Stmt* code) {
    visit(code, false);
    for (const auto& [name, array] : measured_)
      unit_.reporter.attempt([&] {
        if (evaluated_.contains(spellingOf(name)))
          throw unsupported(at(name),
                            "a macro that takes both the size and the elements of a distributed array");
        unit_.source.replaceName(name->getExprLoc(), shapeOf(*array));
      });
  }

 private:
  clang::SourceLocation spellingOf(const clang::Expr* name) const {
    return unit_.context.getSourceManager().getSpellingLoc(name->getExprLoc());
  }

  void visit(const clang::Stmt* statement, bool inSizeof) {
    if (statement == nullptr) return;
    if (const Placed* placed = unit_.placedAt(statement)) return visitDirective(*placed);
    const auto* expr = dyn_cast<clang::Expr>(statement);
    if (expr != nullptr && isa<clang::ArraySubscriptExpr, clang::DeclRefExpr>(expr)) {
      const Subscripted use(expr);
      if (const DistributedArray* array = mapping_.find(variableOf(use.base))) {
        unit_.reporter.attempt([&] { inSizeof ? measure(*array, use) : check(*array, use); });
        for (const clang::Expr* subscript : use.subscripts) visit(subscript, inSizeof);
        if (!inSizeof) unit_.reporter.attempt([&] { renumber(*array, expr); });
        return;
      }
    }
    for (const clang::Stmt* child : statement->children())
      visit(child, inSizeof || isa<clang::UnaryExprOrTypeTraitExpr>(statement));
  }

  /// Turns the subscripts of cyclic dimensions into the numbers under which this node stores them.
  void renumber(const DistributedArray& array, const clang::Expr* expr) {
    const clang::SourceManager& sources = unit_.context.getSourceManager();
    for (size_t axis = Subscripted(expr).subscripts.size(); axis-- > 0;) {
      const auto* element = llvm::cast<clang::ArraySubscriptExpr>(expr->IgnoreParenImpCasts());
      expr = element->getBase();
      if (axis >= array.axes.size() || !array.axes[axis].isCyclic) continue;
      const clang::SourceLocation bracket = sources.getSpellingLoc(element->getRBracketLoc());
      if (isTokenText_ || bracket != sources.getFileLoc(element->getRBracketLoc()))
        throw unsupported(at(element),
                          fmt::format("subscripting a cyclic dimension of '{}' in {}", nameOf(array.variable),
                                      isTokenText_ ? "this directive" : "a macro's definition"));
      // A macro may use its argument twice.
      if (renumbered_.insert(bracket).second)
        unit_.source.around(element->getIdx()->getSourceRange(),
                            fmt::format("xmp_rt_own({}->cycles[{}], (long)(", array.descriptor, axis), "))");
    }
  }

  /// A directive's constants are written out as numbers; its other expressions, as they are.
  void visitDirective(const Placed& placed) {
    const size_t known = measured_.size();
    const int narrows = placed.directive.on ? 1 : 0;
    const clang::Expr* cost = placed.directive.cost ? placed[*placed.directive.cost] : nullptr;
    for (const clang::Expr* argument : placed.marker->arguments()) {
      // A cost is evaluated for the node's own iterations, and is written out from the edited source.
      const bool isCost = argument->IgnoreParenImpCasts() == cost;
      const llvm::SaveAndRestore text(isTokenText_, !isCost);
      const llvm::SaveAndRestore narrowed(narrowed_, narrowed_ + (isCost ? narrows : 0));
      if (mapping_.find(variableOf(argument)) == nullptr && !constantOf(unit_.context, argument))
        visit(argument, false);
    }
    if (measured_.size() > known)
      unit_.reporter.attempt(
          [&] { throw unsupported(at(measured_.back().first), "the size of a distributed array here"); });
    measured_.resize(known);
    narrowed_ += narrows;
    visit(placed.body, false);
    narrowed_ -= narrows;
  }

  static bool isWholeBeyond(const DistributedArray& array, const Subscripted& use) {
    return llvm::all_of(llvm::drop_begin(array.axes, use.subscripts.size()),
                        std::mem_fn(&DistributedArray::Axis::isWhole));
  }

  /// `sizeof` gives the global size. The alias serves where it has that size, as for the argument of
  /// assert().
  void measure(const DistributedArray& array, const Subscripted& use) {
    if (function_ == nullptr || use.subscripts.empty() || !isWholeBeyond(array, use) ||
        (array.variable->isLocalVarDecl() && !isInScope(array, use))) {
      measured_.emplace_back(use.base, &array);
    } else {
      alias(array);
    }
  }

  bool isInScope(const DistributedArray& array, const Subscripted& use) const {
    const Placed& completion = array.completion();
    return !unit_.isBefore(at(use.base), completion.directive.where) &&
           unit_.isWithin(at(use.base), completion.block);
  }

  void alias(const DistributedArray& array) {
    if (!array.variable->isLocalVarDecl() && aliased_.insert(&array).second)
      unit_.entries[function_] += "\n " + aliasOf(array);
  }

  void check(const DistributedArray& array, const Subscripted& use) {
    const std::string name = nameOf(array.variable);
    if (function_ == nullptr)
      throw UserError{at(use.base), fmt::format("the distributed array '{}' has no fixed address", name)};
    if (!isWholeBeyond(array, use))
      throw unsupported(at(use.base),
                        fmt::format("using '{}' without a subscript for each distributed dimension", name));
    if (array.variable->isLocalVarDecl() && !isInScope(array, use))
      throw unsupported(at(use.base),
                        fmt::format("using '{}' before its '{}' or outside that directive's block", name,
                                    array.completion().directive.name));
    alias(array);
    evaluated_.insert(spellingOf(use.base));
    // Other functions may be called from a loop or a task.
    const auto isShared = [](const DistributedArray::Axis& axis) {
      return !axis.distributed || axis.fullShadow;
    };
    if (function_->isMain() && narrowed_ == 0 && !llvm::all_of(array.axes, isShared))
      unit_.reporter.warn(
          {at(use.base), fmt::format("every node uses '{}' here, but holds only its own part; put this in a "
                                     "'loop' or a 'task' that is 'on' the owner",
                                     name)});
  }

  Unit& unit_;
  const Mapping& mapping_;
  const clang::FunctionDecl* function_;
  std::set<const DistributedArray*> aliased_;
  int narrowed_ = 0;
  std::vector<std::pair<const clang::Expr*, const DistributedArray*>> measured_;
  std::set<clang::SourceLocation> evaluated_, renumbered_;
  bool isTokenText_ = false;
};

void rewriteDirective(Unit& unit, const Mapping& mapping, const Placed& placed) {
  std::string code = mapping.codeOf(placed);
  for (const Reference& object : placed.directive.objects) {
    const DistributedArray* array =
        object.name.slot < 0 ? nullptr : mapping.find(variableOf(placed[object.name]));
    if (array != nullptr && &array->completion() == &placed) code += allocationOf(unit, *array);
  }
  if (placed.function != nullptr) {
    code = "; " + code;
  } else if (!code.empty()) {
    const std::string function = unit.freshName(placed.directive.name);
    unit.startUp += fmt::format("  {}();\n", function);
    code = fmt::format("static void {}(void) {{ {}}}", function, code);
  }
  unit.source.replaceDirective(placed.directive, code);
}

}  // namespace

void rewriteDeclarations(Unit& unit, const Mapping& mapping) {
  for (const Placed& placed : unit.directives)
    if (placed.directive.isDeclarative())
      unit.reporter.attempt([&] { rewriteDirective(unit, mapping, placed); });
  for (const DistributedArray& array : mapping.arrays())
    unit.reporter.attempt([&] { removeStorage(unit, array); });
  for (const clang::FunctionDecl* function : unit.functions)
    Uses(unit, mapping, function).run(function->getBody());
  for (const clang::Decl* declaration : unit.context.getTranslationUnitDecl()->decls())
    if (const auto* variable = dyn_cast<clang::VarDecl>(declaration))
      Uses(unit, mapping, nullptr).run(variable->getInit());
}

}  // namespace xmp
