#include <algorithm>

#include "ir/build.h"
#include "ir/polynomial.h"
#include "passes/passes.h"

namespace xmp::ir {
namespace {

using enum Stmt::Kind;

/// The variable that a While's last statement steps, if it could be an index.
Variable* counterOf(const Stmt& loop) {
  if (loop.kind != While || loop.body.empty() || loop.body.back().kind != Assign) return nullptr;
  Variable* variable = loop.body.back().target->variable;
  const bool suits = variable->type.isInteger() && !variable->isBool && variable->dimensions.empty() &&
                     (variable->role == Role::Local || variable->role == Role::Value);
  return suits ? variable : nullptr;
}

bool isNarrow(const Variable* counter) { return counter->type.bytes() < kInt.bytes(); }

/// `isNatural`: the counter starts from a value that is not negative, and ascends.
bool isCounter(const Expr& expr, const Variable* counter, bool isNatural) {
  if (expr->kind != Kind::Cast) return expr->variable == counter;
  const Type from = expr->operands[0]->type;
  const bool keepsOrder = expr->type.isSigned() || !counter->type.isSigned() ||
                          (!isNarrow(counter) && (expr->type.bytes() == 8 || isNatural));
  return expr->type.isInteger() && expr->type.bytes() >= std::max(from.bytes(), kInt.bytes()) && keepsOrder &&
         isCounter(expr->operands[0], counter, isNatural);
}

/// A narrow counter wraps where a wide one would overflow. A loop that it takes through all of its values,
/// and that has no other exit, would then never end.
bool cannotWrap(const Stmt& header, const Stmt& loop) {
  const auto [lowest, highest] = limitsOf(header.variable->type);
  const std::optional<long> step = constantOf(header.step);
  const std::optional<long> end = constantOf(header.to);
  if (step && std::abs(*step) == 1 && !escapes(loop.body)) return true;
  return step && end && lowest <= *end && *end <= highest &&
         (header.descending ? *end + 1 + *step >= lowest : *end - 1 + *step <= highest);
}

/// A For with the While's end and step, but no start or body.
std::optional<Stmt> headerOf(const Stmt& loop, Variable* counter, const Expr& start) {
  const Node& test = *loop.value;
  if (!isComparison(test.op) || test.is(Op::Eq, Op::Ne)) return std::nullopt;
  Expr next = loop.body.back().value;
  if (isNarrow(counter) && next->kind == Kind::Cast) next = next->operands[0];
  const Expr step = (Polynomial(next) - Polynomial(ref(counter))).toExpr();
  const bool isNatural = constantOf(start) >= 0 && constantOf(step) > 0;
  const bool counterFirst = isCounter(test.operands[0], counter, isNatural);
  if (!counterFirst && !isCounter(test.operands[1], counter, isNatural)) return std::nullopt;
  const bool descending = test.is(Op::Gt, Op::Ge) == counterFirst;
  Expr bound = test.operands[counterFirst ? 1 : 0];

  Variables changed = changedBy(Statements(loop.body).first(loop.body.size() - 1));
  if (!changed.insert(counter).second || dependsOn(bound, changed) || dependsOn(step, changed))
    return std::nullopt;
  if (descending ? constantOf(step).value_or(0) >= 0 : constantOf(step).value_or(1) <= 0) return std::nullopt;
  // An unsigned counter that is compared from below may count down until it wraps.
  if (!descending && !counter->type.isSigned() && !constantOf(step) && loop.body.back().value->op == Op::Sub)
    return std::nullopt;
  const bool isUnsigned = bound->type.scalar == Scalar::U64;
  if (test.is(Op::Le, Op::Ge)) {
    if (!isUnsigned) bound = cast(kIndex, bound);
    const Expr beyond = binary(descending ? Op::Sub : Op::Add, bound, constant(bound->type, 1));
    // A loop that an exit ends may have the type's last value for a bound, and nothing lies beyond that.
    const auto [lowest, highest] = limitsOf(bound->type);
    const Expr last = constant(bound->type, descending ? lowest : highest);
    const bool mayBeLast = test.operands[0]->type.bytes() == 8 && escapes(loop.body) &&
                           (!constantOf(bound) || same(bound, last));
    if (mayBeLast && isUnsigned && descending) return std::nullopt;
    bound = !mayBeLast   ? beyond
            : isUnsigned ? select(binary(Op::Eq, bound, last), last, beyond)
            : descending ? most(bound, last + index(1)) - index(1)
                         : least(bound, last - index(1)) + index(1);
  }
  Stmt header = forLoop(counter, bound, bound, step, {});
  header.isUnsigned = isUnsigned;
  header.descending = descending;
  header.where = loop.where;
  return !isNarrow(counter) || cannotWrap(header, loop) ? std::optional(header) : std::nullopt;
}

/// The assignment that starts the counter, if it can move down to the loop.
std::optional<size_t> startOf(const Block& block, size_t loop, const Variable* counter) {
  for (size_t at = loop; at-- > 0;) {
    if (block[at].kind != Assign && block[at].kind != Declare) break;
    if (!mentions(only(block[at]), counter)) continue;
    const bool starts = block[at].kind == Assign && block[at].target->variable == counter &&
                        !dependsOn(block[at].value, changedBy(Statements(block).subspan(at + 1, loop - at)));
    return starts ? std::optional(at) : std::nullopt;
  }
  return std::nullopt;
}

void convertLoops(Kernel& kernel, Block& block, Variable* counter) {
  for (size_t at = 0; at < block.size(); ++at) {
    if (counterOf(block[at]) != counter) continue;
    const auto start = startOf(block, at, counter);
    if (!start) continue;
    auto loop = headerOf(block[at], counter, block[*start].value);
    if (!loop) continue;
    loop->variable = kernel.add({counter->name, isNarrow(counter) ? kInt : counter->type, Role::Index});
    loop->from = cast(kIndex, block[*start].value);
    loop->body = std::move(block[at].body);
    loop->body.pop_back();
    const Expr index = ref(loop->variable);
    const Expr value = cast(counter->type, index);
    rewrite(loop->body, [&](const Expr& each) {
      if (each->kind == Kind::Cast && each->operands[0] == value) return cast(each->type, index);
      return each->variable == counter ? value : each;
    });
    block[at--] = std::move(*loop);
    block.erase(block.begin() + static_cast<long>(*start));
  }
}

}  // namespace

void recogniseLoops(Kernel& kernel) {
  std::vector<Variable*> counters;
  forEachStmt(kernel.body, [&](const Stmt& statement) {
    Variable* counter = counterOf(statement);
    if (counter != nullptr && std::ranges::count(counters, counter) == 0) counters.push_back(counter);
  });
  for (Variable* counter : counters) {
    Block converted = kernel.body;
    forEachBlock(converted, [&](Block& block) { convertLoops(kernel, block, counter); });
    // A For leaves no value behind.
    if (reads(converted, counter)) continue;
    kernel.body = std::move(converted);
    if (counter->role == Role::Value && !mentions(kernel.body, counter)) counter->role = Role::Local;
  }
}

}  // namespace xmp::ir
