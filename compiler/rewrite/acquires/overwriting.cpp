#include "rewrite/acquires/overwriting.h"

#include "analysis/library_calls.h"
#include "sema/nest.h"

namespace xmp {
namespace {

std::vector<const clang::Stmt*> statementsOf(const clang::Stmt* body) {
  const auto* block = dyn_cast<clang::CompoundStmt>(body);
  return block != nullptr ? std::vector<const clang::Stmt*>(block->body_begin(), block->body_end())
                          : std::vector{body};
}

bool mayStopEarly(const clang::Stmt* each) {
  return isa<clang::BreakStmt, clang::ContinueStmt, clang::ReturnStmt, clang::GotoStmt,
             clang::IndirectGotoStmt, clang::LabelStmt>(each) ||
         (calleeOf(each) != nullptr && calleeOf(each)->isNoReturn());
}

/// Whether the loops' indices are an element's subscripts, and all but the first span their dimensions.
bool fills(const clang::ASTContext& context, const std::vector<NestLoop>& nest, const clang::Expr* lvalue) {
  const Subscripted use(lvalue);
  const clang::VarDecl* variable = variableOf(use.base);
  if (variable == nullptr || use.subscripts.size() != nest.size()) return false;
  const clang::QualType type = variable->getType();
  const auto extents =
      extentsOf(context, type->isPointerType() ? type->getPointeeType()
                                               : context.getAsArrayType(type)->getElementType());
  for (size_t axis = 0; axis < nest.size(); ++axis) {
    const NestLoop& loop = nest[axis];
    const auto bound = constantOf(context, loop.bound);
    const bool spans = axis == 0 || (axis <= extents.size() && bound && constantOf(context, loop.from) == 0 &&
                                     *bound + (loop.inclusive ? 1 : 0) == extents[axis - 1]);
    if (variableOf(use.subscripts[axis]) != loop.index || !spans) return false;
  }
  return true;
}

void findInLoop(const clang::ASTContext& context, std::vector<NestLoop> nest, const clang::Stmt* statement,
                std::set<const clang::Expr*>& found) {
  if (const auto* loop = dyn_cast<clang::ForStmt>(statement)) {
    const std::optional<NestLoop> counted = countedLoopOf(context, loop);
    if (!counted || counted->constantStep != 1) return;
    nest.push_back(*counted);
    for (const clang::Stmt* each : statementsOf(loop->getBody())) findInLoop(context, nest, each, found);
    return;
  }
  for (const auto* assignment = dyn_cast<clang::BinaryOperator>(statement);
       assignment != nullptr && assignment->getOpcode() == clang::BO_Assign;
       assignment = dyn_cast<clang::BinaryOperator>(assignment->getRHS()->IgnoreParenImpCasts())) {
    const clang::VarDecl* base = variableOf(Subscripted(assignment->getLHS()).base);
    if (base != nullptr && (base->getType()->isPointerType() || base->getType()->isArrayType()) &&
        fills(context, nest, assignment->getLHS()))
      found.insert(assignment->getLHS());
  }
}

}  // namespace

std::set<const clang::Expr*> certainWritesOf(const clang::ASTContext& context, Locator& locator,
                                             const clang::Stmt* statement) {
  std::set<const clang::Expr*> found;
  if (contains(statement, mayStopEarly)) return found;
  if (const auto* loop = dyn_cast<clang::ForStmt>(statement)) {
    const std::optional<NestLoop> outer = countedLoopOf(context, loop);
    if (outer && locator.magnitude(outer->from).isSingle() && locator.magnitude(outer->bound).isSingle())
      findInLoop(context, {}, loop, found);
  } else if (const auto* call = dyn_cast<clang::CallExpr>(statement);
             call != nullptr && libraryCallOf(context, call)) {
    const std::string name = nameOf(calleeOf(call));
    if ((name == "memset" || name == "memcpy" || name == "memmove") &&
        locator.pointer(call->getArg(0)).offsets.isSingle() && locator.magnitude(call->getArg(2)).isSingle())
      found.insert(call->getArg(0));
  }
  return found;
}

}  // namespace xmp
