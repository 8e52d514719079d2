#include "schedule/cpu/tiles.h"

#include <algorithm>

#include "ir/accesses.h"
#include "ir/polynomial.h"

namespace xmp::ir {
namespace {

/// A tile's rows of this many bytes stay in the first cache, and a band of columns in half of the second.
constexpr long kDepthBytes = 2048;
constexpr long kBandBytesWithAvx512 = 480L * 1024;
constexpr long kBandBytes = 224L * 1024;
/// Of the block whose kept variables are in memory at once.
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

/// A range of a loop's index.
struct Span {
  Expr from, to;

  Span within(const Pieces& piece) const { return {most(from, piece.first()), least(to, piece.end())}; }
  Stmt over(const Stmt& loop, Block body) const {
    return forLoop(loop.variable, from, to, index(1), std::move(body));
  }
};

class CpuTiler {
 public:
  CpuTiler(Kernel& kernel, Strips& strips, const Contraction& contraction)
      : kernel_(kernel), strips_(strips), all_(contraction), sweep_(contraction.sweep) {
    const Expr isWide = less(index(32), builtin(kernel, Builtin::VectorBytes));
    const auto choose = [&](long wide, long narrow) { return select(isWide, index(wide), index(narrow)); };
    // Up to three quarters of the 32 or 16 registers accumulate. The operands need the rest.
    const long carried = std::ssize(all_.carried);
    const long wideVectors = std::max(1L, 4 - carried);
    const long narrowVectors = carried == 1 ? 2 : 1;
    const auto heightFor = [&](long registers, long vectors, long most) {
      const long spare = registers - (vectors * std::ssize(all_.byColumn)) - std::ssize(all_.byRow) - 1;
      long height = std::clamp(spare / (carried * vectors), 1L, most);
      while (kTileRows % height != 0) --height;
      return height;
    };
    height_ = choose(heightFor(32, wideVectors, 8), heightFor(16, narrowVectors, 6));
    vectors_ = choose(wideVectors, narrowVectors);
    width_ = vectors_ * strips.lanes;
    depth_ = std::max(64L, kDepthBytes / bytesOf(all_.byRow) / 8 * 8);

    const Expr band = roundedUp(choose(kBandBytesWithAvx512 / (depth_ * bytesOf(all_.byColumn)),
                                       kBandBytes / (depth_ * bytesOf(all_.byColumn))),
                                width_);
    const Span allRows{all_.rows.from, all_.rows.to};
    const Span depths = hullOf(sweep_.loop, allRows);
    rowBlock_ = evenly(all_.rows, allRows, index(kBlockRows), height_);
    columnBlock_ =
        evenly(all_.columns, hullOf(all_.columns, allRows), roundedUp(index(kBlockColumns), band), width_);
    depthBlock_ = evenly(sweep_.loop, depths, index(depth_), index(8));
    const Span blockRows{rowBlock_.first(), rowBlock_.end()};
    const Span columns = hullOf(all_.columns, blockRows);
    std::tie(columnBlock_.from, columnBlock_.to) = std::tie(columns.from, columns.to);
    blockDepths_ = hullOf(sweep_.loop, blockRows);
    depthBlock_.from = blockDepths_.from;
    // Even a sweep of no iterations has something before and after it.
    depthBlock_.to = most(blockDepths_.to, blockDepths_.from + index(1));
    band_ = columnBlock_.inner(indexFor(all_.columns, "_band"), band);
    strip_ = band_.inner(indexFor(all_.columns, "_strip"), width_);
    tile_ = rowBlock_.inner(indexFor(all_.rows, "_tile"), height_);
    isInParts_ = less(depthBlock_.size, depths.to - depths.from);
    isInBands_ = less(band_.size, columnBlock_.size);
  }

  TiledLoops run() {
    // Rows that lie a power of two apart would share a set of the cache.
    for (const Expr& operand : all_.byRow)
      rowPanels_.push_back(scratch(
          all_.sourceOf(operand)->variable->name + "_rows", operand->type,
          {select(isInBands_, rowBlock_.size, height_), index(depth_ + (64 / operand->type.bytes()))}));
    for (const Expr& operand : all_.byColumn)
      columnPanels_.push_back(
          scratch(all_.sourceOf(operand)->variable->name + "_columns", operand->type,
                  {groupsOf(least(band_.size, columnBlock_.size), width_), depthBlock_.size, width_}));
    for (const Variable* variable : sweep_.kept)
      states_[variable] = scratch(variable->name + "_kept", variable->type,
                                  {select(isInParts_, rowBlock_.size, height_), columnBlock_.size});

    Block tile{
        ifThen(binary(Op::Eq, band_.first(), band_.from), packRows()),
        ifThen(binary(Op::Eq, depthBlock_.first(), depthBlock_.from), eachIteration(true)),
    };
    if (dependsOn(sweep_.loop.from, {all_.rows.variable}))
      tile.push_back(fringe({sweep_.loop.from, least(tileDepths().from, sweep_.loop.to)}));
    tile.push_back(usedStrips().each(microKernel()));
    if (dependsOn(sweep_.loop.to, {all_.rows.variable}))
      tile.push_back(fringe({most(tileDepths().to, sweep_.loop.from), sweep_.loop.to}));
    tile.push_back(ifThen(binary(Op::Eq, depthBlock_.end(), depthBlock_.to), eachIteration(false)));
    Block band = packColumns();
    band.push_back(tile_.each(tile));
    return {std::move(out_),
            {rowBlock_.each({columnBlock_.each({depthBlock_.each({band_.each(std::move(band))})})})}};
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

  /// What a loop covers in any of some rows, or, if it `isCommon`, in all of them.
  Span hullOf(const Stmt& loop, const Span& rows, bool isCommon = false) const {
    const auto extreme = [&](const Expr& bound, bool isGreatest) {
      const bool rises = Polynomial(bound).stride(all_.rows.variable) > 0;
      return rewrite(
          bound, substituting({{all_.rows.variable, rises == isGreatest ? rows.to - index(1) : rows.from}}));
    };
    return {extreme(loop.from, isCommon), extreme(loop.to, !isCommon)};
  }
  /// The part of the sweep that all of a tile's rows make.
  Span tileDepths() const { return hullOf(sweep_.loop, {tile_.first(), tile_.end()}, true); }
  /// Those that hold any of a tile's columns.
  Pieces usedStrips() const {
    if (!all_.followsRow(all_.columns)) return strip_;
    const Span used = hullOf(all_.columns, {tile_.first(), tile_.end()}).within(band_);
    return {strip_.start, band_.first() + (binary(Op::Div, used.from - band_.first(), width_) * width_),
            used.to, width_};
  }
  Span ownColumns() const {
    return all_.followsRow(all_.columns) ? Span{all_.columns.from, all_.columns.to}.within(band_)
                                         : Span{band_.first(), band_.end()};
  }

  /// Pieces of one size, which is a multiple of `unit`, and at most `largest` if that is one.
  Pieces evenly(const Stmt& loop, const Span& whole, const Expr& largest, const Expr& unit) {
    const Expr count = most(whole.to - whole.from, index(1));
    const Expr size = roundedUp(groupsOf(count, groupsOf(count, largest)), unit);
    Variable* named = kernel_.add({loop.variable->name + "_block_size", kIndex, Role::Index});
    append(out_, {declare(named), assign(ref(named), size)});
    return {indexFor(loop, "_block"), whole.from, whole.to, ref(named)};
  }

  Variable* scratch(const std::string& name, Type type, std::initializer_list<Expr> extents) {
    Variable* room = kernel_.add({name, type, Role::Scratch});
    for (const Expr& extent : extents) room->dimensions.push_back({extent});
    out_.push_back(declare(room));
    return room;
  }

  Stmt overDepth(const Span& depths, Block body) const {
    return depths.within(depthBlock_).over(sweep_.loop, std::move(body));
  }

  Expr depth() const { return ref(sweep_.loop.variable) - depthBlock_.first(); }
  Expr rowOperand(size_t number, const Expr& row) const {
    // With a single band, one tile's room serves them all.
    return ref(rowPanels_[number], {row - select(isInBands_, rowBlock_.first(), tile_.first()), depth()});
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
      // A row with no columns reads nothing.
      const auto overRows = [&](Block body) {
        if (all_.followsRow(all_.columns))
          body = {ifThen(less(all_.columns.from, all_.columns.to), std::move(body))};
        return tile_.over(all_.rows, std::move(body));
      };
      fill.push_back(isContiguous(all_.sourceOf(operand), sweep_.loop.variable)
                         ? overRows(strips_.of(overDepth(tileDepths(), copy)))
                         : overDepth(tileDepths(), {overRows(copy)}));
    }
    return fill;
  }

  Block packColumns() {
    Block fill;
    for (size_t number = 0; number < all_.byColumn.size(); ++number) {
      const Expr& operand = all_.byColumn[number];
      const Block copy{assign(columnOperand(number, ref(all_.columns.variable)), operand)};
      fill.push_back(
          isContiguous(all_.sourceOf(operand), all_.columns.variable)
              ? overDepth(blockDepths_, {strip_.each(strips_.of(strip_.over(all_.columns, copy)))})
              : strip_.each(strips_.of(strip_.over(all_.columns, {overDepth(blockDepths_, copy)}))));
    }
    return fill;
  }

  /// Each row's steps of the sweep that not all of its tile makes, on the kept variables in memory.
  Stmt fringe(const Span& depths) {
    std::map<const Variable*, Expr> places;
    for (const Variable* variable : all_.carried)
      places[variable] = stateOf(variable, ref(all_.rows.variable), ref(all_.columns.variable));
    Block step = sweep_.loop.body;
    rewrite(step, substituting(places));
    return tile_.over(all_.rows,
                      {overDepth(depths, strips_.of(ownColumns().over(all_.columns, std::move(step))))});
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
    return {tile_.over(all_.rows, strips_.of(ownColumns().over(all_.columns, std::move(body))))};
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
    // A step works on scalars, so that a choice in it becomes a mask and no branch.
    Block stepped;
    Block kept;
    for (const Variable* variable : all_.carried) {
      Variable* registers =
          kernel_.add({variable->name, variable->type, Role::Local, {{height_}, {vectors_}}});
      const Expr own = ref(registers, {ref(down), ref(across)});
      places[variable] = define(kernel_, stepped, variable->name, own);
      kept.push_back(assign(own, places[variable]));
      body.push_back(declare(registers));
      loads.push_back(assign(own, stateOf(variable, row, column)));
      stores.push_back(assign(stateOf(variable, row, column), own));
    }
    rewrite(step, substituting(places));
    append(stepped, std::move(step));
    append(stepped, std::move(kept));
    append(body, {overTile(std::move(loads)), overDepth(tileDepths(), {overTile(std::move(stepped))}),
                  overTile(std::move(stores))});
    Stmt once = forLoop(lane, index(0), index(1), index(1), std::move(body));
    once.body = strips_.vectorOf(once);
    return {std::move(once)};
  }

  Kernel& kernel_;
  Strips& strips_;
  const Contraction& all_;
  const Sweep& sweep_;
  Block out_;
  Expr height_, vectors_, width_, isInParts_, isInBands_;
  Span blockDepths_;
  long depth_ = 0;
  Pieces rowBlock_{}, columnBlock_{}, depthBlock_{}, band_{}, strip_{}, tile_{};
  std::vector<Variable*> rowPanels_, columnPanels_;
  std::map<const Variable*, Variable*> states_;
};

}  // namespace

TiledLoops inCpuTiles(Kernel& kernel, Strips& strips, const Contraction& contraction) {
  return CpuTiler(kernel, strips, contraction).run();
}

}  // namespace xmp::ir
