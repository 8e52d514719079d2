#include "ir/verify.h"

#include <fmt/format.h>

#include <algorithm>
#include <set>

#include "ir/walk.h"

namespace xmp::ir {
namespace {

class Verifier {
 public:
  /// Both sets are what is in scope at the block's start.
  void block(const Block& statements, Variables declared, const std::set<int>& labels) {
    for (const Stmt& each : statements) {
      for (const Expr* expr : each.expressions()) node(*expr, declared);
      statement(each, labels);
      if (each.kind == Stmt::Kind::Declare) declared.insert(each.variable);
      if (each.body.empty() && each.otherwise.empty()) continue;
      Variables inner = declared;
      std::set<int> open = labels;
      if (each.kind == Stmt::Kind::For) inner.insert(each.variable);
      if (each.kind == Stmt::Kind::Scope) open.insert(each.label);
      block(each.body, inner, open);
      block(each.otherwise, inner, open);
    }
  }

  std::string violation;

 private:
  bool require(bool holds, std::string_view subject, const char* rule) {
    if (!holds && violation.empty()) violation = fmt::format("'{}' {}", subject, rule);
    return holds;
  }

  void statement(const Stmt& each, const std::set<int>& labels) {
    const auto has = [](const Expr& expr, Type type) { return expr && expr->type == type; };
    switch (each.kind) {
      case Stmt::Kind::Assign:
        if (require(each.target && has(each.value, each.target->type), "=",
                    "must have two sides of one type"))
          require(each.target->kind == Kind::Ref || each.target->kind == Kind::Lane ||
                      each.target->kind == Kind::Wide,
                  "=", "must have an object on its left");
        break;
      case Stmt::Kind::If:
      case Stmt::Kind::While: require(has(each.value, kTruth), "if' or 'while", "must test a Truth"); break;
      case Stmt::Kind::For:
        require(each.variable != nullptr && each.variable->role == Role::Index && has(each.from, kIndex) &&
                    has(each.to, kIndex) && has(each.step, kIndex),
                "for", "must have an Index, and bounds of 64 bits");
        break;
      case Stmt::Kind::Exit:
        require(labels.contains(each.label), "exit", "must stand in the Scope that it leaves");
        break;
      case Stmt::Kind::Declare: require(each.variable != nullptr, "declare", "must have a variable"); break;
      case Stmt::Kind::Effect:
        require(each.value && each.value->kind == Kind::Intrinsic, "effect", "must be an Intrinsic");
        break;
      case Stmt::Kind::Scope: break;
    }
  }

  void node(const Expr& expr, const Variables& declared) {
    if (!expr) return;
    const auto& operands = expr->operands;
    const OpInfo& info = infoOf(expr->op);
    const bool needsOp = Kind::Unary == expr->kind || Kind::Binary == expr->kind ||
                         Kind::Math == expr->kind || Kind::Intrinsic == expr->kind;
    if (!require(needsOp ? info.kind == expr->kind && info.operands == operands.size() : expr->op == Op::None,
                 info.spelling, "must have the kind and the operands that ops.def gives it") ||
        !require(std::ranges::count(operands, nullptr) == 0, info.spelling, "must have no null operand"))
      return;
    for (const Expr& operand : operands) node(operand, declared);
    if (expr->kind == Kind::Ref) reference(*expr, declared);
    if (expr->kind == Kind::Unary || expr->kind == Kind::Math)
      require(expr->type == operands[0]->type, info.spelling, "must have its operand's type");
    if (expr->kind == Kind::Binary)
      require(operands[0]->type == operands[1]->type &&
                  (isComparison(expr->op) ? expr->type.one() == kTruth : expr->type == operands[0]->type),
              info.spelling, "must have operands of one type, and give that or a Truth");
    if (expr->is(Op::Not, Op::And, Op::Or))
      require(expr->type.one() == kTruth, info.spelling, "must be given Truths");
    if (expr->kind == Kind::Select)
      require(operands.size() == 3 && operands[0]->type.one() == kTruth && operands[1]->type == expr->type &&
                  operands[2]->type == expr->type,
              "?:", "must have a Truth, and two operands of its own type");
  }

  void reference(const Node& use, const Variables& declared) {
    const Variable& variable = *use.variable;
    size_t rank = variable.dimensions.size();
    for (const Field* field : use.fields) rank += field->extents.size();
    require(use.operands.size() == rank &&
                std::ranges::all_of(use.operands, [](const Expr& each) { return each->type.isInteger(); }),
            variable.name, "must have an integer subscript for each dimension");
    require(use.type == (use.fields.empty() ? variable.type : use.fields.back()->type) &&
                use.type.record == nullptr,
            variable.name, "must be used as the scalar that it is");
    const bool isOwn = variable.role == Role::Local || variable.role == Role::Index ||
                       variable.role == Role::Scratch || variable.role == Role::Shared;
    require(!isOwn || declared.contains(&variable), variable.name, "must be declared before it is used");
  }
};

}  // namespace

std::string firstViolation(const Block& block) {
  Verifier verifier;
  verifier.block(block, {}, {});
  return verifier.violation;
}

}  // namespace xmp::ir
