#include "schedule/footprint/field_runs.h"

#include <algorithm>

#include "ir/build.h"

namespace xmp::ir {
namespace {

/// Whether a term is likely to be no larger than another, its factors being extents.
bool isPartOf(const Polynomial::Term& part, Polynomial::Term whole) {
  for (const Expr& factor : part.factors) {
    const auto twin =
        std::ranges::find_if(whole.factors, [&](const Expr& each) { return same(each, factor); });
    if (twin == whole.factors.end()) return false;
    whole.factors.erase(twin);
  }
  const auto size = [](long coefficient) { return std::abs(static_cast<double>(coefficient)); };
  return size(part.coefficient) <= size(whole.coefficient);
}

/// Only a guess, which saves the launch the work of finding out.
bool isFiner(const Polynomial& stride, const Polynomial& other) {
  return std::ranges::all_of(stride.terms(), [&](const Polynomial::Term& term) {
    return std::ranges::any_of(other.terms(), [&](const auto& each) { return isPartOf(term, each); });
  });
}

}  // namespace

Expr fieldRunsOf(const Expr& subscript, const Variables& moving, const ValueRanges& known) {
  if (!isStable(subscript) || !dependsOn(subscript, moving)) return nullptr;
  const Polynomial formula(subscript);
  std::vector<Variable*> indices;
  std::vector<Polynomial> shareStrides{1};
  forEachNode(subscript, [&](const Expr& each) {
    if (each->kind != Kind::Ref || each->variable->role != Role::Index) return;
    if (moving.contains(each->variable))
      shareStrides.push_back(formula.slope(each->variable).value_or(0));
    else if (std::ranges::count(indices, each->variable) == 0)
      indices.push_back(each->variable);
  });

  std::map<const Variable*, Expr> zeros;
  std::vector<std::pair<Expr, Expr>> repeats;
  for (Variable* field : indices) {
    const auto stride = formula.slope(field);
    if (!stride || !isSafeToEvaluate(stride->toExpr()) ||
        std::ranges::any_of(shareStrides, [&](const Polynomial& each) { return isFiner(*stride, each); }))
      continue;
    zeros[field] = constant(field->type, 0);
    repeats.emplace_back(known.of(ref(field)), stride->toExpr());
  }
  if (repeats.empty()) return nullptr;
  Expr runs = intrinsic(Op::Runs, kRange, {known.of(rewrite(subscript, substituting(zeros)))});
  for (const auto& [times, stride] : repeats) runs = intrinsic(Op::Repeat, kRange, {runs, times, stride});
  return runs;
}

}  // namespace xmp::ir
