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

/// An access's own, for each pointer that it may go through. A load through a link also belongs with the
/// objects that hold the link.
std::set<std::vector<long>> familiesOf(const Access& access, const Kernel& kernel, Shapes& shapes,
                                       Variance& variance) {
  const Linear address = shapes.linearOf(access.address);
  std::set<std::vector<long>> all{familyOf(access.address, kernel, shapes)};
  if (access.writes) return all;
  if (isa<llvm::SelectInst, llvm::PHINode>(address.root))
    for (Value* each : cast<Instruction>(address.root)->operands())
      if (each->getType()->isPointerTy()) all.insert(familyOf(each, kernel, shapes));
  if (auto* link = dyn_cast<llvm::LoadInst>(address.root);
      link != nullptr && address.terms.empty() && !kernel.wordOf(link) &&
      variance.of(link->getPointerOperand()) != Variance::Kind::Fixed)
    all.insert(familyOf(link->getPointerOperand(), kernel, shapes));
  return all;
}

class Neighbours {
 public:
  Neighbours(Shapes& shapes, Variance& variance) : shapes_(shapes), variance_(variance) {}

  /// Empty unless some of these loads may reach what some of these stores do.
  std::vector<Access> groupOf(llvm::ArrayRef<Access> accesses) {
    std::vector<Access> stores;
    llvm::copy_if(accesses, std::back_inserter(stores), [&](const Access& each) {
      return each.writes && variance_.loops.beforeItsLoops(blockOf(each)) != nullptr;
    });
    std::vector<Access> group = stores;
    for (const Access& load : accesses)
      if (!load.writes && hasExactEnds(load) &&
          llvm::any_of(stores, [&](const Access& store) { return mayReach(load, store); }))
        group.push_back(load);
    return group.size() > stores.size() ? group : std::vector<Access>();
  }

 private:
  /// An update has a plain form and an atomic one, which follow this.
  static BasicBlock* blockOf(const Access& store) {
    BasicBlock* block = store.instruction->getParent();
    return testOf(*store.instruction) < 0 && block->getSinglePredecessor() != nullptr
               ? block->getSinglePredecessor()
               : block;
  }

  /// Otherwise the inspector may take a whole block for its range, as it does for a vector's.
  bool hasExactEnds(const Access& load) {
    for (llvm::Loop* loop = variance_.loops.around(load.instruction->getParent()); loop != nullptr;
         loop = loop->getParentLoop()) {
      const std::optional<Count> count = variance_.loops.countOf(loop);
      if (!count ||
          (variance_.of(count->bound) != Variance::Kind::Fixed && count->bound->getType()->isIntegerTy(64) &&
           isa<llvm::PossiblyExactOperator>(count->bound)))
        return false;
    }
    return true;
  }

  bool mayReach(const Access& load, const Access& store) {
    const Variance::Kind kind = variance_.of(load.address);
    const Linear loaded = shapes_.linearOf(load.address);
    const Linear stored = shapes_.linearOf(store.address);
    const bool isGuarded = !variance_.loops.isUnconditional(blockOf(store));
    if (kind == Variance::Kind::Fixed && (isGuarded || mayKeep(store, shapes_))) return false;
    if (loaded.rootShape != stored.rootShape) return true;
    return testOf(*store.instruction) == 0 &&
           (kind == Variance::Kind::Unknown ||
            (isGuarded && loaded.differsByConstant(stored) && loaded.constant != stored.constant));
  }

  Shapes& shapes_;
  Variance& variance_;
};

}  // namespace

std::vector<std::vector<Access>> neighbourGroupsOf(const Kernel& kernel, const PointsTo& pointers,
                                                   Shapes& shapes) {
  std::vector<std::vector<Access>> groups;
  // OpenMP and OpenACC define no result for iterations that meet.
  if (kernel.outline.allowsRaces) return groups;
  Variance variance(kernel);
  std::map<std::vector<long>, std::vector<Access>> families;
  for (const Access& each : pointers.shared)
    if (each.instruction->getFunction() == kernel.iteration && !each.isAtomic() &&
        (testOf(*each.instruction) >= 0 || each.writes))
      for (const std::vector<long>& family : familiesOf(each, kernel, shapes, variance))
        families[family].push_back(each);
  Neighbours neighbours(shapes, variance);
  for (const auto& [family, all] : families)
    for (const std::vector<Access>& part : partsOf(all))
      if (std::vector<Access> group = neighbours.groupOf(part); !group.empty())
        groups.push_back(std::move(group));
  return groups;
}

}  // namespace xmp::general
