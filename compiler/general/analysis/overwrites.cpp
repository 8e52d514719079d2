#include "general/analysis/overwrites.h"

#include <llvm/Analysis/PostDominators.h>

namespace xmp::general {
namespace {

constexpr long kMostStoresInElement = 4096;

/// How an iteration is sure to get to a block.
struct Route {
  std::vector<std::pair<BasicBlock*, BasicBlock*>> edges;
  std::vector<Count> loops;  ///< Around it. It is reached for each value of their counters.
};

class OverwriteFinder {
 public:
  explicit OverwriteFinder(const Kernel& kernel)
      : kernel_(kernel), shapes_(kernel), after_(*kernel.iteration) {}

  void add(const Access& store) {
    const std::optional<long> bytes = constantOf(store.bytes);
    const std::optional<Route> route = routeTo(store.instruction->getParent());
    if (!bytes || !route || !noteParts(store.address)) return;
    Linear address = shapes_.linearOf(store.address);
    std::vector<long> starts{address.constant};
    for (const Count& loop : route->loops)
      if (!repeat(starts, loop, address)) return;
    Group& group = groups_[{address.rootShape, address.terms, route->edges}];
    group.address = address;
    group.where = store.instruction->getParent();
    for (const long start : starts) group.stores.emplace_back(start, start + *bytes);
  }

  std::vector<Overwrite> finish() {
    std::vector<Overwrite> found;
    for (auto& [key, group] : groups_) {
      llvm::sort(group.stores);
      const long begin = group.stores.front().first;
      long end = begin;
      for (const auto& [from, to] : group.stores) end = from <= end ? std::max(end, to) : end;
      const auto stride = group.address.terms.find(shapes_.of(kernel_.number()));
      if (stride == group.address.terms.end() || std::abs(stride->second) != end - begin) continue;
      Overwrite& made = found.emplace_back(
          Overwrite{group.address.root, {}, begin, end - begin, group.where, std::get<2>(key)});
      for (const auto& [shape, factor] : group.address.terms)
        made.terms.emplace_back(parts_.at(shape), factor);
    }
    // The groups' order follows addresses in this process.
    llvm::stable_sort(found, [&](const Overwrite& one, const Overwrite& other) {
      return std::tuple(shapes_.of(one.root), one.constant, placeOf(one.where)) <
             std::tuple(shapes_.of(other.root), other.constant, placeOf(other.where));
    });
    return found;
  }

 private:
  struct Group {
    Linear address;
    BasicBlock* where = nullptr;
    std::vector<std::pair<long, long>> stores;  ///< Their bytes, from the terms' sum.
  };

  long placeOf(BasicBlock* block) const {
    return std::distance(kernel_.iteration->begin(), block->getIterator());
  }

  /// Notes the values of which an address is a sum. False if a narrow type could make it wrap.
  bool noteParts(Value* value, int depth = 0) {
    constexpr int kMostDepth = 16;
    parts_.try_emplace(shapes_.of(value), value);
    if (!isa<llvm::GEPOperator, llvm::BinaryOperator, llvm::CastInst>(value)) return true;
    return depth < kMostDepth &&
           (value->getType()->isPointerTy() || value->getType()->getScalarSizeInBits() >= 32) &&
           llvm::all_of(
               cast<llvm::User>(value)->operands(),
               [&](Value* part) {
                 return (!isa<llvm::ZExtInst>(value) || part->getType()->getScalarSizeInBits() >= 32) &&
                        noteParts(part, depth + 1);
               });
  }

  /// Takes a loop's counter out of the address, and gives each of its values to all the `starts`.
  bool repeat(std::vector<long>& starts, const Count& loop, Linear& address) {
    const std::optional<long> first = constantOf(loop.start);
    const std::optional<long> bound = constantOf(loop.bound);
    const auto term = address.terms.extract(shapes_.of(loop.counter));
    if (!first || !bound || !term || *first < 0 || *bound <= *first || *bound > kMostStoresInElement ||
        std::ssize(starts) * (*bound - *first) > kMostStoresInElement)
      return false;
    for (const long start : std::exchange(starts, {}))
      for (long value = *first; value < *bound + (loop.isInclusive ? 1 : 0); value += loop.step)
        starts.push_back(start + (value * term.mapped()));
    return true;
  }

  std::optional<Route> routeTo(BasicBlock* block) {
    Route route;
    for (llvm::Loop* loop = loops_.around(block);; loop = loop->getParentLoop()) {
      const std::optional<Count> count = loop != nullptr ? loops_.countOf(loop) : std::nullopt;
      if (loop != nullptr && (!count || loop->getExitingBlock() != loop->getHeader())) return std::nullopt;
      while (!after_.dominates(block, count ? count->body : &kernel_.iteration->getEntryBlock())) {
        BasicBlock* top = firstLeadingTo(block);
        const llvm::Loop* own = loops_.around(top);
        block = own != loop && own != nullptr ? own->getLoopPredecessor() : top->getSinglePredecessor();
        if (block == nullptr || loops_.around(block) != loop) return std::nullopt;
        route.edges.emplace_back(block, top);
      }
      if (!count) return route;
      route.loops.push_back(*count);
      block = loop->getHeader();
    }
  }

  /// The earliest block that comes before this one on every path, and always leads to it.
  BasicBlock* firstLeadingTo(BasicBlock* block) {
    const llvm::DomTreeNode* top = loops_.dominatorsOf(block).getNode(block);
    while (top->getIDom() != nullptr && after_.dominates(block, top->getIDom()->getBlock()))
      top = top->getIDom();
    return top->getBlock();
  }

  const Kernel& kernel_;
  Shapes shapes_;
  Loops loops_;
  llvm::PostDominatorTree after_;
  std::map<int, Value*> parts_;  ///< By shape.
  std::map<std::tuple<int, std::map<int, long>, decltype(Route::edges)>, Group> groups_;
};

}  // namespace

std::vector<Overwrite> overwritesOf(const Kernel& kernel, const PointsTo& pointers) {
  OverwriteFinder finder(kernel);
  for (const Access& access : pointers.shared)
    if (access.writes && !access.reads && access.instruction->getFunction() == kernel.iteration &&
        testOf(*access.instruction) == 0 && pointers.of(access.address).size() == 1)
      finder.add(access);
  return finder.finish();
}

}  // namespace xmp::general
