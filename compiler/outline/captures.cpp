#include "outline/captures.h"

#include "frontend/file_names.h"
#include "frontend/standard_types.h"
#include "outline/order.h"
#include "sema/privates.h"
#include "sema/spawns.h"
#include "sema/update.h"

namespace xmp::outline {
namespace {

using Sharing = general::Outline::Variable::Sharing;

bool isAssignedIn(const Program& program, const clang::Stmt* code, const clang::ValueDecl* variable) {
  if (code == nullptr) return false;
  if (const Placed* placed = program.placedAt(code);
      placed != nullptr && placed->directive.kind == Directive::Kind::Atomic) {
    const std::optional<Update> update = plainUpdateOf(program.context, placed->body);
    return update && update->captured != nullptr && variableOf(update->captured) == variable;
  }
  return (assignedBy(code) != nullptr && isa<clang::DeclRefExpr>(assignedBy(code)->IgnoreParens()) &&
          variableOf(assignedBy(code)) == variable) ||
         llvm::any_of(partsOf(code),
                      [&](const clang::Stmt* part) { return isAssignedIn(program, part, variable); });
}

class Captures {
 public:
  Captures(const Program& program, const Loop& loop, const OtherUses& others)
      : program_(program), loop_(loop), others_(others), result_{loop, {}} {}

  OutlinedLoop run(const std::vector<Element>& elements) {
    const clang::VarDecl* index = loop_.nest.front().index;
    add(index, index->getType());
    for (const Element& element : elements) {
      result_.arrays.try_emplace(declarationOf(element.use.base), element);
      add(declarationOf(element.use.base), context_.VoidPtrTy);
      for (const clang::Expr* part = element.whole; part != nullptr;
           part = isa<clang::ArraySubscriptExpr>(part)
                      ? llvm::cast<clang::ArraySubscriptExpr>(part)->getBase()
                  : part != element.use.base ? llvm::cast<clang::Expr>(*part->child_begin())
                                             : nullptr)
        translated_.insert(part);
    }
    for (const auto* items : {&directive_.privates, &directive_.firstPrivates, &directive_.lastPrivates})
      for (const Item& item : *items) addItem(item);
    for (const auto& [item, reduced] : llvm::zip(directive_.reductions, loop_.reductions)) {
      addItem(item.item);
      result_.outline.reductions.push_back(reductionOf(item.item, reduced));
    }
    scan(body_);
    for (size_t number = 0; number < result_.variables.size(); ++number)
      result_.outline.variables.push_back(describe(number));
    return std::move(result_);
  }

 private:
  bool isOutside(const clang::Decl* declaration) const { return !isWithin(context_, at(declaration), body_); }

  void add(const clang::ValueDecl* variable, clang::QualType type) {
    if (llvm::is_contained(result_.variables, variable)) return;
    result_.variables.push_back(variable);
    result_.types.push_back(type);
    scanType(type);
  }

  void addItem(const Item& item) {
    const clang::Expr* object = placed_[item.object];
    if (const clang::VarDecl* variable = variableOf(object);
        variable != nullptr &&
        !llvm::any_of(directive_.reductions, [&](const ReductionItem& each) { return &each.item == &item; }))
      add(variable, object->getType());
    scan(object);
    for (const Subscript& section :
         llvm::ArrayRef(item.sections).take_front(std::min<size_t>(item.sections.size(), 1)))
      for (const auto& part : {section.first, section.second})
        if (part) scan(placed_[*part]);
  }

  void scanType(clang::QualType type) {
    for (type = type.getCanonicalType(); type->isVariablyModifiedType() && !type->isFunctionType();) {
      const clang::VariableArrayType* array = context_.getAsVariableArrayType(type);
      type = type->isArrayType() ? context_.getAsArrayType(type)->getElementType() : type->getPointeeType();
      if (array == nullptr || isWithin(context_, at(array->getSizeExpr()), body_) ||
          llvm::is_contained(result_.arrayTypes, array))
        continue;
      forEach<clang::Expr>(array->getSizeExpr(), [&](const clang::Expr* each) {
        const auto [all, reads] = isa<clang::DeclRefExpr>(each)
                                      ? mentionsOf(placed_.function->getBody(), variableOf(each))
                                      : std::pair(0, 0);
        if (isa<clang::CallExpr, clang::MemberExpr, clang::ArraySubscriptExpr>(each) ||
            (all != reads && !each->getType().isConstQualified()))
          throw NotAKernel{
              at(each),
              "an array's length may have changed since its declaration; give that a 'const' variable"};
      });
      result_.arrayTypes.push_back(array);
      scan(array->getSizeExpr());
    }
  }

  void scan(const clang::Stmt* code) {
    forEach<clang::Expr>(code, [&](const clang::Expr* each) {
      if (translated_.contains(each)) return;
      scanType(each->getType());
      if (const auto* size = dyn_cast<clang::UnaryExprOrTypeTraitExpr>(each))
        scanType(size->getTypeOfArgument());
      if (isa<clang::CXXThisExpr>(each) && !isInDefault(each)) add(nullptr, each->getType());
      if (const auto* copy = dyn_cast<clang::ArrayInitLoopExpr>(each);
          copy != nullptr && variableOf(copy->getCommonExpr()->getSourceExpr()) != nullptr)
        throw NotAKernel{at(each), "a lambda in it copies an array; capture that by reference"};
      const auto* name = dyn_cast<clang::DeclRefExpr>(each);
      if (name == nullptr || name->isNonOdrUse() == clang::NOUR_Constant ||
          !isa<clang::VarDecl, clang::BindingDecl>(name->getDecl()) || !isOutside(name->getDecl()))
        return;
      const clang::VarDecl* variable = variableOf(name);
      if (variable != nullptr && variable->getTLSKind() != clang::VarDecl::TLS_None)
        throw NotAKernel{at(each), fmt::format("'{}' is thread-local", nameOf(variable))};
      // The kernel finds what is at file scope by its symbol.
      if (isParameter(name->getDecl()) || isAssignedIn(program_, body_, variable))
        add(declarationOf(name), name->getType());
    });
  }

  /// A member's default has a `this` of its own.
  bool isInDefault(const clang::Expr* self) const {
    return !isWithin(context_, at(self), placed_.function->getBody()) &&
           self->getExprLoc() != decode(directive_.where);
  }

  static bool isParameter(const clang::ValueDecl* declaration) {
    const auto* variable = dyn_cast_or_null<clang::VarDecl>(declaration);
    return variable == nullptr || variable->hasLocalStorage() || variable->isStaticLocal();
  }

  const Item* itemFor(const std::vector<Item>& items, const clang::ValueDecl* variable) const {
    const auto found = llvm::find_if(items, [&](const Item& item) {
      return variable != nullptr && variableOf(placed_[item.object]) == variable;
    });
    return found != items.end() ? &*found : nullptr;
  }

  Sharing sharingOf(const clang::ValueDecl* declaration, clang::QualType type) const {
    if (declaration == nullptr || result_.arrays.contains(declaration)) return Sharing::Copied;
    if (declaration == loop_.nest.front().index) return Sharing::Index;
    const bool isSmall = isParameter(declaration) && type->isScalarType() && !type->isAnyComplexType() &&
                         !type->isMemberPointerType() && bytesOf(context_, type) <= 8 &&
                         !type.isVolatileQualified();
    const Item* own = itemFor(directive_.privates, declaration);
    if (itemFor(directive_.firstPrivates, declaration) != nullptr ||
        (own != nullptr &&
         ((type->isPointerType() && !own->sections.empty()) || needsItsValue(placed_, *own))))
      return isSmall && itemFor(directive_.lastPrivates, declaration) == nullptr ? Sharing::Copied
                                                                                 : Sharing::FirstPrivate;
    if (own != nullptr || itemFor(directive_.lastPrivates, declaration) != nullptr) return Sharing::Private;
    const auto [all, reads] = mentionsOf(body_, declaration);
    return isSmall && all == reads && (type->isPointerType() || !isReduced(declaration)) ? Sharing::Copied
                                                                                         : Sharing::Shared;
  }

  bool isReduced(const clang::ValueDecl* declaration) const {
    return llvm::any_of(loop_.reductions, [&](const Reduced& each) {
      const clang::Expr* object = each.storage.object.expr;
      while (takenFrom(object) != nullptr) object = takenFrom(object);
      return declarationOf(object) == declaration;
    });
  }

  general::Outline::Variable describe(size_t number) const {
    const clang::ValueDecl* declaration = result_.variables[number];
    const clang::QualType type = result_.types[number];
    const auto* variable = dyn_cast_or_null<clang::VarDecl>(declaration);
    general::Outline::Variable made{declaration != nullptr ? nameOf(declaration) : "this",
                                    sharingOf(declaration, type),
                                    isParameter(declaration) || result_.arrays.contains(declaration)};
    if (!type->isIncompleteType() && type->isConstantSizeType()) made.bytes = bytesOf(context_, type);
    made.isPointer = type->isPointerType();
    made.isArray = plainType(context_, type)->isArrayType();
    made.isPart = declaration != nullptr && !made.isArray &&
                  (variable == nullptr || variable->getType()->isReferenceType());
    made.isReduced = declaration != nullptr && isReduced(declaration);
    if (made.sharing != Sharing::Shared && made.sharing != Sharing::Copied &&
        !type.isTriviallyCopyableType(context_))
      throw NotAKernel{
          directive_.where,
          fmt::format("'{}' cannot be copied as bytes, so it cannot be private; declare it in the loop",
                      made.name)};
    const bool mayBeCopied = made.sharing == Sharing::Shared && !made.isReduced && !type.isConstQualified();
    made.isOnlyInLoop = mayBeCopied && variable != nullptr && variable->isLocalVarDecl() &&
                        variable->hasLocalStorage() && !variable->hasInit() &&
                        !variable->getType()->isReferenceType() &&
                        mentionsOf(body_, variable) == mentionsOf(placed_.function->getBody(), variable);
    made.keepsLast =
        itemFor(directive_.lastPrivates, declaration) != nullptr && made.sharing != Sharing::Index;
    // What a reference or a lambda's capture names lives on elsewhere.
    const bool isOwn =
        variable != nullptr && !variable->getType()->isReferenceType() &&
        (variable->isFileVarDecl() || variable->getParentFunctionOrMethod() == placed_.function);
    if (mayBeCopied && !made.isArray) made.keepsLast = !isOwn || others_.mayReadLater(variable);
    if (mayBeCopied && !made.keepsLast && isAssignedIn(program_, body_, declaration))
      made.sharing = Sharing::Temporary;
    // OpenMP and OpenACC define such a pointer to lead to the original.
    made.mayBeAliased =
        variable != nullptr && made.sharing != Sharing::Copied && made.bytes > 0 && !directive_.isImplied() &&
        (others_.keepAddress(variable) || variable->getType()->isReferenceType() ||
         (made.keepsLast && (!isOwn || (variable->hasGlobalStorage() && variable->isExternallyVisible()))));
    made.hasWord =
        made.isParameter && (made.keepsLast || made.mayBeAliased || made.sharing == Sharing::Shared ||
                             made.sharing == Sharing::Copied || made.sharing == Sharing::FirstPrivate);
    if (made.hasWord && variable != nullptr &&
        (variable->isParameterPack() || (variable->getStorageClass() == clang::SC_Register &&
                                         !program_.isCxx && made.sharing != Sharing::Copied)))
      throw NotAKernel{at(variable),
                       fmt::format("it needs the address of '{}', which is declared 'register'", made.name)};
    return made;
  }

  general::Outline::Reduction reductionOf(const Item& item, const Reduced& reduced) const {
    const Storage& storage = reduced.storage;
    const clang::Expr* object = storage.object.expr;
    const clang::QualType type = object->getType();
    const bool isIndirect =
        type->isPointerType() || (storage.isContainer && !plainType(context_, type)->isArrayType());
    return {
        item.name(),
        runtimeTypeOf(context_, storage.element),
        reduced.op,
        isIndirect || (variableOf(object) != nullptr && !storage.isScalar()) || !type->isConstantSizeType()
            ? -1
            : bytesOf(context_, type),
        !storage.isScalar(),
        storage.section || isa<clang::ArraySubscriptExpr>(object->IgnoreParens())};
  }

  const Program& program_;
  const Loop& loop_;
  const OtherUses& others_;
  const Placed& placed_ = loop_.placed;
  const Directive& directive_ = placed_.directive;
  const clang::ASTContext& context_ = placed_.context;
  const clang::Stmt* body_ = loop_.nest.front().statement->getBody();
  std::set<const clang::Expr*> translated_;  ///< The parts of elements that the kernel does not evaluate.
  OutlinedLoop result_;
};

/// A private copy holds a pointer's section, or all that an array's type tells of.
void requireWithinCopy(const Placed& placed, const Item& item) {
  const clang::Expr* object = placed[item.object];
  const Subscript& section = item.sections.front();
  if (const auto* array = placed.context.getAsConstantArrayType(object->getType());
      array != nullptr && array->getSExtSize() <= 1 && isa<clang::MemberExpr>(object->IgnoreParens()))
    throw NotAKernel{section.where, "this private section may go past the end of its struct"};
  if (!object->getType()->isPointerType()) return;
  const long first = section.first ? placed.integerValue(*section.first).value_or(-XMP_RT_FAR) : 0;
  const std::optional<long> length =
      section.second && first >= 0 ? placed.integerValue(*section.second) : std::nullopt;
  forEach<clang::ArraySubscriptExpr>(placed.body, [&](const clang::ArraySubscriptExpr* each) {
    const std::optional<long> index = constantOf(placed.context, each->getIdx());
    if (index && declarationOf(each->getBase()) == declarationOf(object) &&
        (*index < first || (length && *index >= first + *length)))
      throw NotAKernel{at(each), "this element lies outside the private section"};
  });
}

void requirePlainNest(const Program& program, const Loop& loop) {
  const Placed& placed = loop.placed;
  const Directive& directive = placed.directive;
  const auto refuse = [&](const char* what) {
    throw NotAKernel{directive.where, fmt::format("only a simpler loop can have {}", what)};
  };
  if (loop.plainReductions() < loop.reductions.size()) refuse("a reduction with locations");
  if (directive.reshaping || directive.byTasks || loop.nest.front().isCyclic ||
      llvm::any_of(llvm::drop_begin(loop.nest), [](const NestLoop& each) { return each.axis >= 0; }))
    refuse("this 'on' clause");
  if (findSpawn(program, placed.body) != nullptr) refuse("'device spawn'");
  if (placed.isConcurrent && !directive.isOffered()) refuse("an OpenMP construct around it");
  for (const Item& item : llvm::concat<const Item>(directive.privates, directive.firstPrivates))
    if (!item.sections.empty()) requireWithinCopy(placed, item);
  for (const auto* items : {&directive.privates, &directive.firstPrivates, &directive.lastPrivates})
    for (const Item& item : *items)
      if (const clang::Expr* object = placed[item.object]; variableOf(object) == nullptr) {
        const auto* field = dyn_cast_or_null<clang::FieldDecl>(declarationOf(object));
        if (items == &directive.lastPrivates) refuse("a member in a 'lastprivate' clause");
        if (field == nullptr || field->isBitField() || field->getType()->isIncompleteType() ||
            field->getType()->isReferenceType() || !field->getType().isTriviallyCopyableType(placed.context))
          refuse("such a member in a 'private' clause");
      }
}

}  // namespace

OutlinedLoop capturesOf(const Program& program, const Mapping& mapping, const Loop& loop,
                        const OtherUses& others) {
  const Placed& placed = loop.placed;
  requirePlainNest(program, loop);
  if (const std::string what = disagreementIn(placed.context, placed.body); !what.empty())
    throw NotAKernel{placed.directive.where, "it " + what};
  OutlinedLoop outlined = Captures(program, loop, others).run(elementsIn(mapping, placed));
  general::Outline& outline = outlined.outline;
  const clang::PresumedLoc place =
      placed.context.getSourceManager().getPresumedLoc(decode(placed.directive.where));
  outline.file = recordedFileOf(placed.context, place);
  outline.line = place.getLine();
  outline.step = loop.nest.front().constantStep.value_or(0);
  outline.threadSafe = placed.directive.threadSafe;
  outline.isInTry = contains(placed.function->getBody(), [&](const clang::Stmt* each) {
    return isa<clang::CXXTryStmt>(each) && isWithin(placed.context, placed.directive.where,
                                                    llvm::cast<clang::CXXTryStmt>(each)->getTryBlock());
  });
  outline.isDivided = placed.directive.on.has_value();
  outline.isImplied = placed.directive.isImplied();
  outline.allowsRaces = outline.isImplied && !placed.directive.hasOrderedChunks;
  outline.onCpuOnly = placed.directive.onCpuOnly;
  return outlined;
}

}  // namespace xmp::outline
