#pragma once

#include "host/unit.h"

namespace xmp {

struct NestLoop;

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
  const Placed* distribution = nullptr;
  const Space* nodes = nullptr;  ///< What it is distributed onto, or made of.
  bool isDeferred = false;       ///< It needs a `template_fix`.
};

struct DistributedArray {
  enum class Kind {
    Owned,    ///< The runtime allocates it.
    Pointer,  ///< The name leads to a node's part, which may change. A parameter is one.
    Member,   ///< An array in a struct, which holds the node's part at its start.
  };
  struct Axis {
    std::optional<long> extent;
    std::string extentText = "XMP_RT_ABSENT";
    int templateAxis = -1;
    bool distributed = false;
    bool isCyclic = false;  ///< And without a full shadow, so a node numbers its own indices.
    bool fullShadow = false;
    std::string offsetText = "0", belowText = "0", aboveText = "0";
    std::optional<long> offset = 0, below = 0, above = 0;  ///< Absent unless constant.

    bool hasPartialShadow() const { return distributed && !fullShadow && (below != 0 || above != 0); }
    /// Whether a node stores just what the declaration says.
    bool isWhole() const { return fullShadow || (!distributed && below == 0 && above == 0); }
  };
  const clang::ValueDecl* declaration = nullptr;
  Kind kind = Kind::Owned;
  clang::QualType element{};
  const Space* with = nullptr;
  const Placed* alignment = nullptr;
  const Placed* shadow = nullptr;
  const clang::FunctionDecl* scope = nullptr;  ///< Where the mapping holds, unless that is the whole file.
  std::string descriptor{};  ///< Its xmp_rt_array in the host code, which is a view unless it is Owned.
  std::vector<Axis> axes{};
  bool hasVariableExtent = false;  ///< At file scope, where Clang has been told otherwise.
  /// From where, and within which braces, the descriptor of one with a scope exists.
  Location born = 0;
  const clang::Stmt* home = nullptr;

  bool isOwned() const { return kind == Kind::Owned; }
  /// Whether each of its nodes holds all of it.
  bool isEverywhere() const {
    return llvm::all_of(axes, [](const Axis& axis) { return !axis.distributed || axis.fullShadow; });
  }
  /// Whether the descriptor is a variable of its function's.
  bool isLocal() const;
  /// A file-scope array that only a function's directive can make.
  bool isLate() const { return isOwned() && scope != nullptr && !isLocal(); }
  /// The directive at which it comes to life.
  const Placed& completion() const {
    return shadow != nullptr && shadow->function == alignment->function ? *shadow : *alignment;
  }
  /// How many of the leading dimensions have a layout that the declared type does not give.
  size_t movedRank() const;
};

/// What the declarative directives declare.
class Mapping {
 public:
  /// Checks the directives. arrays.h writes their code.
  explicit Mapping(Unit& unit);

  /// The distributed array that an expression is, at its place in the source, or null.
  const DistributedArray* find(const clang::Expr* expr) const;
  /// The first mapping of a variable or a field, or null.
  const DistributedArray* firstOf(const clang::ValueDecl* declaration) const;
  /// The same, if the runtime allocates it.
  const DistributedArray* owned(const clang::ValueDecl* declaration) const;
  bool isAvailable(const DistributedArray& array, Location where) const;
  const std::deque<DistributedArray>& arrays() const { return arrays_; }
  /// What an `on` or `from` clause names. Throws unless its subscripts fit and it is distributed.
  const Space& resolve(const Placed& placed, const Reference& reference) const;
  /// The template or node array that a name means somewhere, or null.
  const Space* lookUp(const std::string& name, const clang::DeclContext* scope, Location where) const;
  /// Whether a subscript may name an element that the node does not store under that index.
  bool mayStray(const DistributedArray::Axis& axis, const clang::Expr* subscript) const {
    return axis.distributed && !axis.fullShadow && !held_.contains(subscript);
  }
  /// Whether that may be an element at the array's other end, which a periodic shadow holds.
  bool mayWrap(const DistributedArray::Axis& axis, const clang::Expr* subscript) const {
    return axis.hasPartialShadow() && mayStray(axis, subscript);
  }
  /// The least and the greatest offset from a loop's index at which the node is sure to store an array's
  /// elements.
  std::optional<std::pair<long, long>> heldOffsets(const Placed& placed, const NestLoop& loop,
                                                   const DistributedArray& array,
                                                   const DistributedArray::Axis& axis) const;
  /// The statements that carry out a directive, apart from those that allocate arrays.
  std::string codeOf(const Placed& placed) const { return code_.lookup(&placed); }
  /// The statement before which that code must stand, or null if the directive's own place will do.
  const clang::Stmt* hoistedBefore(const Placed& placed) const { return hoisted_.lookup(&placed).second; }

 private:
  // mapping.cpp: node arrays and templates.
  Space& require(const Placed& placed, const Reference& reference, bool nodes) const;
  std::string declareSpace(const Placed& placed, const Reference& object,
                           const std::optional<Reference>& source);
  std::string distribute(const Placed& placed, const Reference& object);
  std::string fixTemplate(const Placed& placed, const Reference& object);

  // alignment.cpp
  const clang::ValueDecl* declarationFor(const Placed& placed, const Reference& object) const;
  DistributedArray* findAt(const clang::ValueDecl* declaration, Location where) const;
  void align(const Placed& placed, const Reference& object);
  void shadow(const Placed& placed, const Reference& object);

  // held_subscripts.cpp
  void findHeldSubscripts();
  void findHeldSubscripts(const Placed& placed);

  // hoisting.cpp: directives that come after what needs them.
  void hoistArrays();
  void hoist(const Placed& placed, const clang::Stmt* block, const clang::Stmt* target);

  Unit& unit_;
  std::set<const clang::Expr*> held_;
  std::deque<Space> spaces_;
  std::multimap<std::string, Space*> byName_;
  std::deque<DistributedArray> arrays_;
  std::multimap<const clang::ValueDecl*, DistributedArray*> byDeclaration_;
  llvm::DenseMap<const Placed*, std::string> code_;
  llvm::DenseMap<const Placed*, std::pair<const clang::Stmt*, const clang::Stmt*>>
      hoisted_;  ///< The block, and its statement.
};

void requireRank(const Reference& reference, size_t rank);
void requireDistributed(const Reference& reference, const Space& space);
/// The extent that a file-scope array's declaration gives, where token_stream.h may have wrapped it.
const clang::Expr* writtenExtent(clang::ArrayTypeLoc brackets);
/// Of a declaration, outermost first. Those that a typedef hides are left out, and a pointer's first is null.
std::vector<clang::ArrayTypeLoc> bracketsOf(const clang::DeclaratorDecl* declaration);

}  // namespace xmp
