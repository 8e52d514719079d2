#pragma once

#include "frontend/standard_types.h"
#include "host/code.h"
#include "ir/build.h"
#include "lower/path.h"

namespace xmp {

inline NotAKernel noSuchPointer(Location where) {
  return {where, "a kernel cannot tell which array this pointer points into"};
}

struct Object;

/// An object: a variable, or a part of one. A pointer's value is the Place that it points to, so a
/// kernel has no pointers, and each pointer variable must keep to one array.
struct Place {
  ir::Variable* variable = nullptr;
  std::vector<ir::Expr> subscripts{};
  std::vector<const ir::Field*> fields{};
  bool isElement = false;  ///< The last step is a subscript, which pointer arithmetic can move.
  bool viaPointer = false;
  Object* object = nullptr;  ///< In place of all the above, as is the next.
  const clang::FunctionDecl* function = nullptr;

  Place element(ir::Expr subscript) const;
  Place member(const ir::Field* field) const;
  /// As a pointer's target. From an element, that may go on to the rest of the array.
  Place pointedTo() const;
};

/// The bytes of a container's block, and those at its start that hold elements. Null if they are not known.
struct Room {
  host::Long all{}, used{};
};

/// A pointer, a reference, or a class that the kernel keeps in pieces: each member that it uses is a variable
/// of its own. So the host follows the pointers of an object from outside, before the launch.
struct Object {
  clang::QualType type;
  const clang::NamedDecl* named = nullptr;
  host::Long address{};  ///< Null if the object is the kernel's own.
  Path path{};           ///< Of one that has an address.
  std::map<const clang::FieldDecl*, Place> members{};
  const clang::VarDecl* pointerVariable = nullptr;  ///< If it is just that.
  Room room{};                                      ///< Of what a pointer points to.
  std::optional<Place> target{};                    ///< What it points to, once it is followed.
  std::optional<Place> asArray{};                   ///< A class, as the first of an array.
};

ir::Expr refTo(const Place& place, Location where);
/// The real (0) or the imaginary part of a complex number.
Place partOf(const Place& number, int part);

struct Complex {
  ir::Expr real, imaginary;  ///< The second is null in a real number.

  ir::Expr imaginaryOrZero() const { return imaginary ? imaginary : ir::constant(real->type, 0); }
};

}  // namespace xmp
