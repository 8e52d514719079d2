#include "host/printer.h"
#include <fmt/ranges.h>

namespace xmp::host {

std::string Printer::freshName(const std::string& stem) {
  std::string name = "xmp__" + stem;
  for (int& copy = copies_[stem]; source_.hasIdentifier(name) || !taken_.insert(name).second;)
    name = fmt::format("xmp__{}_{}", stem, ++copy + 1);
  return name;
}

void Printer::addTo(std::string& part, const Code& statement) {
  const std::string text =
      print(statement, kAnything, statement && statement->kind == Node::Kind::Function ? "\n" : "");
  if (statement && added_.insert(text).second) part += text + "\n";
}

std::string Printer::print(const Code& code, int precedence, const std::string& newLine) {
  if (!code) return "";
  if (code->kind >= Node::Kind::Effect) return statement(*code, newLine);
  const auto [text, binding] = expression(*code, newLine);
  return binding < precedence ? "(" + text + ")" : text;
}

std::string Printer::listed(llvm::ArrayRef<Code> parts, const std::string& newLine) {
  constexpr size_t kLongPart = 80;
  std::string text;
  for (const Code& part : parts) {
    const std::string own = print(part, kAssignment, newLine);
    if (&part != parts.data())
      text += own.size() > kLongPart && !newLine.empty() ? "," + newLine + "  " : ", ";
    text += own;
  }
  return text;
}

std::pair<std::string, int> Printer::expression(const Node& node, const std::string& newLine) {
  using enum Node::Kind;
  const auto part = [&](size_t which, int precedence) {
    return print(node.operands[which], precedence, newLine);
  };
  const auto rest = [&] { return listed(llvm::ArrayRef(node.operands).drop_front(), newLine); };
  const std::string_view spelling = ir::infoOf(node.op).spelling;
  // The parts are printed in order, so that our names are numbered in order.
  const std::string first =
      node.operands.empty() || node.kind == Words || node.kind == Braces || node.kind == Binary ||
              node.kind == BlockValue
          ? ""
          : part(0, node.kind == Prefix || node.kind == Requiring || (node.kind >= Call && node.kind <= Index)
                        ? kPostfix
                    : node.kind == Select ? kSelect + 1
                                          : kAnything);
  switch (node.kind) {
    case Word: return {node.text, node.text.starts_with('-') ? kPrefix : kPostfix};
    case Own: {
      std::string& name = names_[{node.text, node.where}];
      return {name = name.empty() ? freshName(node.text) : name, kPostfix};
    }
    case Operand:
      if (!editedOperands.contains(node.expr)) return {node.text, kPostfix};
      [[fallthrough]];
    case Written: return {source_.settledTextOf(node.expr), kPostfix};
    case Original: return {"(" + source_.originalText(node.expr->getSourceRange()) + ")", kPostfix};
    case Requiring:
      addToPrologue(node.operands[1]);
      addToEpilogue(node.operands[2]);
      return {first, kPostfix};
    case Hole: return {{'(', kHole, ')'}, kPostfix};
    case Words: {
      std::string text;
      for (const Code& each : node.operands)
        text += (text.empty() || text.ends_with('*') ? "" : " ") + print(each, kAnything, newLine);
      return {text, kPostfix};
    }
    case Prefix: return {node.text + first, kPrefix};
    case Binary: {
      // Compilers warn of an And in an Or.
      const int own = ir::infoOf(node.op).precedence;
      const int inner = node.op == ir::Op::Or ? ir::infoOf(ir::Op::And).precedence + 1 : own;
      const std::string left = part(0, node.operands[0]->op == node.op ? own : inner);
      const std::string right = part(1, inner + 1);
      return {fmt::format("{} {} {}", left, spelling, right), own};
    }
    case Assign: return {fmt::format("{} {}= {}", first, spelling, part(1, kAssignment)), kAssignment};
    case Comma: return {first + ", " + part(1, kAssignment), kAnything};
    case Select: return {fmt::format("{} ? {} : {}", first, part(1, kSelect), part(2, kSelect)), kSelect};
    case Cast: return {"(" + first + ")" + part(1, kPrefix), kPrefix};
    // The comma between a template's arguments must not reach a macro of the user's.
    case Call:
      return {first + "(" + rest() + ")",
              node.operands[0] && node.operands[0]->kind == Instance && node.operands[0]->operands.size() > 2
                  ? kPrefix
                  : kPostfix};
    case Instance: return {first + "< " + rest() + " >", kPostfix};
    case Member: return {first + node.text, kPostfix};
    case Index: return {first + "[" + part(1, kAnything) + "]", kPostfix};
    case Braces: return {"{" + listed(node.operands, newLine) + "}", kPostfix};
    case List:
      return {fmt::format(fmt::runtime(isCxx_ ? "xmp_rt_list<{}>({})" : "__extension__({} const[]){}"), first,
                          part(1, kAnything)),
              isCxx_ ? kPostfix : kPrefix};
    case BlockValue: return {"__extension__(" + part(0, kAnything) + ")", kPrefix};
    default: throw std::logic_error("a statement stands in an expression");
  }
}

std::string Printer::statement(const Node& node, const std::string& newLine) {
  using enum Node::Kind;
  const auto part = [&](size_t which) { return print(node.operands[which], kAnything, newLine); };
  const auto body = [&](const Code& each, const std::string& inner) {
    return each->kind == Hole ? std::string{kHole} : print(each, kAnything, inner);
  };
  if (node.kind == Sequence || node.kind == Block) {
    const bool isShort = newLine.empty() || llvm::count_if(node.operands, [](const Code& each) {
                                              return each->kind != Hole;
                                            }) < 2;
    std::string text;
    for (const Code& each : node.operands)
      text += (isShort || each->kind == Hole ? " " : newLine) + body(each, newLine);
    return node.kind == Block ? "{" + text + " }" : text;
  }
  if (node.kind == Line) return node.text;
  const std::string first = part(0);
  switch (node.kind) {
    case If: {
      const std::string text = "if (" + first + ") " + body(node.operands[1], newLine);
      return node.operands[2] ? text + " else " + body(node.operands[2], newLine) : text;
    }
    case While: return "while (" + first + ") " + body(node.operands[1], newLine);
    case For:
      return fmt::format("for ({}; {}; {}) {}", first, part(1), part(2), body(node.operands[3], newLine));
    case Function: return first + " " + body(node.operands[1], newLine.empty() ? "" : "\n  ");
    default: return first + ";";
  }
}

}  // namespace xmp::host
