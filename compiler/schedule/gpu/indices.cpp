#include "schedule/gpu/indices.h"

#include <ranges>

#include "ir/build.h"

namespace xmp::ir {

Expr quotientOf(const Expr& number, const Expr& size) {
  return binary(Op::Div, cast(kIndex, number), cast(kIndex, size));
}
Expr remainderOf(const Expr& number, const Expr& size) {
  return binary(Op::Rem, cast(kIndex, number), cast(kIndex, size));
}
Expr piecesOf(const Expr& count, const Expr& size) { return quotientOf(count + (size - index(1)), size); }

void setIndex(const Stmt& loop, const Expr& value, Block& out) {
  append(out, {declare(loop.variable), assign(ref(loop.variable), value)});
}

Expr setIndices(std::span<Stmt* const> loops, const Expr& number, Block& out) {
  Expr count = index(1);
  for (const Stmt* loop : std::views::reverse(loops)) {
    const Expr rest = quotientOf(number, count);
    setIndex(*loop,
             loop->from + ((loop == loops.front() ? rest : remainderOf(rest, trips(*loop))) * loop->step),
             out);
    count = count * trips(*loop);
  }
  return count;
}

Stmt within(const Stmt& loop, const Expr& value, Block body) {
  Block inside;
  setIndex(loop, value, inside);
  append(inside, std::move(body));
  return ifThen(less(value, loop.to), std::move(inside));
}

Stmt overTiles(Kernel& kernel, Variable* tile, const Expr& count, Block body) {
  return forLoop(tile, builtin(kernel, Builtin::Group), count, builtin(kernel, Builtin::Groups),
                 std::move(body));
}

}  // namespace xmp::ir
