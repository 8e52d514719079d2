#include "rewrite/loops/host_extremes.h"

#include "host/values.h"
#include "sema/update.h"

namespace xmp {
namespace {

using namespace host;

/// Adds the statements that take a NaN. False if the code may also do anything else with one.
bool findForgetful(const clang::ASTContext& context, const clang::Stmt* code, const clang::VarDecl* variable,
                   xmp_rt_operator op, std::vector<const clang::Stmt*>& found) {
  if (code == nullptr || !mentions(code, variable)) return true;
  if (const Forgetting forgetting =
          isa<clang::Expr, clang::IfStmt>(code) ? forgettingOf(context, code, variable, op) : Forgetting();
      forgetting.takes) {
    found.push_back(code);
    return !forgetting.keeps;
  }
  const auto* choice = dyn_cast<clang::IfStmt>(code);
  const auto* loop = dyn_cast<clang::ForStmt>(code);
  const auto* repeated = dyn_cast<clang::WhileStmt>(code);
  if (choice == nullptr && loop == nullptr && repeated == nullptr && !isa<clang::CompoundStmt>(code))
    return false;
  bool areAlike = true;
  for (const clang::Stmt* part : code->children()) {
    const bool isStatement = choice != nullptr     ? part == choice->getThen() || part == choice->getElse()
                             : repeated != nullptr ? part == repeated->getBody()
                                                   : loop == nullptr || part == loop->getBody();
    areAlike &= isStatement ? findForgetful(context, part, variable, op, found)
                            : part == nullptr || !mentions(part, variable);
  }
  return areAlike;
}

/// Only a NaN can make an update lose what nothing exceeds, so it is first tried on that.
Code triedFirst(const Code& variable, xmp_rt_operator op, const Code& note) {
  const Code utmost = word(op == XMP_RT_MAX ? "__builtin_inff()" : "-__builtin_inff()");
  const Int turn = own<int>("turn");
  const Code kept = own("kept");
  return block({words({call(word("__typeof__"), {variable}), assign(kept, variable)}), declare(turn),
                forLoop(comma({assign(turn, Int(0)), assign(variable, utmost)}),
                        test(ir::Op::Lt, turn, Int(2)), prefix("++", turn),
                        block({hole(), ifThen(test(ir::Op::Eq, turn, Int(0)),
                                              block({ifThen(test(ir::Op::Ne, variable, utmost), note),
                                                     assign(variable, kept)}))}))});
}

}  // namespace

Codes watchExtremes(const Program& program, const Loop& loop, Editor& editor) {
  const Placed& placed = loop.placed;
  const NestLoop& outer = loop.nest.front();
  if (!placed.directive.on || placed.isShared || placed.isConcurrent ||
      contains(placed.body, [&](const clang::Stmt* each) { return program.followsOpenMp(each); }))
    return {};
  const bool isInBlocks =
      !outer.isCyclic && !placed.directive.reshaping &&
      llvm::all_of(llvm::drop_begin(loop.nest), [](const NestLoop& each) { return each.axis < 0; });
  Codes notices;
  for (const auto& [number, each] :
       llvm::enumerate(llvm::ArrayRef(loop.reductions).take_front(loop.plainReductions()))) {
    const clang::VarDecl* variable = variableOf(each.storage.object.expr);
    std::vector<const clang::Stmt*> updates;
    if ((each.op != XMP_RT_MAX && each.op != XMP_RT_MIN) || each.isLocal || variable == nullptr ||
        !variable->getType()->isRealFloatingType())
      continue;
    // Otherwise a node's result would depend on whether the one before has ended with a NaN.
    const bool areAlike = findForgetful(program.context, outer.statement, variable, each.op, updates);
    if (updates.empty()) continue;
    editor.printer.addToPrologue(line("#include <xmpdev/slice.h>"));
    notices.push_back(RT(xmp_rt_loop_forgets)(
        number, isInBlocks && areAlike && each.nestedAxes == 0 ? outer.axis : -1, outer.descending ? -1 : 1));
    const Code own = valueOf(each.storage.object);
    const Code note = RT(xmp_rt_loop_forgot)(siteOf(placed), number);
    for (const clang::Stmt* update : updates)
      editor.wrap(update, forgettingOf(program.context, update, variable, each.op).isHidden
                              ? triedFirst(own, each.op, note)
                              : block({hole(), ifThen(call(word("__builtin_isnan"), {own}), note)}));
  }
  return notices;
}

}  // namespace xmp
