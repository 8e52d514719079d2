#pragma once

#include "host/unit.h"

namespace xmp {

/// A node array or a template.
struct Space {
  struct Axis {
    bool distributed = false;
    bool isCyclic = false;
    std::optional<long> width{};  ///< Of a cycle's turn, if it is a constant.
  };
  const Placed* declaration = nullptr;
  std::string name;
  std::string variable;  ///< Its xmp_rt_space in the host code.
  size_t rank = 0;
  bool isNodes = false;
  std::vector<Axis> axes{};  ///< Empty until a template is distributed.
};

struct DistributedArray {
  struct Axis {
    std::optional<long> extent;
    int templateAxis = -1;
    bool distributed = false;
    bool isCyclic = false;
    bool fullShadow = false;
    std::string offsetText = "0", belowText = "0", aboveText = "0";
    std::optional<long> offset = 0, below = 0, above = 0;  ///< Absent unless constant.

    /// Whether a node stores just what the declaration says.
    bool isWhole() const { return fullShadow || (!distributed && below == 0 && above == 0); }
  };
  const clang::VarDecl* variable = nullptr;
  const Space* with = nullptr;
  const Placed* alignment = nullptr;
  const Placed* shadow = nullptr;
  std::string descriptor{};  ///< Its xmp_rt_array in the host code.
  std::vector<Axis> axes{};

  /// The directive at which it comes to life.
  const Placed& completion() const { return shadow != nullptr ? *shadow : *alignment; }
};

/// What the declarative directives declare.
class Mapping {
 public:
  /// Checks the directives. arrays.h writes their code.
  explicit Mapping(Unit& unit);

  /// The distributed array that a variable is, or null.
  const DistributedArray* find(const clang::VarDecl* variable) const { return byVariable_.lookup(variable); }
  const std::deque<DistributedArray>& arrays() const { return arrays_; }
  /// What an `on` or `from` clause names. Throws unless its subscripts fit and it is distributed.
  const Space& resolve(const Placed& placed, const Reference& reference) const;
  /// The statements that carry out a directive, apart from those that allocate arrays.
  std::string codeOf(const Placed& placed) const { return code_.lookup(&placed); }

 private:
  Space* lookUp(const Placed& placed, const Reference& reference) const;
  Space& require(const Placed& placed, const Reference& reference, bool nodes) const;
  std::string declareSpace(const Placed& placed, const Reference& object);
  std::string distribute(const Placed& placed, const Reference& object);
  void align(const Placed& placed, const Reference& object);
  void shadow(const Placed& placed, const Reference& object);

  Unit& unit_;
  std::vector<std::unique_ptr<Space>> spaces_;
  std::deque<DistributedArray> arrays_;
  llvm::DenseMap<const clang::VarDecl*, DistributedArray*> byVariable_;
  llvm::DenseMap<const Placed*, std::string> code_;
};

}  // namespace xmp
