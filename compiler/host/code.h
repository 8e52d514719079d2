#pragma once

#include <llvm/Support/TypeName.h>
#include <compare>
#include <concepts>
#include <memory>
#include <string>
#include <type_traits>
#include <vector>
#include "checks.h"
#include "ir/ops.h"
#include "offer.h"
#include "slice.h"
#include "support/diagnostics.h"

namespace clang {
class Expr;
}

/// The host IR: the C that xmpcc puts among the user's own. These functions only build it. printer.h writes
/// it, as C or as C++.
namespace xmp::host {

struct Node;

/// An expression, a type or a statement. It is immutable and shared, and may be null. Null prints as nothing.
class Code {
 public:
  Code() = default;
  explicit Code(Node node);

  explicit operator bool() const { return node_ != nullptr; }
  const Node* operator->() const { return node_.get(); }
  const Node& operator*() const { return *node_; }
  /// By structure.
  std::strong_ordering operator<=>(const Code& other) const;
  bool operator==(const Code& other) const { return (*this <=> other) == 0; }

 private:
  std::shared_ptr<const Node> node_;
};

using Codes = std::vector<Code>;

struct Node {
  enum class Kind {
    Word,       ///< `text`: a name, a keyword or a literal.
    Own,        ///< A name of ours that starts from `text`. All with one `text` and `where` are the same.
    Written,    ///< The user's `expr`, with the edits to its distributed arrays.
    Original,   ///< The same without them.
    Operand,    ///< A directive's `expr`: its `text`, unless it has such edits.
    Requiring,  ///< The first operand. The second must stand before the user's text, and the third after it.
    Hole,       ///< The user's expression or statement that the rest surrounds.
    Words,      ///< With spaces between them, as in a declarator.
    Prefix,     ///< `text` is the operator.
    Binary,
    Assign,  ///< With `op`, if it is compound.
    Comma,
    Select,
    Cast,      ///< The type comes first.
    Call,      ///< The function comes first.
    Instance,  ///< A template, and its arguments.
    Member,    ///< `text` is the operator and the name.
    Index,
    Braces,
    List,        ///< A pointer to a temporary array: its elements' type, and Braces.
    BlockValue,  ///< Statements that end in an expression.
    Effect,      ///< This and the later kinds are statements.
    Sequence,
    Block,
    If,
    While,
    For,
    Line,  ///< `text`, such as a preprocessor's line.
    Function,
  };

  Kind kind = Kind::Word;
  Codes operands{};
  std::string text{};
  ir::Op op = ir::Op::None;
  Location where = 0;
  const clang::Expr* expr = nullptr;

  /// A template's instantiations have their own expressions for one text, so only their places count.
  auto key() const { return std::tie(kind, operands, text, op, where); }
};

template <class T>
struct Typed;

/// Names a member of one of the runtime's structs. MEMBER makes one.
template <class Select>
struct Member {
  const char* name;
  Select select;

  template <class Record>
  using Type = std::remove_cvref_t<decltype(std::declval<Select>()(std::declval<Record&>()))>;

  /// Gives it a value, for record().
  template <class Value>
  std::pair<Select, Value> operator=(Value value) const {
    return {select, std::move(value)};
  }  // NOLINT(misc-unconventional-assign-operator)
};

Code word(std::string text);
Code call(Code function, Codes arguments);
Code member(Code object, const std::string& name, bool byPointer = false);
Code subscript(Code array, Code index);

/// An expression that has one of the types of the runtime's interface. It converts as that type does.
template <class T>
struct Typed : Code {
  Typed() = default;
  /// Takes the caller's word for the type.
  explicit Typed(Code code) : Code(std::move(code)) {}
  // NOLINTBEGIN(google-explicit-constructor)
  template <std::convertible_to<T> Other>
  Typed(const Typed<Other>& other) : Code(other) {}
  template <std::integral Integer>
    requires std::is_arithmetic_v<T>
  Typed(Integer value) : Code(word(std::to_string(static_cast<long>(value)))) {}
  Typed(std::nullptr_t)
    requires std::is_pointer_v<T>
      : Code(word("0")) {}
  // NOLINTEND(google-explicit-constructor)

  template <class Select>
  auto operator[](Member<Select> which) const {
    using Field = typename Member<Select>::template Type<std::remove_cv_t<std::remove_pointer_t<T>>>;
    return Typed<std::decay_t<Field>>(member(*this, which.name, std::is_pointer_v<T>));
  }
  auto operator[](std::integral auto index) const {
    return Typed<std::remove_cv_t<std::remove_pointer_t<T>>>(subscript(*this, word(std::to_string(index))));
  }
};

template <class Result, class... Parameters>
struct Typed<Result (*)(Parameters...)> : Code {
  explicit Typed(Code code) : Code(std::move(code)) {}
  Typed<Result> operator()(const Typed<Parameters>&... arguments) const {
    return Typed<Result>(call(*this, {arguments...}));
  }
};

using Long = Typed<long>;
using Int = Typed<int>;

/// Only for `decltype`. It drops a function's attributes.
template <class Result, class... Parameters>
auto typeInRuntime(Result (*function)(Parameters...)) -> Result (*)(Parameters...);
template <class T>
  requires(!std::is_function_v<std::remove_pointer_t<T>>)
T typeInRuntime(T value);

/// A function or a constant of abi.h or checks.h, with its type. So a wrong call fails when xmpcc is built.
#define RT(name) ::xmp::host::Typed<decltype(::xmp::host::typeInRuntime(name))>(::xmp::host::word(#name))
#define MEMBER(name) (::xmp::host::Member{#name, [](auto& record) -> auto& { return record.name; }})

// ---- Names and types ----

/// Those with a place are unique in the file.
template <class T = void>
Typed<T> own(std::string stem, Location where = 0) {
  return Typed<T>(Code({.kind = Node::Kind::Own, .text = std::move(stem), .where = where}));
}
Typed<const char*> literal(std::string_view text);
Code written(const clang::Expr* expr);
Code original(const clang::Expr* expr);
Code hole();
/// `use`, in a file that has these statements before the user's text and after it.
Code requiringAny(Code use, Code before, Code after);
template <class T>
Typed<T> requiring(const Typed<T>& use, Code before, Code after = {}) {
  return Typed<T>(requiringAny(use, std::move(before), std::move(after)));
}

Code words(Codes parts);
Code typeOf(Code expr);
Code pointerTo(Code type);
/// Null if all the parts are.
Code attribute(Codes parts);
Code instance(const char* name, Codes arguments);
/// `scope::name`
inline Code nested(Code scope, const std::string& name) {
  return Code({Node::Kind::Member, {std::move(scope)}, "::" + name});
}
Code namedType(std::string_view name);
template <class T>
Code type() {
  return namedType(llvm::getTypeName<T>());
}

// ---- Expressions ----

Code prefix(const char* op, Code operand);
Code binary(ir::Op op, Code left, Code right);
Code assign(Code target, Code value, ir::Op op = ir::Op::None);
/// Skips the null ones, as all() does.
Code comma(const Codes& parts);
Code cast(Code type, Code operand);
Code braces(Codes elements);
/// Lives to the end of the full expression. A null pointer if there are no elements.
Code listOf(Code type, Codes elements);
Code blockValue(const Codes& statements);

template <class T>
Typed<T> as(Code operand) {
  return Typed<T>(cast(type<T>(), std::move(operand)));
}
inline Code address(Code object) { return prefix("&", std::move(object)); }
template <class T>
Typed<T*> address(const Typed<T>& object) {
  return Typed<T*>(prefix("&", object));
}
inline Long sizeOf(Code object) { return as<long>(prefix("sizeof ", std::move(object))); }

inline Long operator+(const Long& left, const Long& right) { return Long(binary(ir::Op::Add, left, right)); }
inline Long operator-(const Long& left, const Long& right) { return Long(binary(ir::Op::Sub, left, right)); }
inline Long operator*(const Long& left, const Long& right) { return Long(binary(ir::Op::Mul, left, right)); }
inline Long operator/(const Long& left, const Long& right) { return Long(binary(ir::Op::Div, left, right)); }
inline Int test(ir::Op op, Code left, Code right) {
  return Int(binary(op, std::move(left), std::move(right)));
}
/// Joins conditions by And or Or.
Int all(const Codes& conditions, ir::Op op = ir::Op::And);
inline Long select(Code condition, const Long& yes, const Long& no) {
  return Long(Code({Node::Kind::Select, {std::move(condition), yes, no}}));
}

template <class T>
Typed<const T*> list(const std::vector<Typed<T>>& elements) {
  return Typed<const T*>(listOf(type<T>(), {elements.begin(), elements.end()}));
}
template <class T>
Typed<const T*> pointerToTemporary(const Typed<T>& value) {
  return list<T>({value});
}
/// A struct's initialiser as an expression.
template <class T>
Typed<T> temporary(const Typed<T>& initialiser) {
  return Typed<T>(prefix("*", pointerToTemporary(initialiser)));
}

struct Extent {
  const void* start;
  size_t bytes, alignment;

  template <class Field>
  static Extent of(const Field& field) {
    // NOLINTNEXTLINE(bugprone-sizeof-expression)
    return {static_cast<const void*>(&field), sizeof(Field), alignof(Field)};
  }
};
/// Throws std::logic_error unless each starts where the one before ends, apart from padding.
void requireAllMembers(const std::vector<Extent>& members, const void* start);

/// The initialiser of a struct, from `MEMBER(name) = value` for each of its members, in their order. An array
/// takes a vector.
template <class Record, class... Selects, class... Values>
Typed<Record> record(const std::pair<Selects, Values>&... members) {
  Record sample{};
  requireAllMembers({Extent::of(members.first(sample))..., {&sample + 1, 0, alignof(Record)}}, &sample);
  const auto valueOf = []<class Field>(std::type_identity<Field>, const auto& value) -> Code {
    if constexpr (std::is_array_v<Field>) {
      const std::vector<Typed<std::remove_extent_t<Field>>>& elements = value;
      return braces({elements.begin(), elements.end()});
    } else {
      Typed<Field> converted = value;
      return converted;
    }
  };
  return Typed<Record>(braces(
      {valueOf(std::type_identity<typename Member<Selects>::template Type<Record>>(), members.second)...}));
}

// ---- Statements. An expression serves as one too. ----

/// What a declaration has besides a type, a name and a value.
struct Traits {
  enum class Linkage { None, Static, Extern, Weak };

  Linkage linkage = Linkage::None;
  bool isConst = false;
  bool mayBeUnused = false;
  Code cleanup{};  ///< What is called when the variable's life ends, however control leaves.
};
inline const Traits kConstant{.isConst = true};
inline const Traits kFileConstant{.linkage = Traits::Linkage::Static, .isConst = true, .mayBeUnused = true};

Code declare(Code type, Code declarator, Code value, const Traits& traits = {});
template <class T>
Code declare(const Typed<T>& name, const std::type_identity_t<Typed<T>>& value = {},
             const Traits& traits = {}) {
  return declare(type<T>(), name, value, traits);
}
template <class T>
Code declareArray(const Typed<T*>& name, const std::vector<Typed<std::remove_const_t<T>>>& elements,
                  const Traits& traits = {}) {
  return declare(type<T>(), subscript(name, {}), braces({elements.begin(), elements.end()}), traits);
}
/// All but the first element are 0.
inline Code declareZeros(const Typed<long*>& name, size_t count, const Long& first = 0) {
  return declare(type<long>(), subscript(name, Long(count)), braces({first}));
}
/// A variable that holds what `begin` gives, and that is passed to `end` when its block is left.
inline Code guard(const Int& name, const Int& begin, const Typed<void (*)(const int*)>& end) {
  return declare(name, begin, {.isConst = true, .mayBeUnused = true, .cleanup = end});
}

Code sequence(const Codes& statements);
Code block(const Codes& statements);
Code ifThen(Code condition, Code body, Code otherwise = {});
Code whileLoop(Code condition, Code body);
Code forLoop(Code start, Code condition, Code step, Code body);
Code line(std::string text);
/// `static result name(void)`. Without a body, it is a declaration.
Code function(Code result, Code name, Code body, Code attribute = {});

}  // namespace xmp::host
