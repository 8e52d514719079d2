#include "schedule/cpu/streams.h"

#include <algorithm>

#include "ir/accesses.h"
#include "ir/addresses.h"
#include "ir/build.h"
#include "ir/polynomial.h"

namespace xmp::ir {
namespace {

/// The processor's own prefetcher finds a longer row in time.
constexpr long kLongestPrefetchedRow = 1024;
constexpr long kCacheLine = 64;
/// It also follows so many arrays with such small steps, where prefetches would only crowd out the loads.
constexpr size_t kFewStreams = 6;
constexpr long kLongestSmallStep = 16;

/// The Ref in the first iteration of its inner loops, or `atEnd` in the last. Null unless its address can
/// safely be worked out before them.
Expr firstOf(const Access& access, const Variables& changing, bool atEnd = false) {
  std::map<const Variable*, Expr> starts;
  for (const Stmt* inner : access.loops) starts[inner->variable] = atEnd ? inner->to - index(1) : inner->from;
  Expr first = rewrite(access.ref, substituting(starts));
  const bool isSafe = std::ranges::all_of(first->operands, [&](const Expr& each) {
    return isStable(each) && !dependsOn(each, changing) &&
           !anyNode(each, [](const Node& node) { return node.is(Op::Div, Op::Rem); });
  });
  return isSafe ? first : nullptr;
}

/// Orders the addresses of one array, whose extents are taken to be large.
long placeOf(const Expr& reference) {
  return Polynomial(rewrite(byteOffsetOf(*reference),
                            [](const Expr& expr) {
                              if (expr->kind != Kind::Ref) return expr;
                              return constant(expr->type, expr->variable->role == Role::Value ? 1000 : 0);
                            }))
      .constant()
      .value_or(0);
}

}  // namespace

Block prefetchesFor(const Stmt& loop, int vectors) {
  const Variables changing = changedBy(loop.body);
  std::vector<std::pair<Expr, long>> leaders;
  for (const Access& access : accessesOf(loop.body)) {
    const Expr first = firstOf(access, changing, isContiguous(access.ref, loop.variable));
    if (access.written || access.conditional || !first || first->variable->role == Role::Scratch) continue;
    const long pitch = Polynomial(byteOffsetOf(*first)).stride(loop.variable).value_or(0);
    const bool isSwept = !same(first, access.ref);
    if (pitch <= 0 || pitch > (isSwept ? kLongestPrefetchedRow : 2 * kCacheLine)) continue;
    const auto known =
        std::ranges::find(leaders, first->variable, [](const auto& each) { return each.first->variable; });
    if (known == leaders.end()) {
      leaders.emplace_back(first, pitch);
    } else if (placeOf(first) > placeOf(known->first)) {
      *known = {first, pitch};
    }
  }
  if (leaders.size() <= kFewStreams)
    std::erase_if(leaders, [](const auto& each) { return each.second <= kLongestSmallStep; });
  Block effects;
  for (const auto& [first, pitch] : leaders)
    effects.push_back(effect(intrinsic(Op::Prefetch, kInt, {first, index(pitch * vectors)})));
  return effects;
}

bool isIdempotent(const Block& body) {
  const Variables own = declaredBy(body);
  bool hasEffects = false;
  forEachNode(body,
              [&](const Expr& expr) { hasEffects |= expr->variable != nullptr && expr->variable->updated; });
  return !hasEffects && std::ranges::all_of(changedBy(body), [&](const Variable* each) {
    return own.contains(each) ||
           ((each->role == Role::Memory || each->role == Role::Scratch) && !reads(body, each));
  });
}

Expr mainStreamOf(const Stmt& loop) {
  const Variables changing = changedBy(loop.body);
  for (const bool written : {true, false})
    for (const Access& access : accessesOf(loop.body))
      if (Expr first = firstOf(access, changing);
          access.written == written && first && isContiguous(first, loop.variable))
        return first;
  return nullptr;
}

long readsSharedByRows(const Stmt& loop, Variable* row) {
  const std::vector<Access> accesses = accessesOf(loop.body);
  long shared = 0;
  for (const Access& access : accesses) {
    if (access.written || access.conditional || !dependsOn(access.ref, {row}) ||
        !isContiguous(access.ref, loop.variable))
      continue;
    const Polynomial place(byteOffsetOf(*access.ref));
    const std::optional<Polynomial> step = place.slope(row);
    if (!step) continue;
    long copies = 1;
    bool isShared = std::ranges::any_of(accesses, [&](const Access& other) {
      return other.ref->variable == access.ref->variable &&
             Polynomial(byteOffsetOf(*other.ref)) == place + *step;
    });
    for (const Stmt* inner : access.loops) {
      copies *= constantTrips(*inner).value_or(0);
      isShared |= place.slope(inner->variable) == step;
    }
    shared += isShared ? copies : 0;
  }
  return shared;
}

}  // namespace xmp::ir
