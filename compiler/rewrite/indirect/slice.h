#pragma once

#include <map>

#include "rewrite/indirect/body.h"

namespace xmp::indirect {

/// A distributed array with the subscripts that select one of its records.
struct Access {
  const clang::ArraySubscriptExpr* expr = nullptr;
  const DistributedArray* array = nullptr;
  const clang::Expr* base = nullptr;
  std::vector<const clang::Expr*> subscripts{};
  /// A subscript of a dimension without a shadow may leave the node's part, and comes from an index array.
  bool isIndirect = false;
};

/// The part of a loop that works out some subscripts, which an inspector can run by itself beforehand.
struct Slice {
  void add(const Slice& other);

  llvm::SetVector<const clang::VarDecl*> variables;  ///< Those that the loop sets.
  std::set<const clang::Stmt*> tests;                ///< The loops and choices whose conditions it evaluates.
  std::set<const clang::Stmt*>
      forks;  ///< The choices that set its variables, and which it must try both ways.
  std::set<const clang::Stmt*> jumps;
  std::set<const Access*> sources;           ///< The indirect ones that it reads.
  std::set<const clang::Expr*> loads;        ///< What else it reads, apart from `variables`.
  std::set<const clang::Expr*> unseenCalls;  ///< Those that read memory.
  bool isCertain = true;                     ///< The loop evaluates the subscripts whenever the slice does.
  bool isExact = true;                       ///< And gets no other values.
  bool readsUnseen = false;                  ///< It reads more than `loads` tell.
};

/// Finds a loop's accesses and their slices.
class Slicer {
 public:
  explicit Slicer(const Body& body);

  const std::deque<Access>& accesses() const { return accesses_; }
  /// Null unless the expression is one.
  const Access* accessAt(const clang::Stmt* expr) const { return byExpr_.lookup(expr); }
  /// Absent if the subscripts depend on something other than integers that the loop does not write.
  std::optional<Slice> sliceOf(const Access& access) const;
  /// Whether a value depends on an array's element.
  bool comesFromMemory(const clang::Stmt* code) const {
    std::set<const clang::VarDecl*> seen;
    return comesFromMemory(code, seen);
  }
  /// Whether the loop may write what it loads, under another name.
  bool mayOverwrite(const clang::Expr* load) const;

 private:
  class Finder;

  bool comesFromMemory(const clang::Stmt* code, std::set<const clang::VarDecl*>& seen) const;

  const Body& body_;
  std::deque<Access> accesses_;
  llvm::DenseMap<const clang::Stmt*, const Access*> byExpr_;
  /// The indirect accesses that some subscript needs. A mere condition on any other is not worth a pass.
  std::set<const Access*> indices_;
};

/// The loop, or the switch, that a `break` or a `continue` belongs to. Null for other jumps.
const clang::Stmt* targetOf(const Body& body, const clang::Stmt* jump);
/// The lvalue that an expression reads as a whole, if it is a load. It may also be the object of a container.
std::vector<const clang::Expr*> loadedBy(const clang::Stmt* expr);

}  // namespace xmp::indirect
