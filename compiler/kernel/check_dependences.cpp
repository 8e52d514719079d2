#include <fmt/core.h>

#include <algorithm>

#include "kernel/accesses.h"
#include "kernel/build.h"
#include "kernel/passes.h"
#include "kernel/polynomial.h"

namespace xmp::ir {
namespace {

/// Checks one loop that the user declared independent.
class DependenceCheck {
 public:
  DependenceCheck(const Stmt& loop, std::optional<std::pair<long, long>> range)
      : loop_(loop), range_(range), accesses_(accessesOf(loop.body)), changed_(changedBy(only(loop))) {}

  void run() const {
    for (const Access& write : accesses_) {
      if (!write.written) continue;
      if (!followsIndex(write) && !splitsIndex(write)) checkSharedWrite(write);
      for (const Access& other : accesses_)
        if (collides(write, other))
          throw UserError{write.ref->where,
                          fmt::format("the iterations over '{}' are not independent: one writes an element "
                                      "of '{}' that another {}",
                                      loop_.variable->name, write.ref->variable->name,
                                      other.written ? "writes" : "reads"),
                          other.ref->where, "the other use is here"};
    }
  }

 private:
  bool moves(const Expr& expr) const { return !isStable(expr) || dependsOn(expr, {loop_.variable}); }

  /// Whether a subscript is linear in the index, or sweeps a range of its own in each iteration.
  bool followsIndex(const Access& access) const {
    std::vector<const Variable*> indices{loop_.variable};
    for (const Stmt* inner : access.loops)
      if (moves(inner->from) && moves(inner->to)) indices.push_back(inner->variable);
    return std::ranges::any_of(access.ref->operands, [&](const Expr& subscript) {
      return std::ranges::any_of(indices, [&](const Variable* index) {
        const auto slope = Polynomial(subscript).slope(index);
        return slope && *slope != 0 && !dependsOn(slope->toExpr(), changed_);
      });
    });
  }

  /// Whether the subscripts hold both a quotient and its remainder, as when one index is unflattened.
  bool splitsIndex(const Access& access) const {
    const auto isPart = [&](const Node& node, const char* op) {
      return node.op == op && isStable(node.operands[0]) && moves(node.operands[0]);
    };
    return anyNode(access.ref, [&](const Node& quotient) {
      return isPart(quotient, "/") && anyNode(access.ref, [&](const Node& rest) {
               return isPart(rest, "%") && std::ranges::equal(quotient.operands, rest.operands, same);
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

  bool mayReach(long distance) const {
    constexpr long kLikelyTrips = 16;  // Assumed of a loop whose bounds are not constants.
    const long step = constantOf(loop_.step).value_or(0);
    const long span = range_ ? range_->second - range_->first : kLikelyTrips;
    return step != 0 && distance != 0 && distance % step == 0 && std::abs(distance) <= span;
  }

  void checkSharedWrite(const Access& write) const {
    const Variable& array = *write.ref->variable;
    const bool isRead = reads(loop_.body, &array);
    const bool isFixed =
        std::ranges::none_of(write.ref->operands, [&](const Expr& each) { return moves(each); });
    if (isCertain(write) && isFixed && (!range_ || range_->first < range_->second))
      throw UserError{
          write.ref->where,
          fmt::format(
              "every iteration over '{0}' writes the same elements of '{1}', so they are not independent{2}",
              loop_.variable->name, array.name,
              array.isPointer || array.isDistributed
                  ? ""
                  : "; if it is scratch space or a total, list it in 'private' or 'reduction'")};
    if (isRead)
      throw NotAKernel{write.ref->where, fmt::format("two iterations may update the same element of '{}'; "
                                                     "'device atomic' before an update lets them",
                                                     array.name)};
  }

  /// Whether `subscript` is an inner index that passes through `written`'s values.
  bool sweeps(const Access& other, const Polynomial& subscript, const Polynomial& written) const {
    if (!range_ || written != Polynomial(ref(loop_.variable))) return false;
    return std::ranges::any_of(other.loops, [&](const Stmt* inner) {
      const auto from = constantOf(inner->from);
      const auto to = constantOf(inner->to);
      return subscript == Polynomial(ref(inner->variable)) && from && to && *from <= range_->first &&
             range_->first < std::min(*to, range_->second);
    });
  }

  bool collides(const Access& write, const Access& other) const {
    if (write.ref->variable != other.ref->variable || write.ref->fields != other.ref->fields ||
        !isCertain(write) || !isCertain(other))
      return false;
    int apart = 0;
    for (size_t axis = 0; axis < write.ref->operands.size(); ++axis) {
      const Polynomial written(write.ref->operands[axis]);
      const Polynomial used(other.ref->operands[axis]);
      const auto stride = written.stride(loop_.variable);
      const auto gap = (written - used).constant();
      if (stride == 0 && gap == 0) continue;
      const bool isNeighbour =
          stride && *stride != 0 && gap && *gap % *stride == 0 && mayReach(*gap / *stride);
      if (!isNeighbour && !sweeps(other, used, written)) return false;
      ++apart;
    }
    return apart == 1;
  }

  const Stmt& loop_;
  std::optional<std::pair<long, long>> range_;
  std::vector<Access> accesses_;
  Variables changed_;
};

}  // namespace

void checkDependences(Kernel& kernel) {
  forEachStmt(kernel.body, [&](const Stmt& loop) {
    if (loop.independent)
      DependenceCheck(loop, &loop == kernel.body.data() ? kernel.constantRange : std::nullopt).run();
  });
}

}  // namespace xmp::ir
