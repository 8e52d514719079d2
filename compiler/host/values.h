#pragma once

#include "host/code.h"
#include "sema/loop.h"

/// The host IR for what sema has found.
namespace xmp::host {

using Site = Typed<const xmp_rt_site*>;
using Label = Typed<const xmp_rt_label*>;
using Descriptor = Typed<xmp_rt_array*>;
using Pointer = Typed<const volatile void*>;

inline const Long kAbsent = RT(XMP_RT_ABSENT);
inline const Typed<const char*> kThisFile = RT(__FILE__);
inline const Int kThisLine = RT(__LINE__);

// ---- The user's expressions and variables ----

Code valueOf(const Operand& operand);
Long integerOf(const Operand& operand);
inline Long integerOr(const std::optional<Operand>& operand, const Long& otherwise) {
  return operand ? integerOf(*operand) : otherwise;
}
/// With its qualifiers, if it is at file scope.
Code spellingOf(const clang::VarDecl* variable);
/// Of a variable that is visible from a point, or of any at file scope.
Pointer addressOf(const clang::VarDecl* variable, const Point& from);

struct Memory {
  Pointer address;
  Long bytes;  ///< -1 if unknown.
};
/// An object that is not distributed, or what a pointer points to.
Memory memoryOf(const clang::VarDecl* variable, const Point& from);

inline Long frameAddress() { return as<long>(call(word("__builtin_frame_address"), {Int(0)})); }

/// `array[0]...[0]`
Code firstElement(Code array, size_t rank);
/// Of one dimension of an array, whether or not that is a constant.
Long extentOf(const Code& array, size_t axis);
inline Code nullPointerTo(const Code& object) { return cast(pointerTo(typeOf(object)), Long(0)); }
inline Long sizeOfContainer(const Code& container) { return as<long>(call(member(container, "size"), {})); }
inline Code dataOf(const Code& container) { return call(member(container, "data"), {}); }

// ---- What the runtime is told of the source ----

/// The initialiser of a site.
Typed<xmp_rt_site> placeOf(const clang::ASTContext& context, Location where);
Site siteOf(const Placed& placed);
Label labelOf(const clang::NamedDecl* declaration);
/// For a member, which `path` tells from the same member of other objects.
Label labelOf(const clang::NamedDecl* declaration, const std::string& path);
Typed<xmp_rt_type> enumerator(xmp_rt_type type);
Typed<xmp_rt_operator> enumerator(xmp_rt_operator op);

// ---- Templates, node arrays and distributed arrays ----

Typed<xmp_rt_space*> variableOf(const Space& space);
/// The variable that holds an array's descriptor, which is a view unless the array is Owned.
Descriptor variableOf(const DistributedArray& array);
/// Its value, after a test that it exists where it may not.
Descriptor descriptorOf(const DistributedArray& array);
/// The descriptor of the memory that it names. `pointer` is its value, unless it is Owned.
Descriptor boundDescriptorOf(const DistributedArray& array, const Code& pointer, const Placed& user);
/// The name that an Owned array's declaration has been given.
inline std::string shapeName(const clang::NamedDecl* array) { return "xmp__shape_" + nameOf(array); }
/// Something of its declared type, which is never evaluated. `qualifier` comes before the name.
inline Code shapeOf(const DistributedArray& array, const std::string& qualifier = "") {
  return prefix("*", word(qualifier + shapeName(array.declaration)));
}

// ---- Loops ----

/// A loop's values. `to` is inclusive, and `step` is signed.
struct Bounds {
  Long from, to, step;
};
/// The built-in integer type of the same size and sign.
Code integerType(const clang::ASTContext& context, clang::QualType type);
Bounds writtenBoundsOf(const Placed& placed, const NestLoop& loop);
/// The same, but in a reshaped dimension those of the current box.
Bounds boundsOf(const Placed& placed, const NestLoop& loop);
/// The variable that tells which indices of an axis of `on` this node has.
inline Typed<xmp_rt_window> windowOf(const Placed& placed, int axis) {
  return own<xmp_rt_window>("window" + std::to_string(axis), placed.directive.where);
}

/// The variables that a launch declares for its kernel's arguments.
namespace launch {
inline const Long kBase = own<long>("base");      ///< The serial loop's first index.
inline const Long kSlots = own<long>("slots");    ///< This node's number of iterations.
inline const Long kLowest = own<long>("lowest");  ///< Its lowest index.
inline const Long kFinal = own<long>("final");    ///< Its last in the serial order.
inline Typed<xmp_rt_last_value*> lastValue(size_t number) {
  return own<xmp_rt_last_value*>("last" + std::to_string(number));
}
inline Typed<xmp_rt_candidates*> candidates(size_t number) {
  return own<xmp_rt_candidates*>("candidates" + std::to_string(number));
}
}  // namespace launch

}  // namespace xmp::host
