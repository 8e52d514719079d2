#include "schedule/cpu/columns.h"

#include <algorithm>
#include <utility>

#include "ir/accesses.h"
#include "ir/addresses.h"
#include "ir/build.h"
#include "ir/polynomial.h"
#include "schedule/cost.h"
#include "schedule/cpu/distribution.h"

namespace xmp::ir {
namespace {

/// A page of doubles.
constexpr long kColumnsAtOnce = 512;
/// So many rows run together, between one load and one store of what a column carries.
constexpr long kRowsAtOnce = 4;
constexpr long kShortestWalk = 64;
constexpr long kLeastRowBytes = 1024;

/// A loop that all columns run alike.
bool isCommon(const Stmt& each, const Variable* column) {
  return each.kind == Stmt::Kind::For && !escapes(each.body) &&
         constantTrips(each).value_or(kShortestWalk) >= kShortestWalk &&
         std::ranges::all_of(std::array{each.from, each.to, each.step}, [&](const Expr& bound) {
           return isStable(bound) && !dependsOn(bound, {column});
         });
}

/// Counts the light loops that step from row to row. Negative if any loop does not suit.
int walksIn(const Block& block, const Variable* column) {
  int walks = 0;
  for (const Stmt& each : block) {
    if (!hasLoop(only(each))) continue;
    if (!isCommon(each, column)) return -1;
    if (hasLoop(each.body)) {
      const int inner = walksIn(each.body, column);
      if (inner < 0) return -1;
      walks += inner;
      continue;
    }
    const std::vector<Access> accesses = accessesOf(each.body);
    const Variables changing = changedBy(each.body);
    bool isWalk = false;
    for (const Access& access : accesses) {
      if (!dependsOn(access.ref, {column}) && std::ranges::all_of(access.ref->operands, isStable)) continue;
      if (!isContiguous(access.ref, column, changing)) return -1;
      const long bytes = Polynomial(byteOffsetOf(*access.ref)).stride(each.variable).value_or(kLeastRowBytes);
      isWalk |= std::abs(bytes) >= kLeastRowBytes;
    }
    if (!isBoundByMemory(each.body)) return -1;
    walks += isWalk ? 1 : 0;
  }
  return walks;
}

class ColumnSinker {
 public:
  ColumnSinker(Kernel& kernel, const Stmt& loop) : kernel_(kernel), loop_(loop) {}

  Block run() {
    Block body = sunk(loop_.body);
    if (!isPossible_) return {};
    rewrite(body, expanding(expanded_, ref(loop_.variable) - ref(first_)));
    arrays_.push_back(forLoop(first_, loop_.from, loop_.to, index(kColumnsAtOnce), std::move(body)));
    arrays_.back().expectedTrips = 1;
    return std::move(arrays_);
  }

 private:
  Stmt overColumns(Block body) const {
    Stmt columns = forLoop(loop_.variable, ref(first_), least(ref(first_) + index(kColumnsAtOnce), loop_.to),
                           index(1), std::move(body));
    columns.independent = true;
    return columns;
  }

  /// A variable that lives across a loop gets an element for each column.
  void expand(const Variable* variable) {
    isPossible_ &=
        variable->dimensions.empty() && variable->type.record == nullptr && variable->type != kTruth;
    arrays_.push_back(
        declare(expanded_[variable] =
                    kernel_.add({variable->name, variable->type, Role::Scratch, {{index(kColumnsAtOnce)}}})));
  }

  Block inBands(const Stmt& walk) {
    Stmt rest = walk;
    rest.independent = false;
    rest.body = {overColumns(walk.body)};
    if (walk.descending || constantOf(walk.step) != 1) return {std::move(rest)};
    Variable* top = kernel_.add({walk.variable->name + "_top", kIndex, Role::Index});
    Variable* row = kernel_.add({"row", kIndex, Role::Index});
    Block step = walk.body;
    rewrite(step, substituting({{walk.variable, ref(top) + ref(row)}}));
    rest.from = walk.from + (binary(Op::Div, trips(walk), index(kRowsAtOnce)) * index(kRowsAtOnce));
    rest.expectedTrips = 1;
    Stmt bands = forLoop(top, walk.from, rest.from, index(kRowsAtOnce),
                         {overColumns({unrolledLoop(row, index(kRowsAtOnce), std::move(step))})});
    bands.expectedTrips = expectedTripsOf(walk) / kRowsAtOnce;
    return {std::move(bands), std::move(rest)};
  }

  Block sunk(const Block& block) {
    Block out;
    Block straight;
    for (auto each = block.begin(); each != block.end(); ++each) {
      const auto nextLoop =
          std::find_if(each, block.end(), [](const Stmt& later) { return hasLoop(only(later)); });
      if (each->kind == Stmt::Kind::Declare && mentions({nextLoop, block.end()}, each->variable)) {
        expand(each->variable);
      } else if (each != nextLoop) {
        straight.push_back(*each);
      } else {
        if (!straight.empty()) out.push_back(overColumns(std::exchange(straight, {})));
        Stmt outer = *each;
        outer.independent = false;
        if (hasLoop(each->body)) outer.body = sunk(each->body);
        append(out, hasLoop(each->body) ? Block{std::move(outer)} : inBands(*each));
      }
    }
    if (!straight.empty()) out.push_back(overColumns(std::move(straight)));
    return out;
  }

  Kernel& kernel_;
  const Stmt& loop_;
  Variable* first_ = kernel_.add({loop_.variable->name + "_block", kIndex, Role::Index});
  std::map<const Variable*, Variable*> expanded_;
  Block arrays_;
  bool isPossible_ = true;
};

}  // namespace

Block withColumnsInside(Kernel& kernel, const Stmt& loop) {
  const bool suits = loop.independent && constantOf(loop.step) == 1 && isStable(loop.from) &&
                     isStable(loop.to) && constantTrips(loop).value_or(kShortestWalk) >= kShortestWalk &&
                     !escapes(loop.body) && walksIn(loop.body, loop.variable) > 0;
  return suits ? ColumnSinker(kernel, loop).run() : Block();
}

}  // namespace xmp::ir
