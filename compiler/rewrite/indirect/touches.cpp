#include "rewrite/indirect/touches.h"

#include "frontend/standard_types.h"
#include "sema/update.h"
#include "support/reductions.h"

namespace xmp::indirect {
namespace {

using Kind = Touch::Kind;

/// How an expression leads to the object.
struct Route {
  std::vector<long> path{};
  bool isPointer = false;
  /// Of a pointer: it points into the array that `path` leads to, and not to that part itself.
  bool isInArray = false;
  bool hasMoved = false;
  std::vector<const clang::Expr*> calls{};  ///< Those that have been entered.
};

class TouchFinder {
 public:
  explicit TouchFinder(const Body& body) : body_(body) {}

  void follow(const clang::Expr* expr, Route route) {
    constexpr size_t kMostSteps = 20000;
    if (!seen_.emplace(expr, route.path, route.hasMoved, route.calls).second) return;
    const clang::Stmt* parent = body_.parentOf(expr);
    const auto* user = dyn_cast_or_null<clang::Expr>(parent);
    if (parent == nullptr || seen_.size() > kMostSteps) return escape(expr, route);
    if (const auto* declarations = dyn_cast<clang::DeclStmt>(parent))
      return initialise(declarations, expr, route);
    if (isa<clang::ReturnStmt>(parent) && !route.calls.empty()) {
      const clang::Expr* call = route.calls.back();
      route.calls.pop_back();
      return follow(call, route);
    }
    if (user == nullptr)
      return body_.isDiscarded(expr) || expr == conditionOf(parent) ? void() : escape(expr, route);
    const auto* binary = dyn_cast<clang::BinaryOperator>(user);
    const auto* unary = dyn_cast<clang::UnaryOperator>(user);
    if (expr == conditionOf(user) || (binary != nullptr && binary->isCommaOp() && expr == binary->getLHS()))
      return;
    if (isa<clang::ParenExpr, clang::FullExpr, clang::ConditionalOperator>(user) ||
        (binary != nullptr && binary->isCommaOp()) || forwardedBy(user) == expr ||
        (unary != nullptr && unary->getOpcode() == clang::UO_Extension))
      return follow(user, route);
    if (isa<clang::CallExpr, clang::CXXConstructExpr>(user) && addressTakenBy(user) == nullptr)
      return pass(user, expr, route);
    if (const auto* access = dyn_cast<clang::MemberExpr>(user)) return select(access, expr, route);
    route.isPointer ? followPointer(user, expr, route) : followObject(user, expr, route);
  }

  Touches result;

 private:
  void add(Kind kind, const clang::Expr* expr, const Route& route, const clang::Stmt* statement = nullptr) {
    result.list.push_back({kind, route.path,
                           route.isPointer ? expr->getType()->getPointeeType() : expr->getType(), XMP_RT_SUM,
                           statement});
  }

  /// Something that is not followed has the object.
  void escape(const clang::Expr* expr, const Route& route) {
    if (route.isPointer && !route.isInArray && route.path.empty()) result.span.reset();
    const clang::QualType type = route.isPointer ? expr->getType()->getPointeeType() : expr->getType();
    add(!type.isNull() && type.isConstant(body_.context) ? Kind::Read : Kind::Modify, expr, route);
  }

  /// The greatest value of a constant, or of the counter of a loop between constants.
  std::optional<long> highestOf(const clang::Expr* subscript) const {
    if (const auto known = constantOf(body_.context, subscript)) return *known >= 0 ? known : std::nullopt;
    for (const auto& [each, child] : body_.around(subscript)) {
      const auto* loop = dyn_cast<clang::ForStmt>(each);
      const auto counted = loop != nullptr ? countedLoopOf(body_.context, loop) : std::nullopt;
      if (!counted || counted->index != variableOf(subscript) || counted->descending) continue;
      const auto bound = constantOf(body_.context, counted->bound);
      if (bound && constantOf(body_.context, counted->from).value_or(-1) >= 0)
        return *bound - (counted->inclusive ? 0 : 1);
    }
    return std::nullopt;
  }

  /// What a pointer leads to. A null `subscript` is 0.
  Route element(Route route, const clang::Expr* subscript) {
    const std::optional<long> known = subscript != nullptr ? constantOf(body_.context, subscript) : 0;
    const bool isExact = known && *known >= 0 && !route.hasMoved;
    if (route.isInArray) {
      route.path.push_back(isExact ? *known : Touch::kAnyElement);
    } else if (!route.path.empty()) {
      if (!isExact || *known != 0) route.path.clear();
    } else if (result.span) {
      const std::optional<long> highest = subscript != nullptr ? highestOf(subscript) : 0;
      result.span =
          highest && !route.hasMoved ? std::optional(std::max(*result.span, *highest + 1)) : std::nullopt;
    }
    return {std::move(route.path), false, false, false, std::move(route.calls)};
  }

  void followPointer(const clang::Expr* user, const clang::Expr* pointer, Route route) {
    const auto* binary = dyn_cast<clang::BinaryOperator>(user);
    const auto* unary = dyn_cast<clang::UnaryOperator>(user);
    if (const auto* subscripted = dyn_cast<clang::ArraySubscriptExpr>(user))
      return follow(user, element(route, subscripted->getIdx()));
    if (unary != nullptr && unary->getOpcode() == clang::UO_Deref)
      return follow(user, element(route, nullptr));
    if (binary != nullptr && binary->getOpcode() == clang::BO_Assign && body_.isDiscarded(user))
      if (const clang::VarDecl* variable = variableOf(binary->getLHS());
          variable != nullptr && variable->hasLocalStorage())
        return hold(variable, route);
    const bool converts = isa<clang::CastExpr>(user);
    const bool comparesPlaces =
        binary != nullptr &&
        (binary->isRelationalOp() || (binary->isAdditiveOp() && user->getType()->isIntegerType()));
    // Copies of other nodes' elements lie in another order.
    if (comparesPlaces && !route.isInArray && route.path.empty()) result.span.reset();
    if (comparesPlaces || (binary != nullptr && binary->isComparisonOp()) ||
        user->getType()->isBooleanType() || user->getType()->isVoidType())
      return;
    if (!user->getType()->isPointerType() || (!converts && (binary == nullptr || !binary->isAdditiveOp())))
      return escape(pointer, route);
    route.hasMoved |= !converts || llvm::cast<clang::CastExpr>(user)->getCastKind() != clang::CK_NoOp;
    follow(user, route);
  }

  void followObject(const clang::Expr* user, const clang::Expr* object, Route route) {
    const auto* cast = dyn_cast<clang::CastExpr>(user);
    const auto* binary = dyn_cast<clang::BinaryOperator>(user);
    if (cast != nullptr && cast->getCastKind() == clang::CK_ToVoid) return;
    if (cast != nullptr && cast->getCastKind() == clang::CK_LValueToRValue)
      return addUpdate(object, route) ? void() : add(Kind::Read, object, route);
    if (assignedBy(user) == object) {
      if (addUpdate(object, route)) return;
      const bool isPlain = binary != nullptr && binary->getOpcode() == clang::BO_Assign;
      return add(isPlain ? Kind::Assign : Kind::Modify, object, route, user);
    }
    if (cast != nullptr && cast->getCastKind() == clang::CK_ArrayToPointerDecay) {
      route.isPointer = route.isInArray = true;
    } else if (addressTakenBy(user) != nullptr) {
      route.isPointer = true;
    } else if (cast == nullptr || cast->getCastKind() != clang::CK_NoOp) {
      return escape(object, route);
    }
    follow(user, route);
  }

  /// False unless the object is the target of an update whose result nothing uses.
  bool addUpdate(const clang::Expr* object, const Route& route) {
    for (const auto& [statement, child] : body_.around(object)) {
      const bool isCandidate =
          isa<clang::IfStmt>(statement) || (assignedBy(statement) != nullptr && body_.isDiscarded(statement));
      if (!isCandidate && !isa<clang::Expr, clang::CompoundStmt>(statement)) return false;
      // The assignment in `if (e > x) x = e` is no update by itself.
      const std::optional<Update> update =
          isCandidate ? plainUpdateOf(body_.context, statement) : std::nullopt;
      if (!update || update->captured != nullptr || !isSameObject(body_.context, update->target, object))
        continue;
      const clang::QualType type = object->getType();
      const clang::Expr* operand = update->operand;
      const auto isTarget = [&](const clang::Stmt* each) {
        return isa<clang::Expr>(each) && isSameObject(body_.context, llvm::cast<clang::Expr>(each), object);
      };
      if (contains(operand, isTarget) || !type->isArithmeticType() ||
          (type->isIntegerType() && operand != nullptr &&
           !operand->IgnoreParenImpCasts()->getType()->isIntegerType()) ||
          (type->isAnyComplexType() && update->op != XMP_RT_SUM) ||
          (type->isBooleanType() && !isIdempotent(update->op)))
        return false;
      result.list.push_back({Kind::Update, route.path, type, update->op, statement});
      return true;
    }
    return false;
  }

  void select(const clang::MemberExpr* access, const clang::Expr* object, Route route) {
    const auto* field = dyn_cast<clang::FieldDecl>(access->getMemberDecl());
    if (field == nullptr) {
      const auto* call = dyn_cast_or_null<clang::CXXMemberCallExpr>(body_.parentOf(access));
      return call != nullptr ? pass(call, object, route) : void();
    }
    if (route.isPointer) route = element(route, nullptr);
    const bool sharesBytes = field->getParent()->isUnion() || field->isBitField();
    route.path.push_back(sharesBytes ? Touch::kAnyElement
                                     : static_cast<long>(body_.context.getFieldOffset(field)));
    follow(access, route);
  }

  void initialise(const clang::DeclStmt* declarations, const clang::Expr* value, const Route& route) {
    for (const clang::Decl* declared : declarations->decls())
      if (const auto* variable = dyn_cast<clang::VarDecl>(declared);
          variable != nullptr && variable->getInit() == value)
        isa<clang::DecompositionDecl>(variable) ? escape(value, route) : hold(variable, route);
  }

  /// A pointer or a reference now leads to the object.
  void hold(const clang::VarDecl* variable, Route route) {
    const std::vector<const clang::Expr*> mentions = body_.mentionsOf(variable->getCanonicalDecl());
    if (!route.isPointer) {
      for (const clang::Expr* each : mentions) follow(each, route);
      return;
    }
    const auto isLoaded = [&](const clang::Expr* each) {
      return llvm::isa_and_nonnull<clang::ImplicitCastExpr>(body_.parentOf(each));
    };
    route.hasMoved |= !llvm::all_of(mentions, [&](const clang::Expr* each) {
      const auto* binary = dyn_cast_or_null<clang::BinaryOperator>(body_.parentOf(each));
      return isLoaded(each) || (binary != nullptr && binary->getOpcode() == clang::BO_Assign);
    });
    for (const clang::Expr* each : mentions) {
      const auto* user = dyn_cast_or_null<clang::Expr>(body_.parentOf(each));
      if (user != nullptr && assignedBy(user) == each) {
        if (!body_.isDiscarded(user)) follow(user, route);
      } else {
        isLoaded(each) && user->isPRValue() ? follow(user, route) : escape(each, route);
      }
    }
  }

  /// The library's classes whose code need not be read. False for any other call.
  bool passToLibrary(const clang::Expr* call, const clang::Expr* object, Route route) {
    const auto* method = llvm::cast<clang::CXXMethodDecl>(calleeOf(call));
    if (route.isPointer) route = element(route, nullptr);
    if (const auto inner = containerCallOf(call); inner && inner->container.kind == Container::Kind::Array) {
      route.isPointer = route.isInArray = true;
      route.hasMoved = inner->kind == ContainerCall::Kind::Element && inner->subscript == nullptr;
      if (inner->kind != ContainerCall::Kind::Size)
        follow(call, inner->kind == ContainerCall::Kind::Data ? route : element(route, inner->subscript));
      return true;
    }
    if (containerCallOf(call)) return add(Kind::Read, object, route), true;
    const clang::OverloadedOperatorKind op = method->getOverloadedOperator();
    const bool isComplex = standardName(object->getType()) == "complex";
    if (!body_.isDiscarded(call)) return false;
    if (isComplex && (op == clang::OO_PlusEqual || op == clang::OO_MinusEqual)) {
      result.list.push_back(
          {Kind::Update, route.path, plainType(body_.context, object->getType()), XMP_RT_SUM});
      return true;
    }
    if (op == clang::OO_Equal && (isComplex || method->isTrivial()))
      return add(Kind::Assign, object, route, call), true;
    return false;
  }

  void pass(const clang::Expr* call, const clang::Expr* argument, Route route) {
    constexpr size_t kDeepest = 16;
    const Arguments arguments(call);
    const bool isObject = argument == arguments.object;
    if (isObject && calleeOf(call) != nullptr && passToLibrary(call, argument, route)) return;
    const clang::FunctionDecl* callee = definitionRunBy(call);
    const size_t position = llvm::find(arguments.values, argument) - arguments.values.begin();
    const bool isCopied = !route.isPointer && argument->getType().isConstant(body_.context);
    if (isCopied || callee == nullptr || callee->isTrivial() || isa<clang::CXXConstructExpr>(call) ||
        route.calls.size() == kDeepest || llvm::is_contained(route.calls, call) ||
        (!isObject && position >= callee->getNumParams()))
      return escape(argument, route);
    route.calls.push_back(call);
    if (!isObject) return hold(callee->getParamDecl(position), route);
    route.isPointer = true;
    forEach<clang::CXXThisExpr>(callee->getBody(), [&](const clang::Expr* self) { follow(self, route); });
  }

  const Body& body_;
  std::set<std::tuple<const clang::Expr*, std::vector<long>, bool, std::vector<const clang::Expr*>>> seen_;
};

}  // namespace

bool Touch::mayMeet(const Touch& other) const {
  return llvm::all_of(llvm::zip(path, other.path), [](const auto& steps) {
    const auto [one, another] = steps;
    return one == another || one == kAnyElement || another == kAnyElement;
  });
}

bool Touches::mayMeet(const Touches& other) const {
  return llvm::any_of(list, [&](const Touch& one) {
    return llvm::any_of(other.list, [&](const Touch& another) { return one.mayMeet(another); });
  });
}

Touches touchesOf(const Body& body, const clang::Expr* lvalue) {
  TouchFinder finder(body);
  finder.follow(lvalue, {});
  return std::move(finder.result);
}

}  // namespace xmp::indirect
