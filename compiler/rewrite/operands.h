#pragma once

#include "host/values.h"

/// The parts of directives, as the runtime takes them.
namespace xmp {

host::Typed<xmp_rt_reference> referenceOf(const Placed& placed, const NodeReference& nodes);
/// Null if there is none.
host::Typed<const xmp_rt_reference*> referenceTo(const Placed& placed,
                                                 const std::optional<NodeReference>& nodes);
/// The identifier of an `async` or `peel_and_wait` clause, or an absent one.
host::Long asyncOf(const Placed& placed);

/// An element of an object of some rank, which is never evaluated. `array` is null unless the object is
/// distributed.
host::Code elementOf(const Operand& object, const DistributedArray* array, size_t rank);

/// Where a Storage is.
struct Stretch {
  host::Pointer address;
  host::Long bytes;                ///< -1 if unknown.
  host::Pointer origin = nullptr;  ///< The address of element 0, for a section.
};
Stretch stretchOf(const Placed& placed, const Storage& storage);
/// Null for a scalar.
host::Label labelOf(const Storage& storage);
host::Typed<xmp_rt_memory> memoryRecord(const host::Pointer& address, const host::Long& bytes,
                                        const host::Label& label = nullptr, bool isBorrowed = false);
host::Typed<xmp_rt_type> elementTypeOf(const Placed& placed, const Storage& storage);

/// In both, `copy` is a variable that stands for a scalar, or null.
host::Typed<xmp_rt_values> valuesOf(const Placed& placed, const Storage& storage,
                                    const host::Code& copy = {});
host::Typed<xmp_rt_reduction> reductionOf(const Placed& placed, const Reduced& reduced,
                                          const host::Typed<const xmp_rt_locations*>& locations,
                                          unsigned nestedAxes = 0, const host::Code& copy = {});

}  // namespace xmp
