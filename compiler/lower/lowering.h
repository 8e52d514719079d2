#pragma once

#include "frontend/standard_types.h"
#include "kernel/build.h"
#include "kernel/walk.h"
#include "lower/lower.h"

namespace xmp {

inline NotAKernel noSuchPointer(Location where) {
  return {where, "a kernel cannot tell which array this pointer points into"};
}

struct Object;

/// An object: a variable, or a part of one. A pointer's value is the Place that it points to, so a
/// kernel has no pointers, and each pointer variable must keep to one array.
struct Place {
  ir::Variable* variable = nullptr;
  std::vector<ir::Expr> subscripts{};
  std::vector<const ir::Field*> fields{};
  bool isElement = false;  ///< The last step is a subscript, which pointer arithmetic can move.
  bool viaPointer = false;
  Object* object = nullptr;  ///< In place of all the above, as is the next.
  const clang::FunctionDecl* function = nullptr;

  Place element(ir::Expr subscript) const;
  Place member(const ir::Field* field) const;
};

/// A pointer, a reference, or a class that the kernel keeps in pieces: each member that it uses is a variable
/// of its own. So the host follows the pointers of an object from outside, before the launch.
struct Object {
  clang::QualType type;
  const clang::NamedDecl* named = nullptr;
  std::string address{};  ///< C for a `long`. Empty if the object is the kernel's own.
  std::map<const clang::FieldDecl*, Place> members{};
  const clang::VarDecl* pointerVariable = nullptr;  ///< If it is just that.
  std::string bytes = "-1";                         ///< Of what a pointer points to.
  std::optional<Place> target{};                    ///< The same as a Place, once it is followed.
  std::optional<Place> asArray{};                   ///< A class, as the first of an array.
};

struct Complex {
  ir::Expr real, imaginary;
};

/// The state of lowerLoop. Its methods append to the current block, and are defined in the files named below.
class Lowering {
 public:
  /// `inPieces`: even a struct that could be copied whole is an Object, if it holds pointers.
  Lowering(Unit& unit, const Mapping& mapping, const Placed& placed, const std::vector<NestLoop>& nest,
           const LoweringChoices& choices, bool inPieces);
  LoweredLoop run();

 private:
  // lower.cpp: the nest, and variables from outside it.
  ir::Stmt nestLoop(const NestLoop& loop);
  void innerBounds(const NestLoop& loop, ir::Stmt& header);
  ir::Expr hostValue(const std::string& name, Binding binding);
  ir::Variable* capture(const clang::VarDecl* variable, Location where);
  std::vector<ir::Dimension> outerDimensions(const clang::VarDecl* variable, Location where);
  /// The array that takes global subscripts.
  Place distributed(const DistributedArray& array, const clang::Expr* name);
  ir::Held heldOf(const DistributedArray& array, const DistributedArray::Axis& axis);
  ir::Shadow shadowOf(const DistributedArray& array, const DistributedArray::Axis& axis, ir::Expr period);

  // clauses.cpp
  void bindClauses();
  void bindReduction(const ReductionItem& reduction);
  const clang::ValueDecl* listed(const Item& item);
  /// Makes a listed variable or member mean something else from now on.
  void rebind(const Item& item, const Place& replacement);
  ir::Block withFirstPrivates(const clang::Stmt* body);
  ir::Block withBallots(const ir::Stmt& header, const std::function<ir::Block()>& lowerBody);

  // last_values.cpp
  /// Repeats a store for the host, if that needs the variable's last value.
  void keepLastValue(const Place& place, const ir::Expr& value, Location where);
  ir::LastValue lastValueOf(const ir::Variable* variable);

  // statics.cpp
  /// Binds a `static` local to the host's object. False if the kernel can work out the same value.
  bool bindStatic(const clang::VarDecl* variable, const clang::Stmt* declaration);

  // order.cpp: the order of evaluation. A value is read where it is used, which may be after later
  // statements.
  /// Fixes values as they were when the current block had `position` statements. Unless `isSequenced`, the
  /// host compiler may choose otherwise, so a kernel cannot hold code in which that matters.
  void fixAsOf(size_t position, std::span<ir::Expr> values, bool isSequenced, Location where);
  /// Runs a step for each of a call's operands: its object, if it has one, and its arguments.
  void inCallOrder(const clang::Expr* call, std::vector<std::function<void()>> steps) const;
  std::vector<ir::Expr> argumentValues(const clang::CallExpr* call);
  std::pair<ir::Expr, ir::Expr> operandValues(const clang::BinaryOperator* binary);
  /// Evaluates both sides, and returns the left. `right` leaves in `values` what it has yet to read.
  Place assignmentTarget(const clang::BinaryOperator* assignment, const std::function<void()>& right,
                         std::vector<ir::Expr>& values);
  bool hasStrictOrder() const { return context_.getLangOpts().CPlusPlus17; }

  // atomics.cpp
  void atomic(const clang::Stmt* body);
  ir::Variable* standInFor(const ir::Variable* original, xmp_rt_operator op, ir::Type type, Location where);

  // spawns.cpp
  /// A function, with what a call's record holds of its object, if any, and of its arguments.
  struct Task {
    const clang::FunctionDecl* function = nullptr;
    const clang::CallExpr* call = nullptr;
    std::vector<clang::QualType> types{};
    std::vector<std::optional<Place>> targets{};  ///< Of the pointers among them. The subscripts vary.
  };
  /// `isImplied`: the call has no directive, but is recursive.
  void spawn(const clang::FunctionDecl* callee, const clang::CallExpr* call, bool isImplied);
  long kindOf(Task wanted, const std::vector<ir::Variable*>& variables);
  void addTasks();
  ir::Block taskBody(long kind);
  static void forEachPart(const Place& whole, const std::function<void(const Place&)>& visit);
  /// What holds the values of objects that the kernel has made.
  std::vector<ir::Variable*> variablesOf(const std::vector<Place>& arguments);
  void copyWhole(const Place& to, const Place& from, ir::Type type, std::span<const long> extents);

  // cycles.cpp: cyclic dimensions.
  void countOwnIndices(const NestLoop& loop, ir::Stmt& header, const std::function<ir::Block()>& lowerBody);
  ir::Expr storedSubscript(const DistributedArray& array, size_t axis, const clang::Expr* subscript);

  // types.cpp
  ir::Type typeOf(clang::QualType type, Location where);
  const ir::Record* recordOf(const clang::RecordDecl* declaration, Location where);
  const ir::Record* complexRecord(ir::Type part);
  /// Whether it must be an Object.
  bool isInPieces(clang::QualType type);
  ir::Variable* local(const std::string& name, clang::QualType type, Location where);
  ir::Expr convert(clang::QualType type, ir::Expr value, Location where);

  // objects.cpp
  /// A new object of the kernel's own.
  Place make(const clang::NamedDecl* named, const std::string& name, clang::QualType type, Location where);
  Place outer(const clang::NamedDecl* named, clang::QualType type, const std::string& address,
              Location where);
  Place outerArray(const clang::NamedDecl* named, clang::QualType element, const std::string& address,
                   const std::string& bytes, Location where);
  Place named(const clang::Expr* name);
  Place variablePlace(const clang::VarDecl* variable, Location where);
  std::optional<Place> captured(const clang::ValueDecl* variable, Location where);
  Place self(Location where);
  Place member(const Place& holder, const clang::FieldDecl* field, Location where);
  std::string addressOfMember(const Object& holder, const clang::FieldDecl* field, Location where) const;
  void sizeElements(const Place& container, const clang::FieldDecl* field, Location where);
  Place asDerived(const Place& base, clang::QualType derived, Location where);
  /// What a pointer or a reference leads to.
  Place load(const Place& holder, Location where);
  void storePointer(const Place& holder, const Place& target, Location where);
  /// The first element of a vector or a span.
  Place elementsOf(const Place& container, Location where);

  // places.cpp: lvalues and pointers.
  Place place(const clang::Expr* expr);
  Place subscripted(const clang::ArraySubscriptExpr* element);
  Place chosenPlace(const clang::ConditionalOperator* choice, bool isCopy);
  /// The last statement has made `copy` from one of several objects.
  void noteOriginals(const Place& copy);
  Place pointer(const clang::Expr* expr);
  Place pointerCast(const clang::CastExpr* cast);
  Place pointerArithmetic(const clang::BinaryOperator* binary);
  Place pointerVariable(const clang::VarDecl* variable, Location where);
  Place assignPointer(const clang::VarDecl* variable, const Place& target, Location where);
  Place holdPointer(const void* holder, const std::string& name, const Place& target, Location where);
  Place advance(Place from, const ir::Expr& distance, Location where);
  static ir::Expr refTo(const Place& place, Location where);
  void store(const Place& place, const ir::Expr& value, Location where);

  // initialisers.cpp
  void forEachScalar(clang::QualType type, const std::vector<Place>& places,
                     const std::function<void(const std::vector<Place>&)>& action, Location where);
  void clear(const Place& to, clang::QualType type, Location where);
  void copy(const Place& to, const Place& from, clang::QualType type, Location where);
  void initialise(const Place& to, clang::QualType type, const clang::Expr* init);
  void storeOrdering(const Place& to, const clang::BinaryOperator* order);
  void initialiseFromList(const Place& to, clang::QualType type, const clang::InitListExpr* list);
  void construct(const Place& to, clang::QualType type, const clang::CXXConstructExpr* made);
  /// A new object with the value of an expression.
  Place temporary(const clang::Expr* expr);

  // expressions.cpp
  /// Of a number. That of an lvalue is read.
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

  // complex.cpp
  /// Of a complex or a real number, whose imaginary part is then null. Later statements do not change it.
  Complex complexValue(const clang::Expr* expr);
  Complex complexArithmetic(clang::BinaryOperatorKind op, const Complex& left, const Complex& right);
  /// Replaces a result of two NaNs by what `repair` gives, which may emit statements.
  Complex repaired(const Complex& result, const std::function<Complex()>& repair);
  Complex productOfInfinities(const Complex& left, const Complex& right, const Complex& plain);
  Complex quotientOfInfinities(const Complex& left, const Complex& right, const Complex& plain);
  Complex complexCall(const clang::CallExpr* call);
  /// An operation on complex numbers that gives a real one. Null for any other expression.
  ir::Expr realOfComplex(const clang::Expr* expr);
  static Place partOf(const Place& number, int part);
  Complex loadComplex(const Place& number, Location where);
  void storeComplex(const Place& number, const Complex& value, Location where);

  // library.cpp
  ir::Expr libraryValue(const clang::CallExpr* call);
  ir::Expr mathCall(const clang::CallExpr* call, const std::string& name);
  /// Lowers a memset to zero, or a memcpy, of one whole object. False for any other call.
  bool wholeObjectCall(const clang::CallExpr* call);

  // calls.cpp
  /// Returns where the result is, or what it points or refers to.
  Place inlineCall(const clang::CallExpr* call);
  /// `object` is a constructor's.
  Place inlineFunction(const clang::FunctionDecl* callee, const clang::Expr* call,
                       std::optional<Place> object);
  /// Lowers the body of a function whose parameters are bound.
  Place enter(const clang::FunctionDecl* callee, const clang::Expr* call, const std::optional<Place>& object);
  void requireInlinable(const clang::FunctionDecl* callee, const clang::Expr* call) const;
  bool isUnderWay(const clang::FunctionDecl* callee) const;
  /// Null if it is not known.
  const clang::FunctionDecl* targetOf(const clang::CallExpr* call);
  Place objectOf(const clang::CallExpr* call);
  void bindVariable(const clang::VarDecl* variable, const clang::Expr* init,
                    std::vector<std::function<void()>>& bindings);
  void returnFrom(const clang::ReturnStmt* statement);

  // statements.cpp
  void statement(const clang::Stmt* each);
  ir::Block blockOf(const std::function<void()>& fill);
  ir::Block loopBody(const clang::Stmt* body, int breakLabel);
  void declaration(const clang::VarDecl* variable, const clang::Stmt* whole);
  void sequence(const std::vector<const clang::Stmt*>& statements, const std::function<void()>& dispatch);
  /// `element` is declared at the start of each turn.
  void loop(const clang::Stmt* whole, const clang::Stmt* init, const clang::Expr* test,
            const clang::Expr* step, const clang::Stmt* body, const clang::Stmt* element = nullptr);
  void switchStatement(const clang::SwitchStmt* choice);
  void jumpTo(const clang::Stmt* target, Location where);

  struct Call {
    const clang::FunctionDecl* function = nullptr;
    int label = 0;
    std::optional<Place> object{};
    std::optional<Place> result{};
  };

  Unit& unit_;
  const clang::ASTContext& context_;
  const Mapping& mapping_;
  const Placed& placed_;
  const std::vector<NestLoop>& nest_;
  const LoweringChoices& choices_;
  bool inPieces_;
  LoweredLoop result_{std::make_unique<ir::Kernel>(), {}};
  ir::Kernel& kernel_ = *result_.kernel;
  ir::Block* out_ = &kernel_.body;

  std::map<const clang::VarDecl*, ir::Variable*> variables_;  ///< Indices, and plain ones from outside.
  std::map<const clang::VarDecl*, Place> places_;             ///< Of all others that have been bound or used.
  std::map<const void*, Place> pointers_;  ///< By variable, by Object, or by the expression that yields one.
  std::set<const clang::VarDecl*> innerPointers_;
  std::set<const clang::VarDecl*> followed_;  ///< Outer pointers that lead to Objects.
  std::deque<Object> objects_;
  std::map<std::pair<std::string, const clang::Type*>, Place> outerParts_;  ///< By address.
  std::map<std::string, Place> distributed_;
  std::set<const clang::ValueDecl*> listed_, listedRoots_;
  std::map<const clang::VarDecl*, ir::Variable*> ownIndices_;  ///< By the index of a cyclic dimension.
  std::map<const DistributedArray::Axis*, std::vector<ir::Expr>> cycles_;
  std::vector<ir::Variable*> undeclared_;  ///< Locals that have no place of their own in the body.
  std::map<const clang::RecordDecl*, const ir::Record*> records_;
  std::map<ir::Scalar, const ir::Record*> complexRecords_;
  std::map<std::pair<const ir::Record*, const clang::FieldDecl*>, const ir::Field*> fields_;
  std::map<const clang::Stmt*, int> labels_;  ///< Labels and cases that lie ahead.
  std::vector<Call> calls_;
  /// What comes between a call's arguments and its body.
  std::map<const clang::Expr*, std::function<void()>> beforeBody_;
  std::map<const ir::Variable*, ir::LastValue> lastValues_;
  std::vector<const NestLoop*> openNest_;
  ir::Stmt outermost_;  ///< Its header.
  bool steals_ = false;
  std::vector<Task> tasks_;
  Location current_ = 0;  ///< The statement that is being lowered.
  int openLoops_ = 0, openStatements_ = 0;
  /// The copies that stand for a choice between objects, each with what was read to make it.
  std::map<const ir::Variable*, ir::Variables> originals_;
  ir::Variables frozen_;  ///< The originals of those that a reference is bound to.
  int breakLabel_ = 0;
  int continueLabel_ = 0;
};

NotAKernel noSuchFunction(const clang::CallExpr* call);

}  // namespace xmp
