#pragma once

#include "general/analysis/accesses.h"
#include "general/analysis/loops.h"
#include "general/device/values.h"

namespace xmp::general {

/// Prints a device's uses of memory. A host address is translated at each use, through the range that its
/// pointer last fell in. An iteration's own objects lie in its thread's slot, or, if no pointer can be of
/// both one and another, in arrays of the kernel.
class MemoryPrinter {
 public:
  /// Throws Obstacle if an iteration's own object could outlive it.
  MemoryPrinter(const Kernel& kernel, const PointsTo& pointers, ValueNames& names);

  /// The statements for an instruction that uses memory, allocates or frees. Absent for any other.
  std::optional<std::string> statementsOf(Instruction& instruction);
  /// Copies an argument that is passed by value to the stack, and gives `name` its address.
  std::string passByValue(const llvm::CallInst& call, unsigned position, const std::string& name);

  std::string ranges;  ///< Declarations that last from one iteration to the next.
  long stackBytes = 0;
  bool isStackUnbounded = false;

 private:
  /// How to name the bytes at an address, after some statements.
  struct Place {
    std::string before, space, pointer;
    std::string as(const char* type, const std::string& offset) const {
      return fmt::format("*({}{}*)({} + {})", space, type, pointer, offset);
    }
  };

  void requireContained() const;
  Place placeAt(Value* address);
  static std::string load(const Place& place, llvm::Type* scalar, long offset, long alignment);
  static std::string store(const Place& place, llvm::Type* scalar, long offset, long alignment,
                           const std::string& value);
  std::string transfer(Instruction& instruction);
  std::string block(llvm::MemIntrinsic& call);
  std::string atomic(Instruction& instruction);
  std::string local(llvm::AllocaInst& object);
  static std::string pushed(const std::string& name, const std::string& bytes, long alignment);

  const Kernel& kernel_;
  const PointsTo& pointers_;
  ValueNames& names_;
  Loops loops_;
  std::map<const Value*, std::string> arrays_, rangeNames_;
};

}  // namespace xmp::general
