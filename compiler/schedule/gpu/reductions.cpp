#include "schedule/gpu/reductions.h"

#include <algorithm>

#include "ir/build.h"
#include "ir/reductions.h"

namespace xmp::ir {
namespace {

constexpr long kMostSharedBytes = 12L * 1024;
/// A larger group folds its threads' values into this many first.
constexpr int kMostSlots = 256;

/// The `x` of `sum[s] = sum[s] + x`. Otherwise null.
Expr addendOf(const Stmt& statement) {
  if (statement.kind != Stmt::Kind::Assign || statement.value->op != Op::Add) return nullptr;
  const auto& operands = statement.value->operands;
  const Expr& addend = operands[same(operands[0], statement.target) ? 1 : 0];
  const bool adds = same(operands[0], statement.target) || same(operands[1], statement.target);
  return adds && !dependsOn(addend, {statement.target->variable}) ? addend : nullptr;
}

/// Whether data chooses the elements that get added to, as in a histogram. Registers cannot hold such sums.
bool isScatteredSum(const Block& body, const Variable* reduction) {
  bool onlyAdds = reduction->op == XMP_RT_SUM && reduction->type.bytes() >= 4;
  bool isScattered = false;
  forEachStmt(body, [&](const Stmt& each) {
    if (std::ranges::none_of(each.expressions(),
                             [&](const Expr* expr) { return dependsOn(*expr, {reduction}); }))
      return;
    onlyAdds &= addendOf(each) && each.target->variable == reduction;
    isScattered |= onlyAdds && !std::ranges::all_of(each.target->operands, isStable);
  });
  return onlyAdds && isScattered;
}

class GroupReducer {
 public:
  GroupReducer(Kernel& kernel, Block& body, Expr threads, int mostThreads)
      : kernel_(kernel),
        body_(body),
        threads_(std::move(threads)),
        mostThreads_(mostThreads),
        thread_(builtin(kernel, Builtin::Thread)) {}

  GpuReductions run() {
    const std::vector<Variable*> reductions = kernel_.withRole(Role::Reduction);
    const std::vector<Variable*> partials = kernel_.withRole(Role::Partial);
    for (const Variable* reduction : reductions)
      pitch_ += (constantBytes(*reduction) + XMP_RT_RESULT_ALIGNMENT - 1) / XMP_RT_RESULT_ALIGNMENT *
                XMP_RT_RESULT_ALIGNMENT;
    long sharedBytes = 0;
    for (size_t number = 0; number < reductions.size(); ++number) {
      const Variable& reduction = *reductions[number];
      const bool isShared =
          isScatteredSum(body_, &reduction) && (sharedBytes += constantBytes(reduction)) <= kMostSharedBytes;
      isShared ? addAtomically(reduction, partials[number]) : keepInThreads(reduction, partials[number]);
    }
    return std::move(result_);
  }

 private:
  Expr resultOf(Variable* partial, const Expr& group, const Expr& element) const {
    return ref(partial, {(group * index(pitch_ / partial->type.bytes())) + element});
  }

  /// Over the earlier groups that this group gathers, from its `first` on, `step` at a time.
  Stmt overEarlier(const Expr& first, const Expr& step, const std::function<Stmt(const Expr&)>& make) {
    // There are few, and nvcc divides in the index's width to unroll the loop.
    Variable* other = kernel_.add({"other", kInt, Role::Index});
    const Expr groups = builtin(kernel_, Builtin::Groups);
    return forLoop(other, builtin(kernel_, Builtin::Group) + (first * groups),
                   cast(kInt, builtin(kernel_, Builtin::EarlierGroups)), step * groups, {make(ref(other))});
  }

  void addAtomically(const Variable& reduction, Variable* partial) {
    Variable* shared = kernel_.add({reduction.name, reduction.type, Role::Shared, reduction.dimensions});
    shared->updated = reduction.type;
    forEachBlock(body_, [&](Block& block) {
      for (Stmt& each : block)
        if (each.target && each.target->variable == &reduction)
          each = effect(intrinsic(Op::Update, kInt, {ref(shared, each.target->operands), addendOf(each)}));
    });
    Variable* number = kernel_.add({"element", kInt, Role::Index});
    const Expr element = ref(shared, {ref(number)});
    const auto overElements = [&](Block body) {
      return forLoop(number, thread_, elementCount(reduction), threads_, std::move(body));
    };
    append(result_.start,
           {declare(shared), overElements({assign(element, identityOf(reduction))}), barrier()});
    Block total;
    const Expr sum = define(kernel_, total, "sum", element);
    total.push_back(overEarlier(index(0), index(1), [&](const Expr& other) {
      return assign(sum, combined(reduction, sum, resultOf(partial, other, ref(number))));
    }));
    total.push_back(assign(resultOf(partial, builtin(kernel_, Builtin::Group), ref(number)), sum));
    append(result_.finish, {barrier(), overElements(std::move(total))});
    result_.addsInAnyOrder |= reduction.type.isReal();
  }

  /// The reductions of one type take turns with the same shared memory, so that any number of them fit.
  Variable* slotsFor(const Variable& reduction) {
    const auto found = std::ranges::find(slots_, reduction.type, &Variable::type);
    if (found != slots_.end()) return *found;
    const Expr count = mostThreads_ > kMostSlots ? index(kMostSlots) : threads_;
    Variable* slots = kernel_.add({reduction.name + "_group", reduction.type, Role::Shared, {{count}}});
    result_.start.push_back(declare(slots));
    return slots_.emplace_back(slots);
  }

  /// Leaves the combination of all threads' `value` in the first slot.
  Block fold(const Variable& reduction, const Expr& value, Variable* slots) const {
    const Expr mine = ref(slots, {thread_});
    Block block{assign(mine, value), barrier()};
    if (mostThreads_ > kMostSlots) block.front() = ifThen(less(thread_, index(kMostSlots)), {block.front()});
    for (int first = kMostSlots; first < mostThreads_; first += kMostSlots) {
      const Expr slot = ref(slots, {thread_ - index(first)});
      const Stmt add =
          ifThen(less(index(first - 1), thread_), {assign(slot, combined(reduction, slot, value))});
      append(block, {ifThen(less(thread_, index(first + kMostSlots)), {add}), barrier()});
    }
    for (int half = std::min(mostThreads_, kMostSlots) / 2; half > 0; half /= 2)
      append(block, {ifThen(less(thread_, least(index(half), threads_ - index(half))),
                            {assign(mine, combined(reduction, mine, ref(slots, {thread_ + index(half)})))}),
                     barrier()});
    return block;
  }

  void keepInThreads(const Variable& reduction, Variable* partial) {
    Variable* own = kernel_.add({reduction.name, reduction.type, Role::Local, reduction.dimensions});
    Variable* shared = slotsFor(reduction);
    rewrite(body_, renaming({{&reduction, own}}));
    result_.start.push_back(declare(own));
    append(result_.start, forEachElement(own, [&](const Expr& element, const Expr&) {
             return Block{assign(element, identityOf(reduction))};
           }));
    append(result_.finish, forEachElement(own, [&](const Expr& element, const Expr& number) {
             Block block{overEarlier(thread_, threads_, [&](const Expr& other) {
               return assign(element, combined(reduction, element, resultOf(partial, other, number)));
             })};
             append(block, fold(reduction, element, shared));
             block.push_back(ifThen(less(thread_, index(1)),
                                    {assign(resultOf(partial, builtin(kernel_, Builtin::Group), number),
                                            ref(shared, {thread_}))}));
             return block;
           }));
  }

  Block forEachElement(Variable* variable, const std::function<Block(const Expr&, const Expr&)>& make) {
    if (variable->dimensions.empty()) return make(ref(variable), index(0));
    Variable* number = kernel_.add({"element", kInt, Role::Index});
    Stmt loop = forLoop(number, index(0), elementCount(*variable), index(1),
                        make(ref(variable, {ref(number)}), ref(number)));
    if (constantBytes(*variable) <= kMostRegisterArrayBytes) loop.unrolling = Stmt::Unrolling::OnGpus;
    return {std::move(loop)};
  }

  Kernel& kernel_;
  Block& body_;
  Expr threads_;
  int mostThreads_;
  Expr thread_;
  long pitch_ = 0;
  std::vector<Variable*> slots_;
  GpuReductions result_;
};

}  // namespace

GpuReductions reduceInGroups(Kernel& kernel, Block& body, const Expr& threads, int mostThreads) {
  return GroupReducer(kernel, body, threads, mostThreads).run();
}

}  // namespace xmp::ir
