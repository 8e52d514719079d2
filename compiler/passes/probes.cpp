#include "passes/probes.h"

#include <algorithm>
#include <utility>

#include "ir/build.h"

namespace xmp::ir {
namespace {

void collectProbes(const Expr& expr, const Probe& probe, Block& out) {
  if (!expr) return;
  for (size_t at = 0; at < expr->operands.size(); ++at) {
    Block inner;
    collectProbes(expr->operands[at], probe, expr->isLazy() && at > 0 ? inner : out);
    const Expr& condition = expr->operands[0];
    if (!inner.empty())
      out.push_back(
          ifThen(at == 1 && expr->op != Op::Or ? condition : unary(Op::Not, condition), std::move(inner)));
  }
  const std::optional<Stmt> own = probe(expr);
  if (own && std::ranges::none_of(out, [&](const Stmt& each) { return same(each.value, own->value); }))
    out.push_back(*own);
}

}  // namespace

void insertProbes(Block& body, const Probe& probe) {
  forEachBlock(body, [&](Block& block) {
    for (Stmt& statement : std::exchange(block, {})) {
      Block probes;
      for (const Expr* expr : statement.expressions()) collectProbes(*expr, probe, probes);
      if (statement.kind == Stmt::Kind::While) append(statement.body, probes);
      append(block, std::move(probes));
      block.push_back(std::move(statement));
    }
  });
}

}  // namespace xmp::ir
