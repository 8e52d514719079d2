#include "rewrite/arrays/declarations.h"

#include <clang/AST/TypeLoc.h>

#include "frontend/standard_types.h"
#include "rewrite/spaces.h"
#include "sema/start_up.h"

namespace xmp {
namespace {

using namespace host;

Long declaredExtentOf(const DistributedArray& array, size_t axis) {
  const DistributedArray::Axis& own = array.axes[axis];
  switch (own.measure) {
    case DistributedArray::Axis::Measure::Constant: return own.extent.value();
    case DistributedArray::Axis::Measure::ByType:
      return extentOf(array.isOwned() ? shapeOf(array) : word(array.spelling), axis);
    case DistributedArray::Axis::Measure::AsWritten: return as<long>(original(own.writtenExtent));
    default: return kAbsent;
  }
}

Code allocationOf(const DistributedArray& array, Editor& editor) {
  const Code name = word(nameOf(array.declaration));
  const Placed& placed = array.completion();
  const Descriptor descriptor = variableOf(array);
  const bool isExported = array.isOwned() && array.declaration->hasExternalFormalLinkage();
  if (!array.isLocal())
    editor.printer.addToPrologue(
        declare(descriptor, {}, {isExported ? Traits::Linkage::Weak : Traits::Linkage::Static}));
  // The file that defines it knows its size.
  if (array.isOwned() && declaredExtentOf(array, 0) == kAbsent) return {};

  std::vector<Typed<xmp_rt_alignment>> axes;
  for (const DistributedArray::Axis& axis : array.axes)
    axes.push_back(record<xmp_rt_alignment>(
        MEMBER(extent) = declaredExtentOf(array, axes.size()), MEMBER(template_axis) = axis.templateAxis,
        MEMBER(offset) = integerOr(axis.givenOffset, 0), MEMBER(full_shadow) = axis.fullShadow,
        MEMBER(shadow_below) = integerOr(axis.givenBelow, 0),
        MEMBER(shadow_above) = integerOr(axis.givenAbove, 0)));
  const Long elementBytes = array.isLocal() && placed.isShared
                                ? sizeOf(firstElement(array.isOwned() ? shapeOf(array) : name, axes.size()))
                                : bytesOf(placed.context, array.element);
  const Site site = siteOf(*array.alignment);
  const auto align = array.isOwned() ? RT(xmp_rt_align) : RT(xmp_rt_align_pointer);
  Codes code{align(site, labelOf(array.declaration), address(descriptor), variableOf(*array.with),
                   elementBytes, axes.size(), list(axes))};
  // It counts as used.
  if (array.isOwned() && !isExported &&
      array.declaration->getDeclContext()->getRedeclContext()->Encloses(placed.scope) &&
      (array.isLocal() || placed.function == array.scope))
    code.push_back(as<void>(prefix("sizeof ", address(word(shapeName(array.declaration))))));
  if (!array.isLocal()) return sequence(code);
  if (isa<clang::ParmVarDecl>(array.declaration))
    code.push_back(RT(xmp_rt_check_argument)(site, descriptor, as<long>(name)));
  const bool isStatic = array.isOwned() && llvm::cast<clang::VarDecl>(array.declaration)->isStaticLocal();
  return sequence(
      {declare(descriptor, nullptr,
               isStatic ? Traits{Traits::Linkage::Static} : Traits{.cleanup = RT(xmp_rt_free_array)}),
       sequence(code), isAliased(array) ? aliasOf(array) : Code()});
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

void removeStorage(const clang::ASTContext& context, Source& source, const DistributedArray& array) {
  for (const clang::VarDecl* declaration : llvm::cast<clang::VarDecl>(array.declaration)->redecls()) {
    const clang::SourceRange name(declaration->getQualifier() != nullptr
                                      ? declaration->getQualifierLoc().getBeginLoc()
                                      : declaration->getLocation(),
                                  declaration->getLocation());
    const std::string qualifier = declaration->getQualifier() != nullptr
                                      ? source.originalText(declaration->getQualifierLoc().getSourceRange())
                                      : "";
    source.replace(name, "(*" + qualifier + shapeName(array.declaration) + ")");
    for (const clang::ArrayTypeLoc brackets : bracketsOf(declaration)) {
      const clang::Expr* extent = writtenExtent(brackets);
      if (extent != brackets.getSizeExpr() && !extent->isIntegerConstantExpr(context))
        source.replace(brackets.getBracketsRange(),
                       fmt::format("[{}]", constantOf(context, extent).value_or(1)));
    }
    const clang::Expr* init = declaration->getInit();
    if (init == nullptr) continue;
    if (!isAllZero(context, init) || declaration->getTypeSourceInfo()->getType()->isIncompleteArrayType())
      throw unsupported(
          at(init),
          "an initialiser, or a constructor, that gives a distributed array other values than zero");
    if (isa<clang::InitListExpr>(init->IgnoreImplicit())) source.replace(init->getSourceRange(), "{0}");
  }
}

std::string roomName(const clang::FieldDecl* field) { return "xmp__shadow_" + nameOf(field); }

/// A node holds a part of the member, so only zeros mean the same as in the serial program.
void checkInitialisers(const Program& program, const clang::FieldDecl* field) {
  const auto check = [&](const clang::Expr* init, const char* what) {
    if (init != nullptr && !isAllZero(program.context, init)) throw unsupported(at(init), what);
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
  llvm::for_each(program.initialisers, checkLists);
  for (const clang::FunctionDecl* function : program.functions) {
    checkLists(function->getBody());
    if (const auto* constructor = dyn_cast<clang::CXXConstructorDecl>(function))
      for (const clang::CXXCtorInitializer* each : constructor->inits())
        each->getMember() == field ? check(each->getInit(), kValues) : checkLists(each->getInit());
  }
}

/// On few nodes, a part with its shadows is larger than the whole array. Clang must see the room that is
/// added, since offsets and sizes are taken from it.
void makeRoom(const Program& program, Source& source, const DistributedArray& array) {
  long declared = 1;
  long needed = 1;
  for (const DistributedArray::Axis& axis : array.axes) {
    if (!axis.extent) throw unsupported(at(array.declaration), "mapping a flexible array member");
    declared *= *axis.extent;
    needed *= *axis.extent + axis.below.value() + axis.above.value();
  }
  const auto* field = llvm::cast<clang::FieldDecl>(array.declaration);
  checkInitialisers(program, field);
  const auto isRoom = [&](const clang::FieldDecl* each) { return identifierOf(each) == roomName(field); };
  if (needed == declared || llvm::any_of(field->getParent()->fields(), isRoom)) return;
  source.respellAfter(field->getSourceRange().getEnd(),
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
  if (const auto* text = dyn_cast<clang::StringLiteral>(init); text != nullptr)
    return text->getBytes().find_first_not_of('\0') == llvm::StringRef::npos;
  if (isa<clang::ImplicitValueInitExpr>(init)) return true;
  clang::Expr::EvalResult known;
  bool value = true;
  if (!init->EvaluateAsBooleanCondition(value, context) || value || !init->EvaluateAsRValue(known, context))
    return false;
  // A negative zero has a bit set.
  if (known.Val.isComplexFloat())
    return known.Val.getComplexFloatReal().isPosZero() && known.Val.getComplexFloatImag().isPosZero();
  return !known.Val.isFloat() || known.Val.getFloat().isPosZero();
}

bool isAliased(const DistributedArray& array) {
  const clang::ASTContext& context = array.declaration->getASTContext();
  // Until xmp_init, there is no array for a function's first line to point to.
  return !context.getLangOpts().CPlusPlus && array.isOwned() && !array.isLate() &&
         (array.isLocal() || !isReferenced(context, "xmp_init")) &&
         llvm::none_of(array.declaration->redecls(), std::mem_fn(&clang::Decl::isLocalExternDecl));
}

Code withStoredRows(Code declarator, const DistributedArray& array, const Descriptor& descriptor) {
  for (size_t axis = 1; axis < array.movedRank(); ++axis)
    declarator = subscript(declarator, descriptor[MEMBER(extent)][axis]);
  return declarator;
}

Code aliasOf(const DistributedArray& array) {
  const Code pointer = prefix("*const ", word(nameOf(array.declaration)));
  return declare(typeOf(firstElement(shapeOf(array), array.movedRank())),
                 withStoredRows(pointer, array, variableOf(array)), variableOf(array)[MEMBER(origin)],
                 {.mayBeUnused = true});
}

void guardWaitingArrays(const Program& program, const Mapping& mapping, const Placed* firstLate,
                        Editor& editor) {
  // A function may call xmp_init before it uses them.
  if (firstLate == nullptr || isReferenced(program.context, "xmp_init")) return;
  for (const clang::FunctionDecl* function : program.functions) {
    if (function->isMain() || !isEditable(function)) continue;
    llvm::MapVector<const DistributedArray*, Location> used;
    forEach<clang::Expr>(function->getBody(), [&](const clang::Expr* each) {
      const DistributedArray* array = mapping.find(each);
      if (array != nullptr && array->scope == nullptr &&
          (array->completion().function != nullptr || !isEarly(array->completion(), firstLate)))
        used.insert({array, at(each)});
    });
    for (const auto& [array, where] : used)
      editor.atEntry(function,
                     ifThen(prefix("!", variableOf(*array)),
                            RT(xmp_rt_used_early)(pointerToTemporary(placeOf(program.context, where)),
                                                  labelOf(array->declaration))));
  }
}

void rewriteDeclarations(const Program& program, const Mapping& mapping, const Placed* firstLate,
                         Editor& editor) {
  std::map<const Placed*, Codes> allocations;
  Codes promoted;
  for (const DistributedArray& array : mapping.arrays())
    editor.within(array.scope, [&] {
      (array.scope == array.completion().function ? allocations[&array.completion()] : promoted)
          .push_back(allocationOf(array, editor));
      if (mapping.firstOf(array.declaration) != &array) return;
      if (array.isOwned()) removeStorage(program.context, editor.source, array);
      if (array.kind == DistributedArray::Kind::Member) makeRoom(program, editor.source, array);
    });
  llvm::MapVector<std::pair<const clang::Stmt*, const clang::FunctionDecl*>, Codes> hoisted;
  for (const Placed& placed : program.directives) {
    if (!placed.directive.isDeclarative()) continue;
    Codes spaces;
    for (const SpaceDeclaration& each : mapping.spacesOf(placed)) spaces.push_back(codeOf(placed, each));
    Code code = sequence({sequence(spaces), sequence(allocations[&placed])});
    if (const clang::Stmt* target = mapping.hoistedBefore(placed))
      hoisted[{target, placed.function}].push_back(std::exchange(code, {}));
    editor.within(placed.function, [&] {
      editor.replaceDirective(placed, placed.function != nullptr ? sequence({line(";"), code})
                                      : code ? editor.startingWith(placed, code, isEarly(placed, firstLate))
                                             : code);
    });
  }
  for (const auto& entry : hoisted)
    editor.within(entry.first.second,
                  [&] { editor.wrap(entry.first.first, sequence({sequence(entry.second), hole()})); });
  editor.atStart(sequence(promoted), firstLate == nullptr);
}

}  // namespace xmp
