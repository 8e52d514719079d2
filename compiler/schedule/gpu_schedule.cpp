#include <fmt/core.h>

#include <algorithm>

#include "kernel/accesses.h"
#include "kernel/build.h"
#include "kernel/reduction_ops.h"
#include "schedule/schedule.h"

namespace xmp::ir {
namespace {

/// PoCL keeps the private memory of a whole group on one stack.
int groupThreadsFor(const Block& body) {
  long bytes = 0;
  for (const Variable* variable : declaredBy(body))
    bytes += constantOf(elementCount(*variable)).value_or(0) * variable->type.bytes();
  return bytes > 4096 ? 32 : 128;
}

class GpuScheduler {
 public:
  explicit GpuScheduler(Kernel& kernel) : kernel_(kernel), body_(kernel.body) {}

  GpuSchedule run() {
    GpuSchedule schedule;
    schedule.groupThreads = kernel_.groupShape.empty() ? groupThreadsFor(body_) : 1;
    for (const auto& [index, threads] : kernel_.groupShape)
      schedule.groupThreads *= static_cast<int>(threads);
    Block folds;
    const std::vector<Variable*> partials = kernel_.withRole(Role::Partial);
    auto partial = partials.begin();
    for (Variable* reduction : kernel_.withRole(Role::Reduction)) {
      Variable* own = kernel_.add({reduction->name, reduction->type, Role::Local, reduction->dimensions});
      Variable* shared = kernel_.add(
          {reduction->name + "_group", reduction->type, Role::Shared, {{index(schedule.groupThreads)}}});
      rewrite(body_, renaming({{reduction, own}}));
      append(schedule.body, {declare(own), declare(shared)});
      append(schedule.body, forEachElement(own, [&](const Expr& element, const Expr&) {
               return Block{assign(element, identityOf(*reduction))};
             }));
      append(folds, forEachElement(own, [&](const Expr& element, const Expr& number) {
               const Expr result = ref(*partial, {(builtin("group") * elementCount(*own)) + number});
               return foldGroup(*reduction, element, shared, result, schedule.groupThreads);
             }));
      ++partial;
    }
    schedule.body.push_back(grid(schedule));
    append(schedule.body, std::move(folds));
    return schedule;
  }

 private:
  Expr builtin(const std::string& name) { return ref(kernel_.add({name, kIndex, Role::Builtin})); }

  Block forEachElement(Variable* variable, const std::function<Block(const Expr&, const Expr&)>& make) {
    if (variable->dimensions.empty()) return make(ref(variable), index(0));
    Variable* number = kernel_.add({"element", kInt, Role::Index});
    return {forLoop(number, index(0), elementCount(*variable), index(1),
                    make(ref(variable, {ref(number)}), ref(number)))};
  }

  Block foldGroup(const Variable& reduction, const Expr& part, Variable* shared, const Expr& result,
                  int threads) {
    const Expr thread = builtin("thread");
    const Expr mine = ref(shared, {thread});
    const Stmt barrier = effect(support("synchronise", kInt));
    Block block{assign(mine, part), barrier};
    for (int half = threads / 2; half > 0; half /= 2)
      append(block, {ifThen(less(thread, index(half)),
                            {assign(mine, combined(reduction, mine, ref(shared, {thread + index(half)})))}),
                     barrier});
    block.push_back(ifThen(less(thread, index(1)), {assign(result, mine)}));
    return block;
  }

  /// Neighbouring threads should touch neighbouring elements.
  static long acrossScore(const Stmt* loop, const std::vector<Access>& accesses) {
    return std::ranges::count_if(
        accesses, [&](const Access& access) { return isContiguous(access.ref, loop->variable); });
  }

  Stmt grid(GpuSchedule& schedule) {
    std::vector<Stmt*> loops = nestOf(body_);
    const auto isRectangular = [](const Stmt* loop) {
      return isInvariant(loop->from) && isInvariant(loop->to) && isInvariant(loop->step);
    };
    loops.erase(std::ranges::find_if_not(loops, isRectangular), loops.end());
    const Block inner = loops.back()->body;
    const std::vector<Access> accesses = accessesOf(inner);
    std::ranges::reverse(loops);
    const auto best =
        std::ranges::max_element(loops, {}, [&](const Stmt* loop) { return acrossScore(loop, accesses); });
    const Stmt& acrossLoop = **best;
    loops.erase(best);

    Variable* column = kernel_.add({"column", kIndex, Role::Index});
    Variable* row = kernel_.add({"row", kIndex, Role::Index});
    const auto setIndex = [](const Stmt& loop, const Expr& number) {
      return Block{declare(loop.variable), assign(ref(loop.variable), loop.from + (number * loop.step))};
    };
    schedule.across = trips(acrossLoop);
    if (kernel_.groupShape.contains(acrossLoop.variable->name))
      schedule.groupWidth = static_cast<int>(kernel_.groupShape[acrossLoop.variable->name]);
    schedule.down = index(1);
    schedule.summary = fmt::format("Threads run across '{}'", acrossLoop.variable->name);
    Block perRow;
    for (const Stmt* loop : loops) {
      const Expr number = binary("/", ref(row), schedule.down);
      append(perRow, setIndex(*loop, loop == loops.back() ? number : binary("%", number, trips(*loop))));
      schedule.down = schedule.down * trips(*loop);
      schedule.summary += fmt::format(" and down '{}'", loop->variable->name);
    }
    schedule.summary += ".";
    Block perColumn = setIndex(acrossLoop, ref(column));
    append(perColumn, inner);
    perRow.push_back(
        forLoop(column, builtin("across"), schedule.across, builtin("acrossThreads"), std::move(perColumn)));
    return forLoop(row, builtin("down"), schedule.down, builtin("downThreads"), std::move(perRow));
  }

  Kernel& kernel_;
  Block body_;
};

}  // namespace

GpuSchedule scheduleGpu(Kernel& kernel) { return GpuScheduler(kernel).run(); }

}  // namespace xmp::ir
