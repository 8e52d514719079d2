#include "schedule/cpu/early_loads.h"

#include <algorithm>

#include "ir/accesses.h"
#include "ir/addresses.h"
#include "ir/build.h"
#include "ir/polynomial.h"
#include "schedule/cost.h"
#include "schedule/cpu/varying.h"

namespace xmp::ir {
namespace {

/// The columns that are transposed at once: all of a short row, and few of a long one, so that loading the
/// next overlaps the arithmetic.
constexpr long kLongestShortRow = 256;
constexpr long kColumnsOfLongRow = 32;

class EarlyLoads {
 public:
  EarlyLoads(Kernel& kernel, const Block& body, const Variable* index)
      : kernel_(kernel), varying_(body, index), index_(index), others_(varying_.variables()) {
    others_.erase(index);
  }

  Block block(const Block& statements, bool isMasked) {
    Block out;
    for (Stmt each : statements) {
      const bool inner = isMasked || varying_.diverges(each);
      Block before;
      const bool isPlainLoop = each.kind == Stmt::Kind::For && !each.descending && !feedsOnlyUpdates(each);
      Variable* chunk = nullptr;
      if (isPlainLoop && !inner && !escapes(each.body)) chunk = transposeRows(each, before);
      if (isPlainLoop && chunk == nullptr) hoist(each, before);
      each.body = block(each.body, inner);
      each.otherwise = block(each.otherwise, inner);
      if (chunk != nullptr) {
        Stmt chunks = forLoop(chunk, each.from, each.to, index(kColumnsOfLongRow), std::move(before));
        each.from = ref(chunk);
        each.to = least(each.to, ref(chunk) + index(kColumnsOfLongRow));
        each.expectedTrips = kColumnsOfLongRow;
        chunks.expectedTrips =
            expectedTripsOf(forLoop(chunk, chunks.from, chunks.to, index(1), {})) / kColumnsOfLongRow;
        chunks.body.push_back(std::move(each));
        out.push_back(std::move(chunks));
      } else if (before.empty() || constantTrips(each).value_or(0) > 0) {
        append(out, std::move(before));
        out.push_back(std::move(each));
      } else {
        const Expr runs = less(each.from, each.to);
        before.push_back(std::move(each));
        out.push_back(ifThen(runs, std::move(before)));
      }
    }
    return out;
  }

 private:
  /// Such a loop runs lane by lane, along the rows.
  static bool feedsOnlyUpdates(const Stmt& loop) {
    return std::ranges::all_of(changedBy(loop.body), [](const Variable* variable) {
      return variable->role == Role::Partial || variable->role == Role::Index;
    });
  }

  /// The first read that `suits` of those that each run of a loop's body makes, and that lanes would gather.
  std::optional<Access> findGather(const Stmt& loop, const std::function<bool(const Access&)>& suits) const {
    const Variables changing = changedBy(only(loop));
    for (Access& access : accessesOf(loop.body)) {
      const Variable* array = access.ref->variable;
      if (access.conditional || array->updated || changing.contains(array) || !varying_(access.ref) ||
          isContiguous(access.ref, index_, others_) ||
          !std::ranges::all_of(access.loops,
                               [](const Stmt* inner) { return constantTrips(*inner).value_or(0) > 0; }))
        continue;
      access.loops.insert(access.loops.begin(), &loop);
      if (suits(access)) return access;
    }
    return std::nullopt;
  }

  void replace(Stmt& loop, const Expr& read, const Expr& by) {
    varying_.add(by->variable);
    others_.insert(by->variable);
    rewrite(loop.body, [&](const Expr& expr) { return same(expr, read) ? by : expr; });
  }

  void hoist(Stmt& loop, Block& before) {
    const Variables changing = changedBy(only(loop));
    if (dependsOn(loop.from, changing) || dependsOn(loop.to, changing)) return;
    while (const auto read =
               findGather(loop, [&](const Access& each) { return !dependsOn(each.ref, changing); }))
      replace(loop, read->ref, define(kernel_, before, read->ref->variable->name, read->ref));
  }

  /// The loop that sweeps the row, if nothing else that changes meanwhile has a say.
  const Stmt* sweeperOf(const Access& access) const {
    if (!Polynomial(byteOffsetOf(*access.ref)).slope(index_, others_)) return nullptr;
    for (const Stmt* loop : access.loops) {
      Variables changing = changedBy(only(*access.loops.front()));
      changing.erase(loop->variable);
      if (constantOf(loop->step) == 1 && isContiguous(access.ref, loop->variable) &&
          !dependsOn(access.ref, changing) && !dependsOn(loop->from, changing) && isStable(loop->to) &&
          (loop == access.loops.front() || constantTrips(*loop).value_or(0) <= kLongestShortRow))
        return loop;
    }
    return nullptr;
  }

  /// Returns the first column of a chunk, if the loop has to run in chunks, with `before` ahead of each.
  Variable* transposeRows(Stmt& loop, Block& before) {
    Variable* chunk = nullptr;
    while (const auto read =
               findGather(loop, [&](const Access& each) { return sweeperOf(each) != nullptr; })) {
      const Stmt& sweeper = *sweeperOf(*read);
      Expr from = sweeper.from;
      Expr count = trips(sweeper);
      long room = constantTrips(sweeper).value_or(0);
      if (room == 0 || room > kLongestShortRow) {
        if (chunk == nullptr) chunk = kernel_.add({loop.variable->name + "_chunk", kIndex, Role::Index});
        from = ref(chunk);
        room = kColumnsOfLongRow;
        count = least(loop.to - from, index(room));
      }
      Variable* panel = kernel_.add(
          {read->ref->variable->name + "_columns", read->ref->type, Role::Local, {{index(room)}}});
      const Expr pitch = Polynomial(byteOffsetOf(*read->ref)).slope(index_, others_).value().toExpr();
      const Expr first = rewrite(read->ref, substituting({{sweeper.variable, from}}));
      append(before, {declare(panel),
                      effect(intrinsic(Op::Transpose, kInt, {ref(panel, {index(0)}), first, pitch, count}))});
      replace(loop, read->ref, ref(panel, {ref(sweeper.variable) - from}));
    }
    return chunk;
  }

  Kernel& kernel_;
  Varying varying_;
  const Variable* index_;
  Variables others_;
};

}  // namespace

Block withEarlyLoads(Kernel& kernel, const Block& body, const Variable* index, bool isMasked) {
  return EarlyLoads(kernel, body, index).block(body, isMasked);
}

}  // namespace xmp::ir
