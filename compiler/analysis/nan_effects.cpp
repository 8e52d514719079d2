// Runs a statement on abstract values, each of which is a NaN, a number, or either.
#include "analysis/nan_effects.h"

#include <llvm/ADT/SetVector.h>
#include <llvm/Support/SaveAndRestore.h>

#include "frontend/standard_types.h"

namespace xmp {
namespace {

const clang::FunctionDecl* definitionCalledBy(const clang::Stmt* call) {
  const clang::FunctionDecl* callee = calleeOf(call);
  return callee != nullptr && !isWeak(callee) ? callee->getDefinition() : nullptr;
}

/// The object of which an expression is an element, a pointee or the address. Null for any other.
const clang::Expr* enclosingOf(const clang::Expr* expr) {
  if (const auto* element = dyn_cast<clang::ArraySubscriptExpr>(expr)) return element->getBase();
  if (const auto* call = dyn_cast<clang::CXXOperatorCallExpr>(expr))
    return call->getOperator() == clang::OO_Subscript ? call->getArg(0) : nullptr;
  const auto* unary = dyn_cast<clang::UnaryOperator>(expr);
  const bool leadsThere =
      unary != nullptr && (unary->getOpcode() == clang::UO_Deref || unary->getOpcode() == clang::UO_AddrOf);
  return leadsThere ? unary->getSubExpr() : nullptr;
}

const clang::Expr* rootObjectOf(const clang::Expr* expr) {
  expr = unwrapped(expr)->IgnoreParenCasts();
  return enclosingOf(expr) != nullptr ? rootObjectOf(enclosingOf(expr)) : expr;
}

class NanRun {
 public:
  NanRun(const clang::ASTContext& context, const Extreme& extreme) : context_(context), extreme_(extreme) {}

  NanEffect run(const clang::Stmt* statement) {
    execute(statement);
    for (const clang::ValueDecl* each : effect_.written) {
      const unsigned value = state_.contains(each) ? state_.at(each) : kNan;
      effect_.mayReplace |= hasTested_ && (value & kNumber) != 0;
      effect_.mayKeep |= hasTested_ && (value & kNan) != 0;
    }
    return effect_;
  }

 private:
  /// A value is a set of the first two. kCarries marks one that comes from the extreme.
  static constexpr unsigned kNan = 1, kNumber = 2, kCarries = 4;
  static constexpr unsigned kFalse = 1, kTrue = 2, kEither = kFalse | kTrue;
  using Cell = const clang::ValueDecl*;
  using State = std::map<Cell, unsigned>;

  /// An array is one cell.
  Cell cellOf(const clang::Expr* expr) const {
    expr = rootObjectOf(expr);
    if (Cell own = extreme_.namedBy(expr)) return own;
    Cell named = isa<clang::DeclRefExpr>(expr) ? declarationOf(expr) : nullptr;
    return aliases_.contains(named) ? aliases_.at(named) : named;
  }
  bool isExtreme(Cell cell) const { return cell != nullptr && extreme_.holds(cell); }
  unsigned valueIn(const State& state, Cell cell) const {
    return (state.contains(cell) ? state.at(cell)
            : isExtreme(cell)    ? kNan
                                 : kNumber) |
           (isExtreme(cell) ? kCarries : 0);
  }

  void store(Cell cell, unsigned value) {
    if (isExtreme(cell)) effect_.written.insert(cell);
    effect_.isRepeatable &= isExtreme(cell) || own_.contains(cell);
    if (cell != nullptr) state_[cell] = value;
  }

  void join(const State& other) {
    for (auto& [cell, value] : state_) value |= valueIn(other, cell);
    for (const auto& [cell, value] : other) state_.try_emplace(cell, value | valueIn({}, cell));
  }

  /// Each returns false if control does not go on.
  bool branch(unsigned truth, const std::function<bool()>& yes, const std::function<bool()>& no) {
    if (truth != kEither) {
      // With a number it may go the other way, so what that writes and compares counts too.
      const auto before = std::pair(state_, returns_);
      truth == kTrue ? no() : yes();
      std::tie(state_, returns_) = before;
      return truth == kTrue ? yes() : no();
    }
    State before = state_;
    const bool goesOn = yes();
    std::swap(state_, before);
    const bool otherGoesOn = no();
    if (goesOn && !otherGoesOn) state_ = before;
    if (goesOn && otherGoesOn) join(before);
    return goesOn || otherGoesOn;
  }

  void bind(const clang::VarDecl* variable, const clang::Expr* initial, unsigned value) {
    Cell cell = variable->getCanonicalDecl();
    aliases_.erase(cell);
    if (variable->getType()->isPointerType() || variable->getType()->isReferenceType()) {
      Cell target = initial != nullptr ? cellOf(initial) : nullptr;
      if (target != nullptr) aliases_[cell] = target;
      state_[cell] = value;
    } else if (variable->hasLocalStorage()) {
      own_.insert(cell);
      store(cell, value);
    }
  }

  bool execute(const clang::Stmt* code) {
    if (code == nullptr) return true;
    if (const auto* expr = dyn_cast<clang::Expr>(code)) return evaluate(expr), true;
    const auto all = [&] {
      return llvm::all_of(code->children(), [&](const clang::Stmt* each) { return execute(each); });
    };
    if (isa<clang::CompoundStmt, clang::NullStmt>(code)) return all();
    if (const auto* choice = dyn_cast<clang::IfStmt>(code);
        choice != nullptr && choice->getCond() != nullptr) {
      execute(choice->getInit());
      return branch(
          test(choice->getCond()), [&] { return execute(choice->getThen()); },
          [&] { return execute(choice->getElse()); });
    }
    if (const auto* declarations = dyn_cast<clang::DeclStmt>(code)) {
      for (const clang::Decl* each : declarations->decls())
        if (const auto* variable = dyn_cast<clang::VarDecl>(each))
          bind(variable, variable->getInit(), variable->hasInit() ? evaluate(variable->getInit()) : kNumber);
      return true;
    }
    if (const auto* end = dyn_cast<clang::ReturnStmt>(code); end != nullptr && depth_ > 0) {
      const unsigned value = end->getRetValue() != nullptr ? evaluate(end->getRetValue()) : kNumber;
      returns_.emplace_back(value, state_);
      return false;
    }
    // A loop, a switch or a jump. Each part may run or not, and again.
    effect_.isRepeatable &= depth_ > 0;
    const int before = effect_.choices;
    for (const clang::Stmt* part : code->children())
      branch(kEither, [&] { return execute(part); }, [] { return true; });
    effect_.choices += effect_.choices - before;
    return true;
  }

  unsigned compare(const clang::BinaryOperator& comparison) {
    const unsigned left = evaluate(comparison.getLHS());
    if (comparison.isEqualityOp() && comparison.getLHS()->getType()->isRealFloatingType() &&
        isSameObject(context_, comparison.getLHS(), comparison.getRHS()))
      return comparison.getOpcode() == clang::BO_NE ? testNan(left) : negated(testNan(left));
    const unsigned right = evaluate(comparison.getRHS());
    if (((left | right) & kCarries) != 0) {
      ++effect_.comparisons;
      ++effect_.choices;
      hasTested_ = true;
    }
    effect_.comparesTwo |= (left & right & kCarries) != 0;
    return (left & right & kNumber) != 0 ? kEither : comparison.getOpcode() == clang::BO_NE ? kTrue : kFalse;
  }

  unsigned testNan(unsigned value) {
    hasTested_ |= (value & kCarries) != 0;
    return ((value & kNan) != 0 ? kTrue : 0) | ((value & kNumber) != 0 ? kFalse : 0);
  }
  static unsigned negated(unsigned truth) { return truth == kEither ? truth : kEither - truth; }

  /// Without the prefix of a built-in, or the suffix of a type. Empty unless it is the system's.
  llvm::StringRef routineOf(const clang::Expr* expr) const {
    const clang::FunctionDecl* callee = calleeOf(expr);
    if (callee == nullptr ||
        (callee->getBuiltinID() == 0 && !isInSystemHeader(context_, callee->getLocation())))
      return "";
    llvm::StringRef name = identifierOf(callee);
    name.consume_front("__builtin_");
    return name.rtrim("fl");
  }

  unsigned test(const clang::Expr* condition) {
    condition = unwrapped(condition->IgnoreParenImpCasts())->IgnoreParenImpCasts();
    const auto* binary = dyn_cast<clang::BinaryOperator>(condition);
    if (const auto* unary = dyn_cast<clang::UnaryOperator>(condition);
        unary != nullptr && unary->getOpcode() == clang::UO_LNot)
      return negated(test(unary->getSubExpr()));
    if (binary != nullptr && binary->isComparisonOp()) return compare(*binary);
    if (binary != nullptr && binary->isLogicalOp()) {
      const unsigned decisive = binary->getOpcode() == clang::BO_LOr ? kTrue : kFalse;
      const unsigned left = test(binary->getLHS());
      return left == decisive ? left : (left & decisive) | test(binary->getRHS());
    }
    const llvm::StringRef routine = routineOf(condition);
    if (routine == "isnan" || routine == "isfinite") {
      const unsigned isNan = testNan(evaluate(llvm::cast<clang::CallExpr>(condition)->getArg(0)));
      return routine == "isnan" ? isNan : negated(isNan) | kFalse;
    }
    if (routine == "expect") return test(llvm::cast<clang::CallExpr>(condition)->getArg(0));
    hasTested_ |= (evaluate(condition) & kCarries) != 0;
    return kEither;
  }

  unsigned call(const clang::CallExpr* made) {
    constexpr int kMostDepth = 4;
    const std::vector<const clang::Expr*> arguments = Arguments(made).values;
    std::vector<unsigned> values;
    unsigned any = 0;
    for (const clang::Expr* each : arguments) any |= values.emplace_back(evaluate(each));
    const unsigned carries = any & kCarries;
    if (const llvm::StringRef routine = routineOf(made);
        (routine == "fmax" || routine == "fmin") && values.size() == 2) {
      effect_.choices += carries != 0 ? 1 : 0;
      hasTested_ |= carries != 0;
      return (any & kNumber) | (values[0] & values[1] & kNan) | carries;
    }
    const clang::FunctionDecl* callee = definitionCalledBy(made);
    if (callee != nullptr && depth_ < kMostDepth && ++calls_ < kMostCalls &&
        callee->param_size() == arguments.size()) {
      for (const auto& [parameter, argument, value] : llvm::zip(callee->parameters(), arguments, values))
        bind(parameter, argument, value);
      return enter(callee) | carries;
    }
    const bool isRoutine =
        made->getBuiltinCallee() != 0 &&
        llvm::all_of(arguments, [](const clang::Expr* each) { return each->getType()->isArithmeticType(); });
    effect_.isRepeatable &= isRoutine || containerCallOf(made) || !made->HasSideEffects(context_);
    if (carries == 0 || isRoutine) return (any & kNan) != 0 ? any : kNumber | carries;
    ++effect_.comparisons;
    ++effect_.choices;
    hasTested_ = true;
    for (const clang::Expr* each : arguments)
      if ((each->isGLValue() || each->getType()->isPointerType()) && isExtreme(cellOf(each)))
        store(cellOf(each), kNan | kNumber);
    return kNan | kNumber | kCarries;
  }

  unsigned enter(const clang::FunctionDecl* callee) {
    const llvm::SaveAndRestore deeper(depth_, depth_ + 1);
    const llvm::SaveAndRestore outer(returns_, {});
    if (execute(callee->getBody()) || returns_.empty()) returns_.emplace_back(kNumber, state_);
    unsigned result = 0;
    state_ = returns_.front().second;
    for (const auto& [value, state] : returns_) {
      result |= value;
      join(state);
    }
    return result;
  }

  unsigned evaluate(const clang::Expr* expr) {
    expr = unwrapped(expr)->IgnoreParenCasts();
    if (const auto* choice = dyn_cast<clang::ConditionalOperator>(expr)) {
      const int before = effect_.choices;
      unsigned value = 0;
      const unsigned truth = test(choice->getCond());
      const auto taking = [&](const clang::Expr* side, unsigned when) {
        return [&, side, when] { return value |= evaluate(side) & ((truth & when) != 0 ? ~0U : 0), true; };
      };
      branch(truth, taking(choice->getTrueExpr(), kTrue), taking(choice->getFalseExpr(), kFalse));
      return value | (effect_.choices > before ? kCarries : 0);
    }
    if (const auto* block = dyn_cast<clang::StmtExpr>(expr);
        block != nullptr && !block->getSubStmt()->body_empty()) {
      for (const clang::Stmt* each : llvm::drop_end(block->getSubStmt()->body())) execute(each);
      const clang::Stmt* last = block->getSubStmt()->body_back();
      return isa<clang::Expr>(last) ? evaluate(llvm::cast<clang::Expr>(last)) : (execute(last), kNumber);
    }
    if (const auto* made = dyn_cast<clang::CallExpr>(expr); made != nullptr && enclosingOf(expr) == nullptr)
      return call(made);
    const auto* binary = dyn_cast<clang::BinaryOperator>(expr);
    if (binary != nullptr && (binary->isComparisonOp() || binary->isLogicalOp())) return test(expr), kNumber;
    unsigned last = kNumber;
    unsigned any = 0;
    for (const clang::Stmt* part : partsOf(expr))
      if (const auto* operand = dyn_cast_or_null<clang::Expr>(part)) any |= last = evaluate(operand);
    if (const clang::Expr* target = assignedBy(expr)) store(cellOf(target), last);
    if (binary != nullptr && (binary->isAssignmentOp() || binary->isCommaOp())) return last;
    if (Cell cell = cellOf(expr)) return valueIn(state_, cell);
    return (any & kNan) != 0 ? any : kNumber | (any & kCarries);
  }

  static constexpr int kMostCalls = 256;
  const clang::ASTContext& context_;
  const Extreme& extreme_;
  NanEffect effect_;
  State state_;
  std::map<Cell, Cell> aliases_;
  std::set<Cell> own_;  ///< Declared in the statement, or in what it calls.
  std::vector<std::pair<unsigned, State>> returns_;
  int depth_ = 0, calls_ = 0;
  bool hasTested_ = false;
};

}  // namespace

Extreme::Extreme(const clang::ASTContext& context, const clang::Expr* object, const clang::Stmt* code)
    : context_(context), object_(rootObjectOf(object)) {
  variable = declarationOf(object_);
  std::vector<std::pair<const clang::ValueDecl*, const clang::Expr*>> copies;
  forEach<clang::Stmt>(code, [&](const clang::Stmt* each) {
    if (const auto* assignment = dyn_cast<clang::BinaryOperator>(each);
        assignment != nullptr && assignment->isAssignmentOp())
      copies.emplace_back(declarationOf(rootObjectOf(assignment->getLHS())), assignment->getRHS());
    if (const auto* declarations = dyn_cast<clang::DeclStmt>(each))
      for (const clang::Decl* local : declarations->decls())
        if (const auto* made = dyn_cast<clang::VarDecl>(local)) copies.emplace_back(made, made->getInit());
  });
  // A temporary takes its value from the variable, and gives it back.
  const auto reaches = [&](const clang::VarDecl* local) {
    llvm::SetVector<const clang::VarDecl*> reached;
    reached.insert(local);
    for (size_t next = 0; next < reached.size(); ++next)
      for (const auto& [target, value] : copies) {
        if (!mentions(value, reached[next])) continue;
        if (target == variable) return true;
        if (const auto* further = dyn_cast_or_null<clang::VarDecl>(target)) reached.insert(further);
      }
    return false;
  };
  for (bool hasGrown = true; std::exchange(hasGrown, false);)
    for (const auto& [target, value] : copies)
      if (const auto* local = dyn_cast_or_null<clang::VarDecl>(target);
          local != nullptr && !holds(local) && local->getType()->isRealFloatingType() && isUsedBy(value) &&
          reaches(local))
        hasGrown = temporaries_.insert(local).second;
}

const clang::ValueDecl* Extreme::namedBy(const clang::Stmt* name) const {
  if (!isa<clang::DeclRefExpr, clang::MemberExpr>(name)) return nullptr;
  const auto* expr = llvm::cast<clang::Expr>(name);
  const bool isOwn = isa<clang::DeclRefExpr>(expr) || isa<clang::CXXThisExpr>(takenFrom(expr)) ||
                     isSameObject(context_, expr, object_);
  return isOwn && holds(declarationOf(expr)) ? declarationOf(expr) : nullptr;
}

bool Extreme::isUsedBy(const clang::Stmt* code) const {
  std::set<const clang::FunctionDecl*> entered;
  return isUsedBy(code, entered);
}

bool Extreme::isUsedBy(const clang::Stmt* code, std::set<const clang::FunctionDecl*>& entered) const {
  return contains(code, [&](const clang::Stmt* each) {
    const clang::FunctionDecl* callee = definitionCalledBy(each);
    return namedBy(each) != nullptr ||
           (callee != nullptr && !isInSystemHeader(context_, callee->getLocation()) &&
            entered.insert(callee).second && isUsedBy(callee->getBody(), entered));
  });
}

NanEffect nanEffectOf(const clang::ASTContext& context, const Extreme& extreme,
                      const clang::Stmt* statement) {
  return NanRun(context, extreme).run(statement);
}

}  // namespace xmp
