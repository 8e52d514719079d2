#pragma once

#include "abi.h"
#include "sema/mapping.h"

/// The items of directives' lists, checked. These functions throw UserError.
namespace xmp {

/// Contiguous memory that an item of a list names.
struct Storage {
  Operand object;
  clang::QualType type{}, element{};          ///< A parameter's type keeps its brackets.
  size_t rank = 0;                            ///< A pointer or a container counts as a dimension.
  const DistributedArray* array = nullptr;    ///< If the object is one.
  std::optional<CheckedSubscript> section{};  ///< Of the first dimension.
  /// The first dimension's extent: a constant, or as the object's type has it, or as a parameter's brackets
  /// do.
  std::optional<long> rows{};
  bool isMeasured = false;
  const clang::Expr* writtenRows = nullptr;
  bool isContainer = false;
  /// For a section that the run must check: whether it must also lie within the first dimension's extent.
  std::optional<bool> isBounded{};

  bool isScalar() const { return rank == 0; }
  bool hasSize() const {
    return isScalar() || array != nullptr || rows || isMeasured || writtenRows != nullptr || isContainer ||
           (section && section->second);
  }
};

/// A reduction's variable, with those that tell where its extreme was found.
struct Reduced {
  xmp_rt_operator op = XMP_RT_SUM;
  Storage storage;
  std::vector<Storage> locations{};
  bool keepsLast = false;
};

Storage storageOf(const Mapping& mapping, const Placed& placed, const Item& item);
/// The same for a reduction or a bcast, which need its size, and write it.
Storage writtenStorageOf(const Mapping& mapping, const Placed& placed, const Item& item);
Reduced reducedOf(const Mapping& mapping, const Placed& placed, const ReductionItem& reduction);
void requireReducible(const Placed& placed, const Storage& storage, xmp_rt_operator op);
/// Requires a number that, if it is constant, lies from 0 to 1.
void requireShare(const Placed& placed, const Expression& expression, const char* what);

/// XMP_RT_TYPES if the runtime has no name for it.
xmp_rt_type runtimeTypeOf(const clang::ASTContext& context, clang::QualType type);

inline UserError unknownLength(Location where, const std::string& name) {
  return {where, fmt::format("the length of '{0}' is unknown; write a section such as '{0}[0:n]'", name)};
}

}  // namespace xmp
