#include <fmt/core.h>

#include <algorithm>
#include <numeric>

#include "ir/accesses.h"
#include "ir/build.h"
#include "ir/dependences.h"
#include "ir/polynomial.h"
#include "passes/mixed_elements.h"
#include "passes/passes.h"

namespace xmp::ir {
namespace {

/// Checks one loop that the user declared independent.
class DependenceCheck {
 public:
  DependenceCheck(const Kernel& kernel, const Stmt& loop, DeclaredLoop& declared)
      : kernel_(kernel),
        loop_(loop),
        declared_(declared),
        accesses_(accessesOf(loop.body)),
        changed_(changedBy(only(loop))) {
    const Polynomial span = declared.lowest && declared.highest
                                ? Polynomial(*declared.highest) - *declared.lowest
                                : Polynomial(loop.to) - Polynomial(loop.from) - 1;
    span_ = span.constant();
  }

  void run() {
    if (kernel_.needsProof && !isProvedIndependent(loop_, changed_))
      throw NotAKernel{loop_.where, "its iterations cannot be proved independent"};
    for (const Access& write : accesses_) {
      if (!write.written || isLastValue(write.ref->variable)) continue;
      if (!followsIndex(write) && !splitsIndex(write)) checkSharedWrite(write);
      for (const Access& other : accesses_)
        if (const auto distance = distanceOf(write, other); distance && isReached(*distance, write))
          throw UserError{write.ref->where,
                          fmt::format("the iterations over '{}' are not independent: one writes an element "
                                      "of '{}' that another {}",
                                      loop_.variable->name, write.ref->variable->name,
                                      other.written ? "writes" : "reads"),
                          other.ref->where, "the other use is here"};
    }
  }

 private:
  bool isLastValue(const Variable* array) const {
    return std::ranges::any_of(kernel_.lastValues, [&](const LastValue& last) {
      return last.values == array || last.iterations == array;
    });
  }

  bool moves(const Expr& expr) const { return !isStable(expr) || dependsOn(expr, {loop_.variable}); }

  /// Whether a subscript is linear in the index, or sweeps a range of its own in each iteration.
  bool followsIndex(const Access& access) const {
    std::vector<const Variable*> indices{loop_.variable};
    for (const Stmt* inner : access.loops)
      if (moves(inner->from) && moves(inner->to)) indices.push_back(inner->variable);
    return std::ranges::any_of(access.ref->operands, [&](const Expr& subscript) {
      return std::ranges::any_of(indices, [&](const Variable* index) {
        const auto slope = Polynomial(subscript).slope(index);
        return slope && *slope != 0 && !dependsOn(slope->toExpr(), changed_) &&
               (index != loop_.variable || kernel_.allowsRaces || !repeats(access, subscript)) &&
               (std::abs(slope->constant().value_or(0)) != 1 || index != loop_.variable ||
                kernel_.allowsRaces || !hasOwnOffset(subscript));
      });
    });
  }

  /// Whether an inner loop can make up for steps of the index, as in `i + j`. A loop whose length is not
  /// known counts as having two iterations.
  bool repeats(const Access& access, const Expr& subscript) const {
    const auto paceOf = [&](const Stmt& loop) {
      return std::abs(Polynomial(subscript).stride(loop.variable).value_or(0) *
                      constantOf(loop.step).value_or(0));
    };
    const long own = paceOf(loop_);
    return own != 0 && std::ranges::any_of(access.loops, [&](const Stmt* inner) {
             const long pace = paceOf(*inner);
             const auto isTold = [&](const Expr& other) {
               return other != subscript && dependsOn(other, {inner->variable});
             };
             if (pace == 0 || moves(inner->from) || std::ranges::any_of(access.ref->operands, isTold))
               return false;
             const long steps = span_ ? *span_ / std::abs(constantOf(loop_.step).value_or(1)) : 1;
             return pace / std::gcd(own, pace) <= steps &&
                    own / std::gcd(own, pace) < constantTrips(*inner).value_or(2);
           });
  }

  /// Whether a subscript has a part from data that may differ between iterations, as in `i + shift[i]`.
  bool hasOwnOffset(const Expr& subscript) const {
    const auto varies = [&](const Expr& each) { return dependsOn(each, {loop_.variable}); };
    return anyNode(subscript, [&](const Node& node) {
      if (node.kind != Kind::Ref) return false;
      return node.variable->role == Role::Memory
                 ? std::ranges::any_of(node.operands, varies)
                 : node.variable->role == Role::Local && changed_.contains(node.variable);
    });
  }

  /// Whether all iterations store the same value, so that it cannot matter which is the last.
  bool storeOneValue(const Node& target) const {
    Expr first;
    bool areAlike = true;
    forEachStmt(loop_.body, [&](const Stmt& each) {
      if (!each.target || each.target->variable != target.variable || each.target->fields != target.fields)
        return;
      if (!first) first = each.value;
      areAlike &= isInvariant(each.value) && same(each.value, first);
    });
    return areAlike;
  }

  /// Whether the subscripts hold both a quotient and its remainder, as when one index is unflattened.
  bool splitsIndex(const Access& access) const {
    const auto isPart = [&](const Node& node, Op op) {
      return node.op == op && isStable(node.operands[0]) && moves(node.operands[0]);
    };
    return anyNode(access.ref, [&](const Node& quotient) {
      return isPart(quotient, Op::Div) && anyNode(access.ref, [&](const Node& rest) {
               return isPart(rest, Op::Rem) && std::ranges::equal(quotient.operands, rest.operands, same);
             });
    });
  }

  /// Every iteration makes the access, for every value of the inner indices.
  static bool isCertain(const Access& access) {
    return !access.conditional && std::ranges::all_of(access.ref->operands, isStable) &&
           std::ranges::all_of(access.loops, [](const Stmt* inner) {
             return isInvariant(inner->from) && isInvariant(inner->to) && constantOf(inner->step) == 1;
           });
  }

  /// Whether the loop has two iterations this far apart. If its bounds do not tell, the launch is left to
  /// test that, unless only a loop of next to no iterations could pass.
  bool isReached(long distance, const Access& write) {
    const long step = constantOf(loop_.step).value_or(0);
    if (step == 0 || distance % step != 0) return false;
    if (span_) return distance <= *span_;
    if (distance / step <= (kernel_.isDivided ? 2 : 1)) return true;
    if (!declared_.distance || distance < *declared_.distance) {
      declared_.distance = distance;
      declared_.conflicting = write.ref->variable;
    }
    return false;
  }

  void checkSharedWrite(const Access& write) const {
    Variable& array = *write.ref->variable;
    const bool isRead = reads(loop_.body, &array);
    const bool isFixed =
        std::ranges::none_of(write.ref->operands, [&](const Expr& each) { return moves(each); });
    if (isCertain(write) && isFixed && span_.value_or(1) >= constantOf(loop_.step).value_or(1))
      throw UserError{
          write.ref->where,
          fmt::format(
              "every iteration over '{0}' writes the same elements of '{1}', so they are not independent{2}",
              loop_.variable->name, array.name,
              array.isPointer || array.isDistributed
                  ? ""
                  : "; if it is scratch space or a total, list it in 'private' or 'reduction'")};
    // A general kernel can make updates atomic, and needs no test in a loop from OpenMP.
    if (isRead && !kernel_.testsUpdates && (kernel_.allowsRaces || !mixesElements(loop_.body, array)))
      throw UpdatesMayMeet{
          {write.ref->where, fmt::format("two iterations may update the same element of '{}'; "
                                         "'device atomic' before an update lets them",
                                         array.name)}};
    array.isScattered |= !kernel_.allowsRaces && (isRead || !storeOneValue(*write.ref));
  }

  /// Whether `subscript` is an inner index that passes through `written`'s values.
  bool sweeps(const Access& other, const Polynomial& subscript, const Polynomial& written) const {
    const auto& [lowest, highest] = std::tie(declared_.lowest, declared_.highest);
    if (!lowest || !highest || written != Polynomial(ref(loop_.variable))) return false;
    const long first = *lowest;
    const long last = *highest;
    return std::ranges::any_of(other.loops, [&](const Stmt* inner) {
      const auto from = constantOf(inner->from);
      const auto to = constantOf(inner->to);
      return subscript == Polynomial(ref(inner->variable)) && from && to && *from <= first &&
             first < std::min(*to, last);
    });
  }

  /// How far apart the indices of two iterations are that meet at one element. Absent if none need do so.
  std::optional<long> distanceOf(const Access& write, const Access& other) const {
    if (write.ref->variable != other.ref->variable || write.ref->fields != other.ref->fields ||
        !isCertain(write) || !isCertain(other))
      return std::nullopt;
    std::optional<long> distance;
    for (size_t axis = 0; axis < write.ref->operands.size(); ++axis) {
      const Polynomial written(write.ref->operands[axis]);
      const Polynomial used(other.ref->operands[axis]);
      const auto stride = written.stride(loop_.variable);
      const auto gap = (written - used).constant();
      if (stride == 0 && gap == 0) continue;
      const bool isNeighbour = stride && *stride != 0 && gap && *gap != 0 && *gap % *stride == 0;
      if (distance || (!isNeighbour && !sweeps(other, used, written))) return std::nullopt;
      distance = isNeighbour ? std::abs(*gap / *stride) : constantOf(loop_.step).value_or(1);
    }
    return distance;
  }

  const Kernel& kernel_;
  const Stmt& loop_;
  DeclaredLoop& declared_;
  std::optional<long> span_;  ///< From the lowest index to the highest.
  std::vector<Access> accesses_;
  Variables changed_;
};

}  // namespace

void checkDependences(Kernel& kernel) {
  forEachStmt(kernel.body, [&](const Stmt& loop) {
    const auto declared = std::ranges::find(kernel.nest, loop.variable, &DeclaredLoop::index);
    if (loop.independent && declared != kernel.nest.end()) DependenceCheck(kernel, loop, *declared).run();
  });
}

}  // namespace xmp::ir
