#include "general/address_program.h"

#include <llvm/ADT/MapVector.h>
#include <llvm/Analysis/CFG.h>
#include <llvm/Analysis/ValueTracking.h>

#include <numeric>

#include "general/analysis/neighbours.h"
#include "general/analysis/numbers.h"
#include "general/analysis/overwrites.h"
#include "general/analysis/variance.h"
#include "general/routines.h"

namespace xmp::general {
namespace {

class AddressSteps {
 public:
  AddressSteps(const Kernel& kernel, const PointsTo& pointers, const Symbols& symbols)
      : kernel_(kernel),
        pointers_(pointers),
        symbols_(symbols),
        numbers_(kernel, steps_, [this](llvm::LoadInst* load) { return integersAt(load); }) {}

  AddressProgram run() {
    for (const Access& access : pointers_.shared) {
      const bool holdsReals = isa<llvm::StoreInst, llvm::AtomicRMWInst>(access.instruction) &&
                              access.instruction->getOperand(isa<llvm::StoreInst>(access.instruction) ? 0 : 1)
                                  ->getType()
                                  ->isFPOrFPVectorTy();
      const int kind = !access.writes ? XMP_RT_LOADS : holdsReals ? XMP_RT_STORES_REALS : XMP_RT_STORES;
      add(kind, *access.instruction, access.address, sizeAt(access.bytes, *access.instruction));
    }
    int test = kernel_.tests;
    for (const std::vector<Access>& group : neighbourGroupsOf(kernel_, pointers_, shapes_))
      addEnds(group, ++test);
    addOriginals(test + 1);
    for (const Overwrite& each : overwritesOf(kernel_, pointers_)) addOverwrite(each);
    for (Function* function : pointers_.functions)
      for (Instruction* each : allOf(*function)) addOther(*each);
    program_.steps = std::move(steps_.all);
    return std::move(program_);
  }

 private:
  static constexpr int kNone = -1;

  int sizeAt(Value* bytes, Instruction& user) {
    return steps_.add(XMP_RT_STEP_UNSIGNED, numbers_.of(bytes, user.getParent()), 0,
                      bytes->getType()->getIntegerBitWidth());
  }

  int usedBy(Instruction& user, Value* address) {
    int addresses = of(address, user.getParent());
    for (const int guard : numbers_.guardsOf(user.getParent())) addresses = offset(addresses, guard, 0);
    return addresses;
  }

  /// No pointer may lead to a variable of which the iterations have copies.
  void addOriginals(int test) {
    std::set<int> roots;
    for (llvm::CallInst* marker : allOf<llvm::CallInst>(*kernel_.iteration)) {
      if (!calls(marker, kOriginalMarker) || kernel_.outline.isImplied) continue;
      Value* original = marker->getArgOperand(0);
      const int addresses = of(original, marker->getParent());
      if (addresses == kNone) continue;
      program_.accesses.insert({XMP_RT_REDUCES, addresses, sizeAt(marker->getArgOperand(1), *marker), test,
                                arrayNameOf(kernel_, original)});
      roots.insert(shapes_.linearOf(original).rootShape);
    }
    if (roots.empty()) return;
    for (const Access& each : pointers_.shared) {
      if (roots.contains(shapes_.linearOf(each.address).rootShape)) continue;
      if (const int addresses = usedBy(*each.instruction, each.address); addresses != kNone)
        program_.accesses.insert({XMP_RT_AVOIDS, addresses, sizeAt(each.bytes, *each.instruction), test,
                                  arrayNameOf(kernel_, each.address)});
    }
  }

  void addEnds(llvm::ArrayRef<Access> group, int test) {
    for (const Access& each : group)
      if (const int addresses = usedBy(*each.instruction, each.address);
          addresses != kNone && !walked_.contains(addresses))
        program_.accesses.insert({each.writes ? XMP_RT_STORES_ENDS : XMP_RT_LOADS_ENDS,
                                  offset(addresses, numbers_.reachOf(each.instruction->getParent()), 0),
                                  sizeAt(each.bytes, *each.instruction), test,
                                  arrayNameOf(kernel_, each.address)});
  }

  void add(int kind, Instruction& user, Value* address, int bytes,
           const std::optional<std::string>& label = {}) {
    if (const int addresses = usedBy(user, address); addresses != kNone)
      program_.accesses.insert(
          {kind, addresses, bytes, testOf(user), label.value_or(arrayNameOf(kernel_, address))});
  }

  void addOverwrite(const Overwrite& overwrite) {
    int bytes = steps_.constant(overwrite.bytes);
    for (const auto& [from, to] : overwrite.edges)
      bytes = steps_.operate(bytes, XMP_RT_UNLESS, numbers_.detourOf(from, to));
    int addresses = offset(of(overwrite.root, overwrite.where), steps_.constant(overwrite.constant), 1);
    for (const auto& [term, factor] : overwrite.terms)
      addresses = offset(addresses, numbers_.of(term, overwrite.where), factor);
    if (addresses != kNone && !walked_.contains(addresses))
      program_.accesses.insert(
          {XMP_RT_OVERWRITES, addresses, bytes, 0, arrayNameOf(kernel_, overwrite.root)});
  }

  void addCall(llvm::CallInst& marker) {
    auto* slot = dyn_cast<llvm::LoadInst>(marker.getOperand(0));
    if (slot == nullptr || !marker.hasFnAttr(kClassAttribute))
      return add(XMP_RT_CALLS, marker, marker.getOperand(0), steps_.constant(1));
    llvm::APInt offset(64, 0);
    Value* table =
        slot->getPointerOperand()->stripAndAccumulateConstantOffsets(marker.getDataLayout(), offset, true);
    add(XMP_RT_DISPATCHES, marker, table, steps_.constant(offset.getSExtValue()),
        marker.getFnAttr(kClassAttribute).getValueAsString().str());
  }

  void addOther(Instruction& each) {
    if (calls(&each, kCalleeMarker)) addCall(cast<llvm::CallInst>(each));
    if (calls(&each, kOmittedMarker))
      program_.accesses.insert(
          {XMP_RT_OMITS, kNone, numbers_.reachOf(each.getParent()), 0,
           cast<llvm::CallInst>(each).getFnAttr(kRefusalAttribute).getValueAsString().str()});
    if (calls(&each, kReducedMarker)) {
      const long number = constantOf(each.getOperand(0)).value();
      const int count = steps_.add(XMP_RT_STEP_WORD, 0, 8, XMP_RT_WORD_REDUCTIONS + (2 * number) + 1);
      add(XMP_RT_REDUCES, each, each.getOperand(2),
          steps_.operate(count, '*', steps_.constant(bytesOf(kernel_.outline.reductions[number].type))));
    }
    const auto* local = dyn_cast<llvm::AllocaInst>(&each);
    const unsigned factors = local != nullptr && !local->isStaticAlloca() ? 1 : sizeArgumentsOf(&each);
    if (factors == 0) return;
    int bytes = steps_.constant(
        local != nullptr ? static_cast<long>(each.getDataLayout().getTypeAllocSize(local->getAllocatedType()))
                         : 1);
    for (unsigned at = 0; at < factors; ++at)
      bytes = steps_.operate(bytes, '*', sizeAt(each.getOperand(at), each));
    // Equal sizes must all count.
    program_.accesses.insert({XMP_RT_ALLOCATES, kNone, bytes, 0, std::to_string(program_.accesses.size())});
  }

  int integersAt(llvm::LoadInst* load) {
    const PointsTo::Objects objects = pointers_.of(load->getPointerOperand());
    const int addresses = objects.size() == 1 && objects[0] == nullptr
                              ? of(load->getPointerOperand(), load->getParent())
                              : kNone;
    return addresses == kNone || walked_.contains(addresses)
               ? steps_.anything()
               : steps_.add(XMP_RT_STEP_LOAD, addresses, 0, bytesOf(load->getType(), *kernel_.module));
  }

  int derive(int kind, int from, int b = 0, long value = 0) {
    if (from == kNone) return kNone;
    const int made = steps_.add(kind, from, b, value);
    if (walked_.contains(from)) walked_.insert(made);
    return made;
  }
  int offset(int from, int count, long scale) { return derive(XMP_RT_STEP_OFFSET, from, count, scale); }
  /// The pointers among so many bytes at some addresses.
  int pointersIn(int addresses, int bytes) {
    const int last = steps_.operate(steps_.operate(bytes, '/', steps_.constant(8)), '-', steps_.constant(1));
    const int words =
        steps_.operate(steps_.operate(steps_.constant(0), '|', last), XMP_RT_AT_LEAST, steps_.constant(0));
    return derive(XMP_RT_STEP_POINTERS, offset(addresses, words, 8));
  }

  /// The union of what `addAll` passes to its argument, which may depend on the union itself.
  int unionFor(const void* key, const std::function<void(const std::function<void(int)>&)>& addAll) {
    if (const auto known = unions_.find(key); known != unions_.end()) {
      if (open_.contains(known->second)) {
        steps_.all[known->second].value = 1;
        walked_.insert(known->second);
      }
      return known->second;
    }
    const int made = unions_[key] = steps_.add(XMP_RT_STEP_UNION);
    open_.insert(made);
    addAll([&](int part) {
      if (part == kNone || part == made) return;
      steps_.add(XMP_RT_STEP_FLOW, part, made);
      if (walked_.contains(part)) walked_.insert(made);
    });
    open_.erase(made);
    return made;
  }

  /// What a write may leave in memory.
  int storedBy(const Access& write) {
    Instruction* each = write.instruction;
    if (auto* copy = dyn_cast<llvm::MemTransferInst>(each))
      return loadedFrom(copy->getRawSource(), sizeAt(write.bytes, *each), each->getParent());
    if (llvm::LoadInst* byte = byteCopiedBy(*each))
      return loadedFrom(byte->getPointerOperand(), kNone, byte->getParent());
    return isa<llvm::CallInst>(each)
               ? kNone
               : of(each->getOperand(isa<llvm::StoreInst>(each) ? 0 : each->getNumOperands() - 1),
                    each->getParent());
  }

  /// The pointers that the iterations may write to an object, as PointsTo names it.
  int storedIn(const Value* object) {
    const auto stores = [&](const Access& write) {
      return (object != nullptr || storesPointer(write)) &&
             llvm::is_contained(pointers_.of(write.address), object);
    };
    if (llvm::none_of(pointers_.writes, stores)) return kNone;
    return unionFor(&contentKeys_[object], [&](const auto& include) {
      for (const Access& write : pointers_.writes)
        if (stores(write)) include(storedBy(write));
    });
  }

  /// Whether a load may see a pointer that its own iteration has put in shared memory.
  bool mayFollowStore(Value* address, BasicBlock* where) {
    if (where->getParent() != kernel_.iteration) return true;
    const bool isFixed = variance_.of(address) == Variance::Kind::Fixed;
    return llvm::any_of(pointers_.writes, [&](const Access& write) {
      if (!storesPointer(write) || !llvm::is_contained(pointers_.of(write.address), nullptr)) return false;
      if (write.instruction->getFunction() != kernel_.iteration) return !isFixed;
      return (!isFixed || variance_.of(write.address) == Variance::Kind::Fixed) &&
             llvm::isPotentiallyReachable(write.instruction->getParent(), where);
    });
  }

  /// The pointers that an iteration may have put together, byte by byte, in the shared memory that it loads
  /// from.
  int copiedAsBytesTo(Value* address, BasicBlock* where) {
    const auto rootsOf = [&](const Value* pointer) {
      llvm::SmallVector<const Value*> objects;
      llvm::getUnderlyingObjects(pointer, objects, nullptr, 0);
      std::set<int> roots;
      for (const Value* each : objects) roots.insert(shapes_.of(const_cast<Value*>(each)));
      return roots;
    };
    std::vector<int> parts;
    for (const Access& write : pointers_.shared) {
      if (byteCopiedBy(*write.instruction) == nullptr) continue;
      const std::set<int> roots = rootsOf(write.address);
      if (llvm::any_of(rootsOf(address), [&](int root) { return roots.contains(root); }) &&
          (write.instruction->getFunction() != where->getParent() ||
           llvm::isPotentiallyReachable(write.instruction->getParent(), where)))
        parts.push_back(unionFor(write.instruction, [&](const auto& include) { include(storedBy(write)); }));
    }
    return joined(parts);
  }

  /// A struct's pointers may be copied as a block or as integers.
  static bool storesPointer(const Access& write) {
    if (!isa<llvm::StoreInst>(write.instruction))
      return !isa<llvm::MemSetInst, llvm::AtomicRMWInst>(write.instruction);
    const Value* value = write.instruction->getOperand(0);
    return value->getType()->isPointerTy() ||
           (value->getType()->isIntegerTy(64) && !isa<llvm::BinaryOperator, llvm::SExtInst>(value));
  }

  /// Without `bytes`, it gives the pointers of which single bytes are part.
  int loadedFrom(Value* address, int bytes, BasicBlock* where) {
    std::vector<int> parts;
    for (const Value* object : pointers_.of(address)) {
      if (object == nullptr)
        parts.push_back(bytes == kNone                ? derive(XMP_RT_STEP_POINTERS, of(address, where), 0, 1)
                        : bytes == steps_.constant(8) ? derive(XMP_RT_STEP_POINTERS, of(address, where))
                                                      : pointersIn(of(address, where), bytes));
      if (object != nullptr || mayFollowStore(address, where)) parts.push_back(storedIn(object));
      if (object == nullptr) parts.push_back(copiedAsBytesTo(address, where));
    }
    return joined(parts);
  }

  int joined(std::vector<int> parts) {
    std::erase(parts, kNone);
    if (parts.size() < 2) return parts.empty() ? kNone : parts.front();
    return unionFor(&joins_.emplace_back(), [&](const auto& include) { llvm::for_each(parts, include); });
  }

  /// The shared memory that a value may point to, as seen from a block.
  int of(Value* value, BasicBlock* where) {
    if (!pointers_.mayBeShared(value)) return kNone;
    if (const auto known = known_.find({value, where}); known != known_.end()) return known->second;
    const int addresses = find(value, where);
    return known_[{value, where}] = addresses;
  }

  int ofWord(long word) {
    for (const auto& [number, variable] : llvm::enumerate(kernel_.outline.variables))
      if (variable.hasWord && kernel_.outline.wordOf(number) == word &&
          variable.sharing != Outline::Variable::Sharing::Copied)
        return steps_.add(XMP_RT_STEP_ADDRESS, 0, variable.isPart ? -1 : sizeOrUnknown(variable.bytes), word);
    return steps_.add(XMP_RT_STEP_ADDRESS, 0, -1, word);
  }
  static int sizeOrUnknown(long bytes) {
    return bytes > 0 && bytes <= INT_MAX ? static_cast<int>(bytes) : -1;
  }

  int ofPhi(llvm::PHINode* phi, BasicBlock* where) {
    const std::optional<Induction> induction =
        phi->getType()->isPointerTy() ? numbers_.loops.inductionOf(phi) : std::nullopt;
    if (!induction)
      return unionFor(phi, [&](const auto& include) {
        for (unsigned at = 0; at < phi->getNumIncomingValues(); ++at)
          include(of(phi->getIncomingValue(at), phi->getIncomingBlock(at)));
      });
    long unit = 0;
    for (const Induction::Step& step : induction->steps) unit = std::gcd(unit, step.scale);
    Induction inUnits = *induction;
    for (Induction::Step& step : inUnits.steps) step.scale /= std::max(unit, 1L);
    const int start = of(induction->start, induction->entry);
    const int reached = offset(start, numbers_.distanceOf(phi, inUnits, where), unit);
    Value* end = numbers_.loops.endOf(phi, where);
    const int ends = end != nullptr ? of(end, phi->getParent()) : kNone;
    return ends == kNone || walked_.contains(ends) || walked_.contains(reached)
               ? reached
               : derive(XMP_RT_STEP_BEFORE, reached, ends);
  }

  int find(Value* value, BasicBlock* where) {
    if (const auto* global = dyn_cast<llvm::GlobalValue>(value)) {
      const bool isSized = isa<llvm::GlobalVariable>(global) && global->getValueType()->isSized() &&
                           !global->getName().starts_with("_ZT");
      return steps_.add(XMP_RT_STEP_ADDRESS, 0,
                        sizeOrUnknown(isSized ? static_cast<long>(global->getDataLayout().getTypeAllocSize(
                                                    global->getValueType()))
                                              : -1),
                        symbols_.wordOf(global));
    }
    if (const std::optional<long> word = kernel_.wordOf(value)) return ofWord(*word);
    if (auto* parameter = dyn_cast<llvm::Argument>(value))
      return unionFor(value, [&](const auto& include) {
        for (llvm::User* user : parameter->getParent()->users())
          if (calleeOf(user) == parameter->getParent() &&
              llvm::is_contained(pointers_.functions, cast<Instruction>(user)->getFunction()))
            include(of(user->getOperand(parameter->getArgNo()), cast<Instruction>(user)->getParent()));
      });
    auto* each = dyn_cast<Instruction>(value);
    if (each == nullptr) return kNone;
    if (auto* phi = dyn_cast<llvm::PHINode>(each)) return ofPhi(phi, where);
    if (auto* element = dyn_cast<llvm::GetElementPtrInst>(each)) {
      llvm::MapVector<Value*, llvm::APInt> subscripts;
      llvm::APInt bytes(64, 0);
      element->collectOffset(each->getDataLayout(), 64, subscripts, bytes);
      int addresses = of(element->getPointerOperand(), where);
      for (const auto& [subscript, scale] : subscripts)
        addresses = offset(addresses, numbers_.of(subscript, where), scale.getSExtValue());
      return bytes == 0 ? addresses : offset(addresses, steps_.constant(bytes.getSExtValue()), 1);
    }
    if (Function* callee = calleeOf(each))
      return unionFor(callee, [&](const auto& include) {
        for (llvm::ReturnInst* end : allOf<llvm::ReturnInst>(*callee))
          include(of(end->getReturnValue(), end->getParent()));
      });
    if (const auto accesses = accessesOf(*each); !accesses.empty() && !isa<llvm::CallInst>(each))
      return loadedFrom(accesses[0].address, steps_.constant(constantOf(accesses[0].bytes).value()),
                        each->getParent());
    if (isa<llvm::BinaryOperator>(each) && !makesPointers_) return kNone;
    std::vector<int> parts;
    for (Value* operand : each->operands()) parts.push_back(of(operand, where));
    return isa<llvm::BinaryOperator>(each) ? offset(joined(parts), steps_.anything(), 1) : joined(parts);
  }

  const Kernel& kernel_;
  const PointsTo& pointers_;
  const Symbols& symbols_;
  /// Otherwise no sum of integers is an address.
  const bool makesPointers_ = llvm::any_of(
      pointers_.functions, [](Function* each) { return !allOf<llvm::IntToPtrInst>(*each).empty(); });
  Steps steps_;
  Numbers numbers_;
  Variance variance_{kernel_};
  Shapes shapes_{kernel_};
  AddressProgram program_;
  llvm::DenseMap<std::pair<const Value*, const BasicBlock*>, int> known_;
  std::map<const void*, int> unions_;
  std::map<const Value*, char> contentKeys_;
  std::deque<char> joins_;
  std::set<int> open_;
  std::set<int> walked_;  ///< The steps that depend on a cycle, and so are complete only at the end.
};

}  // namespace

AddressProgram addressProgramOf(const Kernel& kernel, const PointsTo& pointers, const Symbols& symbols) {
  return AddressSteps(kernel, pointers, symbols).run();
}

}  // namespace xmp::general
