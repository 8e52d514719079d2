#include "rewrite/acquires/locator.h"

#include <clang/AST/RecordLayout.h>

#include "analysis/library_calls.h"

namespace xmp {
namespace {

using Kind = Region::Kind;

constexpr int kDeepestCall = 8;

/// Adds the pointer variables that `statement` follows whenever it starts.
void findFollowed(const clang::Stmt* statement, std::set<const clang::VarDecl*>& followed) {
  if (statement == nullptr || isa<clang::UnaryExprOrTypeTraitExpr, clang::StmtExpr>(statement)) return;
  if (const auto* member = dyn_cast<clang::MemberExpr>(statement); member != nullptr && member->isArrow())
    followed.insert(variableOf(member->getBase()));
  if (const auto* loop = dyn_cast<clang::ForStmt>(statement)) {
    findFollowed(loop->getInit(), followed);
    return findFollowed(loop->getCond(), followed);
  }
  const auto* binary = dyn_cast<clang::BinaryOperator>(statement);
  const bool isLazy = !isa<clang::Expr, clang::DeclStmt>(statement) ||
                      isa<clang::AbstractConditionalOperator>(statement) ||
                      (binary != nullptr && binary->isLogicalOp());
  for (const clang::Stmt* child : partsOf(statement)) {
    findFollowed(child, followed);
    if (isLazy) break;
  }
}

}  // namespace

Locator::Locator(const Program& program, const Mapping& mapping, host::Printer& printer,
                 const Changes& changes, const Statements& code, const clang::FunctionDecl* function,
                 Location where)
    : program_(program),
      mapping_(mapping),
      printer_(printer),
      changes_(changes),
      function_(function),
      where_(where) {
  findFollowed(code.front(), followed_);
}

Locator::Value Locator::valueOf(const clang::Expr* expr) {
  if (program_.isCxx && expr->isGLValue()) return {{}, lvalue(expr), earlyText(expr)};
  if (expr->getType()->isPointerType()) return {{}, pointer(expr)};
  return {integer(expr)};
}

Locator::Value Locator::argument(const clang::Expr* call, unsigned position) {
  const Arguments arguments(call);
  return position < arguments.values.size() ? valueOf(arguments.values[position]) : Value{};
}

void Locator::bind(const clang::VarDecl* variable, Value value) {
  const bool isFixed = variable->getType()->isReferenceType();
  if (!isFixed && !changes_.spares(variable)) value.integer = value.pointer.offsets = {};
  if (!isFixed && !changes_.keepsObject(variable)) value = {};
  values_[variable] = value;
}

void Locator::declare(const clang::VarDecl* variable) {
  if (variable->hasLocalStorage())
    bind(variable, variable->hasInit() ? valueOf(variable->getInit()) : Value{});
}

void Locator::withCounter(const clang::VarDecl* counter, const HostRange& values,
                          const std::function<void()>& inside) {
  values_[counter] = {values};
  inside();
  values_[counter] = {};
}

void Locator::within(const clang::FunctionDecl* callee, const Value& object,
                     const std::function<Value(unsigned)>& argumentOf, const std::function<void()>& inside) {
  const auto outer = values_;
  std::vector<Value> arguments;
  const auto parameters = callee->getDefinition()->parameters();
  for (unsigned position = 0; position < parameters.size(); ++position)
    arguments.push_back(argumentOf(position));
  for (const auto& [parameter, value] : llvm::zip(parameters, arguments)) bind(parameter, value);
  // In a lambda, `this` is another object than the one that it is called for.
  const auto* method = dyn_cast<clang::CXXMethodDecl>(callee);
  const Value outerSelf =
      std::exchange(self_, method != nullptr && method->getParent()->isLambda() ? Value() : object);
  ++depth_;
  inside();
  --depth_;
  self_ = outerSelf;
  values_ = outer;
}

std::string Locator::earlyText(const clang::Expr* lvalue) {
  lvalue = lvalue->IgnoreParenImpCasts();
  const auto* member = dyn_cast<clang::MemberExpr>(lvalue);
  if (const auto* field = member != nullptr ? dyn_cast<clang::FieldDecl>(member->getMemberDecl()) : nullptr) {
    const bool isOpen = depth_ == 0 || field->getAccess() == clang::AS_public ||
                        field->getAccess() == clang::AS_none || field->getParent()->Encloses(function_);
    const std::string text = isOpen && (changes_.spares(field) || member->getType()->isRecordType())
                                 ? objectText(member->getBase())
                                 : "";
    // A derived class may hide the name, or the base.
    const bool isInherited =
        depth_ > 0 && program_.isCxx && llvm::any_of(partsOf(member), [](const clang::Stmt* base) {
          return isa<clang::CastExpr>(base) && !llvm::cast<clang::CastExpr>(base)->path_empty();
        });
    return text.empty() || identifierOf(field).empty() || isInherited || member->hasQualifier()
               ? ""
               : text + "." + nameOf(field);
  }
  const clang::VarDecl* variable = variableOf(lvalue);
  if (variable == nullptr || variable->getTLSKind() != clang::VarDecl::TLS_None) return "";
  if (const auto bound = values_.find(variable); bound != values_.end())
    return isCaptured(lvalue) ? "" : bound->second.text;
  const bool isOwn = depth_ == 0 &&
                     (variable->getParentFunctionOrMethod() == function_ || isCaptured(lvalue)) &&
                     isBefore(program_.context, at(variable), where_);
  return isOwn || (variable->isFileVarDecl() && Point{function_, where_}.canName(variable))
             ? printer_.text(host::spellingOf(variable))
             : "";
}

std::string Locator::objectText(const clang::Expr* object) {
  if (!object->getType()->isPointerType()) return earlyText(object);
  if (isa<clang::CXXThisExpr>(object->IgnoreParenImpCasts())) return self_.text;
  const clang::VarDecl* holder = variableOf(object);
  const std::string text =
      holder != nullptr && followed_.contains(holder) && changes_.spares(holder) ? earlyText(object) : "";
  return text.empty() ? "" : "(*" + text + ")";
}

Locator::Value Locator::load(const clang::Expr* lvalue) {
  const clang::VarDecl* variable = variableOf(lvalue);
  if (const auto bound = values_.find(variable); bound != values_.end())
    return variable->getType()->isReferenceType() || isCaptured(lvalue) ? Value() : bound->second;
  const auto* parameter = dyn_cast_or_null<clang::ParmVarDecl>(variable);
  const bool isArgv = parameter != nullptr && function_->isMain() &&
                      parameter->getDeclContext() == function_ && changes_.keepsObject(parameter);
  if (lvalue->getType()->isPointerType() &&
      (isArgv || (variable == nullptr && this->lvalue(lvalue).kind == Kind::Library)))
    return {{}, {Kind::Library}};
  const std::string text = earlyText(lvalue);
  if (text.empty() || (variable != nullptr && !changes_.keepsObject(variable))) return {};
  if (variable != nullptr && !changes_.spares(variable)) return {{}, {Kind::Pointer, variable, text}};
  return {HostRange::of(text), {Kind::Pointer, variable, text, 0}};
}

Locator::Value Locator::result(const clang::CallExpr* call) {
  if (const auto known = containerCallOf(call)) {
    if (known->kind == ContainerCall::Kind::Size)
      return {call->getType()->isBooleanType() ? HostRange(0, 1)
                                               : sizeOfContainer(known->object, known->container)};
    const clang::IntegerLiteral zero(program_.context, llvm::APInt(32, 0), program_.context.IntTy, {});
    return {{},
            elementOf(known->object, known->container,
                      known->kind == ContainerCall::Kind::Data ? &zero : known->subscript)};
  }
  if (const clang::Expr* object = addressTakenBy(call) != nullptr ? addressTakenBy(call) : forwardedBy(call))
    return {{}, lvalue(object)};
  // A reference that these return is to one of their arguments, which the call itself accounts for.
  if (call->isGLValue() && (isTrivialCall(call) || libraryCallOf(program_.context, call)))
    return {{}, {Kind::Harmless}};
  if (const auto library = libraryCallOf(program_.context, call))
    return {{}, {library->returnsOwnMemory ? Kind::Library : Kind::Unknown}};
  const clang::FunctionDecl* callee = visibleTarget(program_.context, call);
  const auto* body = callee != nullptr ? dyn_cast_or_null<clang::CompoundStmt>(callee->getBody()) : nullptr;
  const auto* only =
      body != nullptr && body->size() == 1 ? dyn_cast<clang::ReturnStmt>(body->body_front()) : nullptr;
  Value value;
  if (only != nullptr && only->getRetValue() != nullptr && depth_ < kDeepestCall)
    within(
        callee, objectOf(call), [&](unsigned position) { return argument(call, position); },
        [&] { value = valueOf(only->getRetValue()); });
  return value;
}

/// Any value, if the range does not lie within a narrow type's.
HostRange Locator::fitted(const HostRange& range, clang::QualType type) const {
  const unsigned bits = program_.context.getIntWidth(type);
  if (bits >= 64) return range;
  const long count = 1L << bits;
  const HostRange limits = type->isSignedIntegerOrEnumerationType() ? HostRange(-count / 2, (count / 2) - 1)
                                                                    : HostRange(0, count - 1);
  return bits <= 16 && range.isAny() ? limits : range.with('=', limits);
}

HostRange Locator::arithmetic(const clang::BinaryOperator* binary) {
  if (binary->isComparisonOp() || binary->isLogicalOp()) return {0, 1};
  const char op = binary->getOpcodeStr()[0];
  if (binary->isAssignmentOp() || !llvm::StringRef("+-*/%<>&").contains(op) ||
      !binary->getLHS()->getType()->isIntegerType())
    return {};
  const bool divides = op == '/' || op == '%' || op == '>';
  const auto operand = [&](const clang::Expr* expr) { return divides ? magnitude(expr) : integer(expr); };
  const HostRange result = operand(binary->getLHS()).with(op, operand(binary->getRHS()));
  return binary->getType()->isSignedIntegerType() ? result : fitted(result, binary->getType());
}

HostRange Locator::magnitude(const clang::Expr* expr) {
  return expr->getType()->isUnsignedIntegerType() ? integer(expr).with('=', {0, XMP_RT_FAR - 1})
                                                  : integer(expr);
}

HostRange Locator::integer(const clang::Expr* expr) {
  expr = unwrapped(expr);
  if (!expr->getType()->isIntegerType()) return {};
  if (const auto value = constantOf(program_.context, expr)) return *value;
  if (const auto* cast = dyn_cast<clang::CastExpr>(expr)) {
    const clang::Expr* operand = cast->getSubExpr();
    if (cast->getCastKind() == clang::CK_LValueToRValue) {
      const HostRange value = load(operand).integer;
      return value.isAny() ? fitted(value, expr->getType()) : value;
    }
    return fitted(integer(operand), expr->getType());
  }
  if (const auto* binary = dyn_cast<clang::BinaryOperator>(expr)) return arithmetic(binary);
  if (const auto* choice = dyn_cast<clang::ConditionalOperator>(expr))
    return integer(choice->getTrueExpr()).with('|', integer(choice->getFalseExpr()));
  if (const auto* unary = dyn_cast<clang::UnaryOperator>(expr);
      unary != nullptr && unary->getOpcode() == clang::UO_Minus)
    return fitted(HostRange(0).with('-', integer(unary->getSubExpr())), expr->getType());
  const auto* call = dyn_cast<clang::CallExpr>(expr);
  return call != nullptr ? result(call).integer : HostRange();
}

HostRange Locator::sizeOf(const clang::Expr* lvalue) const {
  const clang::QualType type = lvalue->getType();
  if (type->isIncompleteType()) return {};
  if (type->isConstantSizeType()) return bytesOf(program_.context, type);
  // A variable length is fixed where the variable is declared.
  const Subscripted use(lvalue);
  if (mapping_.find(use.base) != nullptr) return {};
  const clang::VarDecl* variable = variableOf(use.base);
  if (variable == nullptr || depth_ > 0 || !isBefore(program_.context, at(variable), where_)) return {};
  return HostRange::of(
      printer_.text(host::sizeOf(host::firstElement(host::word(nameOf(variable)), use.subscripts.size()))));
}

HostRange Locator::strideOf(const clang::Expr* pointer) const {
  const clang::QualType pointee = pointer->getType()->getPointeeType();
  if (pointee->isVoidType()) return 1;
  const bool isFixed = !pointee->isIncompleteType() && pointee->isConstantSizeType();
  return isFixed ? HostRange(bytesOf(program_.context, pointee)) : HostRange();
}

Region Locator::pointer(const clang::Expr* expr) {
  expr = unwrapped(expr);
  if (isa<clang::CXXThisExpr>(expr)) return self_.pointer;
  if (const auto* made = dyn_cast<clang::CXXNewExpr>(expr);
      made != nullptr && made->getNumPlacementArgs() == 0)
    return {Kind::Harmless};
  if (const auto* cast = dyn_cast<clang::CastExpr>(expr)) {
    const clang::Expr* operand = cast->getSubExpr();
    if (cast->getCastKind() == clang::CK_ArrayToPointerDecay) return lvalue(operand);
    if (cast->getCastKind() == clang::CK_LValueToRValue) return load(operand).pointer;
    if (operand->getType()->isPointerType()) return pointer(operand).moved(baseOffset(cast));
    return {operand->isIntegerConstantExpr(program_.context) || operand->getType()->isNullPtrType() ||
                    operand->getType()->isFunctionType()
                ? Kind::Harmless
                : Kind::Unknown};
  }
  if (const auto* unary = dyn_cast<clang::UnaryOperator>(expr)) {
    if (unary->getOpcode() == clang::UO_AddrOf) return lvalue(unary->getSubExpr());
    return unary->isIncrementDecrementOp() ? load(unary->getSubExpr()).pointer : Region();
  }
  if (const auto* sum = dyn_cast<clang::BinaryOperator>(expr); sum != nullptr && sum->isAdditiveOp()) {
    const bool isFirst = sum->getLHS()->getType()->isPointerType();
    const HostRange bytes = integer(isFirst ? sum->getRHS() : sum->getLHS()).with('*', strideOf(expr));
    return pointer(isFirst ? sum->getLHS() : sum->getRHS())
        .moved(HostRange(0).with(sum->getOpcodeStr()[0], bytes));
  }
  if (const auto* choice = dyn_cast<clang::ConditionalOperator>(expr)) {
    const auto isHarmless = [&](const clang::Expr* each) {
      const Kind kind = pointer(each).kind;
      return kind == Kind::Harmless || kind == Kind::Library;
    };
    return {isHarmless(choice->getTrueExpr()) && isHarmless(choice->getFalseExpr()) ? Kind::Harmless
                                                                                    : Kind::Unknown};
  }
  const auto* call = dyn_cast<clang::CallExpr>(expr);
  return call != nullptr ? result(call).pointer : Region();
}

Region Locator::distributedElement(const DistributedArray& array, const Subscripted& use) {
  const auto member = [&](const char* name, size_t axis) {
    return HostRange::of(fmt::format("{}->{}[{}]", printer_.text(host::variableOf(array)), name, axis));
  };
  const Region start = array.isOwned() ? Region{Kind::Object, variableOf(use.base), "", 0}
                       : use.base->getType()->isArrayType() ? lvalue(use.base)
                                                            : load(use.base).pointer;
  // The descriptor may not exist yet, or be another function's.
  if (array.isLate() || (array.isOwned() && isCaptured(use.base))) return {};
  if (array.isLocal() &&
      (array.scope != function_ || !mapping_.isAvailable(array, where_) || array.born == where_))
    return start.moved({});
  HostRange offsets = 0;
  for (size_t axis = 0; axis < array.axes.size(); ++axis) {
    const bool isFixed = array.axes[axis].isWhole() && array.axes[axis].extent;
    const HostRange extent = isFixed ? HostRange(*array.axes[axis].extent) : member("extent", axis);
    const HostRange lower = isFixed ? 0 : member("lower", axis);
    HostRange subscript = axis < use.subscripts.size() ? integer(use.subscripts[axis]) : lower;
    const bool isEndless =
        axis == 0 && !array.isOwned() && !array.axes[0].extent && array.axes[0].templateAxis < 0;
    const bool isGiven = axis < use.subscripts.size();
    const bool mayWrap = isGiven && mapping_.mayWrap(array.axes[axis], use.subscripts[axis]);
    const HostRange stored = HostRange(0).with('~', extent.with('-', 1)).with('+', lower);
    if ((subscript.isAny() && !isEndless) || (isGiven && array.axes[axis].isCyclic) ||
        (mayWrap && !array.isOwned() && !subscript.isSingle())) {
      subscript = stored;
    } else if (mayWrap) {
      subscript = subscript.with('=', stored);
    }
    offsets = offsets.with('*', extent).with('+', subscript);
  }
  offsets = offsets.with('*', bytesOf(program_.context, array.element));
  return start.moved(
      array.isOwned()
          ? offsets
          : offsets.with('-', HostRange::of(printer_.text(host::variableOf(array)) + "->skipped")));
}

Region Locator::element(const clang::ArraySubscriptExpr* element) {
  const Subscripted use(element);
  if (const DistributedArray* array = mapping_.find(use.base);
      array != nullptr && use.subscripts.size() <= array->axes.size())
    return distributedElement(*array, use);
  return pointer(element->getBase()).moved(integer(element->getIdx()).with('*', sizeOf(element)));
}

Region Locator::lvalue(const clang::Expr* expr) {
  expr = unwrapped(expr);
  if (const DistributedArray* array = mapping_.find(expr); array != nullptr && array->isOwned())
    return distributedElement(*array, Subscripted(expr));
  if (const std::optional<Region> region = program_.isCxx ? cxxLvalue(expr) : std::nullopt) return *region;
  if (const auto* subscripted = dyn_cast<clang::ArraySubscriptExpr>(expr)) return element(subscripted);
  if (const auto* member = dyn_cast<clang::MemberExpr>(expr)) {
    const auto* field = llvm::cast<clang::FieldDecl>(member->getMemberDecl());
    const auto offset = static_cast<long>(
        program_.context.getASTRecordLayout(field->getParent()).getFieldOffset(field->getFieldIndex()) / 8);
    return (member->isArrow() ? pointer(member->getBase()) : lvalue(member->getBase())).moved(offset);
  }
  if (const auto* unary = dyn_cast<clang::UnaryOperator>(expr))
    return unary->getOpcode() == clang::UO_Deref ? pointer(unary->getSubExpr())
                                                 : lvalue(unary->getSubExpr()).moved({});
  if (const auto* part = dyn_cast<clang::ExtVectorElementExpr>(expr))
    return lvalue(part->getBase()).moved({});
  const clang::VarDecl* variable = variableOf(expr);
  if (variable != nullptr && isAggregate(variable)) return {Kind::Object, variable, "", 0};
  return {Kind::Harmless};
}

}  // namespace xmp
