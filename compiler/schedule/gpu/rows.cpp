#include "schedule/gpu/rows.h"

#include <fmt/core.h>

#include <algorithm>
#include <utility>

#include "ir/accesses.h"
#include "ir/build.h"
#include "schedule/contraction.h"
#include "schedule/cost.h"
#include "schedule/gpu/indices.h"

namespace xmp::ir {
namespace {

/// Of a group, which has a thread for each.
constexpr long kGroupRows = 64;
/// The longest row is found in two steps, each over this many.
constexpr long kRowsCompared = 8;
/// The elements of a piece, if the rows' lengths differ and so may be short, and if they do not.
constexpr long kShortPiece = 8, kLongPiece = 16;
/// Of one element of each staged row. It bounds the shared memory, and the registers that the loads go to.
constexpr long kMostElementBytes = 20;

Expr atStart(const Expr& read, const Stmt& loop) {
  return rewrite(read, substituting({{loop.variable, loop.from}}));
}

/// Whether it is worth staging for, and certainly runs all its iterations.
bool isLightSweep(const Stmt& loop) {
  constexpr double kMostCost = 100;
  // A shorter one is unrolled whole, with all its loads under way at once.
  constexpr long kFewestTrips = 65;
  return loop.kind == Stmt::Kind::For && !loop.descending && constantOf(loop.step) == 1 &&
         constantTrips(loop).value_or(kFewestTrips) >= kFewestTrips && !hasLoop(loop.body) &&
         !escapes(loop.body) && estimateCost(loop.body) <= kMostCost;
}

/// The reads that every iteration of the loop makes along a row, which is far from the next thread's.
std::vector<Expr> rowReadsOf(const Stmt& outer, const Stmt& loop) {
  // Atomic updates go through another name.
  Variables written = changedBy(outer.body);
  for (const Access& access : accessesOf(outer.body))
    if (access.ref->variable->updated) written.insert({access.ref->variable, access.ref->variable->original});
  Variables changing = changedBy(loop.body);
  std::ranges::copy_if(written, std::inserter(changing, changing.end()),
                       [](const Variable* each) { return each->role == Role::Memory; });
  const Variables own = declaredBy(only(outer));
  std::vector<Expr> reads;
  long bytes = 0;
  for (const Access& access : accessesOf(loop.body)) {
    const Expr& read = access.ref;
    if (access.conditional || !read->fields.empty() || dependsOn(read, changing) ||
        !isContiguous(read, loop.variable) ||
        std::ranges::any_of(reads, [&](const Expr& known) { return known->variable == read->variable; }))
      continue;
    const Expr first = atStart(read, loop);
    const bool isApart = dependsOn(first, own) && !isContiguous(first, outer.variable);
    if (isApart && bytes + read->type.bytes() <= kMostElementBytes) {
      bytes += read->type.bytes();
      reads.push_back(read);
    }
  }
  return reads;
}

/// The element of a read's array that has this flatIndex().
Expr elementAt(const Expr& read, const Expr& number) {
  std::vector<Expr> subscripts;
  for (const Dimension& dimension : read->variable->dimensions)
    subscripts.push_back(dimension.lower ? dimension.lower : index(0));
  subscripts.back() = subscripts.back() + number;
  return withOperands(read, std::move(subscripts));
}

/// The threads fetch exactly the elements that the loops as written would read.
class RowStager {
 public:
  RowStager(Kernel& kernel, Sweep sweep, std::vector<Expr> reads)
      : kernel_(kernel),
        sweep_(std::move(sweep)),
        reads_(std::move(reads)),
        thread_(builtin(kernel, Builtin::Thread)),
        isRagged_(!isInvariant(trips(sweep_.loop))),
        done_(kernel.add({sweep_.loop.variable->name + "_done", kIndex, Role::Index})),
        lengths_(shared("lengths", kIndex, kGroupRows)) {
    long bytes = 0;
    for (const Expr& read : reads_) bytes += read->type.bytes();
    piece_ = !isRagged_ && bytes * kLongPiece <= kMostElementBytes * kShortPiece ? kLongPiece : kShortPiece;
    // The odd pitch puts the threads' own elements in different banks.
    for (const Expr& read : reads_)
      rows_.push_back({shared(read->variable->name + "_starts", kIndex, kGroupRows),
                       shared(read->variable->name + "_staged", read->type, kGroupRows * (piece_ + 1))});
  }

  GpuSchedule run(const std::vector<Stmt*>& nest) {
    Variable* tile = kernel_.add({"tile", kIndex, Role::Index});
    const Expr number = (ref(tile) * index(kGroupRows)) + thread_;
    Block body;
    const Expr count = setIndices(nest, number, body);
    const Expr isInside = less(number, count);
    for (Variable* variable : sweep_.kept) body.push_back(declare(variable));
    const Expr from = define(kernel_, body, "from", index(0));
    const Expr length = define(kernel_, body, "length", index(0));
    append(body,
           {ifThen(isInside, opening(from, length)), assign(ref(lengths_, {thread_}), length), barrier()});
    const Expr longest = isRagged_ ? longestRow(body) : trips(sweep_.loop);
    Block stage = fetching();
    append(stage, {barrier(), working(from, length), barrier()});
    body.push_back(forLoop(done_, index(0), longest, index(piece_), std::move(stage)));
    body.back().unrolling = Stmt::Unrolling::None;
    body.push_back(ifThen(isInside, sweep_.after));
    declarations_.push_back(overTiles(kernel_, tile, piecesOf(count, index(kGroupRows)), std::move(body)));
    const std::string summary = fmt::format(
        "Threads run across '{}'; their rows of {} pass through shared memory.", nest.back()->variable->name,
        reads_.size() == 1 ? "1 array" : fmt::format("{} arrays", reads_.size()));
    return {{std::move(declarations_), summary}, count, index(1), kGroupRows, kGroupRows, 0};
  }

 private:
  struct Rows {
    Variable* starts;  ///< The flatIndex() of each row's first element, unless it is empty.
    Variable* staged;
  };

  Variable* shared(const std::string& name, Type type, long count) {
    Variable* array = kernel_.add({name, type, Role::Shared, {{index(count)}}});
    declarations_.push_back(declare(array));
    return array;
  }

  /// What an iteration does before its loop, and then tells the others of its rows.
  Block opening(const Expr& from, const Expr& length) const {
    Stmt loop = sweep_.loop;
    Block block = sweep_.before;
    block.push_back(assign(from, std::exchange(loop.from, from)));
    block.push_back(assign(length, trips(loop)));
    Block starts;
    for (size_t number = 0; number < reads_.size(); ++number)
      starts.push_back(
          assign(ref(rows_[number].starts, {thread_}), flatIndex(*atStart(reads_[number], loop))));
    block.push_back(ifThen(less(index(0), length), std::move(starts)));
    return block;
  }

  Expr longestRow(Block& out) {
    const auto greatest = [](Variable* array, const Expr& first) {
      Expr found = ref(array, {first});
      for (long next = 1; next < kRowsCompared; ++next)
        found = most(found, ref(array, {first + index(next)}));
      return found;
    };
    Variable* some = shared("longest_of_some", kIndex, kRowsCompared);
    append(out, {ifThen(less(thread_, index(kRowsCompared)),
                        {assign(ref(some, {thread_}), greatest(lengths_, thread_ * index(kRowsCompared)))}),
                 barrier()});
    return define(kernel_, out, "longest", greatest(some, index(0)));
  }

  /// All the loads come before the first store, so that they are under way together.
  Block fetching() {
    Variable* round = kernel_.add({"round", kInt, Role::Index});
    const Expr row = (ref(round) * index(kGroupRows / piece_)) + quotientOf(thread_, index(piece_));
    const Expr place = remainderOf(thread_, index(piece_));
    const Expr column = ref(done_) + place;
    Block block;
    Block loads;
    Block stores;
    for (size_t number = 0; number < reads_.size(); ++number) {
      const Expr& read = reads_[number];
      Variable* held =
          kernel_.add({read->variable->name + "_held", read->type, Role::Local, {{index(piece_)}}});
      block.push_back(declare(held));
      loads.push_back(assign(
          ref(held, {ref(round)}),
          select(less(column, ref(lengths_, {row})),
                 elementAt(read, ref(rows_[number].starts, {row}) + column), constant(read->type, 0))));
      stores.push_back(assign(stagedAt(number, row, place), ref(held, {ref(round)})));
    }
    for (const Block& each : {loads, stores}) {
      block.push_back(forLoop(round, index(0), index(piece_), index(1), each));
      block.back().unrolling = Stmt::Unrolling::OnGpus;
    }
    return block;
  }

  Stmt working(const Expr& from, const Expr& length) {
    Variable* step = kernel_.add({"step", kInt, Role::Index});
    Block work = sweep_.loop.body;
    replaceOperands(work, reads_, [&](size_t number) { return stagedAt(number, thread_, ref(step)); });
    rewrite(work, substituting({{sweep_.loop.variable, from + ref(done_) + ref(step)}}));
    const Expr steps = most(least(length - ref(done_), index(piece_)), index(0));
    Stmt loop = forLoop(step, index(0), cast(kInt, steps), index(1), std::move(work));
    loop.unrolling = Stmt::Unrolling::Partly;
    return loop;
  }

  Expr stagedAt(size_t number, const Expr& row, const Expr& place) const {
    return ref(rows_[number].staged, {(row * index(piece_ + 1)) + place});
  }

  Kernel& kernel_;
  Sweep sweep_;
  std::vector<Expr> reads_;
  Expr thread_;
  bool isRagged_;
  Variable* done_;  ///< The elements of each row that earlier pieces held.
  Block declarations_;
  Variable* lengths_;
  long piece_ = 0;
  std::vector<Rows> rows_;
};

}  // namespace

std::optional<GpuSchedule> withRowsStaged(Kernel& kernel, const std::vector<Stmt*>& nest) {
  if (nest.size() != 1) return std::nullopt;
  const Block& body = nest.back()->body;
  for (auto loop = body.begin(); loop != body.end(); ++loop)
    if (std::vector<Expr> reads = isLightSweep(*loop) ? rowReadsOf(*nest.back(), *loop) : std::vector<Expr>();
        !reads.empty())
      return RowStager(kernel, sweepAt(body, loop), std::move(reads)).run(nest);
  return std::nullopt;
}

}  // namespace xmp::ir
