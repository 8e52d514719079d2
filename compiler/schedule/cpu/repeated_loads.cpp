#include "schedule/cpu/repeated_loads.h"

#include <algorithm>
#include <utility>

#include "ir/accesses.h"
#include "ir/build.h"

namespace xmp::ir {
namespace {

/// A load that a statement makes for certain, and again under a condition before it stores anything.
Expr repeatedLoadOf(const Stmt& each) {
  Stmt probe{.kind = each.kind, .value = each.value};
  // An arm's first statement finds memory as the test has left it.
  for (const auto arm : {&Stmt::body, &Stmt::otherwise})
    if (!(each.*arm).empty() && (each.*arm).front().kind == Stmt::Kind::Assign)
      probe.*arm = {effect((each.*arm).front().value)};
  const std::vector<Access> loads = accessesOf(only(probe));
  for (const Access& certain : loads)
    if (!certain.conditional && !certain.ref->variable->updated &&
        std::ranges::any_of(
            loads, [&](const Access& other) { return other.conditional && same(other.ref, certain.ref); }))
      return certain.ref;
  return nullptr;
}

}  // namespace

Block withRepeatedLoadsNamed(Kernel& kernel, Block body) {
  forEachBlock(body, [&](Block& block) {
    for (Stmt& each : std::exchange(block, {})) {
      const bool mayName = each.kind == Stmt::Kind::Assign || each.kind == Stmt::Kind::If;
      while (const Expr load = mayName ? repeatedLoadOf(each) : nullptr) {
        const Expr named = define(kernel, block, load->variable->name, load);
        const Rewriter naming = [&](const Expr& expr) { return same(expr, load) ? named : expr; };
        each.value = rewrite(each.value, naming);
        for (Block* arm : {&each.body, &each.otherwise})
          if (!arm->empty() && arm->front().kind == Stmt::Kind::Assign)
            arm->front().value = rewrite(arm->front().value, naming);
      }
      block.push_back(std::move(each));
    }
  });
  return body;
}

}  // namespace xmp::ir
