#pragma once

#include "lower/lower.h"

/// What the host can work out about the counted loops in a kernel.
namespace xmp {

/// C for a loop's first index as an `unsigned long`, its step, and how often it runs.
struct CountText {
  std::string from, step, count;
};
CountText countText(Unit& unit, const NestLoop& loop);

class Counters {
 public:
  /// `stores` as in a LoweredLoop.
  Counters(Unit& unit, const Placed& placed, const std::vector<NestLoop>& nest,
           const std::map<const clang::VarDecl*, int>& stores)
      : unit_(unit), placed_(placed), nest_(nest), stores_(stores) {}

  /// Whether a loop's bounds mean the same outside the device loop, given the indices around it.
  bool hasHostBounds(const NestLoop& loop) const;
  /// A statement that gives a variable the value that the serial program leaves in it. Absent unless only the
  /// headers of such loops set it, under no condition.
  std::optional<std::string> lastValueText(const clang::VarDecl* counter);

 private:
  std::optional<std::string> searchText(const clang::Stmt* code, const clang::VarDecl* counter);
  int storesTo(const clang::VarDecl* variable) const {
    return stores_.contains(variable) ? stores_.at(variable) : 0;
  }

  Unit& unit_;
  const Placed& placed_;
  const std::vector<NestLoop>& nest_;
  const std::map<const clang::VarDecl*, int>& stores_;
  std::vector<const clang::VarDecl*> open_;
  int storesFound_ = 0;
};

}  // namespace xmp
