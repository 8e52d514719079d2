#include "general/analysis/neighbours.h"

#include <numeric>

#include "general/analysis/variance.h"

namespace xmp::general {
namespace {

/// The way to an address, whatever its subscripts are: the members that hold each pointer, and the first of
/// those.
std::vector<long> familyOf(Value* address, const Kernel& kernel, Shapes& shapes) {
  std::vector<long> way;
  Linear pointer = shapes.linearOf(address);
  while (isa<llvm::LoadInst>(pointer.root) && !kernel.wordOf(pointer.root)) {
    Value* holder = cast<llvm::LoadInst>(pointer.root)->getPointerOperand();
    pointer = shapes.linearOf(holder);
    long stride = 0;
    for (const auto& [shape, factor] : pointer.terms) stride = std::gcd(stride, factor);
    way.push_back(stride == 0 ? pointer.constant : ((pointer.constant % stride) + stride) % stride);
  }
  way.push_back(pointer.rootShape);
  return way;
}

}  // namespace

std::vector<std::vector<Access>> neighbourGroupsOf(const Kernel& kernel, const PointsTo& pointers,
                                                   Shapes& shapes) {
  std::vector<std::vector<Access>> groups;
  // OpenMP and OpenACC define no result for iterations that meet.
  if (kernel.outline.allowsRaces) return groups;
  Variance variance(kernel);
  std::map<std::vector<long>, std::vector<Access>> families;
  for (const Access& each : pointers.shared) {
    if (each.instruction->getFunction() != kernel.iteration || each.isAtomic() ||
        (testOf(*each.instruction) < 0 && !each.writes))
      continue;
    families[familyOf(each.address, kernel, shapes)].push_back(each);
  }
  for (const auto& [family, all] : families)
    for (std::vector<Access> part : partsOf(all)) {
      const auto rootOf = [&](const Access& each) { return shapes.linearOf(each.address).rootShape; };
      const auto isSure = [&](const Access& each) {
        // An update has a plain form and an atomic one.
        BasicBlock* block = each.instruction->getParent();
        if (testOf(*each.instruction) < 0 && block->getSinglePredecessor() != nullptr)
          block = block->getSinglePredecessor();
        return each.writes && variance.loops.isUnconditional(block);
      };
      std::vector<Access> group;
      llvm::copy_if(part, std::back_inserter(group), isSure);
      const size_t stores = group.size();
      for (const Access& load : part) {
        const auto isReached = [&](const Access& store) {
          const Variance::Kind kind = variance.of(load.address);
          if (kind == Variance::Kind::Fixed && mayKeep(store, shapes)) return false;
          return rootOf(load) != rootOf(store) ||
                 (testOf(*store.instruction) == 0 && kind == Variance::Kind::Unknown);
        };
        if (!load.writes && llvm::any_of(llvm::ArrayRef(group).take_front(stores), isReached))
          group.push_back(load);
      }
      if (group.size() > stores) groups.push_back(std::move(group));
    }
  return groups;
}

}  // namespace xmp::general
