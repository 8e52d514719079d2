#include <llvm/Support/SaveAndRestore.h>
#include "lower/body/body.h"
#include "sema/spawns.h"

namespace xmp {
namespace {

using ir::Op;

/// What a label or a case stands before. Null for any other statement.
const clang::Stmt* labelled(const clang::Stmt* statement) {
  if (const auto* label = dyn_cast<clang::LabelStmt>(statement)) return label->getSubStmt();
  const auto* choice = dyn_cast<clang::SwitchCase>(statement);
  return choice != nullptr ? choice->getSubStmt() : nullptr;
}

/// Ends a scope around all of `block`. Its declarations stay visible.
void closeScope(ir::Block& block, int label) {
  ir::Block inside;
  for (ir::Stmt& each : std::exchange(block, {}))
    (each.kind == ir::Stmt::Kind::Declare ? block : inside).push_back(std::move(each));
  block.push_back(ir::scope(label, std::move(inside)));
}

}  // namespace

void BodyLowering::statement(const clang::Stmt* each) {
  if (each == nullptr || isa<clang::NullStmt>(each)) return;
  builder_.current = at(each);
  // Some analyses take twice as long for each further loop.
  constexpr int kMostLoops = 16;
  constexpr int kMostStatements = 512;
  const llvm::SaveAndRestore loops(openLoops_, openLoops_ + (isLoop(each) ? 1 : 0));
  const llvm::SaveAndRestore statements(openStatements_, openStatements_ + 1);
  if (openLoops_ > kMostLoops || openStatements_ > kMostStatements)
    throw NotAKernel{at(each), fmt::format("its body nests more than {} loops or {} statements", kMostLoops,
                                           kMostStatements)};
  if (const Placed* placed = program_.placedAt(each)) {
    if (placed->directive.kind == Directive::Kind::Atomic) return atomic(placed->body);
    if (placed->directive.kind == Directive::Kind::Spawn)
      return spawn(targetOf(spawnedCall(*placed)), spawnedCall(*placed), false);
    if (builder_.calls.empty()) throw unsupported(at(each), "a directive inside a device loop");
    throw NotAKernel{at(each), "a function that it calls holds a directive"};
  }
  if (const auto* expr = dyn_cast<clang::Expr>(each)) return discard(expr);
  if (const auto* block = dyn_cast<clang::CompoundStmt>(each))
    return sequence({block->body_begin(), block->body_end()}, [] {});
  if (const auto* attributed = dyn_cast<clang::AttributedStmt>(each))
    return statement(attributed->getSubStmt());
  if (const auto* choice = dyn_cast<clang::SwitchStmt>(each)) return switchStatement(choice);
  if (const auto* repeat = dyn_cast<clang::WhileStmt>(each))
    return loop(each, nullptr, repeat->getCond(), nullptr, repeat->getBody());
  if (const auto* repeat = dyn_cast<clang::CXXForRangeStmt>(each)) {
    for (const clang::Stmt* part : std::initializer_list<const clang::Stmt*>{
             repeat->getInit(), repeat->getRangeStmt(), repeat->getBeginStmt(), repeat->getEndStmt()})
      statement(part);
    return loop(each, nullptr, repeat->getCond(), repeat->getInc(), repeat->getBody(),
                repeat->getLoopVarStmt());
  }
  if (const auto* repeat = dyn_cast<clang::DoStmt>(each))
    return loop(each, nullptr, repeat->getCond(), nullptr, repeat->getBody());
  if (const auto* jump = dyn_cast<clang::GotoStmt>(each))
    return jumpTo(jump->getLabel()->getStmt(), at(each));
  if (const auto* exit = dyn_cast<clang::ReturnStmt>(each)) return returnFrom(exit);
  if (isa<clang::BreakStmt>(each)) return builder_.add(ir::exitScope(breakLabel_));
  if (isa<clang::ContinueStmt>(each)) return builder_.add(ir::exitScope(continueLabel_));
  if (const auto* repeat = dyn_cast<clang::ForStmt>(each)) {
    if (std::optional<ir::Stmt> listed = nestLoop(repeat)) return builder_.add(std::move(*listed));
    return loop(each, repeat->getInit(), repeat->getCond(), repeat->getInc(), repeat->getBody());
  }
  if (const auto* declarations = dyn_cast<clang::DeclStmt>(each)) {
    for (const clang::Decl* declared : declarations->decls())
      if (const auto* variable = dyn_cast<clang::VarDecl>(declared)) declaration(variable, each);
    return;
  }
  const auto* branch = dyn_cast<clang::IfStmt>(each);
  if (branch == nullptr) throw NotAKernel{at(each), "a kernel cannot hold this statement"};
  statement(branch->getInit());
  statement(branch->getConditionVariableDeclStmt());
  if (branch->isConsteval())
    return statement(branch->isNegatedConsteval() ? branch->getThen() : branch->getElse());
  const ir::Expr test = condition(branch->getCond());
  if (const auto known = ir::constantOf(test))
    return statement(*known != 0 ? branch->getThen() : branch->getElse());
  ir::Block yes = builder_.blockOf([&] { statement(branch->getThen()); });
  ir::Block no = builder_.blockOf([&] { statement(branch->getElse()); });
  builder_.add(ir::ifThen(test, std::move(yes), std::move(no)));
}

void BodyLowering::declaration(const clang::VarDecl* variable, const clang::Stmt* whole) {
  if (!variable->hasLocalStorage() && bindStatic(variable, whole)) return;
  std::vector<std::function<void()>> bindings;
  bindVariable(variable, variable->getInit(), bindings);
  bindings.front()();
  if (const auto* parts = dyn_cast<clang::DecompositionDecl>(variable))
    for (const clang::BindingDecl* part : parts->bindings())
      if (part->getHoldingVar() != nullptr) declaration(part->getHoldingVar(), whole);
}

/// Each label ends a scope that starts with the sequence, so a jump forward to it is an Exit.
/// `dispatch` comes first, and may make such jumps.
void BodyLowering::sequence(const std::vector<const clang::Stmt*>& statements,
                            const std::function<void()>& dispatch) {
  for (const clang::Stmt* each : statements)
    for (; labelled(each) != nullptr; each = labelled(each)) labels_[each] = ++kernel_.labels;
  ir::append(*builder_.out, builder_.blockOf([&] {
    dispatch();
    for (const clang::Stmt* each : statements) {
      for (; labelled(each) != nullptr; each = labelled(each))
        closeScope(*builder_.out, labels_.extract(each).mapped());
      statement(each);
    }
  }));
}

void BodyLowering::jumpTo(const clang::Stmt* target, Location where) {
  if (!labels_.contains(target)) throw NotAKernel{where, "it jumps backward, or into a block"};
  builder_.add(ir::exitScope(labels_[target]));
}

ir::Block BodyLowering::loopBody(const clang::Stmt* body, int breakLabel) {
  const int label = ++kernel_.labels;
  const int outerBreak = std::exchange(breakLabel_, breakLabel);
  const int outerContinue = std::exchange(continueLabel_, label);
  ir::Block block{ir::scope(label, builder_.blockOf([&] { statement(body); }))};
  breakLabel_ = outerBreak;
  continueLabel_ = outerContinue;
  return block;
}

void BodyLowering::loop(const clang::Stmt* whole, const clang::Stmt* init, const clang::Expr* test,
                        const clang::Expr* step, const clang::Stmt* body, const clang::Stmt* element) {
  if (llvm::any_of(whole->children(), [&](const clang::Stmt* part) {
        return part != init && part != body && element == nullptr &&
               llvm::isa_and_nonnull<clang::DeclStmt>(part);
      }))
    throw NotAKernel{at(whole), "a kernel cannot hold a declaration in a loop's condition"};
  const int label = ++kernel_.labels;
  ir::Expr goesOn = ir::constant(ir::kTruth, 1);
  const auto testInBody = [&] {
    builder_.add(ir::ifThen(ir::unary(Op::Not, std::exchange(goesOn, ir::constant(ir::kTruth, 1))),
                            {ir::exitScope(label)}));
  };
  ir::Block all = builder_.blockOf([&] { statement(init); });
  ir::Block turn = builder_.blockOf([&] {
    const bool testsLast = isa<clang::DoStmt>(whole);
    if (test != nullptr && !testsLast) goesOn = condition(test);
    if (!builder_.out->empty()) testInBody();
    statement(element);
    ir::append(*builder_.out, loopBody(body, label));
    if (step != nullptr) discard(step);
    if (testsLast) goesOn = condition(test);
    if (testsLast && ir::constantOf(goesOn) != 0) testInBody();
  });
  if (isa<clang::DoStmt>(whole) && ir::constantOf(goesOn) == 0) {
    ir::append(all, std::move(turn));
  } else {
    all.push_back(ir::whileLoop(goesOn, std::move(turn)));
    all.back().where = at(whole);
  }
  builder_.add(ir::scope(label, std::move(all)));
}

void BodyLowering::switchStatement(const clang::SwitchStmt* choice) {
  statement(choice->getInit());
  statement(choice->getConditionVariableDeclStmt());
  const ir::Expr chosen = builder_.keep(value(choice->getCond()));
  const int label = ++kernel_.labels;
  const auto dispatch = [&] {
    const clang::SwitchCase* fallback = nullptr;
    for (const clang::SwitchCase* each = choice->getSwitchCaseList(); each != nullptr;
         each = each->getNextSwitchCase()) {
      const auto* exact = dyn_cast<clang::CaseStmt>(each);
      if (exact == nullptr) {
        fallback = each;
        continue;
      }
      const auto compare = [&](ir::Op op, const clang::Expr* with) {
        return ir::binary(op, chosen, ir::cast(chosen->type, value(with)));
      };
      const ir::Expr matches =
          exact->caseStmtIsGNURange()
              ? ir::binary(Op::And, compare(Op::Ge, exact->getLHS()), compare(Op::Le, exact->getRHS()))
              : compare(Op::Eq, exact->getLHS());
      builder_.add(ir::ifThen(matches, builder_.blockOf([&] { jumpTo(each, at(each)); })));
    }
    if (fallback != nullptr) return jumpTo(fallback, at(fallback));
    builder_.add(ir::exitScope(label));
  };
  std::vector<const clang::Stmt*> statements{choice->getBody()};
  if (const auto* block = dyn_cast<clang::CompoundStmt>(choice->getBody()))
    statements.assign(block->body_begin(), block->body_end());
  const int outerBreak = std::exchange(breakLabel_, label);
  builder_.add(ir::scope(label, builder_.blockOf([&] { sequence(statements, dispatch); })));
  breakLabel_ = outerBreak;
}

}  // namespace xmp
