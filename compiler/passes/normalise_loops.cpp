#include <algorithm>
#include <utility>

#include "ir/accesses.h"
#include "ir/build.h"
#include "passes/passes.h"

namespace xmp::ir {
namespace {

constexpr Type kU64{Scalar::U64};

class LoopNormaliser {
 public:
  explicit LoopNormaliser(Kernel& kernel) : kernel_(kernel) {}

  void run() {
    Stmt& outermost = kernel_.body.front();
    const DeclaredLoop& declared = kernel_.nest.front();
    if (kernel_.base != nullptr && !(declared.lowest && declared.highest) && !isInSubscript(outermost)) {
      countFrom(outermost, ref(kernel_.base), false);
    } else {
      if (kernel_.base != nullptr) kernel_.base->role = Role::Local;
      if (declared.lowest >= 0 || !outermost.variable->type.isSigned()) natural_.insert(outermost.variable);
    }
    visit(outermost.body);
  }

 private:
  /// Whether a value is far from the limits of 64 bits. An index that has been visited is.
  static bool isModest(const Expr& expr) {
    const auto known = constantOf(expr);
    if (known) return -XMP_RT_FAR < *known && *known < XMP_RT_FAR;
    if (expr->type.isInteger() && expr->type.bytes() < 8) return true;
    if (expr->kind == Kind::Ref) return expr->variable->role == Role::Index;
    const bool isPlain = expr->kind == Kind::Cast || expr->kind == Kind::Intrinsic ||
                         expr->is(Op::Add, Op::Sub, Op::Neg, Op::Mul);
    return isPlain && expr->type.isInteger() && std::ranges::all_of(expr->operands, isModest);
  }

  /// Modest, and not negative.
  bool isNatural(const Expr& expr) const {
    if (!isModest(expr)) return false;
    if (const auto known = constantOf(expr)) return *known >= 0;
    if (natural_.contains(expr->variable) || (!expr->type.isSigned() && expr->type.bytes() < 8)) return true;
    const bool keepsSign = expr->kind == Kind::Cast ? expr->type.bytes() >= expr->operands[0]->type.bytes()
                                                    : expr->op == Op::Add || expr->op == Op::Mul;
    return keepsSign &&
           std::ranges::all_of(expr->operands, [&](const Expr& each) { return isNatural(each); });
  }

  /// Whether a subscript can be valid only while an index is modest.
  static bool bounds(const Expr& subscript, const Variable* index) {
    const auto& operands = subscript->operands;
    const auto grows = [&](const Expr& each) { return bounds(each, index); };
    if (subscript->kind == Kind::Ref) return subscript->variable == index;
    if (subscript->kind == Kind::Cast)
      return subscript->type.bytes() >= index->type.bytes() && grows(operands[0]);
    if (subscript->op == Op::Div || subscript->op == Op::Shl) return grows(operands[0]);
    if (subscript->op == Op::Sub) return grows(operands[0]) && isModest(operands[1]);
    const auto cancels = [](const Expr& each) { return constantOf(each) && !isModest(each); };
    return (subscript->op == Op::Add || subscript->op == Op::Mul) && std::ranges::any_of(operands, grows) &&
           std::ranges::none_of(operands, cancels);
  }

  static bool isBoundedBy(const Expr& reference, const Stmt& loop) {
    return reference->kind == Kind::Ref && std::ranges::any_of(reference->operands, [&](const Expr& each) {
             return bounds(each, loop.variable);
           });
  }

  static bool isInSubscript(const Stmt& loop) {
    bool found = false;
    forEachNode(loop.body, [&](const Expr& each) { found |= isBoundedBy(each, loop); });
    return found;
  }

  static bool isAlwaysInSubscript(const Stmt& loop) {
    return std::ranges::any_of(accessesOf(loop.body), [&](const Access& each) {
      return !each.conditional && isBoundedBy(each.ref, loop);
    });
  }

  /// Gives a loop an index that counts the distance from `start`.
  void countFrom(Stmt& loop, const Expr& start, bool descends) {
    const Variable* own = loop.variable;
    loop.variable = kernel_.add({own->name, kIndex, Role::Index});
    const Type type = own->type.isSigned() && !loop.isUnsigned ? kIndex : kU64;
    rewrite(loop.body, substituting({{own, binary(descends ? Op::Sub : Op::Add, cast(type, start),
                                                  cast(type, ref(loop.variable)))}}));
    for (Variable& array : kernel_.variables)
      if (array.writtenLastOver.contains(own)) array.writtenLastOver.insert(loop.variable);
  }

  void countFromZero(Stmt& loop) {
    const Type compared = loop.isUnsigned ? kU64 : kIndex;
    const auto [low, high] = loop.descending ? std::pair(loop.to, loop.from) : std::pair(loop.from, loop.to);
    const Expr runs = binary(Op::Lt, cast(compared, low), cast(compared, high));
    countFrom(loop, loop.from, loop.descending);
    loop.from = index(0);
    loop.to =
        select(runs, asLimit(cast(kIndex, binary(Op::Sub, cast(kU64, high), cast(kU64, low)))), index(0));
    if (loop.descending) loop.step = index(0) - loop.step;
    loop.descending = false;
  }

  /// The loop runs from a natural start, or not at all.
  void limit(Stmt& loop) const {
    // Without an exit, a loop that ascends to 2^63 would not end.
    if (!isNatural(loop.to) && (loop.descending || isInvariant(loop.to) || escapes(loop.body)))
      loop.to = asLimit(loop.to);
    if (loop.descending || isNatural(loop.from)) return;
    if (loop.variable->type.bytes() == 8) {
      loop.from = asLimit(loop.from);
      return;
    }
    const Expr wraps = less(loop.from, index(0));
    loop.to = select(wraps, index(0), loop.to);
    loop.from = select(wraps, index(0), loop.from);
  }

  void normalise(Stmt& loop) {
    if (loop.isUnsigned) {
      isNatural(loop.from) || isAlwaysInSubscript(loop) ? limit(loop) : countFromZero(loop);
    } else if (loop.variable->type.bytes() == 8 && !isModest(loop.from) && !isInSubscript(loop)) {
      countFromZero(loop);
    }
    if (std::exchange(loop.isUnsigned, false) || isNatural(loop.descending ? loop.to + index(1) : loop.from))
      natural_.insert(loop.variable);
  }

  void visit(Block& block) {
    for (Stmt& each : block) {
      if (each.kind == Stmt::Kind::For) normalise(each);
      visit(each.body);
      visit(each.otherwise);
    }
  }

  Kernel& kernel_;
  Variables natural_;
};

}  // namespace

void normaliseLoops(Kernel& kernel) { LoopNormaliser(kernel).run(); }

}  // namespace xmp::ir
