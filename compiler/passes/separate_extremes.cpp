#include <utility>

#include "passes/passes.h"

namespace xmp::ir {
namespace {

/// `if (term < extreme) extreme = ...`, with any comparison.
struct Choice {
  const Variable* extreme = nullptr;
  Expr term{};
};

Choice choiceIn(const Stmt& each) {
  if (each.kind != Stmt::Kind::If || !each.value->is(Op::Lt, Op::Le, Op::Gt, Op::Ge) ||
      each.body.size() != 1 || each.body.front().kind != Stmt::Kind::Assign)
    return {};
  const Expr& target = each.body.front().target;
  const auto& sides = each.value->operands;
  const Expr& term = sides[same(sides[0], target) ? 1 : 0];
  const bool isPlain = target->variable->role == Role::Reduction && target->operands.empty() &&
                       (same(sides[0], target) || same(sides[1], target)) &&
                       same(term, each.body.front().value);
  return isPlain ? Choice{target->variable, term} : Choice{};
}

}  // namespace

void separateExtremes(Kernel& kernel) {
  forEachBlock(kernel.body, [&](Block& block) {
    for (size_t at = 0; at < block.size(); ++at) {
      Block& otherwise = block[at].otherwise;
      const Choice first = choiceIn(block[at]);
      const Choice second = otherwise.size() == 1 && otherwise.front().otherwise.empty()
                                ? choiceIn(otherwise.front())
                                : Choice();
      if (first.extreme == nullptr || second.extreme == nullptr || !same(first.term, second.term)) continue;
      std::pair ends(first.extreme, second.extreme);
      if (ends.first->op == XMP_RT_MAX) std::swap(ends.first, ends.second);
      if (ends.first->op != XMP_RT_MIN || ends.second->op != XMP_RT_MAX) continue;
      kernel.ranges.push_back(ends);
      Stmt moved = std::move(std::exchange(otherwise, {}).front());
      block.insert(block.begin() + static_cast<long>(at) + 1, std::move(moved));
    }
  });
}

}  // namespace xmp::ir
