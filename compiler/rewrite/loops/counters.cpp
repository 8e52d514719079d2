#include "rewrite/loops/counters.h"

#include "frontend/standard_types.h"

namespace xmp {
namespace {

using namespace host;

/// Whether control can leave a statement other than at its end.
bool jumpsOut(const clang::Stmt* statement, bool byBreak, bool byContinue) {
  if (statement == nullptr) return false;
  if (isa<clang::GotoStmt>(statement) || (byBreak && isa<clang::BreakStmt>(statement)) ||
      (byContinue && isa<clang::ContinueStmt>(statement)))
    return true;
  return llvm::any_of(partsOf(statement), [&](const clang::Stmt* part) {
    return jumpsOut(part, byBreak && !isLoop(statement) && !isa<clang::SwitchStmt>(statement),
                    byContinue && !isLoop(statement));
  });
}

bool sets(const clang::Stmt* code, const clang::VarDecl* variable) {
  return contains(code, [&](const clang::Stmt* each) { return variableOf(assignedBy(each)) == variable; });
}

}  // namespace

Count countOf(const clang::ASTContext& context, const NestLoop& loop) {
  const clang::QualType type = loop.bound->getType();
  const auto compared = [&](const Code& value) {
    return as<unsigned long>(cast(integerType(context, type), value));
  };
  const Code start = cast(integerType(context, loop.index->getType()), written(loop.from));
  Long step = loop.constantStep ? *loop.constantStep : as<long>(written(loop.step));
  if (!loop.constantStep && loop.subtractsStep) step = Long(prefix("-", step));
  if (loop.mayWrap) {
    const Code bound = compared(written(loop.bound));
    const Code distance = loop.descending ? binary(ir::Op::Sub, compared(start), bound)
                                          : binary(ir::Op::Sub, bound, compared(start));
    const clang::QualType modular =
        context.getIntTypeForBitwidth(context.getTypeSize(loop.index->getType()), 0);
    return {as<unsigned long>(start), step, as<long>(cast(integerType(context, modular), distance))};
  }
  return {as<unsigned long>(start), step,
          RT(xmp_rt_count)(compared(start), compared(written(loop.bound)), step, loop.inclusive,
                           type->isUnsignedIntegerType())};
}

Int isUnwrapped(const Placed& placed, const NestLoop& loop) {
  if (!loop.mayWrap || loop.endsAfterZero) return {};
  const Code compared = integerType(placed.context, loop.bound->getType());
  const Code start = cast(integerType(placed.context, loop.index->getType()), written(loop.from));
  return test(
      ir::Op::Or,
      test(loop.descending ? ir::Op::Ge : ir::Op::Le, cast(compared, start),
           cast(compared, written(loop.bound))),
      RT(xmp_rt_fall_back)(siteOf(placed), 0,
                           literal(fmt::format("its index, '{}', wraps around", nameOf(loop.index)))));
}

bool Counters::hasHostBounds(const NestLoop& loop) const {
  if (loop.statement == nest_.front().statement) return true;
  const auto isIterations = [&](const clang::VarDecl* variable) {
    const auto names = [&](const Item& item) { return variableOf(placed_[item.object]) == variable; };
    return isWithin(placed_.context, at(variable), placed_.body) || storesTo(variable) > 0 ||
           std::ranges::count(nest_, variable, &NestLoop::index) > 0 ||
           llvm::any_of(placed_.directive.privates, names) ||
           llvm::any_of(placed_.directive.firstPrivates, names);
  };
  const auto needsKernel = [&](const clang::Stmt* each) {
    const auto* unary = dyn_cast<clang::UnaryOperator>(each);
    const auto call = containerCallOf(each);
    const clang::VarDecl* variable = isa<clang::DeclRefExpr>(each) ? variableOf(each) : nullptr;
    if (variable != nullptr) return !llvm::is_contained(open_, variable) && isIterations(variable);
    return isa<clang::ArraySubscriptExpr, clang::StmtExpr>(each) ||
           (unary != nullptr && !unary->isArithmeticOp()) ||
           (isa<clang::CallExpr>(each) && (!call || call->kind != ContainerCall::Kind::Size));
  };
  return llvm::none_of(std::array{loop.from, loop.bound, loop.step},
                       [&](const clang::Expr* part) { return contains(part, needsKernel); });
}

/// Goes through the statements and the iterations backward, until one starts a loop over the counter.
std::optional<Code> Counters::searchOf(const clang::Stmt* code, const clang::VarDecl* counter) {
  if (!sets(code, counter)) return jumpsOut(code, true, true) ? std::nullopt : std::optional(Code());
  if (const auto* braced = dyn_cast<clang::CompoundStmt>(code)) {
    Codes parts;
    for (const clang::Stmt* each : llvm::reverse(braced->body())) {
      const std::optional<Code> part = searchOf(each, counter);
      if (!part) return std::nullopt;
      parts.push_back(*part);
    }
    return sequence(parts);
  }
  const auto* statement = dyn_cast<clang::ForStmt>(code);
  const std::optional<NestLoop> loop =
      statement != nullptr ? countedLoopOf(placed_.context, statement) : std::nullopt;
  if (!loop || !hasHostBounds(*loop)) return std::nullopt;
  const Count count = countOf(placed_.context, *loop);
  const Code type = integerType(placed_.context, loop->index->getType());
  const auto indexAfter = [&](const Long& trips) {
    return cast(type, count.from + as<unsigned long>(trips * count.step));
  };
  const Code found = own("found");
  if (loop->index == counter) {
    if (jumpsOut(statement->getBody(), true, false)) return std::nullopt;
    if (std::ranges::count(nest_, statement, &NestLoop::statement) == 0) storesFound_ += 2;
    return ifThen(prefix("!", found),
                  block({assign(found, Int(1)), assign(spellingOf(counter), indexAfter(count.trips))}));
  }
  open_.push_back(loop->index);
  const std::optional<Code> inner = searchOf(statement->getBody(), counter);
  open_.pop_back();
  if (!inner) return std::nullopt;
  // The index's first value may use an outer variable of the same name.
  const Long left = own<long>(fmt::format("left{}", open_.size()));
  const Code value = own(fmt::format("value{}", open_.size()));
  return block({declare(left, count.trips),
                whileLoop(all({prefix("!", found), test(ir::Op::Ge, prefix("--", left), Long(0))}),
                          block({declare(type, value, indexAfter(left), kConstant),
                                 declare(type, word(nameOf(loop->index)), value,
                                         {.isConst = true, .mayBeUnused = true}),
                                 *inner}))});
}

std::optional<Code> Counters::lastValueOf(const clang::VarDecl* counter) {
  storesFound_ = 0;
  const std::optional<Code> search = searchOf(nest_.front().statement, counter);
  if (!search || !*search || storesFound_ != storesTo(counter)) return std::nullopt;
  return block({declare(own<int>("found"), 0), *search});
}

}  // namespace xmp
