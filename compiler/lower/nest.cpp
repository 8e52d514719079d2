#include "lower/nest.h"
#include "passes/passes.h"

namespace xmp {
namespace {

using ir::index;
using ir::Op;
using ir::Role;

ir::DeclaredLoop declaredLoopOf(const clang::ASTContext& context, const NestLoop& loop) {
  if (loop.isCyclic || loop.widths != nullptr) return {};
  const auto valueOf = [&](const clang::Expr* expr) -> std::optional<long> {
    clang::Expr::EvalResult result;
    if (!expr->EvaluateAsInt(result, context)) return std::nullopt;
    const llvm::APSInt& known = result.Val.getInt();
    return known < XMP_RT_FAR && known > -XMP_RT_FAR ? std::optional(known.getExtValue()) : std::nullopt;
  };
  const std::optional<long> from = valueOf(loop.from);
  std::optional<long> last = valueOf(loop.bound);
  if (last && !loop.inclusive) *last += loop.descending ? 1 : -1;
  if (loop.endsAfterZero) last = 0;
  return loop.descending ? ir::DeclaredLoop{nullptr, last, from} : ir::DeclaredLoop{nullptr, from, last};
}

}  // namespace

void NestLowering::run(bool hasSpawns) {
  kernel_.first = kernel_.add({"first", ir::kIndex, Role::Value});
  kernel_.end = kernel_.add({"end", ir::kIndex, Role::Value});
  kernel_.mayTestUses =
      choices_.kept.empty() && llvm::all_of(placed_.directive.reductions,
                                            [](const ReductionItem& each) { return each.locations.empty(); });
  kernel_.isDivided = placed_.directive.on.has_value();
  kernel_.needsProof = placed_.directive.needsProof() || placed_.directive.hasOrderedChunks;
  kernel_.allowsRaces = placed_.directive.isImplied();
  kernel_.testsUpdates = choices_.testsUpdates;
  kernel_.wraps = context_.getLangOpts().isSignedOverflowDefined();
  body_.steals = placed_.directive.schedule == XMP_RT_STEAL || hasSpawns;
  body_.nestLoop = [this](const clang::ForStmt* statement) {
    const auto loop = std::ranges::find(nest_, statement, &NestLoop::statement);
    return loop != nest_.end() ? std::optional(nestLoop(*loop)) : std::nullopt;
  };
  bindClauses();
  kernel_.body.push_back(nestLoop(nest_.front()));
  tasks_.addTasks();
  for (ir::Variable* variable : objects_.undeclared) ir::declareInIteration(kernel_, variable);
}

ir::Stmt NestLowering::nestLoop(const NestLoop& loop) {
  const Location where = at(loop.statement);
  ir::Variable* counter =
      kernel_.add({nameOf(loop.index), types_.typeOf(loop.index->getType(), where), Role::Index});
  ir::Stmt header = ir::forLoop(counter, ir::ref(kernel_.first), ir::ref(kernel_.end),
                                index(std::abs(loop.constantStep.value_or(1))), {});
  const auto isLocated = [](const ReductionItem& reduction) { return !reduction.locations.empty(); };
  header.independent = &loop == &nest_.front() || llvm::none_of(placed_.directive.reductions, isLocated);
  if (!header.independent && loop.descending)
    throw NotAKernel{where, "a kernel's reduction with locations needs its inner loops to ascend"};
  header.where = where;
  if (&loop != &nest_.front()) {
    innerBounds(loop, header);
  } else if (!loop.constantStep) {
    const host::Long step = host::boundsOf(placed_, loop).step;
    header.step = inputs_.hostValue("step", RT(xmp_rt_max)(step, host::Long(host::prefix("-", step))));
  }
  // A candidate for a location, a cost or a last value is found by the index itself.
  if (&loop == &nest_.front() && counter->type.bytes() == 8 && !kernel_.isDivided &&
      !placed_.directive.cost && llvm::none_of(placed_.directive.reductions, isLocated) &&
      choices_.kept.empty())
    kernel_.base = inputs_.hostValue(counter->name + "_base", host::launch::kBase)->variable;
  counter->isReversed = loop.descending;
  const size_t depth = kernel_.nest.size();
  kernel_.nest.push_back(declaredLoopOf(context_, loop));
  kernel_.nest.back().descends = loop.descending;
  if (loop.isCyclic) kernel_.nest.back().cyclicAxis = loop.axis;
  // A clause that lists an index says only what holds anyway.
  objects_.places.erase(loop.index);
  inputs_.variables[loop.index] = counter;
  const clang::Stmt* body = loop.statement->getBody();
  const auto lowerPlain = [&] {
    return &loop == &nest_.back() ? withFirstPrivates(body) : body_.loopBody(body, 0);
  };
  const auto lowerBody = [&] {
    if (&loop != &nest_.front()) return lowerPlain();
    lastValues_.outermost = ir::forLoop(header.variable, header.from, header.to, header.step, {});
    return withCandidates(header, lowerPlain);
  };
  lastValues_.openNest.push_back(&loop);
  if (loop.isCyclic) {
    arrays_.countOwnIndices(loop, header, lowerBody);
  } else {
    header.body = lowerBody();
  }
  lastValues_.openNest.pop_back();
  kernel_.nest[depth].index = header.variable;
  return header;
}

/// The iterations are independent, so they may as well ascend.
void NestLowering::innerBounds(const NestLoop& loop, ir::Stmt& header) {
  const auto boxed = [&](auto member) {
    return inputs_.hostValue(nameOf(loop.index) + "_" + member.name,
                             host::windowOf(placed_, loop.axis)[member]);
  };
  if (loop.mayWrap && !loop.endsAfterZero && loop.axis < 0)
    throw NotAKernel{header.where,
                     fmt::format("'{}' may wrap around before it reaches its bound", nameOf(loop.index))};
  ir::Expr from = loop.widths != nullptr ? boxed(MEMBER(from)) : ir::cast(ir::kIndex, body_.value(loop.from));
  ir::Expr bound = loop.widths != nullptr ? boxed(MEMBER(to)) : ir::cast(ir::kIndex, body_.value(loop.bound));
  if (loop.endsAfterZero && loop.widths == nullptr) {
    from = ir::cast(header.variable->type, from + index(1)) - index(1);
    bound = index(-1);
  }
  const bool inclusive = loop.inclusive || loop.widths != nullptr;
  if (!loop.constantStep)
    header.step = body_.value(loop.step) * index(loop.descending == loop.subtractsStep ? 1 : -1);
  header.from = from;
  header.to = bound + index(inclusive ? 1 : 0);
  if (loop.descending) {
    header.from = bound + index(inclusive ? 0 : 1);
    if (loop.constantStep != -1)
      header.from = header.from + ir::binary(Op::Rem, ir::most(from - header.from, index(0)), header.step);
    header.to = from + index(1);
  }
  header.isUnsigned = loop.axis < 0 && !loop.endsAfterZero &&
                      types_.typeOf(loop.bound->getType(), header.where).scalar == ir::Scalar::U64;
  if (loop.axis < 0) return;
  const ir::Expr first = boxed(MEMBER(first));
  inputs_.result.bindings[first->variable].startsWindow = true;
  const ir::Expr last = boxed(MEMBER(last));
  const ir::Stmt skipped = ir::forLoop(header.variable, header.from, first, header.step, {});
  header.from = ir::constantOf(header.step) == 1 ? ir::most(header.from, first)
                                                 : header.from + (ir::trips(skipped) * header.step);
  header.to = ir::least(header.to, last + index(1));
}

}  // namespace xmp
