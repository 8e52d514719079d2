#include <fmt/core.h>

#include <algorithm>

#include "kernel/accesses.h"
#include "kernel/build.h"
#include "kernel/reduction_ops.h"
#include "schedule/cost.h"
#include "schedule/jam.h"
#include "schedule/lanes.h"
#include "schedule/packing.h"
#include "schedule/schedule.h"
#include "schedule/varying.h"

namespace xmp::ir {
namespace {

constexpr int kAccumulatorRegisters = 12;  // Of AVX2's sixteen.
constexpr long kUsualVectorBytes = 32;
constexpr int kMostRows = 6;
constexpr long kRowsPerPacking = 80L * kMostRows;
constexpr long kMostLocalBytes = 2048;
constexpr double kLeastSpeedup = 1.3;

bool isUnitStep(const Stmt* loop) { return constantOf(loop->step) == 1; }

bool boundsDependOn(const Stmt* loop, const Variable* index) {
  return dependsOn(loop->from, {index}) || dependsOn(loop->to, {index}) || dependsOn(loop->step, {index});
}

/// Iterations in lockstep each need their own copy of every variable that they write.
bool allowsLockstep(const Block& body) {
  bool allows = true;
  forEachNode(body, [&](const Expr& expr) {
    const Variable* variable = expr->variable;
    allows &= expr->type.scalar != Scalar::F80;
    if (variable == nullptr) return;
    allows &= variable->role != Role::Partial && !variable->updated;
    if (variable->role == Role::Local)
      allows &= constantOf(elementCount(*variable)).value_or(0) * variable->type.bytes() <= kMostLocalBytes;
  });
  return allows;
}

/// Copies of a large body would fill the registers, and be slow to compile.
bool isWorthCopying(const Block& body) {
  constexpr int kMostStatements = 32;
  int statements = 0;
  forEachStmt(body,
              [&](const Stmt& statement) { statements += statement.kind == Stmt::Kind::Declare ? 0 : 1; });
  return statements <= kMostStatements;
}

/// The widest real type, or else the widest type in memory.
long laneBytesOf(const Block& body) {
  long real = 0;
  long stored = 4;
  forEachNode(body, [&](const Expr& expr) {
    if (expr->type.isReal()) real = std::max(real, expr->type.bytes());
    if (expr->variable != nullptr && expr->variable->role == Role::Memory)
      stored = std::max(stored, expr->type.bytes());
  });
  return real > 0 ? std::min(real, 8L) : stored;
}

/// The most values that an inner loop carries from one of its iterations to the next.
long carriedValues(const Block& body) {
  long most = 0;
  forEachStmt(body, [&](const Stmt& loop) {
    if (loop.kind != Stmt::Kind::For) return;
    const Variables declared = declaredBy(only(loop));
    most = std::max<long>(most, std::ranges::count_if(changedBy(loop.body), [&](const Variable* variable) {
                            return variable->role == Role::Local && !declared.contains(variable);
                          }));
  });
  return most;
}

/// Whether an inner loop loads something that consecutive values of `row` would share.
bool rowsShareLoads(const Block& body, const Variable* row, const Variable* column) {
  const Varying byRow(body, row);
  return std::ranges::any_of(accessesOf(body), [&](const Access& access) {
    return !access.written && !access.loops.empty() && !byRow(access.ref) &&
           dependsOn(access.ref, {column}) && dependsOn(access.ref, {access.loops.back()->variable}) &&
           std::ranges::none_of(access.loops, [&](const Stmt* loop) { return byRow.diverges(*loop); });
  });
}

class CpuScheduler {
 public:
  explicit CpuScheduler(Kernel& kernel)
      : kernel_(kernel),
        accumulators_(kernel),
        body_(kernel.body),
        lanes_(ref(kernel.add({"W", kIndex, Role::Builtin}))) {}

  CpuSchedule run(bool tuned) {
    CpuSchedule schedule{{clearPartials(), "Iterations run as written."}, laneBytesOf(body_)};
    if (tuned && allowsLockstep(body_)) tune(schedule);
    append(schedule.body, accumulators_.around(std::move(body_), totals_, lanes_));
    return schedule;
  }

 private:
  /// Array reductions work in their Partials; scalar ones get accumulators.
  Block clearPartials() {
    Block clearing;
    const std::vector<Variable*> partials = kernel_.withRole(Role::Partial);
    auto partial = partials.begin();
    for (Variable* reduction : kernel_.withRole(Role::Reduction)) {
      Variable* element = kernel_.add({"element", kIndex, Role::Index});
      clearing.push_back(forLoop(element, index(0), elementCount(*reduction), index(1),
                                 {assign(ref(*partial, {ref(element)}), identityOf(*reduction))}));
      Variable* home = *partial++;
      if (reduction->dimensions.empty()) {
        totals_[reduction] = ref(home, {index(0)});
        home = kernel_.add({reduction->name, reduction->type});
        accumulators_.add(home, reduction);
      }
      rewrite(body_, renaming({{reduction, home}}));
    }
    return clearing;
  }

  static bool pays(const Block& body, const Block& vector) {
    return kTypicalLanes * estimateCost(body) > kLeastSpeedup * estimateCost(vector);
  }

  void tune(CpuSchedule& schedule) {
    std::string& summary = schedule.summary;
    std::vector<Stmt*> nest = nestOf(body_);
    if (const int height = nest.size() > 1 ? tile(*nest[nest.size() - 2], *nest.back(), summary) : 0;
        height > 0) {
      if (nest.size() == 2) schedule.grain = height;
      return;
    }
    // The innermost loop that pays: loops outside it keep their order, and loops inside it run in lockstep.
    for (; !nest.empty(); nest.pop_back()) {
      Stmt& loop = *nest.back();
      if (!isUnitStep(&loop) || isShort(loop)) continue;
      const Block vector = inLanes(kernel_, accumulators_, loop.body, loop.variable, lanes_);
      if (!pays(loop.body, vector)) continue;
      const long carried = carriedValues(loop.body);
      const int vectors =
          (carried == 1 || carried == 2) && isWorthCopying(vector) ? static_cast<int>(4 / carried) : 1;
      summary = fmt::format("Iterations over '{}' run in SIMD lanes, {} at a time.", loop.variable->name,
                            vectors == 1 ? "W" : fmt::format("{} W", vectors));
      if (nest.size() == 1) schedule.grain = vectors * kUsualVectorBytes / schedule.laneBytes;
      (nest.size() > 1 ? nest[nest.size() - 2]->body : body_) = stripMine(loop, vector, vectors);
      return;
    }
  }

  static bool isShort(const Stmt& loop) { return constantOf(trips(loop)).value_or(8) < 8; }

  /// A loop over whole groups of `size` from `from`, and the index at which they end.
  static std::pair<Stmt, Expr> groupsOf(Variable* index, const Expr& from, const Expr& to, const Expr& size,
                                        Block body) {
    const Expr end = from + (binary("/", most(to - from, ir::index(0)), size) * size);
    return {forLoop(index, from, end, size, std::move(body)), end};
  }

  Block stripMine(const Stmt& loop, const Block& vector, int vectors) {
    Block out;
    Expr from = loop.from;
    const auto addGroups = [&](const Expr& size, Block body) {
      auto [groups, end] = groupsOf(loop.variable, from, loop.to, size, std::move(body));
      from = groups.to = define(kernel_, out, loop.variable->name + "_rest", end);
      out.push_back(std::move(groups));
    };
    if (vectors > 1)
      addGroups(index(vectors) * lanes_, jam(accumulators_, vector, loop.variable, vectors, lanes_));
    addGroups(lanes_, vector);
    out.push_back(forLoop(loop.variable, from, loop.to, loop.step, loop.body));
    return out;
  }

  /// All rows from `from` to `to`, `count` at a time while they last.
  Block overRows(Variable* row, const Expr& from, const Expr& to, int count, const Block& body,
                 const std::function<Block(const Block&)>& widen = std::identity()) {
    auto [groups, end] =
        groupsOf(row, from, to, index(count), widen(jam(accumulators_, body, row, count, index(1))));
    return {std::move(groups), forLoop(row, end, to, index(1), widen(body))};
  }

  /// Returns the tile's height, or 0 if the loops stay as they are.
  int tile(Stmt& rows, const Stmt& columns, std::string& summary) {
    Variable* column = columns.variable;
    const long carried = carriedValues(columns.body);
    if (!isUnitStep(&rows) || !isUnitStep(&columns) || isShort(columns) ||
        boundsDependOn(&columns, rows.variable) || carried == 0 || carried > kAccumulatorRegisters / 2 ||
        !rowsShareLoads(columns.body, rows.variable, column))
      return 0;
    const int vectors = carried == 1 ? 2 : 1;
    const auto height =
        static_cast<int>(std::min<long>(kMostRows, kAccumulatorRegisters / (carried * vectors)));
    const Expr width = index(vectors) * lanes_;
    Variable* strip = kernel_.add({column->name + "_strip", column->type, Role::Index});
    Packing packing = packOperands(kernel_, columns.body, columns, ref(strip), width);
    const Block vector = inLanes(kernel_, accumulators_, packing.body, column, lanes_);
    if (!pays(packing.body, vector) || !isWorthCopying(vector)) return 0;
    summary = fmt::format(
        "Register tiles of {} over '{}' by {} W over '{}', in SIMD lanes; {} packed into panels.", height,
        rows.variable->name, vectors, column->name,
        packing.declarations.size() == 1 ? "1 operand"
                                         : fmt::format("{} operands", packing.declarations.size()));

    Variable* block = kernel_.add({rows.variable->name + "_block", kIndex, Role::Index});
    const Expr blockEnd = least(ref(block) + index(kRowsPerPacking), rows.to);
    // Columns are jammed last, so a row's operand is done with before the next row's takes a register.
    append(packing.fill,
           overRows(rows.variable, ref(block), blockEnd, height, vector, [&](const Block& narrow) {
             Block whole = jam(accumulators_, narrow, column, vectors, lanes_);
             rewrite(whole, renaming({{column, strip}}));
             return whole;
           }));
    auto [strips, stripsEnd] = groupsOf(strip, columns.from, columns.to, width, std::move(packing.fill));
    Block perBlock = std::move(packing.declarations);
    perBlock.push_back(std::move(strips));
    append(perBlock, overRows(rows.variable, ref(block), blockEnd, height,
                              {forLoop(column, stripsEnd, columns.to, index(1), columns.body)}));
    rows = forLoop(block, rows.from, rows.to, index(kRowsPerPacking), std::move(perBlock));
    return height;
  }

  Kernel& kernel_;
  Accumulators accumulators_;
  Block body_;
  Expr lanes_;
  std::map<const Variable*, Expr> totals_;
};

}  // namespace

CpuSchedule scheduleCpu(Kernel& kernel, bool tuned) { return CpuScheduler(kernel).run(tuned); }

}  // namespace xmp::ir
