#include "schedule/cpu/substitution.h"

#include <algorithm>

#include "ir/accesses.h"
#include "ir/build.h"
#include "ir/polynomial.h"
#include "schedule/cpu/tiles.h"

namespace xmp::ir {
namespace {

/// A taller block leaves more to the plain loops, and a lower one packs the other rows more often.
constexpr long kHeight = 2 * kTileRows;
constexpr long kWidth = 480;
constexpr long kFewestColumns = 16;

bool isPlain(const Stmt& loop) {
  return loop.kind == Stmt::Kind::For && !loop.descending && constantOf(loop.step) == 1 &&
         isStable(loop.from) && isStable(loop.to);
}

/// Whether a bound is the index, or one more.
bool isAt(const Expr& bound, Variable* index) {
  const long offset = (Polynomial(bound) - Polynomial(ref(index))).constant().value_or(-1);
  return offset == 0 || offset == 1;
}

/// Each array that is written must be used only at the row's own element, and read at that of the sweep's
/// row. Gives the test that those elements differ from row to row, or else null.
Expr whenRowsAreApart(const Stmt& rows, const Stmt& sweep) {
  const std::vector<Access> accesses = accessesOf(rows.body);
  Variables allowed = declaredBy(rows.body);
  Expr test = less(index(2 * kHeight), trips(rows));
  for (const Access& write : accesses) {
    if (!write.written) continue;
    const Expr swept = rewrite(write.ref, substituting({{rows.variable, ref(sweep.variable)}}));
    const auto fits = [&](const Access& other) {
      return other.ref->variable != write.ref->variable || same(other.ref, write.ref) ||
             (!other.written && same(other.ref, swept) && std::ranges::count(other.loops, &sweep) > 0);
    };
    const std::optional<Polynomial> stride = Polynomial(flatIndex(*write.ref)).slope(rows.variable);
    if (!stride || !isInvariant(stride->toExpr()) || !std::ranges::all_of(write.ref->operands, isStable) ||
        !std::ranges::all_of(accesses, fits))
      return nullptr;
    if (allowed.insert(write.ref->variable).second)
      test = binary(Op::And, test, binary(Op::Ne, cast(kIndex, stride->toExpr()), index(0)));
  }
  bool hasEffect = false;
  forEachStmt(rows.body, [&](const Stmt& each) { hasEffect |= each.kind == Stmt::Kind::Effect; });
  return !hasEffect && std::ranges::includes(allowed, changedBy(rows.body)) ? test : nullptr;
}

}  // namespace

Block inBlockedSubstitution(Kernel& kernel, const Stmt& columns, const std::function<bool(Block&)>& tile,
                            const std::function<Block(const Block&)>& tune) {
  if (!isPlain(columns) || columns.body.size() != 1 || !isPlain(columns.body.front())) return {};
  const Stmt& rows = columns.body.front();
  const auto loop = std::ranges::find(rows.body, Stmt::Kind::For, &Stmt::kind);
  if (loop == rows.body.end() || !isPlain(*loop) || !hasInvariantBounds(rows) || escapes(rows.body) ||
      constantTrips(rows).value_or(kBlockRows) <= 2 * kHeight)
    return {};
  const bool looksBack = isInvariant(loop->from) && isAt(loop->to, rows.variable);
  const bool looksAhead = isInvariant(loop->to) && isAt(loop->from, rows.variable);
  const Expr suits = looksBack || looksAhead ? whenRowsAreApart(rows, *loop) : nullptr;
  if (!suits) return {};

  const Sweep sweep = sweepAt(rows.body, loop);
  Variable* left = kernel.add({columns.variable->name + "_group", kIndex, Role::Index});
  Variable* top = kernel.add({rows.variable->name + "_group", kIndex, Role::Index});
  const Expr bottom = least(ref(top) + index(kHeight), rows.to);
  Block room;
  Block cleared;
  Block loads;
  Block stores;
  for (Variable* variable : sweep.kept) {
    if (!variable->dimensions.empty() || variable->type.record != nullptr || variable->type == kTruth)
      return {};
    Variable* waiting = kernel.add(
        {variable->name + "_waiting", variable->type, Role::Scratch, {{index(kHeight)}, {index(kWidth)}}});
    const Expr place = ref(waiting, {ref(rows.variable) - ref(top), ref(columns.variable) - ref(left)});
    room.push_back(declare(waiting));
    append(cleared, {declare(variable), assign(ref(variable), constant(variable->type, 0))});
    append(loads, {declare(variable), assign(ref(variable), place)});
    stores.push_back(assign(place, ref(variable)));
  }
  const auto overBlock = [&](std::initializer_list<Block> parts) {
    Block body;
    for (const Block& part : parts) append(body, part);
    Stmt nest = forLoop(columns.variable, ref(left), least(ref(left) + index(kWidth), columns.to), index(1),
                        {forLoop(rows.variable, ref(top), bottom, index(1), std::move(body))});
    nest.independent = true;
    return Block{std::move(nest)};
  };
  const auto swept = [&](const Expr& from, const Expr& to) {
    return Block{forLoop(loop->variable, from, to, index(1), loop->body)};
  };

  Block far = overBlock({loads, looksBack ? swept(loop->from, ref(top)) : swept(bottom, loop->to), stores});
  far.front().body.front().independent = true;
  if (!tile(far)) return {};
  Block steps = tune(overBlock(
      {cleared, sweep.before, looksBack ? Block() : swept(loop->from, least(bottom, loop->to)), stores}));
  append(steps, std::move(far));
  append(steps, tune(overBlock({loads, looksBack ? swept(most(loop->from, ref(top)), loop->to) : Block(),
                                sweep.after})));
  room.push_back(forLoop(left, columns.from, columns.to, index(kWidth),
                         {forLoop(top, rows.from, rows.to, index(kHeight), std::move(steps))}));
  return {ifThen(binary(Op::And, suits, less(index(kFewestColumns), trips(columns))), std::move(room),
                 tune({columns}))};
}

}  // namespace xmp::ir
