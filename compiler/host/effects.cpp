#include "host/effects.h"

namespace xmp {
namespace {

bool isAggregate(const clang::VarDecl* variable) {
  return variable->getType()->isArrayType() || variable->getType()->isRecordType();
}

/// Whether a function without a body touches only what its arguments point to, and only before it returns.
bool keepsToArguments(const clang::FunctionDecl* function, const clang::SourceManager& sources) {
  static const std::set<llvm::StringRef> kKnown{
      "MPI_Wtime",     "clock",   "clock_gettime", "drand48", "fflush", "fputs", "gettimeofday",
      "omp_get_wtime", "putchar", "puts",          "rand",    "random", "srand", "time"};
  const llvm::StringRef name = function->getName();
  if (function->isNoReturn() || name == "strtok") return false;
  return function->getBuiltinID() != 0 ||
         (sources.isInSystemHeader(function->getCanonicalDecl()->getLocation()) &&
          (name.starts_with("xmp") || kKnown.contains(name)));
}

class Scan {
 public:
  Scan(const Unit& unit, const Functions& launchers) : unit_(unit), launchers_(launchers) {}

  Effects take() { return std::move(effects_); }

  void visit(const clang::Stmt* statement) {
    if (statement == nullptr) return;
    if (const auto* size = dyn_cast<clang::UnaryExprOrTypeTraitExpr>(statement);
        size != nullptr && !size->isArgumentType())
      return;
    if (const clang::Expr* target = assignedBy(statement)) access(target, true);
    if (const auto* cast = dyn_cast<clang::CastExpr>(statement);
        cast != nullptr && cast->getCastKind() == clang::CK_LValueToRValue)
      load(cast->getSubExpr());
    if (const auto* unary = dyn_cast<clang::UnaryOperator>(statement);
        unary != nullptr && unary->isIncrementDecrementOp())
      load(unary->getSubExpr());
    if (const auto* name = dyn_cast<clang::DeclRefExpr>(statement);
        variableOf(name) != nullptr && isAggregate(variableOf(name)))
      effects_.leads.insert(variableOf(name));
    if (const auto* call = dyn_cast<clang::CallExpr>(statement); call != nullptr && !isMarker(call))
      visitCall(call);
    if (isa<clang::AsmStmt, clang::AtomicExpr>(statement)) anywhere(true);
    for (const clang::Stmt* child : statement->children()) visit(child);
  }

 private:
  void anywhere(bool write) { (write ? effects_.writesAnywhere : effects_.readsAnywhere) = true; }

  void load(const clang::Expr* lvalue) {
    access(lvalue, false);
    if (!lvalue->getType()->isPointerType() || lvalue->getType()->isFunctionPointerType() ||
        isStream(lvalue->getType()))
      return;
    if (const clang::VarDecl* variable = variableOf(lvalue)) {
      effects_.leads.insert(variable);
    } else {
      effects_.loadsPointer = true;
    }
  }

  bool isStream(clang::QualType pointer) const {
    const clang::QualType file = unit_.context.getFILEType();
    return !file.isNull() && unit_.context.hasSameUnqualifiedType(pointer->getPointeeType(), file);
  }

  void access(const clang::Expr* lvalue, bool write) {
    lvalue = lvalue->IgnoreParens();
    const auto* unary = dyn_cast<clang::UnaryOperator>(lvalue);
    if (const auto* element = dyn_cast<clang::ArraySubscriptExpr>(lvalue)) {
      follow(element->getBase(), write);
    } else if (const auto* member = dyn_cast<clang::MemberExpr>(lvalue)) {
      member->isArrow() ? follow(member->getBase(), write) : access(member->getBase(), write);
    } else if (unary != nullptr) {
      unary->getOpcode() == clang::UO_Deref ? follow(unary->getSubExpr(), write)
                                            : access(unary->getSubExpr(), write);
    } else if (const clang::VarDecl* variable = variableOf(lvalue);
               variable != nullptr && isAggregate(variable)) {
      effects_.objects[variable] |= write;
    }
  }

  /// An access to what a pointer points to.
  void follow(const clang::Expr* pointer, bool write) {
    pointer = pointer->IgnoreParenCasts();
    const auto* unary = dyn_cast<clang::UnaryOperator>(pointer);
    if (pointer->getType()->isArrayType()) {
      access(pointer, write);
    } else if (unary != nullptr && unary->getOpcode() == clang::UO_AddrOf) {
      access(unary->getSubExpr(), write);
    } else if (!isa<clang::IntegerLiteral>(pointer) &&
               !(pointer->getType()->isPointerType() && isStream(pointer->getType()))) {
      anywhere(write);
    }
  }

  void visitCall(const clang::CallExpr* call) {
    const clang::FunctionDecl* callee = call->getDirectCallee();
    if (callee != nullptr && launchers_.contains(callee->getCanonicalDecl())) {
      effects_.callsLauncher = true;
    } else if (callee != nullptr && callee->hasBody()) {
      if (entered_.insert(callee->getCanonicalDecl()).second) visit(callee->getBody());
    } else if (callee != nullptr && keepsToArguments(callee, unit_.context.getSourceManager())) {
      for (const clang::Expr* argument : call->arguments())
        if (argument->getType()->isPointerType())
          follow(argument, !argument->getType()->getPointeeType().isConstQualified());
    } else {
      anywhere(true);
    }
  }

  const Unit& unit_;
  const Functions& launchers_;
  Functions entered_;
  Effects effects_;
};

}  // namespace

Effects effectsOf(const Unit& unit, const Functions& launchers, const std::vector<const clang::Stmt*>& code) {
  Scan scan(unit, launchers);
  for (const clang::Stmt* statement : code) scan.visit(statement);
  return scan.take();
}

}  // namespace xmp
