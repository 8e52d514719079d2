#pragma once

#include "ir/walk.h"

/// How the GPU schedules turn the numbers of threads and groups into the indices of loops.
namespace xmp::ir {

Expr quotientOf(const Expr& number, const Expr& size);
Expr remainderOf(const Expr& number, const Expr& size);
/// How many pieces of this size cover a count.
Expr piecesOf(const Expr& count, const Expr& size);

void setIndex(const Stmt& loop, const Expr& value, Block& out);
/// Sets the indices of loops, the last fastest, from a number below the product of their trips, and returns
/// that product.
Expr setIndices(std::span<Stmt* const> loops, const Expr& number, Block& out);

/// The same for the numbers from `first` on, `stride` apart, which must both be below 2^31. Only those two
/// are divided, in 32 bits, into a digit for each loop. The later numbers come from adding, with carries.
struct Digits {
  Block start, indices, advance;
};
/// `type` is unsigned, and holds each loop's trips.
Digits digitsOf(Kernel& kernel, std::span<Stmt* const> loops, Type type, const Expr& first,
                const Expr& stride);

/// Runs `body` with the loop's index at `value`, unless that is past its end.
Stmt within(const Stmt& loop, const Expr& value, Block body);

/// Each group takes tiles in turn, so any grid covers them all.
Stmt overTiles(Kernel& kernel, Variable* tile, const Expr& count, Block body);

}  // namespace xmp::ir
