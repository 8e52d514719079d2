#pragma once

#include "general/kernel.h"

namespace xmp::general {

/// One use of memory by an instruction.
struct Access {
  Instruction* instruction = nullptr;
  Value* address = nullptr;
  Value* bytes = nullptr;
  bool reads = false, writes = false;

  bool isAtomic() const { return instruction->isAtomic(); }
};

llvm::SmallVector<Access, 2> accessesOf(Instruction& instruction);

/// The load of a byte that an instruction stores as it is, or null. That byte may be part of a pointer.
llvm::LoadInst* byteCopiedBy(const Instruction& store);

/// Which objects of an iteration's own each value may point into, and whether it may point elsewhere. It
/// ignores the order of instructions, and the offsets within an object.
class PointsTo {
 public:
  /// Each is an `alloca`, a call that allocates, the record of the reductions, that of a failure, or null for
  /// all shared memory.
  using Objects = llvm::SmallSetVector<Value*, 2>;

  explicit PointsTo(const Kernel& kernel);

  Objects of(const Value* value) const;
  bool mayBeShared(const Value* value) const { return of(value).contains(nullptr); }
  /// The pointers that an object may hold.
  Objects contentsOf(const Value* object) const { return contents_.lookup(object); }

  const std::vector<Function*> functions;
  /// Those that may be of shared memory.
  std::vector<Access> shared;
  std::vector<Access> writes;

 private:
  void visit(Instruction& instruction);
  void flow(Objects& to, const Objects& from);

  llvm::DenseMap<const Value*, Objects> targets_, contents_;
  bool hasGrown_ = true;
};

/// What a pointer's value is, as a sum.
struct Linear {
  Value* root = nullptr;
  int rootShape = 0;
  std::map<int, long> terms{};  ///< The factors, by shape.
  long constant = 0;

  bool differsByConstant(const Linear& other) const {
    return rootShape == other.rootShape && terms == other.terms;
  }
};

/// Gives one number to the values that are computed alike, as if memory never changed.
class Shapes {
 public:
  explicit Shapes(const Kernel& kernel) : layout_(kernel.module->getDataLayout()) {}

  int of(Value* value);
  Linear linearOf(Value* pointer);

 private:
  void add(Linear& sum, Value* value, long factor);

  const llvm::DataLayout& layout_;
  llvm::DenseMap<const Value*, int> byValue_;
  std::map<std::vector<uintptr_t>, int> byForm_;
};

/// Divides the accesses through one pointer by the members of a struct that they use, since those never meet.
std::vector<std::vector<Access>> partsOf(llvm::ArrayRef<Access> accesses);

/// Whether a store's value comes from a choice, and from what was there.
bool mayKeep(const Access& write, Shapes& shapes);

/// The variable from which an address is reached, for messages.
std::string arrayNameOf(const Kernel& kernel, Value* address);

}  // namespace xmp::general
