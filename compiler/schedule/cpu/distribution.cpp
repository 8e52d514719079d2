#include "schedule/cpu/distribution.h"

#include <algorithm>
#include <utility>

#include "ir/build.h"
#include "passes/passes.h"
#include "schedule/cpu/tiles.h"

namespace xmp::ir {
namespace {

constexpr long kMostExpandedBytes = 1L << 20;

bool isNest(const Stmt& each) { return each.kind == Stmt::Kind::For && hasLoop(each.body); }

/// Divides a nest in two, if its outer loop also updates an array of its own, as when a product's rows are
/// summed on the way. Both get the statements that only name values.
Block withoutSideline(const Stmt& nest) {
  if (!isNest(nest) || nest.body.back().kind != Stmt::Kind::For || escapes(nest.body)) return {nest};
  if (nest.body.size() == 1) {
    Block parts = withoutSideline(nest.body.front());
    if (!isStable(nest.from) || !isStable(nest.to) || !isStable(nest.step)) return {nest};
    for (Stmt& part : parts) {
      Stmt around = nest;
      around.body = {std::move(part)};
      part = std::move(around);
    }
    return parts;
  }
  const Variables declared = declaredBy(nest.body);
  Block names;
  Block aside;
  for (const Stmt& each : Statements(nest.body).first(nest.body.size() - 1)) {
    const bool onlyNames = each.kind == Stmt::Kind::Declare ||
                           (each.kind == Stmt::Kind::Assign && declared.contains(each.target->variable));
    if (onlyNames && !aside.empty()) return {nest};
    (onlyNames ? names : aside).push_back(each);
  }
  const Statements inner = only(nest.body.back());
  const auto isApart = [&](Statements writer, Statements other) {
    return std::ranges::none_of(changedBy(writer), [&](const Variable* each) {
      return mentions(other, each) || mentions(names, each) || dependsOn(nest.to, {each}) ||
             dependsOn(nest.from, {each});
    });
  };
  if (aside.empty() || hasLoop(aside) || !isStable(nest.step) || !isApart(aside, inner) ||
      !isApart(inner, aside))
    return {nest};
  Block both{nest, nest};
  both[0].body = both[1].body = names;
  append(both[0].body, std::move(aside));
  both[1].body.push_back(nest.body.back());
  return both;
}

/// Each nest by itself, and what lies between them together. No part declares the loop's own variables.
std::vector<Block> partsOf(const Block& body, std::vector<Variable*>& declared) {
  std::vector<Block> parts;
  for (const Stmt& each : body) {
    if (each.kind == Stmt::Kind::Declare) {
      declared.push_back(each.variable);
      continue;
    }
    if (parts.empty() || isNest(each) || isNest(parts.back().front())) parts.emplace_back();
    parts.back().push_back(each);
  }
  return parts;
}

}  // namespace

Rewriter expanding(std::map<const Variable*, Variable*> arrays, Expr subscript) {
  return [arrays = std::move(arrays), subscript = std::move(subscript)](const Expr& expr) {
    if (!arrays.contains(expr->variable)) return expr;
    Node node = *expr;
    node.variable = arrays.at(expr->variable);
    node.operands.insert(node.operands.begin(), subscript);
    return make(std::move(node));
  };
}

Block distributed(Kernel& kernel, const Stmt& loop, const std::function<bool(Block&)>& improve) {
  if (std::ranges::none_of(loop.body, isNest) || escapes(loop.body)) return {};
  std::vector<Variable*> declared;
  Block body;
  for (const Stmt& each : loop.body) append(body, withoutSideline(each));
  std::vector<Block> parts = partsOf(body, declared);
  std::vector<Variable*> shared;
  long bytes = 0;
  for (Variable* variable : declared) {
    const auto uses = [&](const Block& part) { return mentions(part, variable); };
    if (std::ranges::count_if(parts, uses) > 1) {
      if (variable->type == kTruth || variable->type.record != nullptr || constantBytes(*variable) == 0)
        return {};
      shared.push_back(variable);
      bytes += constantBytes(*variable);
    } else if (const auto user = std::ranges::find_if(parts, uses); user != parts.end()) {
      user->insert(user->begin(), declare(variable));
    }
  }
  const long rows = std::min(kMostExpandedBytes / std::max(bytes, 1L) / kTileRows * kTileRows, kBlockRows);
  if (rows == 0) return {};

  Block out;
  Variable* first = kernel.add({loop.variable->name + "_group", kIndex, Role::Index});
  std::map<const Variable*, Variable*> expanded;
  for (const Variable* variable : shared) {
    Variable* array = expanded[variable] = kernel.add(*variable);
    array->role = Role::Scratch;
    array->dimensions.insert(array->dimensions.begin(), {least(trips(loop), index(rows))});
    out.push_back(declare(array));
  }
  Block copies;
  bool isImproved = false;
  for (Block& part : parts) {
    rewrite(part, expanding(expanded, ref(loop.variable) - ref(first)));
    const bool mayImprove = isNest(part.back());
    Block copy{forLoop(loop.variable, ref(first), least(ref(first) + index(rows), loop.to), index(1),
                       std::move(part))};
    copy.front().independent = true;
    deepenNestIn(copy);
    promoteAccumulatorsIn(kernel, copy);
    isImproved |= mayImprove && improve(copy);
    append(copies, std::move(copy));
  }
  out.push_back(forLoop(first, loop.from, loop.to, index(rows), std::move(copies)));
  return isImproved ? out : Block();
}

}  // namespace xmp::ir
