#include "codegen/printer.h"

#include <fmt/format.h>

#include <algorithm>
#include <cmath>
#include <utility>

#include "codegen/updates.h"
#include "ir/build.h"

namespace xmp::codegen {
namespace {

using namespace ir;

constexpr long kMostStackBytes = 1 << 18;
constexpr long kMostLanes = 16;

constexpr int kSelect = 1;
constexpr int kPrefix = 12;
constexpr int kPostfix = 13;

std::string identifier(std::string name) {
  std::ranges::replace_if(name, [](unsigned char letter) { return std::isalnum(letter) == 0; }, '_');
  return name.empty() || name[0] == '_' ? "v" + name : name;
}

/// Fields may lack names, and identifier() may map two names to one.
std::string fieldName(const Field& field) {
  return fmt::format("{}_{}_", identifier(field.name), field.offset);
}

std::string parenthesised(const std::string& text, bool needed) { return needed ? "(" + text + ")" : text; }

/// Whether a loop is to be unrolled over all the lanes, and assigns one thing in each.
bool assignsEachLane(const Stmt& loop) {
  return loop.unrolling == Stmt::Unrolling::Whole && constantOf(loop.from) == 0 &&
         constantOf(loop.step) == 1 && loop.to->variable != nullptr &&
         loop.to->variable->role == Role::Builtin && loop.to->variable->name == "W" &&
         loop.body.size() == 1 && loop.body.front().kind == Stmt::Kind::Assign &&
         reads(loop.body, loop.variable);
}

}  // namespace

std::string Printer::loopTest(const Stmt& loop, const Expr& test) {
  const bool isMarked = marksDivergence && loop.unrolling != Stmt::Unrolling::Whole && !hasBarrier(loop.body);
  return isMarked ? "DIVERGENT(" + expression(test) + ")" : expression(test);
}

std::string Printer::name(const Variable* variable) {
  if (variable->role == Role::Builtin || variable->role == Role::Task) return variable->name;
  std::string& name = names_[variable];
  for (int copy = 1; name.empty(); ++copy) {
    const std::string candidate = identifier(variable->name) + (copy == 1 ? "_" : fmt::format("_{}_", copy));
    if (taken_.insert(candidate).second) name = candidate;
  }
  return name;
}

std::string Printer::type(Type type) const {
  constexpr std::array kNames{"bool",           "signed char", "unsigned char", "short",
                              "unsigned short", "int",         "unsigned",      "long",
                              "unsigned long",  "float",       "double",        "long double"};
  if (type.record != nullptr) return fmt::format("struct {}_{}", prefix_, identifier(type.record->name));
  if (type.shape == Type::Shape::Range) return "Range";
  const char* scalar = kNames[static_cast<size_t>(type.scalar)];
  return type.isLanes() ? fmt::format("Lanes<{}, W>", type.scalar == Scalar::Truth ? "int" : scalar) : scalar;
}

std::string Printer::record(const Record& record) const {
  std::string text = type({.record = &record}) + " {\n";
  for (const Field& field : record.fields) {
    text += fmt::format("  {} {}", type(field.type), fieldName(field));
    for (const long extent : field.extents) text += fmt::format("[{}]", extent);
    text += ";\n";
  }
  return text + "};\n";
}

std::string Printer::constant(const Node& node) const {
  const Scalar scalar = node.type.scalar;
  if (scalar == Scalar::Truth) return node.integer != 0 ? "true" : "false";
  if (node.type.isReal()) {
    if (!std::isfinite(node.real))
      return fmt::format("(({}){}{})", type(node.type), node.real < 0 ? "-" : "",
                         std::isnan(node.real) ? "NAN" : "INFINITY");
    if (scalar == Scalar::F80) return fmt::format("{:a}L", node.real);
    return scalar == Scalar::F32 ? fmt::format("{:#}f", static_cast<float>(node.real))
                                 : fmt::format("{:#}", static_cast<double>(node.real));
  }
  if (node.type.bytes() < 4) return fmt::format("({}){}", type(node.type), node.integer);
  const char* suffix = node.type.bytes() == 8 ? "L" : "";
  if (!node.type.isSigned()) return fmt::format("{}U{}", static_cast<unsigned long>(node.integer), suffix);
  if (node.integer == limitsOf(node.type).first) return fmt::format("({}{} - 1)", node.integer + 1, suffix);
  return fmt::format("{}{}", node.integer, suffix);
}

std::string Printer::reference(const Node& node) {
  const Variable& variable = *node.variable;
  std::string text = name(&variable);
  if (!variable.dimensions.empty() || variable.role == Role::Memory)
    text += "[" + expression(flatIndex(node)) + "]";
  size_t subscript = variable.dimensions.size();
  for (const Field* field : node.fields) {
    text += "." + fieldName(*field);
    for (size_t axis = 0; axis < field->extents.size(); ++axis)
      text += "[" + expression(node.operands[subscript++]) + "]";
  }
  return text;
}

std::string Printer::mathName(const Node& node) const {
  std::string name(infoOf(node.op).spelling);
  if (dialect_ == Dialect::OpenCl) return name;
  if (node.type.isLanes())
    return infoOf(node.op).lanes == InLanes::Library
               ? name + "InLanes<VectorBytes, W>"
               : "__builtin_elementwise_" + name.substr(node.is(Op::Fabs, Op::Fmax, Op::Fmin) ? 1 : 0);
  if (dialect_ == Dialect::Cpu) name.insert(0, "__builtin_");
  if (node.type.scalar == Scalar::F32) name += 'f';
  if (node.type.scalar == Scalar::F80) name += 'l';
  return name;
}

std::string Printer::list(std::span<const Expr> values) {
  std::vector<std::string> texts;
  for (const Expr& value : values) texts.push_back(expression(value));
  return fmt::format("{}", fmt::join(texts, ", "));
}

std::string Printer::call(const std::string& function, std::span<const Expr> arguments) {
  return function + "(" + list(arguments) + ")";
}

std::string Printer::intrinsic(const Node& node) {
  std::span operands(node.operands);
  std::string name(infoOf(node.op).spelling);
  if (name.starts_with('.')) return expression(operands[0], kPostfix) + call(name, operands.subspan(1));
  if (node.op == Op::Update) {
    const std::string target = expression(operands[0]);
    return fmt::format("{}(&{}, {})", updaterName(*operands[0]->variable), target, expression(operands[1]));
  }
  if (node.op == Op::Barrier)
    return dialect_ == Dialect::Cuda ? "__syncthreads()" : "barrier(CLK_LOCAL_MEM_FENCE)";
  if (node.type == kIndex)
    return call(
        std::string(dialect_ == Dialect::Cpu ? "xmp_rt_" : "") + (node.op == Op::Least ? "min" : "max"),
        operands);
  for (; name.find("{}") != std::string::npos; operands = operands.subspan(1))
    name.replace(name.find("{}"), 2, expression(operands[0]));
  return call(name, operands);
}

std::string Printer::expression(const Expr& expr, int precedence) {
  const auto& operands = expr->operands;
  const bool onLanes = expr->type.isLanes();
  switch (expr->kind) {
    case Kind::Constant: {
      const std::string text = constant(*expr);
      return parenthesised(text, text[0] == '-' && precedence >= kPrefix);
    }
    case Kind::Ref: return reference(*expr);
    case Kind::Unary:
      return parenthesised(
          std::string(infoOf(onLanes && expr->op == Op::Not ? Op::Complement : expr->op).spelling) +
              expression(operands[0], kPostfix),
          precedence > kPrefix);
    case Kind::Binary: {
      Op op = expr->op;
      if (onLanes && expr->isLazy()) op = op == Op::And ? Op::BitAnd : Op::BitOr;
      const int own = infoOf(op).precedence;
      const std::string left = expression(operands[0], own);
      const std::string text =
          fmt::format("{} {} {}", left, infoOf(op).spelling, expression(operands[1], own + 1));
      return onLanes && isComparison(op) ? "mask<W>(" + text + ")" : parenthesised(text, precedence > own);
    }
    case Kind::Select: {
      if (onLanes) return call("select<W>", operands);
      std::string text = expression(operands[0], kSelect + 1) + " ? ";
      text += expression(operands[1]) + " : ";
      return parenthesised(text + expression(operands[2], kSelect), precedence > kSelect);
    }
    case Kind::Cast:
      if (onLanes)
        return fmt::format("__builtin_convertvector({}, {})", expression(operands[0]), type(expr->type));
      return parenthesised(fmt::format("({}){}", type(expr->type), expression(operands[0], kPrefix)),
                           precedence > kPrefix);
    case Kind::Math: return call(mathName(*expr), operands);
    case Kind::Intrinsic: return intrinsic(*expr);
    case Kind::Lane: {
      const std::string lanes = expression(operands[0], kPostfix);
      return lanes + "[" + expression(operands[1]) + "]";
    }
    case Kind::Wide: return call("load<W>", operands);
  }
  throw std::logic_error("unknown kind of expression");
}

std::string Printer::declarator(const Variable* variable) {
  const std::string element = type(variable->type);
  if (variable->dimensions.empty()) return element + " " + name(variable);
  const std::string count = expression(elementCount(*variable));
  const bool overflowsStack =
      constantBytes(*variable) * (variable->type.isLanes() ? kMostLanes : 1) > kMostStackBytes;
  if (dialect_ == Dialect::Cpu &&
      (overflowsStack || (variable->role == Role::Scratch && constantBytes(*variable) == 0)))
    return fmt::format("Scratch<{}> {}({})", element, name(variable), count);
  const char* prefix = variable->role == Role::Scratch ? "alignas(64) " : "";
  if (variable->role == Role::Shared)
    prefix = dialect_ == Dialect::Cuda ? "__shared__ __align__(16) " : "__local ";
  return fmt::format("{}{} {}[{}]", prefix, element, name(variable), count);
}

std::string Printer::tables(ir::Kernel& kernel) {
  std::string text;
  for (const Variable* table : kernel.withRole(Role::Table))
    text +=
        fmt::format("  {} {} {}[] = {{{}}};\n", dialect_ == Dialect::OpenCl ? "__constant" : "static const",
                    type(table->type), name(table), list(table->elements));
  return text;
}

std::string Printer::loopHeader(const Stmt& loop) {
  const Expr counter = ref(loop.variable);
  Expr from = loop.from;
  if (from->kind == Kind::Cast && from->operands[0]->type == counter->type) from = from->operands[0];
  const std::string start = expression(cast(counter->type, from));
  const std::string test =
      loopTest(loop, binary(loop.descending ? Op::Gt : Op::Lt, cast(kIndex, counter), loop.to));
  const std::string step = expression(cast(counter->type, loop.step));
  return fmt::format("for ({} = {}; {}; {} += {})", declarator(loop.variable), start, test,
                     name(loop.variable), step);
}

/// A loop that descends in the source may start at the last value of its index's type, and so ends past that
/// here.
Stmt Printer::withWideIndex(Stmt loop) {
  Variable* own = loop.variable;
  loop.variable = &wideIndices_.emplace_back(Variable{own->name + "_wide", kIndex, Role::Index});
  loop.body.insert(loop.body.begin(), {declare(own), assign(ref(own), ref(loop.variable))});
  return loop;
}

/// A kernel may have hundreds of such loops, and Clang is far quicker to expand a pack than to unroll them.
std::string Printer::foldOverLanes(const Stmt& loop, int depth) {
  const std::string own = std::exchange(names_[loop.variable], "Lane");
  std::string text = statement(loop.body.front(), depth);
  names_[loop.variable] = own;
  text.pop_back();
  return "((" + text + "), ...);";
}

std::string Printer::statement(const Stmt& each, int depth) {
  const auto braced = [&](const Block& body) {
    return "{\n" + block(body, depth + 1) + std::string(2UL * depth, ' ') + "}";
  };
  switch (each.kind) {
    case Stmt::Kind::Declare: return declarator(each.variable) + ";";
    case Stmt::Kind::Assign: {
      if (each.target->kind == Kind::Wide)
        return call("store<W>", std::array{targetOf(each), each.value}) + ";";
      const std::string value = expression(each.value);
      const bool isMaskLane = each.target->kind == Kind::Lane && each.target->type == kTruth;
      return expression(each.target) + " = " + (isMaskLane ? "(" + value + ") ? -1 : 0" : value) + ";";
    }
    case Stmt::Kind::Effect: return expression(each.value) + ";";
    case Stmt::Kind::If:
    case Stmt::Kind::While: {
      std::string text = each.kind == Stmt::Kind::If ? "if (" + expression(each.value) + ") "
                                                     : "while (" + loopTest(each, each.value) + ") ";
      text += braced(each.body);
      // Compilers limit the depth of braces.
      if (each.otherwise.size() == 1 && each.otherwise.front().kind == Stmt::Kind::If) {
        if (marker_) follow(each.otherwise.front());
        text += " else" + (mark_.empty() ? " " : "\n" + mark_);
        return text + statement(each.otherwise.front(), depth);
      }
      return each.otherwise.empty() ? text : text + " else " + braced(each.otherwise);
    }
    case Stmt::Kind::For: {
      constexpr std::array kPragmas{
          "",
          "_Pragma(\"unroll 1\") ",
          "_Pragma(\"unroll 4\") ",
          "_Pragma(\"unroll\") ",
          "UNROLL_ON_GPUS ",
          "_Pragma(\"clang loop unroll(disable) vectorize_width(16) interleave_count(1)\") "};
      if (assignsEachLane(each)) return foldOverLanes(each, depth);
      if (each.variable->isReversed && each.variable->type.bytes() < 8)
        return statement(withWideIndex(each), depth);
      const std::string header = kPragmas[static_cast<size_t>(each.unrolling)] + loopHeader(each);
      return header + " " + braced(each.body);
    }
    case Stmt::Kind::Scope: {
      const int label = labels_[each.label] = ++printedLabels_;
      return fmt::format("{} done{}:;", braced(each.body), label);
    }
    case Stmt::Kind::Exit: return fmt::format("goto done{};", labels_.at(each.label));
  }
  throw std::logic_error("unknown kind of statement");
}

/// A statement that a pass has made has the place of the first thing in it that the user wrote.
void Printer::follow(const Stmt& each) {
  const auto take = [&](Location where) {
    const std::string mark = where != 0 ? marker_(where) : "";
    if (!mark.empty()) mark_ = mark + "\n";
    return !mark.empty();
  };
  if (take(each.where)) return;
  for (const Expr* expr : each.expressions())
    if (*expr && anyNode(*expr, [&](const Node& node) { return take(node.where); })) return;
}

std::string Printer::markedBlock(const Block& statements, const LineMarker& marker, Location loop) {
  marker_ = marker;
  follow({.where = loop});
  const std::string text = block(statements);
  marker_ = nullptr;
  return text + std::exchange(mark_, "");
}

std::string Printer::block(const Block& statements, int depth) {
  std::string text;
  for (auto each = statements.begin(); each != statements.end(); ++each) {
    const auto next = each + 1;
    const bool initialises = each->kind == Stmt::Kind::Declare && next != statements.end() &&
                             next->kind == Stmt::Kind::Assign && next->target->variable == each->variable &&
                             next->target->operands.empty() && next->target->fields.empty();
    if (marker_) follow(initialises ? *next : *each);
    text += mark_ + std::string(2UL * depth, ' ');
    if (initialises) text += type((each++)->variable->type) + " ";
    text += statement(*each, depth) + "\n";
  }
  return text;
}

}  // namespace xmp::codegen
