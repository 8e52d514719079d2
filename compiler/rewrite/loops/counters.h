#pragma once

#include "lower/lower.h"

/// What the host can work out about the counted loops in a kernel.
namespace xmp {

/// A loop's first index, its step, and how often it runs.
struct Count {
  host::Typed<unsigned long> from;
  host::Long step, trips;
};
Count countOf(const clang::ASTContext& context, const NestLoop& loop);
/// Whether an index reaches its bound without wrapping. If not, the loop falls back. Null if it is sure to.
host::Int isUnwrapped(const Placed& placed, const NestLoop& loop);

class Counters {
 public:
  /// `stores` as in a LoweredLoop.
  Counters(const Placed& placed, const std::vector<NestLoop>& nest,
           const std::map<const clang::VarDecl*, int>& stores)
      : placed_(placed), nest_(nest), stores_(stores) {}

  /// Whether a loop's bounds mean the same outside the device loop, given the indices around it.
  bool hasHostBounds(const NestLoop& loop) const;
  /// A statement that gives a variable the value that the serial program leaves in it. Absent unless only the
  /// headers of such loops set it, under no condition.
  std::optional<host::Code> lastValueOf(const clang::VarDecl* counter);

 private:
  std::optional<host::Code> searchOf(const clang::Stmt* code, const clang::VarDecl* counter);
  int storesTo(const clang::VarDecl* variable) const {
    return stores_.contains(variable) ? stores_.at(variable) : 0;
  }

  const Placed& placed_;
  const std::vector<NestLoop>& nest_;
  const std::map<const clang::VarDecl*, int>& stores_;
  std::vector<const clang::VarDecl*> open_;
  int storesFound_ = 0;
};

}  // namespace xmp
