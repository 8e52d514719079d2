#include <algorithm>

#include "ir/accesses.h"
#include "ir/build.h"
#include "passes/passes.h"
#include "passes/propagate_indices.h"

namespace xmp::ir {
namespace {

/// The runtime keeps this many runs of a footprint apart.
constexpr long kMostFields = 32;

/// Gives the outermost loop its own bounds. False unless they are small constants.
bool runWhole(Stmt& outermost, const DeclaredLoop& declared) {
  constexpr long kHighest = 1L << 20;
  const auto step = constantOf(outermost.step);
  if (!step || !declared.lowest || !declared.highest) return false;
  const long lowest = *declared.lowest;
  const long highest = *declared.highest;
  if (lowest < 0 || highest < lowest || highest > kHighest) return false;
  outermost.from = index(outermost.variable->isReversed ? lowest + ((highest - lowest) % *step) : lowest);
  outermost.to = index(highest + 1);
  return true;
}

/// Whether each worker may run the statements before a loop's last for itself, and gets the same values.
bool onlyNamesValues(const Stmt& loop) {
  const Statements prefix(loop.body.data(), loop.body.size() - 1);
  const Variables changing = changedBy(only(loop.body.back()));
  const std::vector<Access> uses = accessesOf(loop.body);
  const auto mayChange = [&](const Node& read) {
    return read.kind == Kind::Ref && read.variable->role == Role::Memory &&
           std::ranges::any_of(uses, [&](const Access& use) {
             const Variable* array = use.ref->variable;
             return (use.written || array->updated) &&
                    (array == read.variable || array->isPointer || read.variable->isPointer);
           });
  };
  return std::ranges::all_of(prefix, [&](const Stmt& each) {
    if (each.kind == Stmt::Kind::Declare) return !changing.contains(each.variable);
    return each.kind == Stmt::Kind::Assign && each.target->variable->role == Role::Local &&
           !anyNode(each.target, mayChange) && !anyNode(each.value, mayChange);
  });
}

/// Whether the data can be divided along an index. Not so where each worker would need the whole of a field,
/// or of a matrix, as in a batch of products.
bool dividesData(Block body, const Variable* shared, const Variables& fields) {
  propagateFormulas(body, kMostFootprintNodes);
  return std::ranges::all_of(accessesOf(body), [&](const Access& access) {
    if (!std::ranges::all_of(access.ref->operands, isStable))
      return !access.written && !dependsOn(access.ref, fields);
    if (dependsOn(access.ref, {shared})) return true;
    std::vector<const Stmt*> loops = access.loops;
    std::erase_if(loops, [&](const Stmt* loop) { return !dependsOn(access.ref, {loop->variable}); });
    return !access.written && (loops.size() < 2 || std::ranges::all_of(loops, [](const Stmt* loop) {
                                 return constantTrips(*loop).value_or(kMostFields + 1) <= kMostFields;
                               }));
  });
}

}  // namespace

void chooseSharedLoop(Kernel& kernel) {
  if (kernel.steals() || std::ranges::none_of(kernel.nest, &DeclaredLoop::mayBeShared) ||
      std::ranges::any_of(kernel.nest, [](const DeclaredLoop& each) { return each.distance.has_value(); }))
    return;
  Block body = kernel.body;
  Stmt* loop = &body.front();
  if (!runWhole(*loop, kernel.nest.front())) return;
  Variables fields;
  size_t depth = 0;
  for (long count = 1; constantTrips(*loop).value_or(kMostFields + 1) <= kMostFields;) {
    count *= constantTrips(*loop).value_or(0);
    fields.insert(loop->variable);
    if (count == 0 || count > kMostFields || ++depth == kernel.nest.size() || loop->body.empty() ||
        !onlyNamesValues(*loop))
      return;
    loop = &loop->body.back();
    if (!loop->independent || loop->variable != kernel.nest[depth].index) return;
  }
  if (depth == 0 || !kernel.nest[depth].mayBeShared || !dividesData(body, loop->variable, fields)) return;
  if (const auto trips = constantTrips(*loop)) loop->expectedTrips = static_cast<double>(*trips);
  loop->from = ref(kernel.first);
  loop->to = ref(kernel.end);
  kernel.body = std::move(body);
  kernel.sharedDepth = depth;
}

}  // namespace xmp::ir
