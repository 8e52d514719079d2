#include "schedule/footprint/stored_bounds.h"

#include <algorithm>
#include <ranges>

#include "ir/accesses.h"
#include "ir/build.h"
#include "ir/polynomial.h"

namespace xmp::ir {
namespace {

Expr withoutCasts(const Expr& expr) {
  if (const Expr value = limitedBy(expr)) return withoutCasts(value);
  return expr->kind == Kind::Cast ? withoutCasts(expr->operands[0]) : expr;
}

Variables offsetTablesOf(const Access& use, const Variables& changed) {
  constexpr long kShort = 1024;
  Variables tables;
  // A test may keep a wild offset from a write, whose bounds would then make shares meet.
  if (use.ref->variable->role != Role::Memory || use.ref->variable->isDistributed || use.loops.empty() ||
      (use.written && use.conditional))
    return tables;
  for (const Expr& subscript : use.ref->operands | std::views::drop(1))
    forEachNode(subscript, [&](const Expr& each) {
      const Variable* table = each->kind == Kind::Ref ? each->variable : nullptr;
      if (table == nullptr || table->role != Role::Memory || !each->type.isInteger() ||
          changed.contains(table) || !std::ranges::all_of(each->operands, isStable))
        return;
      if (!dependsOn(each, {use.loops.back()->variable}) ||
          (!table->isPointer && constantOf(elementCount(*table)).value_or(kShort + 1) <= kShort))
        tables.insert(table);
    });
  return tables;
}

}  // namespace

StoredBounds findStoredBounds(const Block& body) {
  const Variables changed = changedBy(body);
  const Rewriter loading = substituting(namedLoads(body));
  StoredBounds found{body, {}};
  forEachBlock(found.body, [&](Block& block) {
    for (Stmt& statement : block)
      for (Expr* expr : statement.expressions())
        if (expr != &statement.target || (*expr && (*expr)->variable->role != Role::Local))
          *expr = rewrite(*expr, loading);
  });
  forEachStmt(found.body, [&](const Stmt& loop) {
    if (loop.kind != Stmt::Kind::For) return;
    for (const Expr& bound : {loop.from, loop.to})
      forEachNode(bound, [&](const Expr& node) {
        if (node->kind == Kind::Ref && node->variable->role == Role::Memory && node->type.isInteger() &&
            !changed.contains(node->variable))
          found.arrays.insert(node->variable);
      });
  });
  for (const Access& use : accessesOf(found.body))
    if (Variables tables = offsetTablesOf(use, changed); !tables.empty())
      found.offsets[use.ref.get()].merge(tables);
  if (found.arrays.empty() && found.offsets.empty()) found.body = body;
  return found;
}

Expr findRowStart(const Block& body) {
  const StoredBounds bounds = findStoredBounds(body);
  const Stmt& rows = bounds.body.front();
  if (rows.step->kind != Kind::Constant || rows.step->integer != 1 || escapes(rows.body)) return nullptr;
  for (const Stmt& loop : rows.body) {
    if (loop.kind != Stmt::Kind::For || loop.descending) continue;
    Expr from = withoutCasts(loop.from);
    const Expr to = withoutCasts(loop.to);
    if (!bounds.arrays.contains(from->variable) || from->variable != to->variable ||
        from->fields != to->fields || from->operands.size() != 1)
      continue;
    const Polynomial row(from->operands[0]);
    if (isStable(from->operands[0]) && row.stride(rows.variable) == 1 &&
        Polynomial(to->operands[0]) == row + 1)
      return from;
  }
  return nullptr;
}

}  // namespace xmp::ir
