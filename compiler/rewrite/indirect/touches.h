#pragma once

#include "rewrite/indirect/body.h"

namespace xmp::indirect {

/// One thing that is done to a part of an object.
struct Touch {
  enum class Kind { Read, Update, Assign, Modify };
  static constexpr long kAnyElement = -1;

  Kind kind = Kind::Read;
  std::vector<long> path{};  ///< The subscripts, and the offsets of the members, that lead to the part.
  clang::QualType type{};    ///< The part's.
  xmp_rt_operator op = XMP_RT_SUM;
  const clang::Stmt* statement = nullptr;  ///< Of an update, or an assignment.

  bool writes() const { return kind != Kind::Read; }
  bool mayMeet(const Touch& other) const;
};

struct Touches {
  std::vector<Touch> list;
  /// How many objects, from this one on, a pointer to it reaches. Absent if that is not known.
  std::optional<long> span = 1;

  bool writes() const { return llvm::any_of(list, std::mem_fn(&Touch::writes)); }
  bool mayMeet(const Touches& other) const;
};

/// All that the loop does with one lvalue, through any pointers, references and calls. What cannot be
/// followed counts as modified.
Touches touchesOf(const Body& body, const clang::Expr* lvalue);

}  // namespace xmp::indirect
