#include "host/arrays.h"

#include <clang/AST/TypeLoc.h>

#include "frontend/standard_types.h"

namespace xmp {
namespace {

std::string allocationOf(Unit& unit, const DistributedArray& array) {
  const std::string name = nameOf(array.declaration);
  const Placed& placed = array.completion();
  const bool isLocal = array.isLocal();
  const auto* variable = dyn_cast<clang::VarDecl>(array.declaration);
  if (!isLocal)
    unit.declare(fmt::format(
        "{} xmp_rt_array *{};",
        array.isOwned() && variable->hasExternalFormalLinkage() ? "__attribute__((weak))" : "static",
        array.descriptor));
  // The file that defines it knows its size.
  if (array.isOwned() && array.axes[0].extentText == "XMP_RT_ABSENT") return "";

  std::vector<std::string> axes;
  for (const auto& axis : array.axes)
    axes.push_back(fmt::format("{{{}, {}, {}, {:d}, {}, {}}}", axis.extentText, axis.templateAxis,
                               axis.offsetText, axis.fullShadow, axis.belowText, axis.aboveText));
  const std::string elementBytes =
      isLocal && unit.isShared(placed.function)
          ? "sizeof " + firstElement(array.isOwned() ? shapeOf(array) : name, axes.size())
          : std::to_string(unit.context.getTypeSizeInChars(array.element).getQuantity());
  const std::string site = unit.siteOf(*array.alignment);
  std::string text =
      fmt::format("\n  xmp_rt_align{}({}, {}, &{}, {}, {}, {}, {});", array.isOwned() ? "" : "_pointer", site,
                  unit.labelOf(array.declaration), array.descriptor, array.with->variable, elementBytes,
                  axes.size(), unit.list("xmp_rt_alignment", axes));
  // It counts as used.
  if (array.isOwned() && !variable->hasExternalFormalLinkage() &&
      variable->getDeclContext()->getRedeclContext()->Encloses(placed.scope) &&
      (isLocal || placed.function == array.scope))
    text += fmt::format(" (void)sizeof &{};", shapeName(array));
  if (!isLocal) return text;
  if (isa<clang::ParmVarDecl>(array.declaration))
    text += fmt::format(" xmp_rt_check_argument({}, {}, (long){});", site, array.descriptor, name);
  if (isAliased(unit, array)) text += "\n " + aliasOf(array);

  return fmt::format(
      "\n  {} xmp_rt_array *{} = 0;{}",
      array.isOwned() && variable->isStaticLocal() ? "static" : "__attribute__((cleanup(xmp_rt_free_array)))",
      array.descriptor, text);
}

/// Whether a constructor does no more than give members zeros.
bool constructsZeros(const clang::ASTContext& context, const clang::CXXConstructExpr* made) {
  const clang::FunctionDecl* definition = nullptr;
  const auto* body = dyn_cast_or_null<clang::CompoundStmt>(made->getConstructor()->getBody(definition));
  const auto isZero = [&](const clang::Expr* each) {
    const auto* parameter = dyn_cast_or_null<clang::ParmVarDecl>(variableOf(each));
    return isAllZero(context, parameter != nullptr ? made->getArg(parameter->getFunctionScopeIndex()) : each);
  };
  if (made->getConstructor()->isTrivial() ||
      standardName(context.getBaseElementType(made->getType())) == "complex")
    return llvm::all_of(made->arguments(), isZero);
  return body != nullptr && body->body_empty() &&
         llvm::all_of(llvm::cast<clang::CXXConstructorDecl>(definition)->inits(),
                      [&](const clang::CXXCtorInitializer* each) { return isZero(each->getInit()); });
}

void removeStorage(Unit& unit, const DistributedArray& array) {
  for (const clang::VarDecl* declaration : llvm::cast<clang::VarDecl>(array.declaration)->redecls()) {
    const clang::SourceRange name(declaration->getQualifier() != nullptr
                                      ? declaration->getQualifierLoc().getBeginLoc()
                                      : declaration->getLocation(),
                                  declaration->getLocation());
    const std::string qualifier =
        declaration->getQualifier() != nullptr
            ? unit.source.originalText(declaration->getQualifierLoc().getSourceRange())
            : "";
    unit.source.replace(name, "(*" + qualifier + shapeName(array) + ")");
    for (const clang::ArrayTypeLoc brackets : bracketsOf(declaration)) {
      const clang::Expr* extent = writtenExtent(brackets);
      if (extent != brackets.getSizeExpr() && !extent->isIntegerConstantExpr(unit.context))
        unit.source.replace(brackets.getBracketsRange(),
                            fmt::format("[{}]", constantOf(unit.context, extent).value_or(1)));
    }
    const clang::Expr* init = declaration->getInit();
    if (init == nullptr) continue;
    if (!isAllZero(unit.context, init) ||
        declaration->getTypeSourceInfo()->getType()->isIncompleteArrayType())
      throw unsupported(
          at(init),
          "an initialiser, or a constructor, that gives a distributed array other values than zero");
    if (isa<clang::InitListExpr>(init->IgnoreImplicit())) unit.source.replace(init->getSourceRange(), "{0}");
  }
}

std::string roomName(const clang::FieldDecl* field) { return "xmp__shadow_" + nameOf(field); }

/// A node holds a part of the member, so only zeros mean the same as in the serial program.
void checkInitialisers(const Unit& unit, const clang::FieldDecl* field) {
  const auto check = [&](const clang::Expr* init, const char* what) {
    if (init != nullptr && !isAllZero(unit.context, init)) throw unsupported(at(init), what);
  };
  const char* kValues = "an initialiser that gives a distributed member other values than zero";
  const auto checkLists = [&](const clang::Stmt* code) {
    forEach<clang::InitListExpr>(code, [&](const clang::InitListExpr* list) {
      if (list->getType()->getAsRecordDecl() != field->getParent()) return;
      const auto* derived = dyn_cast<clang::CXXRecordDecl>(field->getParent());
      unsigned position = derived != nullptr ? derived->getNumBases() : 0;
      for (const clang::FieldDecl* each : field->getParent()->fields()) {
        if (each->isUnnamedBitField() || position >= list->getNumInits()) continue;
        const clang::Expr* init = list->getInit(position++);
        if (each == field) check(init, kValues);
        if (identifierOf(each) == roomName(field) && !isa<clang::ImplicitValueInitExpr>(init))
          throw unsupported(at(init), "an initialiser by position after a distributed member with a shadow");
      }
    });
  };
  check(field->getInClassInitializer(), kValues);
  llvm::for_each(unit.initialisers, checkLists);
  for (const clang::FunctionDecl* function : unit.functions) {
    checkLists(function->getBody());
    if (const auto* constructor = dyn_cast<clang::CXXConstructorDecl>(function))
      for (const clang::CXXCtorInitializer* each : constructor->inits())
        each->getMember() == field ? check(each->getInit(), kValues) : checkLists(each->getInit());
  }
}

/// On few nodes, a part with its shadows is larger than the whole array. Clang must see the room that is
/// added, since offsets and sizes are taken from it.
void makeRoom(Unit& unit, const DistributedArray& array) {
  long declared = 1;
  long needed = 1;
  for (const DistributedArray::Axis& axis : array.axes) {
    if (!axis.extent) throw unsupported(at(array.declaration), "mapping a flexible array member");
    declared *= *axis.extent;
    needed *= *axis.extent + axis.below.value() + axis.above.value();
  }
  const auto* field = llvm::cast<clang::FieldDecl>(array.declaration);
  checkInitialisers(unit, field);
  const auto isRoom = [&](const clang::FieldDecl* each) { return identifierOf(each) == roomName(field); };
  if (needed == declared || llvm::any_of(field->getParent()->fields(), isRoom)) return;
  unit.source.respellAfter(field->getSourceRange().getEnd(),
                           fmt::format(", {}[{}]", roomName(field), needed - declared));
}

}  // namespace

bool isAllZero(const clang::ASTContext& context, const clang::Expr* init) {
  init = unwrapped(init);
  if (const auto* given = dyn_cast<clang::CXXDefaultInitExpr>(init))
    return isAllZero(context, given->getExpr());
  if (const auto* list = dyn_cast<clang::InitListExpr>(init))
    return llvm::all_of(partsOf(list), [&](const clang::Stmt* each) {
      return each == nullptr || isAllZero(context, llvm::cast<clang::Expr>(each));
    });
  if (const auto* made = dyn_cast<clang::CXXConstructExpr>(init)) return constructsZeros(context, made);
  bool value = true;
  return isa<clang::ImplicitValueInitExpr>(init) ||
         (init->EvaluateAsBooleanCondition(value, context) && !value);
}

bool isAliased(const Unit& unit, const DistributedArray& array) {
  // Until xmp_init, there is no array for a function's first line to point to.
  return !unit.isCxx && array.isOwned() && !array.isLate() &&
         (array.isLocal() || !isReferenced(unit.context, "xmp_init")) &&
         llvm::none_of(array.declaration->redecls(), std::mem_fn(&clang::Decl::isLocalExternDecl));
}

std::string aliasOf(const DistributedArray& array) {
  std::string inner;
  for (size_t axis = 1; axis < array.movedRank(); ++axis)
    inner += fmt::format("[{}->extent[{}]]", array.descriptor, axis);
  return fmt::format(" __typeof__({}) (*const {}){} __attribute__((unused)) = {}->origin;",
                     firstElement(shapeOf(array), array.movedRank()), nameOf(array.declaration), inner,
                     array.descriptor);
}

std::string descriptorText(Unit& unit, const DistributedArray& array) {
  return array.isLate()
             ? fmt::format("xmp_rt_aligned({}, {})", unit.labelOf(array.declaration), array.descriptor)
             : array.descriptor;
}

std::string boundText(Unit& unit, const DistributedArray& array, const std::string& pointer,
                      const std::string& site) {
  return array.isOwned() ? descriptorText(unit, array)
                         : fmt::format("xmp_rt_bind({}, {}, (long){})", site, array.descriptor, pointer);
}

void rewriteDeclarations(Unit& unit, const Mapping& mapping) {
  std::map<const Placed*, std::string> allocations;
  std::string promoted;
  for (const DistributedArray& array : mapping.arrays())
    unit.within(array.scope, [&] {
      (array.scope == array.completion().function ? allocations[&array.completion()] : promoted) +=
          allocationOf(unit, array);
      if (mapping.firstOf(array.declaration) != &array) return;
      if (array.isOwned()) removeStorage(unit, array);
      if (array.kind == DistributedArray::Kind::Member) makeRoom(unit, array);
    });

  std::map<const clang::Stmt*, std::pair<const clang::FunctionDecl*, std::string>> hoisted;
  for (const Placed& placed : unit.directives) {
    if (!placed.directive.isDeclarative()) continue;
    std::string code = mapping.codeOf(placed) + allocations[&placed];
    if (const clang::Stmt* target = mapping.hoistedBefore(placed))
      hoisted[target] = {placed.function, hoisted[target].second + std::exchange(code, "")};
    unit.within(placed.function, [&] {
      unit.source.replaceDirective(placed.directive, placed.function != nullptr ? "; " + code
                                                     : code.empty()             ? ""
                                                                                : unit.atStart(placed, code));
    });
  }
  for (const auto& [target, code] : hoisted)
    unit.within(code.first,
                [&, statement = target, &text = code.second] { unit.source.before(statement, text); });
  (unit.firstLate == nullptr ? unit.earlyStartUp : unit.startUp) += promoted;
}

}  // namespace xmp
