#include "schedule/cpu/fewer_loads.h"

#include <algorithm>
#include <climits>

#include "ir/accesses.h"
#include "ir/addresses.h"
#include "ir/build.h"
#include "ir/polynomial.h"

namespace xmp::ir {
namespace {

/// The vectors that a block's own statements load from one row, by their places in it.
struct Row {
  const Variable* array = nullptr;
  Polynomial start;
  std::map<long, Expr> loads{};
};

std::vector<Row> rowsOf(const Block& block, const Variables& written) {
  std::vector<Row> rows;
  const std::function<void(const Expr&)> visit = [&](const Expr& expr) {
    if (expr->isLazy() && !expr->operands[0]->type.isLanes()) return;
    if (expr->kind != Kind::Wide) return void(std::ranges::for_each(expr->operands, visit));
    const Node& first = *expr->operands[0];
    if (written.contains(first.variable) || first.type.bytes() < 4 ||
        !std::ranges::all_of(first.operands, isStable))
      return;
    const Polynomial place(byteOffsetOf(first));
    const auto isOwn = [&](const Row& row) {
      return row.array == first.variable &&
             (place - row.start).constant().value_or(1) % first.type.bytes() == 0;
    };
    const auto known = std::ranges::find_if(rows, isOwn);
    Row& row = known != rows.end() ? *known : rows.emplace_back(Row{first.variable, place});
    row.loads.try_emplace((place - row.start).constant().value_or(0) / first.type.bytes(), expr);
  };
  for (const Stmt& each : block) {
    if (each.kind == Stmt::Kind::Assign) visit(each.value);
    if (escapes(only(each))) break;
  }
  return rows;
}

}  // namespace

Block withMiddlesShuffled(Block vector) {
  const Variables written = changedBy(vector);
  forEachBlock(vector, [&](Block& block) {
    std::vector<std::pair<Expr, Expr>> middles;
    for (const auto& [array, start, loads] : rowsOf(block, written)) {
      long last = LONG_MIN;
      for (const auto& [place, load] : loads) {
        if (last == place - 1 || !loads.contains(place - 1) || !loads.contains(place + 1)) continue;
        const Expr& before = loads.at(place - 1);
        if (before->type != load->type || loads.at(place + 1)->type != load->type) continue;
        last = place;
        middles.emplace_back(load, intrinsic(Op::Between, load->type, {before, loads.at(place + 1)}));
      }
    }
    for (Stmt& each : block)
      if (each.kind == Stmt::Kind::Assign && !middles.empty())
        each.value = rewrite(each.value, [&](const Expr& expr) {
          const auto found =
              std::ranges::find_if(middles, [&](const auto& middle) { return same(middle.first, expr); });
          return found != middles.end() ? found->second : expr;
        });
  });
  return vector;
}

Block takeCommonLoads(Kernel& kernel, Block& vector, const Variable* index) {
  Variables moving = changedBy(vector);
  moving.insert(index);
  std::vector<Expr> common;
  const std::vector<Access> uses = accessesOf(vector);
  for (const Access& each : uses) {
    const auto isStored = [&](const Access& other) { return other.written && same(other.ref, each.ref); };
    const auto isFixed = [&](const Expr& subscript) {
      return isStable(subscript) && !dependsOn(subscript, moving);
    };
    if (!each.conditional && each.loops.empty() && each.ref->variable->role == Role::Memory &&
        moving.contains(each.ref->variable) && std::ranges::all_of(each.ref->operands, isFixed) &&
        std::ranges::none_of(uses, isStored))
      common.push_back(each.ref);
  }
  Block loads;
  for (const Expr& load : common) {
    if (std::ranges::any_of(loads, [&](const Stmt& each) { return each.value && same(each.value, load); }))
      continue;
    const Expr named = define(kernel, loads, load->variable->name, load);
    rewrite(vector, [&](const Expr& expr) { return same(expr, load) ? named : expr; });
  }
  return loads;
}

}  // namespace xmp::ir
