#pragma once

#include "analysis/changes.h"
#include "frontend/standard_types.h"
#include "host/printer.h"
#include "host/values.h"
#include "rewrite/acquires/host_range.h"

namespace xmp {

/// Whether an expression names, in a lambda, a variable of the function around that.
inline bool isCaptured(const clang::Expr* expr) {
  const auto* name = dyn_cast<clang::DeclRefExpr>(expr->IgnoreParenImpCasts());
  return name != nullptr && name->refersToEnclosingVariableOrCapture();
}

/// Where some bytes may be.
struct Region {
  enum class Kind {
    Unknown,
    Harmless,  ///< A scalar or a literal, which devices never keep.
    Library,   ///< Fresh memory, or the library's own, as is whatever it points to.
    Object,    ///< Within `variable`.
    Pointer,   ///< At `offsets` from the value of `pointer`.
  };
  Kind kind = Kind::Unknown;
  const clang::VarDecl* variable = nullptr;
  std::string pointer{};
  HostRange offsets{};  ///< Of its first byte.

  Region moved(const HostRange& bytes) const { return {kind, variable, pointer, offsets.with('+', bytes)}; }
};

/// Tells the values of a piece of host code in terms that can be evaluated just before it starts.
class Locator {
 public:
  /// The terms are those of `function` at `where`.
  Locator(const Program& program, const Mapping& mapping, host::Printer& printer, const Changes& changes,
          const Statements& code, const clang::FunctionDecl* function, Location where);

  /// Ranges are signed, so a value of 64 unsigned bits is right only modulo 2^64, as an address is.
  HostRange integer(const clang::Expr* expr);
  /// The same for a value that is compared or divided.
  HostRange magnitude(const clang::Expr* expr);
  /// What a pointer points to.
  Region pointer(const clang::Expr* expr);
  Region lvalue(const clang::Expr* expr);
  HostRange sizeOf(const clang::Expr* lvalue) const;

  /// A variable that the code declares takes the value of its initialiser.
  void declare(const clang::VarDecl* variable);
  /// Calls `inside` while a loop's counter holds these values.
  void withCounter(const clang::VarDecl* counter, const HostRange& values,
                   const std::function<void()>& inside);
  /// Calls `inside` as if in a function. `argumentOf` gives the value of a parameter, by position.
  struct Value {
    HostRange integer{};
    Region pointer{};  ///< For a reference, its object.
    std::string
        text{};  ///< For a reference or for `this`: C for that object, if it can be named before the code.
  };
  void within(const clang::FunctionDecl* callee, const Value& object,
              const std::function<Value(unsigned)>& argumentOf, const std::function<void()>& inside);
  /// Both take a call or a construction.
  Value argument(const clang::Expr* call, unsigned position);
  Value objectOf(const clang::Expr* call);
  /// Where the first byte of a vector's, an array's or a span's element is. A null subscript stands for any.
  Region elementOf(const clang::Expr* object, const Container& container, const clang::Expr* subscript);
  /// Makes a reference stand for an object that has been accounted for.
  void bindHarmless(const clang::VarDecl* reference) { values_[reference] = {{}, {Region::Kind::Harmless}}; }

 private:
  Value valueOf(const clang::Expr* expr);
  void bind(const clang::VarDecl* variable, Value value);
  Value load(const clang::Expr* lvalue);
  /// C for an lvalue that can be read before the code, or nothing.
  std::string earlyText(const clang::Expr* lvalue);
  /// The result of a function that is one `return`.
  Value result(const clang::CallExpr* call);
  HostRange arithmetic(const clang::BinaryOperator* binary);
  HostRange fitted(const HostRange& range, clang::QualType type) const;
  HostRange strideOf(const clang::Expr* pointer) const;
  Region element(const clang::ArraySubscriptExpr* element);

  // locator_cxx.cpp
  /// What only C++ has as an lvalue. Absent for anything else.
  std::optional<Region> cxxLvalue(const clang::Expr* expr);
  Region named(const clang::Expr* name);
  /// As earlyText, for an object or for what a pointer points to.
  std::string objectText(const clang::Expr* object);
  HostRange baseOffset(const clang::CastExpr* cast) const;
  HostRange sizeOfContainer(const clang::Expr* object, const Container& container);
  Region distributedElement(const DistributedArray& array, const Subscripted& use);

  const Program& program_;
  const Mapping& mapping_;
  host::Printer& printer_;
  const Changes& changes_;
  const clang::FunctionDecl* function_;
  Location where_;
  std::set<const clang::VarDecl*> followed_;  ///< Pointers that the code is certain to follow.
  std::map<const clang::VarDecl*, Value> values_;
  Value self_{{}, {Region::Kind::Pointer, nullptr, "this", 0}, "(*this)"};
  int depth_ = 0;  ///< Of calls.
};

}  // namespace xmp
