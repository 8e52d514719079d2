#include "rewrite/loops/narrowing.h"

namespace xmp {
namespace {

using namespace host;

void narrowOne(const Program& program, const Loop& whole, const NestLoop& loop, Editor& editor) {
  const Placed& placed = whole.placed;
  const host::Bounds owned = ownBoundsOf(placed, loop);
  const Code index = word(nameOf(loop.index));
  const auto cycle = windowOf(placed, loop.axis)[MEMBER(cycle)];
  const bool isSigned = !placed.isShared && loop.index->getType()->isSignedIntegerType();
  // An index that is declared `auto` has no type yet in its own initialiser.
  const Code type = typeOf(loop.declaresIndex && loop.index->getType()->getContainedAutoType() != nullptr
                               ? written(loop.from)
                               : index);
  const auto inRange = [&](const Long& value) -> Code {
    return isSigned          ? value
           : placed.isShared ? Long(call(instance("xmp_rt_within", {type}), {value}))
                             : RT(xmp_rt_max)(value, 0);
  };
  const auto ownedFrom = [&](const Long& value) {
    return cast(type, inRange(loop.isCyclic ? RT(xmp_rt_next)(cycle, value, owned.to, owned.step) : value));
  };
  const bool isRegular = loop.isCyclic && loop.step == nullptr && (isSigned || !loop.descending) &&
                         placed.context.getIntWidth(loop.index->getType()) >= 32 &&
                         whole.on.value().space->axes[loop.axis].width == 1;
  const auto isOpenMpAround = [&](const clang::Stmt* each) {
    return program.followsOpenMp(each) && isWithin(placed.context, at(loop.statement), each);
  };
  const clang::SourceRange increment = loop.statement->getInc()->getSourceRange();
  const Long current = as<long>(index);
  if (isRegular) {
    editor.replace(increment, assign(index, cast(typeOf(index), cycle[MEMBER(period)]),
                                     loop.descending ? ir::Op::Sub : ir::Op::Add));
  } else if (loop.isCyclic && contains(placed.body, isOpenMpAround)) {
    startIterationsWith(
        whole,
        ifThen(test(ir::Op::Ne, RT(xmp_rt_next)(cycle, current, current, 1), current), word("continue")),
        editor);
  } else if (loop.isCyclic) {
    editor.replace(increment, assign(index, ownedFrom(current + owned.step)));
  }
  editor.replace(editor.source.rangeOf(loop.from), ownedFrom(owned.from));
  const Code promoted = typeOf(prefix("+", index));
  editor.replace(editor.source.rangeOf(loop.statement->getCond()),
                 test(loop.descending ? ir::Op::Gt : ir::Op::Lt, index,
                      cast(promoted, inRange(loop.descending ? owned.to - 1 : owned.to + 1))));
}

}  // namespace

host::Bounds ownBoundsOf(const Placed& placed, const NestLoop& loop) {
  const auto [from, to, step] = boundsOf(placed, loop);
  if (loop.axis < 0) return {from, to, step};
  const auto window = windowOf(placed, loop.axis);
  return {
      RT(xmp_rt_first)(siteOf(placed), window, from, to, step),
      loop.descending ? RT(xmp_rt_max)(to, window[MEMBER(first)]) : RT(xmp_rt_min)(to, window[MEMBER(last)]),
      step};
}

host::Bounds ownIterationsOf(const Placed& placed, const NestLoop& loop) {
  auto [first, last, step] = ownBoundsOf(placed, loop);
  if (!loop.isCyclic) return {first, last, step};
  if (loop.descending) std::swap(first, last);
  const auto cycle = windowOf(placed, loop.axis)[MEMBER(cycle)];
  return {RT(xmp_rt_own)(cycle, first), RT(xmp_rt_own)(cycle, last + 1) - 1, 1};
}

bool hasOuterBounds(const Placed& placed, const NestLoop& loop) {
  const auto isInner = [&](const clang::Stmt* each) {
    const clang::VarDecl* variable = isa<clang::DeclRefExpr>(each) ? variableOf(each) : nullptr;
    return variable != nullptr && (isWithin(placed.context, at(variable), placed.body) ||
                                   contains(placed.body, [&](const clang::Stmt* other) {
                                     return variableOf(assignedBy(other)) == variable;
                                   }));
  };
  return llvm::none_of(std::array{loop.from, loop.bound, loop.step},
                       [&](const clang::Expr* part) { return contains(part, isInner); });
}

void narrow(const Program& program, const Loop& whole, Editor& editor) {
  for (const NestLoop& loop : whole.nest)
    if (loop.axis >= 0) narrowOne(program, whole, loop, editor);
}

void startIterationsWith(const Loop& loop, const Code& statements, Editor& editor) {
  if (statements) editor.wrap(loop.nest.back().statement->getBody(), block({statements, hole()}));
}

}  // namespace xmp
