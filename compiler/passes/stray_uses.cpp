#include "passes/stray_uses.h"

#include <algorithm>
#include <utility>

#include "ir/build.h"
#include "ir/walk.h"

namespace xmp::ir {
namespace {

class StrayReports {
 public:
  StrayReports(Kernel& kernel, const StrayTests& tests)
      : kernel_(kernel),
        tests_(tests),
        stray_(kernel.add({.name = "stray", .type = kInt, .role = Role::Reduction, .op = XMP_RT_MAX})) {}

  void insertInto(Block& block) {
    for (Stmt& statement : std::exchange(block, {})) {
      Block reports;
      for (const Expr* expr : statement.expressions()) collect(*expr, reports);
      if (statement.kind == Stmt::Kind::While) append(statement.body, reports);
      append(block, std::move(reports));
      block.push_back(std::move(statement));
    }
  }

 private:
  void collect(const Expr& expr, Block& out) {
    if (!expr) return;

    for (size_t at = 0; at < expr->operands.size(); ++at) {
      Block inner;
      collect(expr->operands[at], expr->isLazy() && at > 0 ? inner : out);
      const Expr& condition = expr->operands[0];
      if (!inner.empty())
        out.push_back(
            ifThen(at == 1 && expr->op != Op::Or ? condition : unary(Op::Not, condition), std::move(inner)));
    }
    const auto test = tests_.find(expr);
    if (test == tests_.end()) return;
    const Stmt report = assign(
        ref(stray_), select(test->second.strays,
                            numberOf({expr->variable, expr->where, test->second.isOffset}), ref(stray_)));
    if (std::ranges::none_of(out, [&](const Stmt& each) { return same(each.value, report.value); }))
      out.push_back(report);
  }

  Expr numberOf(const GuardedUse& use) {
    auto& uses = kernel_.guardedUses;
    if (std::ranges::count(uses, use) == 0) uses.push_back(use);
    return constant(kInt, std::ranges::find(uses, use) - uses.begin() + 1);
  }

  Kernel& kernel_;
  const StrayTests& tests_;
  Variable* stray_;
};

}  // namespace

void reportStrayUses(Kernel& kernel, const StrayTests& tests) {
  if (tests.empty()) return;
  StrayReports reports(kernel, tests);
  forEachBlock(kernel.body, [&](Block& block) { reports.insertInto(block); });
}

}  // namespace xmp::ir
