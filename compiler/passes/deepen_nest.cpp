#include <algorithm>

#include "ir/accesses.h"
#include "ir/build.h"
#include "ir/dependences.h"
#include "passes/passes.h"

namespace xmp::ir {
namespace {

bool isPlainLoop(const Stmt& loop) {
  return loop.kind == Stmt::Kind::For && !loop.descending && isStable(loop.from) && isStable(loop.to) &&
         isStable(loop.step);
}

bool isSoleLoop(const Block& block) { return block.size() == 1 && isPlainLoop(block.front()); }

/// Whether the values of `index` are independent over the whole of `statement`.
bool isIndependent(const Stmt& statement, const Stmt& loop) {
  const Variables changing = changedBy(only(statement));
  return !carriesLocals(loop, changing) &&
         (!mayCarryDependence(loop, changing) || isProvedIndependent(loop, changing));
}

/// Moves the statements before a block's last loop into it, if they only name values that the loop leaves
/// alone, and can neither fault nor cost much. A load is made only if the loop runs, as often as it does.
void sinkPrefix(Block& block) {
  if (block.size() < 2 || !isPlainLoop(block.back())) return;
  const Statements prefix(block.data(), block.size() - 1);
  const Variables declared = declaredBy(prefix);
  const Variables changing = changedBy(only(block.back()));
  const auto onlyNames = [&](const Stmt& each) {
    if (each.kind == Stmt::Kind::Declare)
      return each.variable->dimensions.empty() && !changing.contains(each.variable);
    return each.kind == Stmt::Kind::Assign && declared.contains(each.target->variable) &&
           !dependsOn(each.value, changing) && !anyNode(each.value, [](const Node& node) {
             return node.kind == Kind::Math || node.op == Op::Div;
           });
  };
  if (!std::ranges::all_of(prefix, onlyNames)) return;
  Stmt loop = block.back();
  loop.body.insert(loop.body.begin(), prefix.begin(), prefix.end());
  block = {std::move(loop)};
}

bool interchange(Stmt& original) {
  Stmt outer = original;
  sinkPrefix(outer.body);
  if (!isPlainLoop(outer) || !isSoleLoop(outer.body)) return false;
  Stmt inner = outer.body.front();
  if (!isIndependent(inner, inner) && !interchange(inner)) return false;
  outer.body = {inner};
  const Variables index{outer.variable};
  if (dependsOn(inner.from, index) || dependsOn(inner.to, index) || dependsOn(inner.step, index) ||
      !isIndependent(outer, inner))
    return false;
  outer.body = std::move(inner.body);
  inner.body = {std::move(outer)};
  original = std::move(inner);
  return true;
}

bool exposesIndependence(Stmt& loop) {
  return loop.independent || isIndependent(loop, loop) || interchange(loop);
}

/// Makes one independent loop of several over one range, as when a row is scaled and then added to.
void fuse(Block& block) {
  // Each test of the fused loop takes all pairs of its uses.
  constexpr size_t kMostFused = 16;
  if (block.size() < 2 || block.size() > kMostFused || !std::ranges::all_of(block, isPlainLoop)) return;
  std::optional<Stmt> fused;
  for (Stmt loop : block) {
    if (!exposesIndependence(loop)) return;
    if (!fused) {
      fused = std::move(loop);
      continue;
    }
    if (!same(loop.from, fused->from) || !same(loop.to, fused->to) || !same(loop.step, fused->step)) return;
    rewrite(loop.body, substituting({{loop.variable, ref(fused->variable)}}));
    append(fused->body, std::move(loop.body));
  }
  if (fused && isIndependent(*fused, *fused)) block = {std::move(*fused)};
}

}  // namespace

void markIndependentLoops(Block& body) {
  forEachBlock(body, [](Block& block) {
    for (Stmt& each : block)
      if (each.kind == Stmt::Kind::For && !each.descending && !each.independent && isIndependent(each, each))
        each.independent = true;
  });
}

void deepenNestIn(Block& nest) {
  for (Block* body = &nest; isSoleLoop(*body) && exposesIndependence(body->front());) {
    body->front().independent = true;
    body = &body->front().body;
    fuse(*body);
  }
  markIndependentLoops(nest);
}

void deepenNest(Kernel& kernel) { deepenNestIn(kernel.body); }

}  // namespace xmp::ir
