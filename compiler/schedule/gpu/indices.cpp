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

Digits digitsOf(Kernel& kernel, std::span<Stmt* const> loops, Type type, const Expr& first,
                const Expr& stride) {
  constexpr Type kNarrow{Scalar::U32};
  Digits digits;
  Expr restOfFirst = cast(kNarrow, first);
  Expr restOfStride = cast(kNarrow, stride);
  Expr carry = constant(type, 0);
  for (const Stmt* loop : std::views::reverse(loops)) {
    const std::string& name = loop->variable->name;
    const bool isOutermost = loop == loops.front();
    const Expr base = cast(kNarrow, most(least(trips(*loop), index(1L << 31)), index(1)));
    const auto takeDigit = [&](Expr& rest, const char* suffix) {
      const Expr digit = isOutermost ? rest : binary(Op::Rem, rest, base);
      rest = binary(Op::Div, rest, base);
      return define(kernel, digits.start, name + suffix, cast(type, digit));
    };
    const Expr digit = takeDigit(restOfFirst, "_number");
    const Expr step = binary(Op::Add, takeDigit(restOfStride, "_stride"), carry);
    setIndex(*loop, loop->from + (digit * loop->step), digits.indices);
    Expr next = binary(Op::Add, digit, step);
    if (!isOutermost) {
      // The sum may wrap, so it is not what is compared.
      const Expr count = cast(type, trips(*loop));
      carry = define(kernel, digits.advance, name + "_carry",
                     cast(type, binary(Op::Ge, digit, binary(Op::Sub, count, step))));
      next = binary(Op::Sub, next, binary(Op::Mul, carry, count));
    }
    digits.advance.push_back(assign(digit, next));
  }
  return digits;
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
