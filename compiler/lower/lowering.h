#pragma once

#include "kernel/build.h"
#include "lower/lower.h"

namespace xmp {

/// An object: a variable, or a part of one. A pointer's value is the Place that it points to, so a
/// kernel has no pointers, and each pointer variable must keep to one array.
struct Place {
  ir::Variable* variable = nullptr;
  std::vector<ir::Expr> subscripts{};
  std::vector<const ir::Field*> fields{};
  bool isElement = false;  ///< The last step is a subscript, which pointer arithmetic can move.
  bool viaPointer = false;

  Place element(ir::Expr subscript) const;
  Place member(const ir::Field* field) const;
};

/// The state of lowerLoop. Its methods append to the current block, and are defined in the files named below.
class Lowering {
 public:
  Lowering(const Unit& unit, const Mapping& mapping, const Placed& placed, const std::vector<NestLoop>& nest);
  LoweredLoop run();

 private:
  // lower.cpp: the nest, its clauses, and variables from outside it.
  void bindClauses();
  void bindReduction(const ReductionItem& reduction);
  const clang::VarDecl* listedVariable(const Item& item);
  ir::Stmt nestLoop(const NestLoop& loop);
  ir::Block withFirstPrivates(const clang::Stmt* body);
  void innerBounds(const NestLoop& loop, ir::Stmt& header);
  ir::Expr hostValue(const std::string& name, Binding binding);
  ir::Variable* capture(const clang::VarDecl* variable, Location where);
  std::vector<ir::Dimension> outerDimensions(const clang::VarDecl* variable, Location where);

  // cycles.cpp: cyclic dimensions.
  void countOwnIndices(const NestLoop& loop, ir::Stmt& header, const std::function<ir::Block()>& lowerBody);
  ir::Expr storedSubscript(const clang::ArraySubscriptExpr* element);

  // types.cpp
  ir::Type typeOf(clang::QualType type, Location where);
  const ir::Record* recordOf(const clang::RecordDecl* declaration, Location where);
  ir::Variable* local(const std::string& name, clang::QualType type, Location where);
  ir::Expr convert(clang::QualType type, ir::Expr value, Location where);

  // places.cpp: objects and pointers.
  Place place(const clang::Expr* expr);
  Place recordValue(const clang::Expr* expr);
  Place pointer(const clang::Expr* expr);
  Place pointerCast(const clang::CastExpr* cast);
  Place pointerArithmetic(const clang::BinaryOperator* binary);
  Place pointerVariable(const clang::Expr* lvalue);
  Place assignPointer(const clang::Expr* lvalue, const Place& target);
  Place holdPointer(const void* holder, const std::string& name, const Place& target, Location where);
  static Place advance(Place from, const ir::Expr& distance, Location where);
  static ir::Expr refTo(const Place& place, Location where);
  void store(const Place& place, const ir::Expr& value, Location where);
  void forEachScalar(clang::QualType type, const std::vector<Place>& places,
                     const std::function<void(const std::vector<Place>&)>& action, Location where);
  void clear(const Place& to, clang::QualType type, Location where);
  void copy(const Place& to, const Place& from, clang::QualType type, Location where);
  void initialise(const Place& to, clang::QualType type, const clang::Expr* init);

  // expressions.cpp
  ir::Expr value(const clang::Expr* expr);
  ir::Expr condition(const clang::Expr* expr) { return ir::cast(ir::kTruth, value(expr)); }
  void discard(const clang::Expr* expr);
  ir::Expr unaryValue(const clang::UnaryOperator* unary);
  ir::Expr binaryValue(const clang::BinaryOperator* binary);
  ir::Expr logicalValue(const clang::BinaryOperator* binary);
  ir::Expr conditionalValue(const clang::ConditionalOperator* conditional);
  ir::Expr update(const clang::Expr* expr, bool isUsed);
  ir::Expr keep(const ir::Expr& value) {
    return refTo({ir::define(kernel_, *out_, "value", value)->variable}, current_);
  }

  // calls.cpp
  ir::Expr callValue(const clang::CallExpr* call);
  ir::Expr libraryCall(const clang::CallExpr* call, const std::string& name);
  /// Lowers a memset to zero, or a memcpy, of one whole object. False for any other call.
  bool wholeObjectCall(const clang::CallExpr* call);
  /// Returns where the result is, or what it points to.
  Place inlineCall(const clang::CallExpr* call);
  void returnFrom(const clang::ReturnStmt* statement);

  // statements.cpp
  void statement(const clang::Stmt* each);
  ir::Block blockOf(const std::function<void()>& fill);
  ir::Block loopBody(const clang::Stmt* body, int breakLabel);
  void declaration(const clang::VarDecl* variable);
  void sequence(const std::vector<const clang::Stmt*>& statements, const std::function<void()>& dispatch);
  void loop(const clang::Stmt* whole, const clang::Stmt* init, const clang::Expr* test,
            const clang::Expr* step, const clang::Stmt* body);
  void switchStatement(const clang::SwitchStmt* choice);
  void jumpTo(const clang::Stmt* target, Location where);

  struct Call {
    const clang::FunctionDecl* function = nullptr;
    const clang::CallExpr* call = nullptr;
    int label = 0;
    Place result{};
  };

  const Unit& unit_;
  const clang::ASTContext& context_;
  const Mapping& mapping_;
  const Placed& placed_;
  const std::vector<NestLoop>& nest_;
  LoweredLoop result_{std::make_unique<ir::Kernel>(), {}};
  ir::Kernel& kernel_ = *result_.kernel;
  ir::Block* out_ = &kernel_.body;

  std::map<const clang::VarDecl*, ir::Variable*> variables_;
  std::map<const void*, Place> pointers_;  ///< By variable, or by the expression that yields one.
  std::set<const clang::VarDecl*> innerPointers_;
  std::map<const clang::VarDecl*, ir::Variable*> ownIndices_;  ///< By the index of a cyclic dimension.
  std::map<const DistributedArray::Axis*, std::vector<ir::Expr>> cycles_;
  std::vector<ir::Variable*> undeclared_;  ///< Locals that have no place of their own in the body.
  std::map<const clang::RecordDecl*, const ir::Record*> records_;
  std::map<const clang::Stmt*, int> labels_;  ///< Labels and cases that lie ahead.
  std::vector<Call> calls_;
  Location current_ = 0;  ///< The statement that is being lowered.
  int breakLabel_ = 0;
  int continueLabel_ = 0;
};

}  // namespace xmp
