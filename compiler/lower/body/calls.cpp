#include "lower/body/body.h"

namespace xmp {
namespace {

/// Whether a function returns a constant reference to one of several objects, as `std::max` does. A kernel
/// takes a copy instead.
bool choosesReference(const clang::FunctionDecl* function) {
  const clang::QualType type = function->getReturnType();
  int ways = 0;
  forEach<clang::ReturnStmt>(function->getBody(), [&](const clang::ReturnStmt* each) {
    ways += each->getRetValue() != nullptr &&
                    isa<clang::ConditionalOperator>(each->getRetValue()->IgnoreParenImpCasts())
                ? 2
                : 1;
  });
  return type->isReferenceType() && type->getPointeeType().isConstQualified() && ways > 1;
}

}  // namespace

NotAKernel noSuchFunction(const clang::CallExpr* call) {
  const clang::FunctionDecl* callee = call->getDirectCallee();
  if (callee == nullptr) return {at(call), "it calls a function through a pointer"};
  if (calleeOf(call) == nullptr) return {at(call), fmt::format("'{}' is virtual", nameOf(callee))};
  return {at(call), fmt::format("it calls '{}', whose definition is not visible", nameOf(callee))};
}

Place BodyLowering::objectOf(const clang::CallExpr* call) {
  const clang::Expr* object = Arguments(call).object;
  return object->getType()->isPointerType() ? pointer(object) : place(object);
}

bool BodyLowering::isUnderWay(const clang::FunctionDecl* callee) const {
  return llvm::any_of(builder_.calls,
                      [&](const Builder::Call& outer) { return declaresSameEntity(outer.function, callee); });
}

const clang::FunctionDecl* BodyLowering::targetOf(const clang::CallExpr* call) {
  if (call->getDirectCallee() != nullptr || !call->getCallee()->getType()->isFunctionPointerType())
    return calleeOf(call);
  try {
    return pointer(call->getCallee()).function;
  } catch (const NotAKernel&) {
    throw noSuchFunction(call);
  }
}

Place BodyLowering::inlineCall(const clang::CallExpr* call) {
  const clang::FunctionDecl* callee = targetOf(call);
  if (callee == nullptr || (!callee->hasBody() && !callee->isTrivial())) throw noSuchFunction(call);
  // A task leaves nothing that its caller could see, so it may as well run later.
  if (steals && isUnderWay(callee) && call->getType()->isVoidType()) {
    spawn(callee, call, true);
    return {};
  }
  const Arguments arguments(call);
  if (!callee->isTrivial()) return inlineFunction(callee, call, std::nullopt);
  if (arguments.values.empty()) return {};
  Place from = place(arguments.values[0]);
  const size_t position = builder_.out->size();
  Place to = objectOf(call);
  fixAsOf(position, from.subscripts, hasStrictOrder(), at(call));
  objects_.copy(to, from, arguments.values[0]->getType(), at(call));
  return to;
}

/// Gives a variable or a parameter its value now, and its name when `bindings` are run. `init` may be null.
void BodyLowering::bindVariable(const clang::VarDecl* variable, const clang::Expr* init,
                                std::vector<std::function<void()>>& bindings) {
  const clang::QualType type = variable->getType();
  const std::string name = identifierOf(variable).str();
  const Location where = init != nullptr ? at(init) : at(variable);
  const Place own = objects_.make(variable, name, type, where);
  if (!isa<clang::ParmVarDecl>(variable) && !type->isReferenceType()) objects_.places[variable] = own;
  if (init != nullptr) initialise(own, type, init);
  const Place bound = type->isReferenceType() ? objects_.load(own, where) : own;
  bindings.emplace_back([=, this] {
    objects_.places[variable] = bound;
    if (objects_.originals.contains(bound.variable))
      objects_.frozen.merge(ir::Variables(objects_.originals[bound.variable]));
  });
}

void BodyLowering::requireInlinable(const clang::FunctionDecl* callee, const clang::Expr* call) const {
  constexpr size_t kMostVariables = 20000;
  if (isWeak(callee) && !choices_.isWholeProgram)
    throw NotAKernel{
        at(call), fmt::format("'{}' is weak, so another file's definition may replace it", nameOf(callee))};
  if (callee->isVariadic() || callee->getNumParams() != Arguments(call).values.size())
    throw NotAKernel{at(call), fmt::format("'{}' takes a variable number of arguments", nameOf(callee))};
  if (kernel_.variables.size() > kMostVariables)
    throw NotAKernel{at(call), "the functions that it calls are too large to inline"};
}

Place BodyLowering::inlineFunction(const clang::FunctionDecl* callee, const clang::Expr* call,
                                   std::optional<Place> object) {
  const Location where = at(call);
  const Arguments arguments(call);
  if (identifierOf(callee) == kWithin) throw NotAKernel{where, "it uses another image's coarray"};
  if (!callee->hasBody(callee))
    throw NotAKernel{where, fmt::format("it calls '{}', whose definition is not visible", nameOf(callee))};
  if (isUnderWay(callee))
    throw NotAKernel{where, fmt::format("'{}' is recursive; 'device spawn' can run {}", nameOf(callee),
                                        callee->getReturnType()->isVoidType()
                                            ? "such calls in parallel"
                                            : "a 'void' function that adds to a reduction instead")};
  requireInlinable(callee, call);

  // An argument may call the same function, so the parameters are bound only after all have been evaluated.
  std::vector<std::function<void()>> bindings;
  const auto holdObject = [&] {
    if (!object || object->variable == nullptr) return;
    const Place holder = objects_.make(nullptr, "", context_.getLValueReferenceType(context_.IntTy), where);
    objects_.storePointer(holder, *object, where);
    object = objects_.load(holder, where);
  };
  holdObject();
  std::vector<std::function<void()>> steps;
  if (arguments.object != nullptr)
    steps.emplace_back([&] {
      object = objectOf(llvm::cast<clang::CallExpr>(call));
      holdObject();
    });
  for (unsigned number = 0; number < callee->getNumParams(); ++number)
    steps.emplace_back(
        [&, number] { bindVariable(callee->getParamDecl(number), arguments.values[number], bindings); });
  inCallOrder(call, std::move(steps));
  if (const auto waiting = beforeBody_.extract(call)) waiting.mapped()();
  const ir::Variables frozenBefore = objects_.frozen;
  for (const auto& bind : bindings) bind();
  Place result = enter(callee, call, object);
  objects_.frozen = frozenBefore;
  return result;
}

Place BodyLowering::enter(const clang::FunctionDecl* callee, const clang::Expr* call,
                          const std::optional<Place>& object) {
  const Location where = at(call);
  const clang::QualType returned = callee->getReturnType();
  Builder::Call entered{callee, ++kernel_.labels, object};
  const bool isCopied = choosesReference(callee);
  if (!returned->isVoidType())
    entered.result = objects_.make(callee, identifierOf(callee).str(),
                                   isCopied ? returned->getPointeeType() : returned, where);
  builder_.calls.push_back(entered);
  const auto lowerBody = [&] {
    if (const auto* constructor = dyn_cast<clang::CXXConstructorDecl>(callee))
      for (const clang::CXXCtorInitializer* each : constructor->inits()) {
        const clang::FieldDecl* field = each->getMember();
        if (each->isIndirectMemberInitializer())
          throw NotAKernel{where, "a kernel cannot hold an anonymous member"};
        const bool isReference = field != nullptr && field->getType()->isReferenceType();
        initialise(field == nullptr ? *object
                   : isReference    ? object->object->members[field]
                                    : objects_.member(*object, field, where),
                   field != nullptr ? field->getType() : each->getInit()->getType(), each->getInit());
      }
    statement(callee->getBody());
  };
  const size_t position = builder_.out->size();
  try {
    builder_.add(ir::scope(entered.label, builder_.blockOf(lowerBody)));
  } catch (NotAKernel& refusal) {
    if (isInSystemHeader(context_, decode(refusal.where))) refusal.where = at(call);
    throw;
  }
  builder_.calls.pop_back();
  if (!entered.result) return {};
  if (isCopied) objects_.noteOriginals(*entered.result);
  if (!returned->isPointerType() && (!returned->isReferenceType() || isCopied)) return *entered.result;
  Place target = objects_.load(*entered.result, where);
  // It may be the copy that an inner call made, as when std::clamp returns what std::min chose.
  builder_.hoistDeclaration(target.variable, position);
  return target;
}

void BodyLowering::returnFrom(const clang::ReturnStmt* statement) {
  const Builder::Call current = builder_.calls.back();
  const clang::QualType type = current.function->getReturnType();
  // The host's compiler makes such a variable in the result's place, and calls no constructor to copy it.
  if (const clang::VarDecl* named = statement->getNRVOCandidate();
      named != nullptr && named->isNRVOVariable() && current.result)
    objects_.copy(*current.result, objects_.places.at(named), type, at(statement));
  else if (const clang::Expr* returned = statement->getRetValue())
    current.result ? initialise(*current.result,
                                choosesReference(current.function) ? type->getPointeeType() : type, returned)
                   : discard(returned);
  builder_.add(ir::exitScope(current.label));
}

}  // namespace xmp
