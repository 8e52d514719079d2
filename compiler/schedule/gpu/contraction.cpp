#include "schedule/gpu/contraction.h"

#include <fmt/core.h>

#include <algorithm>
#include <bit>

#include "ir/accesses.h"
#include "ir/build.h"
#include "schedule/contraction.h"
#include "schedule/gpu/indices.h"

namespace xmp::ir {
namespace {

/// A group is a square of threads. Each of its warps is 8 of them by 4, which is how matrix units want a
/// tile.
constexpr long kSide = 16;
constexpr long kTileThreads = kSide * kSide;
constexpr long kWarpRows = 8;
constexpr long kWarpColumns = 4;
/// Of CUDA's 48 KiB. OpenCL stages half as much.
constexpr long kMostPanelBytes = 44L * 1024;
/// Elements after each line of a panel, which spread the lines over the banks.
constexpr long kPadding = 4;
/// The iterations of a sweep that a matrix unit takes at once.
constexpr long kUnitDepth = 4;

/// Whether the sweep is `sum += row * column` in double precision, and nothing else.
bool suitsMatrixUnits(const Contraction& all) {
  const Block& body = all.sweep.loop.body;
  if (body.size() != 1 || body.front().kind != Stmt::Kind::Assign || all.byRow.size() != 1 ||
      all.byColumn.size() != 1 || body.front().target->type.scalar != Scalar::F64)
    return false;
  const auto joins = [](const Expr& expr, Op op, const Expr& one, const auto& isOther) {
    const auto& operands = expr->operands;
    return expr->kind == Kind::Binary && expr->op == op &&
           ((same(operands[0], one) && isOther(operands[1])) ||
            (same(operands[1], one) && isOther(operands[0])));
  };
  return joins(body.front().value, Op::Add, body.front().target, [&](const Expr& product) {
    return joins(product, Op::Mul, all.byRow.front(),
                 [&](const Expr& other) { return same(other, all.byColumn.front()); });
  });
}

Expr onGpus(Op macro, long value) { return intrinsic(macro, kInt, {constant(kInt, value)}); }

/// While a group works on one stage of the sweep from one set of panels in shared memory, the next stage's
/// operands are on their way to registers, and from there to the other set.
class GpuTiler {
 public:
  GpuTiler(Kernel& kernel, const Contraction& contraction)
      : kernel_(kernel),
        all_(contraction),
        sweep_(contraction.sweep.loop),
        thread_(builtin(kernel, Builtin::Thread)) {
    constexpr long kTileBytes = 512;
    long kept = 0;
    for (const Variable* variable : all_.sweep.kept) kept += std::max(4L, variable->type.bytes());
    const long elements = std::min(64L, static_cast<long>(std::bit_floor<unsigned long>(kTileBytes / kept)));
    columns_ = {&all_.columns, &all_.byColumn, elements >= 64 ? 8 : elements >= 16 ? 4 : 2};
    rows_ = {&all_.rows, &all_.byRow, elements / columns_.own};
    long bytes = 0;
    for (const Side* side : {&rows_, &columns_})
      for (const Expr& operand : *side->operands)
        bytes += 2 * ((side->own * kSide) + kPadding) * operand->type.bytes();
    const long room = kMostPanelBytes / (kernel.withRole(Role::Reduction).empty() ? 1 : 2);
    mostDepth_ = std::min(16L, static_cast<long>(std::bit_floor<unsigned long>(room / bytes)));
    depth_ = onGpus(Op::StageDepth, mostDepth_);
  }

  bool fits() const { return mostDepth_ >= 2; }

  GpuSchedule run(std::span<Stmt* const> outer) {
    Variable* tile = kernel_.add({"tile", kIndex, Role::Index});
    const Expr across = piecesOf(trips(all_.columns), columns_.span());
    const Expr down = piecesOf(trips(all_.rows), rows_.span());
    Block body;
    const Expr batches = setIndices(outer, quotientOf(ref(tile), across * down), body);
    rows_.first = define(kernel_, body, "top",
                         all_.rows.from + (remainderOf(quotientOf(ref(tile), across), down) * rows_.span()));
    columns_.first =
        define(kernel_, body, "left", all_.columns.from + (remainderOf(ref(tile), across) * columns_.span()));
    for (Side* side : {&rows_, &columns_})
      for (const Expr& operand : *side->operands) addPanel(*side, operand, body);

    Block clear;
    for (const Variable* variable : all_.sweep.kept) {
      Variable* registers =
          kernel_.add({variable->name, variable->type, Role::Local, {{rows_.count()}, {columns_.count()}}});
      body.push_back(declare(registers));
      places_[variable] = ref(registers, {ref(down_), ref(across_)});
      clear.push_back(assign(places_[variable], constant(variable->type, 0)));
    }
    clear.push_back(inside(all_.sweep.before));
    body.push_back(overTile(std::move(clear)));
    const bool usesUnits = suitsMatrixUnits(all_) && mostDepth_ >= kUnitDepth;
    appendSweep(usesUnits, body);
    body.push_back(overTile({inside(all_.sweep.after)}));
    shared_.push_back(overTiles(kernel_, tile, batches * down * across, std::move(body)));

    const Expr tiles = batches * piecesOf(trips(all_.rows), index(rows_.own * kSide)) *
                       piecesOf(trips(all_.columns), index(columns_.own * kSide));
    const std::string summary = fmt::format(
        "Each thread keeps a register tile of {} over '{}' by {} over '{}'; {} operands are staged in shared "
        "memory{}.",
        rows_.own, all_.rows.variable->name, columns_.own, all_.columns.variable->name,
        all_.byRow.size() + all_.byColumn.size(), usesUnits ? ", and matrix units multiply them" : "");
    GpuSchedule schedule{
        {std::move(shared_), summary}, tiles * index(kTileThreads), index(1), kTileThreads, kTileThreads};
    schedule.usesMatrixUnits = usesUnits;
    return schedule;
  }

 private:
  /// The rows or the columns.
  struct Side {
    const Stmt* loop = nullptr;
    const std::vector<Expr>* operands = nullptr;
    long own = 0;  ///< A thread's, on a GPU.
    Expr first{};  ///< The group's.
    std::vector<Variable*> panels{}, fetched{};

    Expr count() const { return onGpus(Op::TileSide, own); }
    Expr span() const { return count() * index(kSide); }
    /// A thread's come in runs, so that it reads 16 bytes of a panel at once.
    Expr run() const {
      return onGpus(Op::TileSide, operands->front()->type.bytes() > 4 ? 2 : std::min(own, 4L));
    }
  };

  void addPanel(Side& side, const Expr& operand, Block& body) {
    const std::string& name = all_.sourceOf(operand)->variable->name;
    side.panels.push_back(kernel_.add({name + "_staged",
                                       operand->type,
                                       Role::Shared,
                                       {{index(2)}, {depth_}, {side.span() + index(kPadding)}}}));
    side.fetched.push_back(kernel_.add({name + "_next", operand->type, Role::Local, {{roundsOf(side)}}}));
    shared_.push_back(declare(side.panels.back()));
    body.push_back(declare(side.fetched.back()));
  }

  Expr roundsOf(const Side& side) const { return piecesOf(side.span() * depth_, index(kTileThreads)); }
  Expr warp() const { return quotientOf(thread_, index(kWarpRows * kWarpColumns)); }
  Expr laneRow() const { return remainderOf(quotientOf(thread_, index(kWarpColumns)), index(kWarpRows)); }
  Expr laneColumn() const { return remainderOf(thread_, index(kWarpColumns)); }

  static Expr placeOf(const Side& side, const Expr& warp, long lanes, const Expr& lane, const Expr& own) {
    return (warp * side.count() * index(lanes)) +
           (((quotientOf(own, side.run()) * index(lanes)) + lane) * side.run()) +
           remainderOf(own, side.run());
  }
  /// The place of one of a thread's rows, or columns, among the group's.
  Expr rowOf(const Expr& own) const {
    return placeOf(rows_, quotientOf(warp(), index(kSide / kWarpColumns)), kWarpRows, laneRow(), own);
  }
  Expr columnOf(const Expr& lane, const Expr& own) const {
    return placeOf(columns_, remainderOf(warp(), index(kSide / kWarpColumns)), kWarpColumns, lane, own);
  }
  Expr row() const { return rowOf(ref(down_)); }
  Expr column() const { return columnOf(laneColumn(), ref(across_)); }

  Stmt overTile(Block each) const {
    rewrite(each, substituting(places_));
    return unrolledLoop(down_, rows_.count(), {unrolledLoop(across_, columns_.count(), std::move(each))});
  }

  Stmt inside(const Block& each) const {
    return within(all_.rows, rows_.first + row(), {within(all_.columns, columns_.first + column(), each)});
  }

  /// For each element of a stage's panels that this thread copies, with neighbouring threads along the
  /// operand's memory. `make` gets the element's register, and its place along the sweep and the side.
  template <class Make>
  Block overCopies(Make make) const {
    Block block;
    for (const Side* side : {&rows_, &columns_})
      for (size_t number = 0; number < side->panels.size(); ++number) {
        const bool isAlongSweep = isContiguous(all_.sourceOf((*side->operands)[number]), sweep_.variable);
        const Expr width = isAlongSweep ? depth_ : side->span();
        const Expr fast = remainderOf(thread_, width);
        const Expr slow = quotientOf(thread_, width) + (ref(round_) * quotientOf(index(kTileThreads), width));
        Block copy = make(*side, number, ref(side->fetched[number], {ref(round_)}),
                          isAlongSweep ? fast : slow, isAlongSweep ? slow : fast);
        const Expr exists = less(thread_ + (ref(round_) * index(kTileThreads)), side->span() * depth_);
        block.push_back(unrolledLoop(round_, roundsOf(*side), {ifThen(exists, std::move(copy))}));
      }
    return block;
  }

  /// A tile that runs on past an edge reads the edge again, and so does the last stage.
  Block fetch(const Expr& start, bool isLast) const {
    return overCopies(
        [&](const Side& side, size_t number, const Expr& value, const Expr& deep, const Expr& along) {
          Block copy;
          setIndex(*side.loop, least(side.first + along, side.loop->to - index(1)), copy);
          setIndex(sweep_, isLast ? least(start + deep, sweep_.to - index(1)) : start + deep, copy);
          copy.push_back(assign(value, (*side.operands)[number]));
          return copy;
        });
  }

  Block stage(const Expr& turn) const {
    Block block = overCopies(
        [&](const Side& side, size_t number, const Expr& value, const Expr& deep, const Expr& along) {
          return Block{assign(ref(side.panels[number], {turn, deep, along}), value)};
        });
    block.push_back(barrier());
    return block;
  }

  Stmt overSteps(const Expr& turn, const Expr& count, Stmt::Unrolling unrolling) const {
    Block step = sweep_.body;
    for (const Side* side : {&rows_, &columns_})
      replaceOperands(step, *side->operands, [&](size_t number) {
        return ref(side->panels[number], {turn, ref(step_), side == &rows_ ? row() : column()});
      });
    rewrite(step, substituting(
                      {{all_.rows.variable, cast(all_.rows.variable->type, rows_.first + row())},
                       {all_.columns.variable, cast(all_.columns.variable->type, columns_.first + column())},
                       {sweep_.variable, cast(sweep_.variable->type, ref(start_) + ref(step_))}}));
    Stmt loop = forLoop(step_, index(0), count, index(1), {overTile(std::move(step))});
    loop.unrolling = unrolling;
    return loop;
  }

  /// A warp adds four steps' products to 16 rows by 8 columns at once. A thread gives
  /// one step's operands for two rows and for one of the 8 columns.
  Stmt inMatrixUnits(const Expr& turn) const {
    const Expr deep = (ref(step_) * index(kUnitDepth)) + laneColumn();
    const Expr down = ref(down_) * index(2);
    const Expr across = ref(across_) * index(2);
    Variable* sums = places_.at(sweep_.body.front().target->variable)->variable;
    std::vector<Expr> operands;
    for (const long row : {0, 1})
      for (const long column : {0, 1})
        operands.push_back(ref(sums, {down + index(row), across + index(column)}));
    for (const long row : {0, 1})
      operands.push_back(ref(rows_.panels.front(), {turn, deep, rowOf(down + index(row))}));
    operands.push_back(ref(columns_.panels.front(), {turn, deep, columnOf(index(0), across) + laneRow()}));
    const auto half = [](const Side& side) { return quotientOf(side.count(), index(2)); };
    return unrolledLoop(
        step_, quotientOf(depth_, index(kUnitDepth)),
        {unrolledLoop(down_, half(rows_),
                      {unrolledLoop(across_, half(columns_),
                                    {effect(intrinsic(Op::MatrixProduct, kInt, operands))})})});
  }

  /// One barrier a stage is enough: a thread that writes a panel again has passed the next stage's.
  void appendSweep(bool usesUnits, Block& body) const {
    const Expr end =
        define(kernel_, body, "stages_end", sweep_.from + (quotientOf(trips(sweep_), depth_) * depth_));
    const Expr turn = define(kernel_, body, "turn", constant(kInt, 0));
    const Expr next = ref(start_) + depth_;
    Stmt work = overSteps(turn, depth_, Stmt::Unrolling::OnGpus);
    if (usesUnits)
      work = ifThen(cast(kTruth, builtin(kernel_, Builtin::HasMatrixUnits)), {inMatrixUnits(turn)}, {work});
    Block whole = stage(turn);
    append(whole, {ifThen(less(next, end), fetch(next, false)), work, assign(turn, index(1) - turn)});
    Block last = fetch(ref(start_), true);
    append(last, stage(turn));
    last.push_back(overSteps(turn, cast(kInt, sweep_.to - ref(start_)), Stmt::Unrolling::None));
    append(body, {ifThen(less(sweep_.from, end), fetch(sweep_.from, false)),
                  forLoop(start_, sweep_.from, end, cast(kIndex, depth_), std::move(whole)),
                  forLoop(start_, end, sweep_.to, cast(kIndex, depth_), std::move(last)), barrier()});
  }

  Kernel& kernel_;
  const Contraction& all_;
  const Stmt& sweep_;
  Expr thread_, depth_;
  long mostDepth_ = 0;
  Side rows_, columns_;
  Block shared_;
  std::map<const Variable*, Expr> places_;  ///< Of the kept variables, in the register tile.
  Variable* down_ = kernel_.add({"down", kInt, Role::Index});
  Variable* across_ = kernel_.add({"across", kInt, Role::Index});
  Variable* round_ = kernel_.add({"round", kInt, Role::Index});
  Variable* start_ = kernel_.add({sweep_.variable->name + "_stage", kIndex, Role::Index});
  Variable* step_ = kernel_.add({"step", kInt, Role::Index});
};

}  // namespace

std::optional<GpuSchedule> inGpuTiles(Kernel& kernel, const std::vector<Stmt*>& nest) {
  if (nest.size() < 2) return std::nullopt;
  const auto contraction = findContraction(kernel, *nest[nest.size() - 2], *nest.back());
  if (!contraction || contraction->followsRow(contraction->sweep.loop)) return std::nullopt;
  GpuTiler tiler(kernel, *contraction);
  if (!tiler.fits()) return std::nullopt;
  return tiler.run(std::span(nest).first(nest.size() - 2));
}

}  // namespace xmp::ir
