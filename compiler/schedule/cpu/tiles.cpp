#include "schedule/cpu/tiles.h"

#include <algorithm>

#include "ir/accesses.h"

namespace xmp::ir {
namespace {

/// A tile's rows of this many bytes stay in the first cache, and a band of columns in half of the second.
constexpr long kDepthBytes = 2048;
constexpr long kBandBytesWithAvx512 = 480L * 1024;
constexpr long kBandBytes = 224L * 1024;
/// The block whose kept variables are in memory at once. Operands are packed once for each.
constexpr long kBlockRows = 22 * kTileRows;
constexpr long kBlockColumns = 1000;

Expr groupsOf(const Expr& count, const Expr& size) { return binary(Op::Div, count + size - index(1), size); }
Expr roundedUp(const Expr& count, const Expr& size) { return groupsOf(count, size) * size; }

/// A loop that takes a range a piece at a time.
struct Pieces {
  Variable* start;
  Expr from, to, size;

  Expr first() const { return ref(start); }
  Expr end() const { return least(first() + size, to); }
  /// The next smaller pieces.
  Pieces inner(Variable* next, const Expr& smaller) const { return {next, first(), end(), smaller}; }
  Stmt each(Block body) const { return forLoop(start, from, to, size, std::move(body)); }
  /// Runs the loop's own index through the current piece.
  Stmt over(const Stmt& loop, Block body) const {
    return forLoop(loop.variable, first(), end(), index(1), std::move(body));
  }
};

class CpuTiler {
 public:
  CpuTiler(Kernel& kernel, Strips& strips, const Contraction& contraction)
      : kernel_(kernel), strips_(strips), all_(contraction), sweep_(contraction.sweep) {
    const Expr isWide = less(index(32), builtin(kernel, Builtin::VectorBytes));
    const auto choose = [&](long wide, long narrow) { return select(isWide, index(wide), index(narrow)); };
    // Three quarters of the 32 or 16 registers accumulate.
    const long carried = std::ssize(all_.carried);
    const long wideVectors = std::max(1L, 4 - carried);
    const long narrowVectors = carried == 1 ? 2 : 1;
    height_ =
        choose(std::min(8L, 24 / (carried * wideVectors)), std::min(6L, 12 / (carried * narrowVectors)));
    vectors_ = choose(wideVectors, narrowVectors);
    width_ = vectors_ * strips.lanes;
    depth_ = std::max(64L, kDepthBytes / bytesOf(all_.byRow) / 8 * 8);

    const Expr band = roundedUp(choose(kBandBytesWithAvx512 / (depth_ * bytesOf(all_.byColumn)),
                                       kBandBytes / (depth_ * bytesOf(all_.byColumn))),
                                width_);
    const Stmt& loop = sweep_.loop;
    rowBlock_ = evenly(all_.rows, "_block", index(kBlockRows), height_);
    columnBlock_ = evenly(all_.columns, "_block", roundedUp(index(kBlockColumns), band), width_);
    depthBlock_ = evenly(loop, "_block", index(depth_), index(8));
    // Even a sweep of no iterations has something before and after it.
    depthBlock_.to = most(loop.to, loop.from + index(1));
    band_ = columnBlock_.inner(indexFor(all_.columns, "_band"), band);
    strip_ = band_.inner(indexFor(all_.columns, "_strip"), width_);
    tile_ = rowBlock_.inner(indexFor(all_.rows, "_tile"), height_);
    isInParts_ = less(depthBlock_.size, loop.to - loop.from);
  }

  Block run() {
    // Rows that lie a power of two apart would share a set of the cache.
    for (const Expr& operand : all_.byRow)
      rowPanels_.push_back(scratch(operand->variable->name + "_rows", operand->type,
                                   {rowBlock_.size, index(depth_ + (64 / operand->type.bytes()))}));
    for (const Expr& operand : all_.byColumn)
      columnPanels_.push_back(
          scratch(operand->variable->name + "_columns", operand->type,
                  {groupsOf(least(band_.size, columnBlock_.size), width_), depthBlock_.size, width_}));
    for (const Variable* variable : sweep_.kept)
      states_[variable] = scratch(variable->name + "_kept", variable->type,
                                  {select(isInParts_, rowBlock_.size, height_), columnBlock_.size});

    const Block tile{
        ifThen(binary(Op::Eq, band_.first(), band_.from), packRows()),
        ifThen(binary(Op::Eq, depthBlock_.first(), depthBlock_.from), eachIteration(true)),
        strip_.each(microKernel()),
        ifThen(binary(Op::Eq, depthBlock_.end(), depthBlock_.to), eachIteration(false)),
    };
    Block band = packColumns();
    band.push_back(tile_.each(tile));
    out_.push_back(rowBlock_.each({columnBlock_.each({depthBlock_.each({band_.each(std::move(band))})})}));
    return std::move(out_);
  }

 private:
  static long bytesOf(const std::vector<Expr>& operands) {
    long bytes = 0;
    for (const Expr& operand : operands) bytes += operand->type.bytes();
    return bytes;
  }

  Variable* indexFor(const Stmt& loop, const std::string& suffix) {
    return kernel_.add({loop.variable->name + suffix, kIndex, Role::Index});
  }

  /// Pieces of one size, which is a multiple of `unit`, and at most `largest` if that is one.
  Pieces evenly(const Stmt& loop, const std::string& suffix, const Expr& largest, const Expr& unit) {
    const Expr count = most(loop.to - loop.from, index(1));
    const Expr size = roundedUp(groupsOf(count, groupsOf(count, largest)), unit);
    Variable* named = kernel_.add({loop.variable->name + suffix + "_size", kIndex, Role::Index});
    append(out_, {declare(named), assign(ref(named), size)});
    return {indexFor(loop, suffix), loop.from, loop.to, ref(named)};
  }

  Variable* scratch(const std::string& name, Type type, std::initializer_list<Expr> extents) {
    Variable* room = kernel_.add({name, type, Role::Scratch});
    for (const Expr& extent : extents) room->dimensions.push_back({extent});
    out_.push_back(declare(room));
    return room;
  }

  Stmt overDepth(Block body) const {
    Stmt loop = depthBlock_.over(sweep_.loop, std::move(body));
    loop.to = least(loop.to, sweep_.loop.to);
    return loop;
  }

  Expr depth() const { return ref(sweep_.loop.variable) - depthBlock_.first(); }
  Expr rowOperand(size_t number, const Expr& row) const {
    return ref(rowPanels_[number], {row - rowBlock_.first(), depth()});
  }
  Expr columnOperand(size_t number, const Expr& column) const {
    return ref(columnPanels_[number],
               {binary(Op::Div, strip_.first() - band_.first(), width_), depth(), column - strip_.first()});
  }
  /// A sweep in one part reuses one tile's room.
  Expr stateOf(const Variable* variable, const Expr& row, const Expr& column) const {
    return ref(states_.at(variable),
               {row - select(isInParts_, rowBlock_.first(), tile_.first()), column - columnBlock_.first()});
  }

  Block packRows() {
    Block fill;
    for (size_t number = 0; number < all_.byRow.size(); ++number) {
      const Expr& operand = all_.byRow[number];
      const Block copy{assign(rowOperand(number, ref(all_.rows.variable)), operand)};
      fill.push_back(isContiguous(operand, sweep_.loop.variable)
                         ? tile_.over(all_.rows, strips_.of(overDepth(copy)))
                         : overDepth({tile_.over(all_.rows, copy)}));
    }
    return fill;
  }

  Block packColumns() {
    Block fill;
    for (size_t number = 0; number < all_.byColumn.size(); ++number) {
      const Expr& operand = all_.byColumn[number];
      const Block copy{assign(columnOperand(number, ref(all_.columns.variable)), operand)};
      fill.push_back(isContiguous(operand, all_.columns.variable)
                         ? overDepth({strip_.each(strips_.of(strip_.over(all_.columns, copy)))})
                         : strip_.each(strips_.of(strip_.over(all_.columns, {overDepth(copy)}))));
    }
    return fill;
  }

  /// What comes before or after the sweep, for a tile's rows across the band.
  Block eachIteration(bool isBefore) {
    Block body;
    Block moves;
    for (Variable* variable : sweep_.kept) {
      const Expr state = stateOf(variable, ref(all_.rows.variable), ref(all_.columns.variable));
      append(body,
             {declare(variable), assign(ref(variable), isBefore ? constant(variable->type, 0) : state)});
      if (isBefore) moves.push_back(assign(state, ref(variable)));
    }
    append(body, isBefore ? sweep_.before : sweep_.after);
    append(body, std::move(moves));
    return {tile_.over(all_.rows, strips_.of(band_.over(all_.columns, std::move(body))))};
  }

  Block microKernel() {
    Variable* lane = kernel_.add({"lane", kIndex, Role::Index});
    Variable* down = kernel_.add({"down", kIndex, Role::Index});
    Variable* across = kernel_.add({"across", kIndex, Role::Index});
    const Expr row = tile_.first() + ref(down);
    const Expr column = strip_.first() + (ref(across) * strips_.lanes) + ref(lane);
    const auto overTile = [&](Block body) {
      return unrolledLoop(down, height_, {unrolledLoop(across, vectors_, std::move(body))});
    };
    Block step = sweep_.loop.body;
    replaceOperands(step, all_.byRow, [&](size_t number) { return rowOperand(number, row); });
    replaceOperands(step, all_.byColumn, [&](size_t number) { return columnOperand(number, column); });
    std::map<const Variable*, Expr> places{{all_.rows.variable, row}, {all_.columns.variable, column}};
    Block body;
    Block loads;
    Block stores;
    for (const Variable* variable : all_.carried) {
      Variable* registers =
          kernel_.add({variable->name, variable->type, Role::Local, {{height_}, {vectors_}}});
      const Expr own = places[variable] = ref(registers, {ref(down), ref(across)});
      body.push_back(declare(registers));
      loads.push_back(assign(own, stateOf(variable, row, column)));
      stores.push_back(assign(stateOf(variable, row, column), own));
    }
    rewrite(step, substituting(places));
    append(body,
           {overTile(std::move(loads)), overDepth({overTile(std::move(step))}), overTile(std::move(stores))});
    Stmt once = forLoop(lane, index(0), index(1), index(1), std::move(body));
    once.body = strips_.vectorOf(once);
    return {std::move(once)};
  }

  Kernel& kernel_;
  Strips& strips_;
  const Contraction& all_;
  const Sweep& sweep_;
  Block out_;
  Expr height_, vectors_, width_, isInParts_;
  long depth_ = 0;
  Pieces rowBlock_{}, columnBlock_{}, depthBlock_{}, band_{}, strip_{}, tile_{};
  std::vector<Variable*> rowPanels_, columnPanels_;
  std::map<const Variable*, Variable*> states_;
};

}  // namespace

Block inCpuTiles(Kernel& kernel, Strips& strips, const Contraction& contraction) {
  return CpuTiler(kernel, strips, contraction).run();
}

}  // namespace xmp::ir
