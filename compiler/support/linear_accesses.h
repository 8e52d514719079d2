#pragma once

#include <array>
#include <set>
#include <string>

#include "dependence_test.h"
#include "support/linear_forms.h"

namespace xmp::linear {

/// As an xmp_rt_linear_access.
struct Access {
  int pointer = 0;  ///< An atom.
  Form offset;      ///< It is defined only where the access is made.
  Sum bytes;
  std::vector<int> levels;  ///< The counters of the nest's loops around it.
  int array = 0, value = 0, traits = 0;
  std::string name;
};

/// Collects the tables of an xmp_rt_dependence_test.
class AccessTable {
 public:
  void add(const Access& access);
  /// Whether any iteration writes.
  bool hasWrites() const { return counts_[1] > 0; }
  std::set<int> atoms() const;
  /// Defines the test as `symbol`. Its `read` starts with `prologue`, which must define `atomN`, an unsigned
  /// long, for each of the atoms(). `slices` are the addresses of its two.
  std::string source(const std::string& symbol, const std::string& prologue,
                     const std::string& slices = "nullptr, nullptr") const;

  unsigned independent = 1;  ///< As in the test.

 private:
  using Terms = std::vector<std::tuple<int, int, long>>;

  void addPiece(const Access& access, const Piece& piece);
  int numberOf(const std::vector<int>& atoms);
  Terms termsOf(const Sum& sum, const std::vector<int>& counters);
  int placeOf(const Terms& sum);

  /// The first is 1, so that the first launch's numbers differ from none.
  std::map<std::vector<int>, int> numbers_{{{}, 0}};
  std::vector<Terms> sums_;
  std::map<Terms, int> places_;
  std::map<std::tuple<std::vector<Terms>, size_t, size_t>, int> domains_;
  std::string domainText_;
  std::vector<std::string> accesses_;
  std::array<int, 2> counts_{};  ///< Of reads and of writes.
};

}  // namespace xmp::linear
