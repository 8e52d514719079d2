#include "schedule/work.h"

#include "ir/build.h"
#include "schedule/cost.h"

namespace xmp::ir {
namespace {

constexpr Type kReal{Scalar::F64};

class WorkFormula {
 public:
  explicit WorkFormula(const Variable* shared) : shared_(shared) {}

  /// An inner loop's iterations all count as its middle one.
  Expr of(const Block& block) {
    double fixed = 1;
    Expr sum;
    const auto add = [&](const Expr& term) { sum = sum ? binary(Op::Add, sum, term) : term; };
    for (const Stmt& each : block) {
      if (each.isRare()) continue;
      if (!hasLoop(only(each))) {
        fixed += estimateCost(only(each));
        continue;
      }
      const Expr times = each.variable == shared_ ? real(kReal, 1) : timesOf(each);
      add(binary(Op::Mul, times, of(each.body)));
      if (!each.otherwise.empty()) add(of(each.otherwise));
    }
    add(real(kReal, fixed));
    return sum;
  }

 private:
  bool isKnown(const Expr& bound) const {
    constexpr int kMostNodes = 64;
    int nodes = 0;
    return !anyNode(bound, [&](const Node& node) {
      if (++nodes > kMostNodes) return true;
      if (node.is(Op::Div, Op::Rem)) return constantOf(node.operands[1]).value_or(0) <= 0;
      return node.kind == Kind::Ref && node.variable != shared_ &&
             (node.variable->role != Role::Value || !node.operands.empty());
    });
  }

  Expr timesOf(const Stmt& each) {
    if (each.kind != Stmt::Kind::For) return real(kReal, expectedTripsOf(each));
    const Expr from = rewrite(each.from, substituting(middles_));
    const Expr to = rewrite(each.to, substituting(middles_));
    const long step = std::abs(constantOf(each.step).value_or(0));
    if (!isKnown(from) || !isKnown(to) || step == 0 || escapes(each.body))
      return real(kReal, expectedTripsOf(each));
    middles_[each.variable] = from + binary(Op::Div, to - from, index(2));
    const Expr length = most(each.descending ? from - to : to - from, index(0));
    return cast(kReal, binary(Op::Div, length + index(step - 1), index(step)));
  }

  const Variable* shared_;
  std::map<const Variable*, Expr> middles_;
};

}  // namespace

Expr workFormulaOf(const Kernel& kernel) {
  if (kernel.steals()) return nullptr;
  const Expr formula = WorkFormula(kernel.sharedIndex()).of(kernel.body);
  return anyNode(formula, [](const Node& node) { return node.kind == Kind::Ref; }) ? formula : nullptr;
}

}  // namespace xmp::ir
