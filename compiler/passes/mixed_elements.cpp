#include "passes/mixed_elements.h"

#include <algorithm>

namespace xmp::ir {
namespace {

/// The loads of an array that one store's value comes from.
struct Sources {
  const std::multimap<const Variable*, Expr>& values;  ///< Of the locals.
  const Expr& target;
  std::vector<Expr> loads{};
  Variables seen{};
  bool isGathered = false;  ///< One comes through a local that several statements set.

  void add(const Expr& expr, bool isShared) {
    if (expr->variable == target->variable && expr->fields == target->fields) {
      isGathered |= isShared && !same(expr, target);
      if (std::ranges::none_of(loads, [&](const Expr& each) { return same(each, expr); }))
        loads.push_back(expr);
      return;
    }
    for (const Expr& operand : expr->operands) add(operand, isShared);
    if (!seen.insert(expr->variable).second) return;
    for (auto [each, end] = values.equal_range(expr->variable); each != end; ++each)
      add(each->second, isShared || values.count(expr->variable) > 1);
  }

  bool isCopy(const Expr& expr) const {
    const auto own = values.find(expr->variable);
    return expr->variable == target->variable ||
           (values.count(expr->variable) == 1 && own->second->kind == Kind::Ref &&
            own->second->variable == target->variable);
  }
};

}  // namespace

bool mixesElements(const Block& body, const Variable& array) {
  std::multimap<const Variable*, Expr> values;
  std::vector<const Stmt*> stores;
  forEachStmt(body, [&](const Stmt& each) {
    if (each.target && each.target->variable->role == Role::Local)
      values.emplace(each.target->variable, each.value);
    if (each.target && each.target->variable == &array) stores.push_back(&each);
  });
  return std::ranges::any_of(stores, [&](const Stmt* store) {
    Sources sources{values, store->target};
    sources.add(store->value, false);
    return sources.loads.size() > 1 || sources.isGathered || sources.isCopy(store->value);
  });
}

}  // namespace xmp::ir
