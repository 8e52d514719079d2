// Programs put a function's declarative directives after what needs them, or in an inner block. Their code
// then moves to the first statement that does.
#include "sema/mapping.h"

namespace xmp {
namespace {

using Mentions = std::map<const clang::ValueDecl*, std::vector<Location>>;

/// A pointer's value means the same without its mapping. `isNeeded`: the statement's parent needs that.
void findUses(const Program& program, const clang::Stmt* statement, bool isNeeded, Mentions& uses) {
  if (statement == nullptr) return;
  if (isMarker(statement) && program.directiveOf(llvm::cast<clang::CallExpr>(statement)).isDeclarative())
    return;
  if (const auto* lambda = dyn_cast<clang::LambdaExpr>(statement))
    return findUses(program, lambda->getBody(), false, uses);
  if (isa<clang::UnaryExprOrTypeTraitExpr>(statement)) return;
  if (const auto* expr = dyn_cast<clang::Expr>(statement); expr != nullptr &&
                                                           isa<clang::DeclRefExpr, clang::MemberExpr>(expr) &&
                                                           (isNeeded || expr->getType()->isArrayType()))
    uses[declarationOf(expr)].push_back(at(expr));
  isNeeded = isa<clang::ArraySubscriptExpr>(statement) || isMarker(statement) ||
             identifierOf(calleeOf(statement)) == kDescriptorOf ||
             (isNeeded && isa<clang::CastExpr, clang::ParenExpr, clang::BinaryOperator>(statement));
  for (const clang::Stmt* part : partsOf(statement)) findUses(program, part, isNeeded, uses);
}

}  // namespace

void Mapping::hoistArrays(Reporter& reporter) {
  std::map<const clang::FunctionDecl*, Mentions> usesIn;
  for (DistributedArray& array : arrays_) {
    if (array.scope == nullptr) continue;
    const auto [uses, isNew] = usesIn.try_emplace(array.scope);
    if (isNew) findUses(program_, array.scope->getBody(), false, uses->second);
    const Placed& last = array.completion();
    std::vector<Location> places = uses->second[array.declaration];
    const auto isServed = [&](Location use) {
      return !isBefore(program_.context, use, last.directive.where) &&
             isWithin(program_.context, use, last.block);
    };
    if (llvm::all_of(places, isServed)) continue;

    places.push_back(last.directive.where);
    const auto holdsAll = [&](const clang::Stmt* each) {
      return llvm::all_of(places, [&](Location place) { return isWithin(program_.context, place, each); });
    };
    const clang::CompoundStmt* block = nullptr;
    forEach<clang::CompoundStmt>(array.scope->getBody(), [&](const clang::CompoundStmt* each) {
      block = holdsAll(each) ? each : block;
    });
    const clang::Stmt* target = *llvm::find_if(block->body(), [&](const clang::Stmt* each) {
      return llvm::any_of(places, [&](Location place) { return isWithin(program_.context, place, each); });
    });
    reporter.attempt([&] {
      hoist(*array.alignment, block, target);
      hoist(last, block, target);
      for (const Space* space = array.with; space != nullptr; space = space->nodes)
        for (const Placed* needed : {space->declaration, space->distribution})
          if (needed != nullptr && needed->function == array.scope) hoist(*needed, block, target);
    });
  }
  for (DistributedArray& array : arrays_) {
    const auto [block, target] = hoisted_.lookup(&array.completion());
    array.born = target != nullptr ? at(target) : array.completion().directive.where;
    array.home = target != nullptr ? block : array.completion().block;
  }
}

void Mapping::hoist(const Placed& placed, const clang::Stmt* block, const clang::Stmt* target) {
  const auto [ownBlock, ownPlace] =
      hoisted_.contains(&placed) ? hoisted_[&placed] : std::pair(placed.block, placed.statement);
  if (!isBefore(program_.context, at(target), at(ownPlace)) &&
      isWithin(program_.context, at(target), ownBlock))
    return;
  const auto refuse = [&](Location where, const std::string& why) {
    throw UserError{where, "this directive is needed earlier, or in an outer block, but " + why, at(target),
                    "it is first needed here"};
  };
  if (!isWithin(program_.context, at(ownPlace), block) ||
      isBefore(program_.context, at(ownPlace), at(target)))
    refuse(placed.directive.where, "no one place serves all its uses");
  forEach<clang::DeclRefExpr>(placed.marker, [&](const clang::DeclRefExpr* name) {
    const clang::VarDecl* variable = variableOf(name);
    const auto changesIt = [&](const clang::Stmt* each) {
      return variableOf(assignedBy(each)) == variable && !isBefore(program_.context, at(each), at(target)) &&
             isBefore(program_.context, at(each), placed.directive.where);
    };
    if (variable != nullptr && firstOf(variable) == nullptr && !constantOf(program_.context, name) &&
        (!isBefore(program_.context, at(variable), at(target)) || contains(block, changesIt)))
      refuse(at(name), fmt::format("'{}' does not have its value there", nameOf(variable)));
  });
  hoisted_[&placed] = {block, target};
}

}  // namespace xmp
