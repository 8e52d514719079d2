#pragma once

#include "host/mapping.h"

/// C for the parts of directives that the runtime takes as arguments. These throw UserError.
namespace xmp {

/// The initialiser of an xmp_rt_reference.
std::string referenceText(const Unit& unit, const Mapping& mapping, const Placed& placed,
                          const Reference& reference);

/// Contiguous memory that an item of a list names.
struct Storage {
  std::string address;
  std::string bytes;  ///< Empty for a pointer with no section.
  clang::QualType element;
  bool isScalar = false;
};
Storage storageOf(const Unit& unit, const Mapping& mapping, const Placed& placed, const Item& item);
/// As storageOf, for a reduction or a bcast, which need a size and an array that is not distributed.
Storage sizedStorageOf(const Unit& unit, const Mapping& mapping, const Placed& placed, const Item& item);

/// C for the address of the xmp_rt_label of an item. Null for a scalar.
std::string labelOf(Unit& unit, const Placed& placed, const Item& item, const Storage& storage);

/// The initialiser of an xmp_rt_reduction.
std::string reductionText(Unit& unit, const Placed& placed, const ReductionItem& reduction,
                          const Storage& storage, unsigned nestedAxes);

/// Throws unless the expression is a number that, if it is constant, lies from 0 to 1.
void requireShare(const Unit& unit, const Placed& placed, const Expression& expression, const char* what);

/// A pointer to an array of these initialisers, or a null one.
std::string arrayLiteral(const std::string& type, const std::vector<std::string>& elements);

}  // namespace xmp
