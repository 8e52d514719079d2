#include "schedule/packing.h"

#include <algorithm>

#include "kernel/accesses.h"
#include "kernel/build.h"

namespace xmp::ir {
namespace {

class Packer {
 public:
  Packer(Kernel& kernel, const Stmt& columns, Expr strip, Expr width)
      : kernel_(kernel),
        column_(columns.variable),
        written_(changedBy(columns.body)),
        strip_(std::move(strip)),
        width_(std::move(width)) {}

  /// Rewrites `block`, and returns what fills its panels.
  Block pack(Block& block, Block& declarations) {
    Block fill;
    for (Stmt& statement : block) {
      if (statement.kind == Stmt::Kind::If && isInvariant(statement.value)) {
        Block guarded = pack(statement.body, declarations);
        if (!guarded.empty()) fill.push_back(ifThen(statement.value, std::move(guarded)));
      } else if (statement.kind == Stmt::Kind::For && isInvariant(statement.from) &&
                 isInvariant(statement.to) && constantOf(statement.step) == 1) {
        while (const Expr operand = findOperand(statement))
          fill.push_back(packOne(statement, operand, declarations));
      }
    }
    return fill;
  }

 private:
  Expr findOperand(const Stmt& loop) const {
    const auto isForeign = [&](const Node& node) {
      return node.kind == Kind::Ref && node.variable->role != Role::Value && node.variable != column_ &&
             node.variable != loop.variable;
    };
    for (const Access& access : accessesOf(loop.body))
      if (!access.conditional && access.loops.empty() && !written_.contains(access.ref->variable) &&
          dependsOn(access.ref, {column_}) && dependsOn(access.ref, {loop.variable}) &&
          std::ranges::none_of(access.ref->operands,
                               [&](const Expr& subscript) { return anyNode(subscript, isForeign); }))
        return access.ref;
    return nullptr;
  }

  Stmt packOne(Stmt& loop, const Expr& operand, Block& declarations) {
    Variable* panel = kernel_.add(
        {operand->variable->name + "_panel", operand->type, Role::Scratch, {{trips(loop)}, {width_}}});
    declarations.push_back(declare(panel));
    const Expr packed = ref(panel, {ref(loop.variable) - loop.from, ref(column_) - strip_});
    rewrite(loop.body, [&](const Expr& expr) { return same(expr, operand) ? packed : expr; });
    return forLoop(loop.variable, loop.from, loop.to, loop.step,
                   {forLoop(column_, strip_, strip_ + width_, index(1), {assign(packed, operand)})});
  }

  Kernel& kernel_;
  Variable* column_;
  Variables written_;
  Expr strip_;
  Expr width_;
};

}  // namespace

Packing packOperands(Kernel& kernel, const Block& body, const Stmt& columns, const Expr& strip,
                     const Expr& width) {
  Packing packing{{}, {}, body};
  packing.fill = Packer(kernel, columns, strip, width).pack(packing.body, packing.declarations);
  return packing;
}

}  // namespace xmp::ir
