#pragma once

#include "host/mapping.h"

/// C for the parts of directives that the runtime takes as arguments. These throw UserError.
namespace xmp {

/// The initialiser of an xmp_rt_reference.
std::string referenceText(Unit& unit, const Mapping& mapping, const Placed& placed,
                          const Reference& reference);
/// A pointer to one, or a null one.
std::string nodesText(Unit& unit, const Mapping& mapping, const Placed& placed,
                      const std::optional<Reference>& reference);
/// The identifier of an `async` or `peel_and_wait` clause, or an absent one.
std::string asyncText(Unit& unit, const Placed& placed);
/// The xmp_rt_array of the distributed array that an operand is.
std::string arrayText(Unit& unit, const Placed& placed, const DistributedArray& array,
                      const Expression& name);
/// One of its elements, which is never evaluated.
std::string elementText(Unit& unit, const Placed& placed, const DistributedArray& array,
                        const Expression& name);

inline UserError unknownLength(Location where, const std::string& name) {
  return {where, fmt::format("the length of '{0}' is unknown; write a section such as '{0}[0:n]'", name)};
}

/// Contiguous memory that an item of a list names.
struct Storage {
  std::string address;
  std::string bytes;  ///< Empty for a pointer with no section.
  clang::QualType element;
  std::string elementText;
  bool isScalar = false;
  std::string origin{};  ///< The address of element 0, for a section.
};
Storage storageOf(Unit& unit, const Mapping& mapping, const Placed& placed, const Item& item);
/// As storageOf, for a reduction or a bcast, which need a size.
Storage sizedStorageOf(Unit& unit, const Mapping& mapping, const Placed& placed, const Item& item);

/// C for the address of the xmp_rt_label of an item. Null for a scalar.
std::string labelOf(Unit& unit, const Placed& placed, const Item& item, const Storage& storage);

/// What follows `XMP_RT_` in the name of an xmp_rt_type. Null if there is none.
const char* typeName(const clang::ASTContext& context, clang::QualType type);
/// The xmp_rt_type of an item's elements. Throws unless the operator suits it.
std::string typeText(const Unit& unit, const Placed& placed, const Item& item, const Storage& storage,
                     xmp_rt_operator op);
/// The members of an xmp_rt_values.
std::string valuesText(const Unit& unit, const Placed& placed, const Item& item, const Storage& storage,
                       xmp_rt_operator op);
/// The initialiser of an xmp_rt_reduction. `locations` is C for the address of those.
std::string reductionText(Unit& unit, const Placed& placed, const ReductionItem& reduction,
                          const Storage& storage, unsigned nestedAxes, const std::string& locations);

/// Throws unless the expression is a number that, if it is constant, lies from 0 to 1.
void requireShare(const Unit& unit, const Placed& placed, const Expression& expression, const char* what);

}  // namespace xmp
