#include "analysis/temporaries.h"
#include <llvm/ADT/SetOperations.h>
#include <llvm/Support/SaveAndRestore.h>
#include "analysis/changes.h"
#include "frontend/standard_types.h"

namespace xmp {
namespace {

bool leadsElsewhere(clang::QualType type) {
  const std::optional<Container> container = containerOf(type);
  return container ? container->kind != Container::Kind::Array : type->isPointerType();
}

/// What an element, a member or a pointer's target is taken from, and by which subscript. Null for anything
/// else.
std::pair<const clang::Expr*, const clang::Expr*> stepOf(const clang::Expr* expr) {
  if (const auto* element = dyn_cast<clang::ArraySubscriptExpr>(expr))
    return {takenFrom(expr), element->getIdx()};
  if (const auto* unary = dyn_cast<clang::UnaryOperator>(expr);
      unary != nullptr && unary->getOpcode() == clang::UO_Deref)
    return {unary->getSubExpr()->IgnoreParenImpCasts(), nullptr};
  if (const std::optional<ContainerCall> call = containerCallOf(expr);
      call && call->subscript != nullptr && !call->object->getType()->isPointerType())
    return {call->object->IgnoreParenImpCasts(), call->subscript};
  return {takenFrom(expr), nullptr};
}

/// A container stands for its `data()`.
const clang::Expr* withoutData(const clang::Expr* expr) {
  expr = expr->IgnoreParenImpCasts();
  const std::optional<ContainerCall> call = containerCallOf(expr);
  return call && call->kind == ContainerCall::Kind::Data && !call->object->getType()->isPointerType()
             ? call->object->IgnoreParenImpCasts()
             : expr;
}

/// What `&object` names, or null.
const clang::Expr* addressedBy(const clang::Expr* pointer) {
  const auto* unary = dyn_cast<clang::UnaryOperator>(pointer->IgnoreParenImpCasts());
  return unary != nullptr && unary->getOpcode() == clang::UO_AddrOf ? unary->getSubExpr()->IgnoreParens()
                                                                    : nullptr;
}

/// The variable or the member in which a function of the C library leaves a result, through an argument. Null
/// for any other argument.
const clang::Expr* resultAt(const clang::CallExpr* call, unsigned position) {
  // The first and the last such argument.
  static const std::map<llvm::StringRef, std::pair<unsigned, unsigned>> kResults{
      {"frexp", {1, 1}},   {"frexpf", {1, 1}},   {"modf", {1, 1}},    {"modff", {1, 1}},
      {"remquo", {2, 2}},  {"sincos", {1, 2}},   {"sincosf", {1, 2}}, {"sscanf", {2, ~0U}},
      {"sprintf", {0, 0}}, {"snprintf", {0, 0}}, {"strcpy", {0, 0}},  {"strncpy", {0, 0}}};
  const auto known = kResults.find(identifierOf(calleeOf(call)));
  if (known == kResults.end() || position < known->second.first || position > known->second.second)
    return nullptr;
  const clang::Expr* argument = call->getArg(position)->IgnoreParenImpCasts();
  return argument->getType()->isConstantArrayType() ? argument : addressedBy(argument);
}

bool fillsMemory(const clang::CallExpr* call) {
  const llvm::StringRef name = identifierOf(calleeOf(call));
  return (name == "memset" || name == "memcpy" || name == "memmove") && call->getNumArgs() == 3;
}

}  // namespace

Temporaries::Temporaries(const Program& program, const Mapping& mapping, const Placed& placed,
                         const std::vector<NestLoop>& nest)
    : program_(program), mapping_(mapping), placed_(placed) {
  enter(nest.back().statement->getBody(), true);
}

bool Temporaries::isInvariant(const clang::VarDecl* variable) const {
  return (variable->isFileVarDecl() || variable->getParentFunctionOrMethod() == placed_.function) &&
         !isWithin(program_.context, at(variable), placed_.body) && variables.lookup(variable).all.empty() &&
         !contains(placed_.body,
                   [&](const clang::Stmt* each) { return variableOf(assignedBy(each)) == variable; });
}

bool Temporaries::isTemporary(const Writes& writes) const {
  return !writes.isExposed && !writes.hasCalls &&
         llvm::all_of(writes.subscripts, [&](const clang::VarDecl* each) { return isInvariant(each); });
}

void Temporaries::enter(const clang::Stmt* code, bool mayEdit) {
  if (!entered_.emplace(code, aliases_).second) return;
  const llvm::SaveAndRestore within(code_, code);
  // Directives need their statements in the forms that they have.
  const llvm::SaveAndRestore editable(mayEdit_, mayEdit && !contains(code, [&](const clang::Stmt* each) {
                                                  return isMarker(each) || program_.followsOpenMp(each);
                                                }));
  visit(code);
}

const clang::Expr* Temporaries::resolved(const clang::Expr* expr) const {
  if (isa<clang::CXXThisExpr>(expr) && aliases_.contains(nullptr)) return aliases_.at(nullptr);
  const auto alias = isa<clang::DeclRefExpr>(expr) && variableOf(expr) != nullptr
                         ? aliases_.find(variableOf(expr))
                         : aliases_.end();
  return alias != aliases_.end() ? alias->second : expr;
}

Temporaries::Pointee* Temporaries::pointeeOf(const clang::Expr* holder) {
  if (!isa<clang::DeclRefExpr, clang::MemberExpr>(holder) || !leadsElsewhere(holder->getType()) ||
      mapping_.firstOf(declarationOf(holder)) != nullptr)
    return nullptr;
  const clang::Expr* root = holder;
  while (isa<clang::MemberExpr>(root)) root = takenFrom(root);
  if ((!isa<clang::CXXThisExpr>(root) && variableOf(root) == nullptr) ||
      (root != holder && !isWithin(program_.context, at(holder), placed_.body)))
    return nullptr;
  for (Pointee& known : pointees)
    if (isSameObject(program_.context, known.holder, holder)) return &known;
  pointees.emplace_back().holder = holder;
  return &pointees.back();
}

bool Temporaries::bind(const clang::VarDecl* alias, const clang::Expr* value, const clang::Stmt* scope) {
  const clang::QualType type = alias->getType();
  const auto moves = [&](const clang::Stmt* each) { return variableOf(assignedBy(each)) == alias; };
  if (value == nullptr || !alias->hasLocalStorage() || (!type->isPointerType() && !type->isReferenceType()) ||
      (type.getNonReferenceType()->isPointerType() && contains(scope, moves)))
    return false;
  const clang::Expr* named = resolved(withoutData(value));
  // The alias then stands for a whole variable, as for an array.
  if (const clang::Expr* object = addressedBy(value) != nullptr ? resolved(addressedBy(value)) : named;
      isa<clang::DeclRefExpr>(object) && variableOf(object) != nullptr &&
      !leadsElsewhere(object->getType()) && mapping_.firstOf(variableOf(object)) == nullptr &&
      (object->getType()->isArithmeticType() || object->getType()->isRecordType()) &&
      (type->isPointerType() ? addressedBy(value) != nullptr || named != withoutData(value)
                             : value->isLValue() && !type.getNonReferenceType().isConstQualified())) {
    aliases_[alias] = object;
    return true;
  }
  const bool isArray = isa<clang::DeclRefExpr>(named) && variableOf(named) != nullptr &&
                       plainType(program_.context, named->getType())->isArrayType();
  if (!isArray && pointeeOf(named) == nullptr) return false;
  aliases_[alias] = named;
  if (!isArray && isa<clang::DeclRefExpr>(named) && !written_.contains(variableOf(named)))
    variables[variableOf(named)].isExposed = true;
  return true;
}

void Temporaries::visit(const clang::Stmt* code) {
  if (code == nullptr || isa<clang::UnaryExprOrTypeTraitExpr>(code)) return;
  if (const auto* choice = dyn_cast<clang::IfStmt>(code)) return visitBranches(choice);
  if (const auto* loop = dyn_cast<clang::ForStmt>(code);
      loop != nullptr && counterOf(loop) != nullptr &&
      !contains(loop->getInit(), [&](const clang::Stmt* each) {
        return variableOf(each) != nullptr && variableOf(each) != counterOf(loop);
      }))
    counters_.insert(counterOf(loop));
  if (const auto* declarations = dyn_cast<clang::DeclStmt>(code);
      declarations != nullptr && declarations->isSingleDecl())
    if (const auto* variable = dyn_cast<clang::VarDecl>(declarations->getSingleDecl());
        variable != nullptr && bind(variable, variable->getInit(), code_))
      return;
  const auto* expr = dyn_cast<clang::Expr>(code);
  if (const clang::Expr* target = assignedBy(code)) {
    const auto* assignment = dyn_cast<clang::BinaryOperator>(code);
    if (assignment != nullptr) visit(assignment->getRHS());
    return visitWrite({.whole = expr,
                       .target = target->IgnoreParens(),
                       .isPlain = assignment != nullptr && !assignment->isCompoundAssignmentOp()});
  }
  if (const auto* call = dyn_cast<clang::CallExpr>(code)) {
    if (const std::optional<ContainerCall> query = containerCallOf(call);
        query && query->kind == ContainerCall::Kind::Size && variableOf(query->object) != nullptr)
      return;
    if (const clang::FunctionDecl* callee = visibleTarget(program_.context, call))
      return visitCall(call, callee);
    if (fillsMemory(call)) {
      visit(call->getArg(1));
      visit(call->getArg(2));
      return visitWrite({.whole = call, .target = call->getArg(0), .bytes = call->getArg(2)});
    }
    std::vector<const clang::Expr*> results;
    for (unsigned at = 0; at < call->getNumArgs(); ++at) results.push_back(resultAt(call, at));
    if (llvm::count(results, nullptr) < std::ssize(results)) {
      for (unsigned at = 0; at < call->getNumArgs(); ++at)
        if (results[at] == nullptr) visit(call->getArg(at));
      for (const clang::Expr* result : results)
        if (result != nullptr) visitWrite({.whole = call, .target = result});
      return;
    }
  }
  if (expr != nullptr) {
    const clang::Expr* named = resolved(expr);
    if (isa<clang::DeclRefExpr>(named) && variableOf(named) != nullptr &&
        !written_.contains(variableOf(named)))
      variables[variableOf(named)].isExposed = true;
    if (Pointee* pointee = pointeeOf(named); pointee != nullptr && !written_.contains(pointee))
      pointee->isExposed = true;
  }
  for (const clang::Stmt* part : partsOf(code)) visit(part);
}

void Temporaries::visitBranches(const clang::IfStmt* choice) {
  visit(choice->getInit());
  visit(choice->getConditionVariableDeclStmt());
  visit(choice->getCond());
  auto other = written_;
  visit(choice->getThen());
  std::swap(other, written_);
  visit(choice->getElse());
  llvm::set_intersect(written_, other);
}

void Temporaries::visitCall(const clang::CallExpr* call, const clang::FunctionDecl* callee) {
  const Arguments arguments(call);
  const clang::Expr* object =
      isa<clang::CXXMemberCallExpr>(call) ? resolved(arguments.object->IgnoreParenImpCasts()) : nullptr;
  const bool isOnVariable = llvm::isa_and_nonnull<clang::DeclRefExpr>(object) &&
                            variableOf(object) != nullptr && object->getType()->isRecordType() &&
                            !containerOf(object->getType()) &&
                            mapping_.firstOf(variableOf(object)) == nullptr;
  if (!isOnVariable) visit(call->getCallee());
  if (isa<clang::CXXOperatorCallExpr>(call)) visit(arguments.object);
  const clang::FunctionDecl* definition = callee->getDefinition();
  const Aliases outer = aliases_;
  Aliases parameters;
  if (isOnVariable) parameters[nullptr] = object;
  for (const auto& [position, argument] : llvm::enumerate(arguments.values)) {
    const clang::VarDecl* parameter = definition != nullptr && position < definition->getNumParams()
                                          ? definition->getParamDecl(position)
                                          : nullptr;
    if (parameter != nullptr && bind(parameter, argument, callee->getBody()))
      parameters[parameter] = aliases_.at(parameter);
    else
      visit(argument);
    aliases_ = outer;
  }
  const llvm::SaveAndRestore inCallee(aliases_, parameters);
  enter(callee->getBody(), !callee->isConstexpr() && !callee->isTemplateInstantiation() &&
                               !isInSystemHeader(program_.context, callee->getBody()->getBeginLoc()));
}

void Temporaries::visitWrite(Write write) {
  Writes found;
  const clang::Expr* root = write.bytes != nullptr ? withoutData(write.target) : write.target;
  if (write.bytes != nullptr && addressedBy(root) != nullptr) root = addressedBy(root);
  bool isIndirect =
      write.bytes != nullptr && root == withoutData(write.target) && leadsElsewhere(root->getType());
  while (!isIndirect && stepOf(root).first != nullptr) {
    const auto [outer, subscript] = stepOf(root);
    visit(subscript);
    if (subscript != nullptr && !constantOf(program_.context, subscript))
      forEach<clang::Expr>(subscript, [&](const clang::Expr* each) {
        found.hasCalls |= isa<clang::CallExpr>(each);
        if (variableOf(each) != nullptr && !counters_.contains(variableOf(each)))
          found.subscripts.insert(variableOf(each));
      });
    root = outer;
    isIndirect = leadsElsewhere(root->getType());
  }
  const clang::Expr* named =
      isIndirect || !leadsElsewhere(root->getType()) || containerOf(root->getType()) ? resolved(root) : root;
  isIndirect = isIndirect && leadsElsewhere(named->getType());
  Pointee* pointee = isIndirect ? pointeeOf(named) : nullptr;
  const clang::VarDecl* variable = isIndirect ? nullptr : variableOf(named);
  if ((pointee == nullptr && variable == nullptr) || !write.isPlain) {
    visit(root);
  } else if (pointee != nullptr) {
    // The pointer is read, but not what it leads to.
    const llvm::SaveAndRestore unread(pointee->isExposed);
    visit(root);
  }
  if (pointee == nullptr && variable == nullptr) return;

  const auto isObstacle = [&](const clang::Expr* part) {
    return part != nullptr && contains(part, [&](const clang::Stmt* each) {
             return mapping_.find(dyn_cast<clang::Expr>(each)) != nullptr || assignedBy(each) != nullptr ||
                    (isa<clang::CallExpr>(each) && !containerCallOf(each));
           });
  };
  write.base = pointee != nullptr ? root : nullptr;
  write.isEditable = mayEdit_ && write.isPlain && !write.target->refersToBitField() &&
                     !isObstacle(write.target) && !isObstacle(write.bytes);
  written_.insert(pointee != nullptr ? static_cast<const void*>(pointee) : variable);
  Writes& known = pointee != nullptr ? *pointee : variables[variable];
  if (llvm::none_of(known.all, [&](const Write& each) { return each.whole == write.whole; }))
    known.all.push_back(write);
  known.hasCalls |= found.hasCalls;
  known.subscripts.merge(found.subscripts);
}

}  // namespace xmp
