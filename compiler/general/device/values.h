#pragma once

#include "general/symbols.h"

/// LLVM's values in the C that CUDA and OpenCL share. A pointer is its host address, as a `Word`. An integer
/// has its unused bits clear. A vector or a struct is a list of scalars.
namespace xmp::general {

using Texts = std::vector<std::string>;

/// The scalars of a type, with their offsets in memory. Throws Obstacle if devices lack one.
std::vector<std::pair<llvm::Type*, long>> scalarsOf(llvm::Type* type, const llvm::DataLayout& layout);
const char* spellingOf(const llvm::Type* scalar);
unsigned bitsOf(const llvm::Type* scalar);
/// Between a scalar and a `Word` of its bits.
std::string toBits(const llvm::Type* scalar, const std::string& value);
std::string fromBits(const llvm::Type* scalar, const std::string& bits);
std::string asSigned(const llvm::Type* scalar, const std::string& value);

class ValueNames {
 public:
  ValueNames(const llvm::DataLayout& layout, const Symbols& symbols) : layout_(layout), symbols_(symbols) {}

  Texts of(const Value* value);
  std::string scalar(const Value* value) { return of(value).front(); }
  /// Declares another variable.
  std::string fresh(const char* type);

  /// What an instruction gives, unless it uses memory, or is a call other than of maths or of an intrinsic of
  /// arithmetic.
  std::optional<Texts> resultOf(const Instruction& instruction);

  std::string declarations;

 private:
  std::string constant(const llvm::Constant* value);
  std::string laneOf(const Instruction& instruction, size_t lane);
  std::string address(const llvm::GetElementPtrInst& element);
  Texts reinterpreted(const Value* value, llvm::Type* type);
  std::optional<Texts> movedLanes(const Instruction& instruction);

  const llvm::DataLayout& layout_;
  const Symbols& symbols_;
  llvm::DenseMap<const Value*, Texts> names_;
  int count_ = 0;
};

/// A call's scalars, for one lane of its operands. Absent if devices have no such function.
std::optional<Texts> builtinResult(const llvm::CallInst& call, const Texts& operands);

}  // namespace xmp::general
