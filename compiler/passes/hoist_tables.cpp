#include <algorithm>

#include "ir/build.h"
#include "passes/passes.h"

namespace xmp::ir {
namespace {

/// The next compiler folds a smaller one away.
constexpr long kFewestElements = 17;

bool isLiteral(const Expr& value) {
  return !anyNode(value, [](const Node& node) {
    return node.kind != Kind::Constant && node.kind != Kind::Cast && node.op != Op::Neg;
  });
}

/// Whether a statement only gives constants to known elements of an array, which `elements` then get.
bool fills(const Stmt& each, const Variable* array, std::map<const Variable*, Expr>& indices,
           std::vector<Expr>& elements) {
  if (each.kind == Stmt::Kind::For && constantTrips(each) && constantOf(each.from) &&
      constantOf(each.step) == 1) {
    const long first = constantOf(each.from).value_or(0);
    bool doesFill = constantTrips(each) <= std::ssize(elements);
    for (long at = first; doesFill && at < first + constantTrips(each).value_or(0); ++at) {
      indices[each.variable] = index(at);
      for (const Stmt& inner : each.body) doesFill &= fills(inner, array, indices, elements);
    }
    return doesFill;
  }
  if (each.kind != Stmt::Kind::Assign || each.target->variable != array || !isLiteral(each.value))
    return false;
  const long at = constantOf(rewrite(flatIndex(*each.target), substituting(indices))).value_or(-1);
  if (at < 0 || at >= std::ssize(elements)) return false;
  elements[at] = each.value;
  return true;
}

}  // namespace

void hoistTables(Kernel& kernel) {
  std::map<const Variable*, Variable*> tables;
  forEachBlock(kernel.body, [&](Block& block) {
    for (auto at = block.begin(); at != block.end();) {
      const Variable* array = at->kind == Stmt::Kind::Declare ? at->variable : nullptr;
      const long count = array != nullptr && array->type.record == nullptr
                             ? constantOf(elementCount(*array)).value_or(0)
                             : 0;
      const auto start = at++;
      if (count < kFewestElements) continue;
      std::vector<Expr> elements(count);
      std::map<const Variable*, Expr> indices;
      const auto end = std::find_if_not(
          at, block.end(), [&](const Stmt& each) { return fills(each, array, indices, elements); });
      if (std::ranges::count(elements, nullptr) > 0 || changedBy({end, block.end()}).contains(array))
        continue;
      Variable table = *array;
      table.role = Role::Table;
      table.elements = std::move(elements);
      // Each inlined call has declared its own.
      const std::vector<Variable*> known = kernel.withRole(Role::Table);
      const auto twin = std::ranges::find_if(known, [&](const Variable* other) {
        return other->type == table.type && std::ranges::equal(other->elements, table.elements, same) &&
               std::ranges::equal(other->dimensions, table.dimensions, same, &Dimension::extent,
                                  &Dimension::extent);
      });
      tables[array] = twin != known.end() ? *twin : kernel.add(std::move(table));
      at = block.erase(start, end);
    }
  });
  rewrite(kernel.body, renaming(tables));
}

}  // namespace xmp::ir
