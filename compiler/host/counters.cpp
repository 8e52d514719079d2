#include "host/counters.h"

#include "frontend/standard_types.h"

namespace xmp {
namespace {

std::string integerName(const clang::ASTContext& context, clang::QualType type) {
  return context
      .getIntTypeForBitwidth(context.getTypeSize(type), type->isSignedIntegerOrEnumerationType() ? 1 : 0)
      .getAsString();
}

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

CountText countText(Unit& unit, const NestLoop& loop) {
  const clang::QualType compared = loop.bound->getType();
  const std::string conversion = "(unsigned long)(" + integerName(unit.context, compared) + ")";
  const std::string start =
      "(" + integerName(unit.context, loop.index->getType()) + ")" + unit.source.textOf(loop.from);
  const std::string step = loop.constantStep
                               ? std::to_string(*loop.constantStep)
                               : (loop.subtractsStep ? "-(long)" : "(long)") + unit.source.textOf(loop.step);
  return {
      "(unsigned long)" + start, step,
      fmt::format("xmp_rt_count({0}{1}, {0}{2}, {3}, {4:d}, {5:d})", conversion, start,
                  unit.source.textOf(loop.bound), step, loop.inclusive, compared->isUnsignedIntegerType())};
}

bool Counters::hasHostBounds(const NestLoop& loop) const {
  if (loop.statement == nest_.front().statement) return true;
  const auto isIterations = [&](const clang::VarDecl* variable) {
    const auto names = [&](const Item& item) { return variableOf(placed_[item.object]) == variable; };
    return unit_.isWithin(at(variable), placed_.body) || storesTo(variable) > 0 ||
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
std::optional<std::string> Counters::searchText(const clang::Stmt* code, const clang::VarDecl* counter) {
  if (!sets(code, counter)) return jumpsOut(code, true, true) ? std::nullopt : std::optional("");
  if (const auto* block = dyn_cast<clang::CompoundStmt>(code)) {
    std::string text;
    for (const clang::Stmt* each : llvm::reverse(block->body())) {
      const std::optional<std::string> part = searchText(each, counter);
      if (!part) return std::nullopt;
      text += *part;
    }
    return text;
  }
  const auto* statement = dyn_cast<clang::ForStmt>(code);
  const std::optional<NestLoop> loop =
      statement != nullptr ? countedLoopOf(unit_.context, statement) : std::nullopt;
  if (!loop || !hasHostBounds(*loop)) return std::nullopt;
  const CountText counted = countText(unit_, *loop);
  const auto indexAfter = [&](const std::string& trips) {
    return fmt::format("({})({} + (unsigned long)({} * {}))",
                       integerName(unit_.context, loop->index->getType()), counted.from, trips, counted.step);
  };
  if (loop->index == counter) {
    if (jumpsOut(statement->getBody(), true, false)) return std::nullopt;
    if (std::ranges::count(nest_, statement, &NestLoop::statement) == 0) storesFound_ += 2;
    return fmt::format(" if (!xmp__found) xmp__found = 1, {} = {};", unit_.spelling(counter),
                       indexAfter(counted.count));
  }
  open_.push_back(loop->index);
  const std::optional<std::string> inner = searchText(statement->getBody(), counter);
  open_.pop_back();
  if (!inner) return std::nullopt;
  const std::string left = fmt::format("xmp__left{}", open_.size());
  return fmt::format(
      " {{ long {0} = {1}; while (!xmp__found && {0}-- > 0) {{ const {2} {0}_at = {3}, {4} "
      "__attribute__((unused)) = {0}_at;{5} }} }}",
      left, counted.count, integerName(unit_.context, loop->index->getType()), indexAfter(left),
      nameOf(loop->index), *inner);
}

std::optional<std::string> Counters::lastValueText(const clang::VarDecl* counter) {
  storesFound_ = 0;
  const std::optional<std::string> search = searchText(nest_.front().statement, counter);
  if (!search || search->empty() || storesFound_ != storesTo(counter)) return std::nullopt;
  return "\n  { int xmp__found = 0;" + *search + " }";
}

}  // namespace xmp
