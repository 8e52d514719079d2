#include "host/code.h"
#include <llvm/ADT/STLExtras.h>
#include <llvm/Support/MathExtras.h>
#include <stdexcept>
#include "frontend/clang.h"
#include "support/text.h"

namespace xmp::host {
namespace {

using Kind = Node::Kind;

Code made(Kind kind, Codes operands) { return Code({kind, std::move(operands)}); }

/// Null if there are none.
Code joined(const Codes& parts, const std::function<Code(const Code&, const Code&)>& join) {
  Code result;
  for (const Code& part : parts)
    if (part) result = result ? join(result, part) : part;
  return result;
}

Code asStatement(Code code) {
  if (!code || code->kind >= Kind::Effect || code->kind == Kind::Hole) return code;
  return made(Kind::Effect, {std::move(code)});
}

/// Without the null ones, and with each Sequence's in its place.
Codes flattened(const Codes& statements) {
  Codes flat;
  for (const Code& each : statements)
    if (each)
      llvm::append_range(flat, each->kind == Kind::Sequence ? each->operands : Codes{asStatement(each)});
  return flat;
}

}  // namespace

Code::Code(Node node) : node_(std::make_shared<const Node>(std::move(node))) {}

std::strong_ordering Code::operator<=>(const Code& other) const {
  return node_ && other.node_ ? node_->key() <=> other.node_->key()
                              : (node_ != nullptr) <=> (other.node_ != nullptr);
}

Code word(std::string text) { return Code({.text = std::move(text)}); }
Typed<const char*> literal(std::string_view text) { return Typed<const char*>(word(stringLiteral(text))); }
Code written(const clang::Expr* expr) {
  return Code({.kind = Kind::Written, .where = at(expr), .expr = expr});
}
Code original(const clang::Expr* expr) {
  return Code({.kind = Kind::Original, .where = at(expr), .expr = expr});
}
Code hole() { return made(Kind::Hole, {}); }
Code requiringAny(Code use, Code before, Code after) {
  return made(Kind::Requiring, {std::move(use), std::move(before), std::move(after)});
}

Code words(Codes parts) {
  std::erase(parts, Code());
  return made(Kind::Words, std::move(parts));
}

Code typeOf(Code expr) { return call(word("__typeof__"), {std::move(expr)}); }
Code pointerTo(Code type) { return words({std::move(type), word("*")}); }

Code instance(const char* name, Codes arguments) {
  arguments.insert(arguments.begin(), word(name));
  return made(Kind::Instance, std::move(arguments));
}

Code namedType(std::string_view name) {
  if (name.ends_with('*')) return pointerTo(namedType(llvm::StringRef(name).drop_back().rtrim()));
  return word(name == "long int"            ? "long"
              : name == "long unsigned int" ? "unsigned long"
                                            : std::string(name));
}

Code call(Code function, Codes arguments) {
  arguments.insert(arguments.begin(), std::move(function));
  return made(Kind::Call, std::move(arguments));
}

Code member(Code object, const std::string& name, bool byPointer) {
  return Code({Kind::Member, {std::move(object)}, (byPointer ? "->" : ".") + name});
}
Code subscript(Code array, Code index) { return made(Kind::Index, {std::move(array), std::move(index)}); }
Code prefix(const char* op, Code operand) { return Code({Kind::Prefix, {std::move(operand)}, op}); }

Code binary(ir::Op op, Code left, Code right) {
  if (op == ir::Op::Add && left == word("0")) return right;
  const bool changesNothing = (op == ir::Op::Add || op == ir::Op::Sub) && right == word("0");
  return changesNothing ? left : Code({.kind = Kind::Binary, .operands = {left, right}, .op = op});
}

Code assign(Code target, Code value, ir::Op op) {
  return Code({.kind = Kind::Assign, .operands = {std::move(target), std::move(value)}, .op = op});
}

Code comma(const Codes& parts) {
  return joined(parts, [](const Code& left, const Code& right) { return made(Kind::Comma, {left, right}); });
}

Int all(const Codes& conditions, ir::Op op) {
  return Int(
      joined(conditions, [&](const Code& left, const Code& right) { return binary(op, left, right); }));
}

Code cast(Code type, Code operand) { return made(Kind::Cast, {std::move(type), std::move(operand)}); }
Code braces(Codes elements) { return made(Kind::Braces, std::move(elements)); }
Code listOf(Code type, Codes elements) {
  return elements.empty() ? word("0") : made(Kind::List, {std::move(type), braces(std::move(elements))});
}
Code blockValue(const Codes& statements) { return made(Kind::BlockValue, {block(statements)}); }

void requireAllMembers(const std::vector<Extent>& members, const void* start) {
  auto end = reinterpret_cast<uintptr_t>(start);
  for (const auto& [place, bytes, alignment] : members) {
    if (llvm::alignTo(end, alignment) != reinterpret_cast<uintptr_t>(place))
      throw std::logic_error("a record's members are missing or out of order");
    end = reinterpret_cast<uintptr_t>(place) + bytes;
  }
}

Code attribute(Codes parts) {
  std::erase(parts, Code());
  return parts.empty() ? Code() : call(word("__attribute__"), {call({}, std::move(parts))});
}

Code declare(Code type, Code declarator, Code value, const Traits& traits) {
  using enum Traits::Linkage;
  const auto wordIf = [](bool holds, const char* text) { return holds ? word(text) : Code(); };
  const bool isPointer = type->kind == Kind::Words;
  // C89 wants constants in braces and in brackets.
  const bool isExtension =
      traits.linkage == None && ((value && value->kind == Kind::Braces) || declarator->kind == Kind::Index);
  const Code declared =
      words({wordIf(isExtension, "__extension__"),
             attribute({wordIf(traits.linkage == Weak, "weak"),
                        traits.cleanup ? call(word("cleanup"), {traits.cleanup}) : Code(),
                        wordIf(traits.mayBeUnused, "unused")}),
             wordIf(traits.linkage == Static, "static"), wordIf(traits.linkage == Extern, "extern"),
             wordIf(traits.isConst && !isPointer, "const"), std::move(type),
             wordIf(traits.isConst && isPointer, "const"), std::move(declarator)});
  return asStatement(value ? assign(declared, std::move(value)) : declared);
}

Code sequence(const Codes& statements) {
  return flattened(statements).empty() ? Code() : made(Kind::Sequence, flattened(statements));
}
Code block(const Codes& statements) { return made(Kind::Block, flattened(statements)); }
Code ifThen(Code condition, Code body, Code otherwise) {
  return made(Kind::If,
              {std::move(condition), asStatement(std::move(body)), asStatement(std::move(otherwise))});
}
Code whileLoop(Code condition, Code body) {
  return made(Kind::While, {std::move(condition), asStatement(std::move(body))});
}
Code forLoop(Code start, Code condition, Code step, Code body) {
  return made(Kind::For,
              {std::move(start), std::move(condition), std::move(step), asStatement(std::move(body))});
}
Code line(std::string text) { return Code({.kind = Kind::Line, .text = std::move(text)}); }

Code function(Code result, Code name, Code body, Code attribute) {
  const Code header = words({host::attribute({std::move(attribute)}), word("static"), std::move(result),
                             call(std::move(name), {word("void")})});
  if (!body) return asStatement(header);
  if (body->kind != Kind::Block) body = block({body});
  return made(Kind::Function, {header, std::move(body)});
}

}  // namespace xmp::host
