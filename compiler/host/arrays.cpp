#include "host/arrays.h"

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
      fmt::format("xmp_rt_align({}, &{}, {}, sizeof {}, {}, (const xmp_rt_alignment[]){{{}}});",
                  unit.siteOf(*array.alignment), array.descriptor, array.with->variable, elementOf(array),
                  axes.size(), fmt::join(axes, ", "));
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

  void visit(const clang::Stmt* statement) {
    if (statement == nullptr) return;
    if (const Placed* placed = unit_.placedAt(statement)) return visitDirective(*placed);
    if (const auto* size = dyn_cast<clang::UnaryExprOrTypeTraitExpr>(statement);
        size != nullptr && !size->isArgumentType())
      return visitUnevaluated(size->getArgumentExpr());
    const auto* expr = dyn_cast<clang::Expr>(statement);
    if (expr != nullptr && isa<clang::ArraySubscriptExpr, clang::DeclRefExpr>(expr)) {
      const Subscripted use(expr);
      if (const DistributedArray* array = mapping_.find(variableOf(use.base))) {
        unit_.reporter.attempt([&] { check(*array, use); });
        for (const clang::Expr* subscript : use.subscripts) visit(subscript);
        return;
      }
    }
    for (const clang::Stmt* child : statement->children()) visit(child);
  }

 private:
  void visitDirective(const Placed& placed) {
    inDirective_ = true;
    for (const clang::Expr* argument : placed.marker->arguments())
      if (mapping_.find(variableOf(argument)) == nullptr) visit(argument);
    inDirective_ = false;
    const int narrows = placed.directive.on ? 1 : 0;
    narrowed_ += narrows;
    visit(placed.body);
    narrowed_ -= narrows;
  }

  /// `sizeof` gives the global size.
  void visitUnevaluated(const clang::Expr* operand) {
    forEach<clang::DeclRefExpr>(operand, [&](const clang::DeclRefExpr* name) {
      const DistributedArray* array = mapping_.find(variableOf(name));
      if (array == nullptr || (inDirective_ && operand->getType()->isConstantSizeType())) return;
      unit_.reporter.attempt([&] {
        if (inDirective_)
          throw unsupported(at(name), "the size of a variable-length distributed array in a directive");
        unit_.source.replaceName(name->getLocation(), shapeOf(*array));
      });
    });
  }

  void check(const DistributedArray& array, const Subscripted& use) {
    const std::string name = nameOf(array.variable);
    const auto isWhole = std::mem_fn(&DistributedArray::Axis::isWhole);
    if (function_ == nullptr)
      throw UserError{at(use.base), fmt::format("the distributed array '{}' has no fixed address", name)};
    if (!llvm::all_of(llvm::drop_begin(array.axes, use.subscripts.size()), isWhole))
      throw unsupported(at(use.base),
                        fmt::format("using '{}' without a subscript for each distributed dimension", name));
    if (array.variable->isLocalVarDecl()) {
      const Placed& completion = array.completion();
      if (unit_.isBefore(at(use.base), completion.directive.where) ||
          !unit_.isWithin(at(use.base), completion.block))
        throw unsupported(at(use.base),
                          fmt::format("using '{}' before its '{}' or outside that directive's block", name,
                                      completion.directive.name));
    } else if (aliased_.insert(&array).second) {
      unit_.entries[function_] += "\n " + aliasOf(array);
    }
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
  bool inDirective_ = false;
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
    Uses(unit, mapping, function).visit(function->getBody());
  for (const clang::Decl* declaration : unit.context.getTranslationUnitDecl()->decls())
    if (const auto* variable = dyn_cast<clang::VarDecl>(declaration))
      Uses(unit, mapping, nullptr).visit(variable->getInit());
}

}  // namespace xmp
