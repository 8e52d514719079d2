#pragma once

#include "lower/complex_math.h"
#include "lower/distributed_arrays.h"
#include "lower/objects.h"

namespace xmp {

/// The recursive descent over a loop's statements and expressions, which inlines each call. Its methods add
/// to the Builder's block, and are defined in the files named below.
class BodyLowering {
 public:
  BodyLowering(const Program& program, const Placed& placed, const Mapping& mapping,
               const LoweringChoices& choices, Reporter& reporter, Builder& builder, Types& types,
               Inputs& inputs, Objects& objects, DistributedArrays& arrays)
      : program_(program),
        placed_(placed),
        mapping_(mapping),
        choices_(choices),
        reporter_(reporter),
        builder_(builder),
        types_(types),
        inputs_(inputs),
        objects_(objects),
        arrays_(arrays) {}

  ir::Block loopBody(const clang::Stmt* body, int breakLabel);
  /// Of a number. That of an lvalue is read.
  ir::Expr value(const clang::Expr* expr);
  Place place(const clang::Expr* expr);
  Place pointer(const clang::Expr* expr);
  void initialise(const Place& to, clang::QualType type, const clang::Expr* init);
  Place objectOf(const clang::CallExpr* call);
  /// Runs a step for each of a call's operands: its object, if it has one, and its arguments.
  void inCallOrder(const clang::Expr* call, std::vector<std::function<void()>> steps) const;
  void requireInlinable(const clang::FunctionDecl* callee, const clang::Expr* call) const;
  /// Lowers the body of a function whose parameters are bound.
  Place enter(const clang::FunctionDecl* callee, const clang::Expr* call, const std::optional<Place>& object);

  /// Lowers a loop of the directive's nest. Absent for any other.
  std::function<std::optional<ir::Stmt>(const clang::ForStmt*)> nestLoop;
  /// As Tasks::spawn.
  std::function<void(const clang::FunctionDecl*, const clang::CallExpr*, bool)> spawn;
  bool steals = false;  ///< The loop's workers do.

 private:
  // statements.cpp
  void statement(const clang::Stmt* each);
  void declaration(const clang::VarDecl* variable, const clang::Stmt* whole);
  void sequence(const std::vector<const clang::Stmt*>& statements, const std::function<void()>& dispatch);
  /// `element` is declared at the start of each turn.
  void loop(const clang::Stmt* whole, const clang::Stmt* init, const clang::Expr* test,
            const clang::Expr* step, const clang::Stmt* body, const clang::Stmt* element = nullptr);
  void switchStatement(const clang::SwitchStmt* choice);
  void jumpTo(const clang::Stmt* target, Location where);

  // expressions.cpp
  void discard(const clang::Expr* expr);
  ir::Expr unaryValue(const clang::UnaryOperator* unary);
  ir::Expr binaryValue(const clang::BinaryOperator* binary);
  ir::Expr isNotNull(const clang::Expr* expr);
  ir::Expr logicalValue(const clang::BinaryOperator* binary);
  ir::Expr conditionalValue(const clang::ConditionalOperator* conditional);
  ir::Expr update(const clang::Expr* expr, bool isUsed);
  ir::Expr condition(const clang::Expr* expr) {
    return expr->getType()->isPointerType() ? isNotNull(expr) : ir::cast(ir::kTruth, value(expr));
  }

  // places.cpp
  Place named(const clang::Expr* name);
  /// The array that takes global subscripts.
  Place distributed(const DistributedArray& array, const clang::Expr* name);
  Place subscripted(const clang::ArraySubscriptExpr* element);
  Place chosenPlace(const clang::ConditionalOperator* choice, bool isCopy);
  Place pointerCast(const clang::CastExpr* cast);
  Place pointerArithmetic(const clang::BinaryOperator* binary);

  // initialisers.cpp
  void storeOrdering(const Place& to, const clang::BinaryOperator* order);
  void initialiseFromList(const Place& to, clang::QualType type, const clang::InitListExpr* list);
  void construct(const Place& to, clang::QualType type, const clang::CXXConstructExpr* made);
  /// A new object with the value of an expression.
  Place temporary(const clang::Expr* expr);

  // calls.cpp
  /// Returns where the result is, or what it points or refers to.
  Place inlineCall(const clang::CallExpr* call);
  /// `object` is a constructor's.
  Place inlineFunction(const clang::FunctionDecl* callee, const clang::Expr* call,
                       std::optional<Place> object);
  bool isUnderWay(const clang::FunctionDecl* callee) const;
  /// Null if it is not known.
  const clang::FunctionDecl* targetOf(const clang::CallExpr* call);
  void bindVariable(const clang::VarDecl* variable, const clang::Expr* init,
                    std::vector<std::function<void()>>& bindings);
  void returnFrom(const clang::ReturnStmt* statement);

  // order.cpp
  /// Fixes values as they were when the current block had `position` statements. Unless `isSequenced`, the
  /// host compiler may choose otherwise, so a kernel cannot hold code in which that matters.
  void fixAsOf(size_t position, std::span<ir::Expr> values, bool isSequenced, Location where);
  std::vector<ir::Expr> argumentValues(const clang::CallExpr* call);
  std::pair<ir::Expr, ir::Expr> operandValues(const clang::BinaryOperator* binary);
  /// Evaluates both sides, and returns the left. `right` leaves in `values` what it has yet to read.
  Place assignmentTarget(const clang::BinaryOperator* assignment, const std::function<void()>& right,
                         std::vector<ir::Expr>& values);
  bool hasStrictOrder() const { return context_.getLangOpts().CPlusPlus17; }

  // complex.cpp
  /// Of a complex or a real number, whose imaginary part is then null. Later statements do not change it.
  Complex complexValue(const clang::Expr* expr);
  Complex complexCall(const clang::CallExpr* call);
  /// An operation on complex numbers that gives a real one. Null for any other expression.
  ir::Expr realOfComplex(const clang::Expr* expr);

  // library.cpp
  ir::Expr libraryValue(const clang::CallExpr* call);
  ir::Expr mathCall(const clang::CallExpr* call, const std::string& name);
  /// Lowers a memset to zero, or a memcpy, of one whole object. False for any other call.
  bool wholeObjectCall(const clang::CallExpr* call);

  // atomics.cpp
  void atomic(const clang::Stmt* body);
  ir::Variable* standInFor(const ir::Variable* original, xmp_rt_operator op, ir::Type type, Location where);

  // statics.cpp
  /// Binds a `static` local to the host's object. False if the kernel can work out the same value.
  bool bindStatic(const clang::VarDecl* variable, const clang::Stmt* declaration);

  const Program& program_;
  const Placed& placed_;
  const Mapping& mapping_;
  const LoweringChoices& choices_;
  Reporter& reporter_;
  Builder& builder_;
  Types& types_;
  Inputs& inputs_;
  Objects& objects_;
  DistributedArrays& arrays_;
  clang::ASTContext& context_ = placed_.context;
  ir::Kernel& kernel_ = builder_.kernel;
  ComplexMath complex_{context_, builder_};
  std::map<const clang::Stmt*, int> labels_;  ///< Labels and cases that lie ahead.
  /// What comes between a call's arguments and its body.
  std::map<const clang::Expr*, std::function<void()>> beforeBody_;
  int openLoops_ = 0, openStatements_ = 0;
  int breakLabel_ = 0, continueLabel_ = 0;
};

NotAKernel noSuchFunction(const clang::CallExpr* call);

}  // namespace xmp
