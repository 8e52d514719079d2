#include "rewrite/loops/early_exits.h"

namespace xmp {

void rewriteEarlyExits(const Program& program, const Loop& loop, const host::Code& ending,
                       host::Editor& editor, Reporter& reporter) {
  const Placed& placed = loop.placed;
  const std::vector<ReductionItem>& reductions = placed.directive.reductions;
  const auto counted = llvm::find_if(reductions, [](const ReductionItem& each) {
    return each.op == XMP_RT_SUM || each.op == XMP_RT_PRODUCT || each.op == XMP_RT_BIT_XOR;
  });
  for (const clang::Stmt* jump : jumpsOutOf(program.context, loop.nest)) {
    if (isa<clang::BreakStmt>(jump)) {
      if (counted != reductions.end())
        reporter.warn(Warning::EarlyExit,
                      {at(jump), fmt::format("this ends only this node's iterations, so '{}' also counts "
                                             "the later ones of other nodes",
                                             counted->item.object.text())});
      continue;
    }
    // A construct in between must end first, and only its variable's cleanup can end it.
    const bool leavesConstruct = contains(placed.body, [&](const clang::Stmt* each) {
      const Placed* inner = program.placedAt(each);
      return inner != nullptr && inner->body != nullptr && !inner->directive.isLoop() &&
             isWithin(program.context, at(jump), inner->body);
    });
    if (leavesConstruct && !reductions.empty())
      throw unsupported(at(jump), "jumping out of both a construct and a loop with a reduction");
    if (leavesConstruct) continue;
    editor.wrap(jump, host::block({ending, host::hole()}));
  }
}

}  // namespace xmp
