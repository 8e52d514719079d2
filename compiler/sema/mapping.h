#pragma once

#include "sema/program.h"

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

  size_t rank = 0;
  bool isNodes = false;
  std::vector<Axis> axes{};  ///< Empty until a template is distributed.
  const Placed* distribution = nullptr;
  const Space* nodes = nullptr;  ///< What it is distributed onto, or made of.
  bool isDeferred = false;       ///< It needs a `template_fix`.
  /// A header's template that is fixed at run time is one object in all the files that include it.
  bool isSharedByFiles = false;
};

/// A Subscript whose parts are integers.
struct CheckedSubscript {
  Location where = 0;
  bool isStar = false, isRange = false;
  bool followsIndex = false;  ///< `first` is then the offset from a loop's index.
  std::optional<Operand> first{}, second{}, step{};

  bool isWhole() const { return isRange && !first && !second && !step; }
};
CheckedSubscript checked(const Placed& placed, const Subscript& subscript);

/// What an `on` or a `from` names.
struct NodeReference {
  const Space* space = nullptr;  ///< Null for the executing nodes.
  bool parenthesised = false;
  std::vector<CheckedSubscript> subscripts{};  ///< One for each dimension.
};

/// A dimension's Format, checked.
struct Layout {
  Format::Kind kind = Format::Kind::Whole;
  std::optional<Operand> argument{};  ///< The width, or the sizes of a `gblock`.
};

/// What a `nodes`, `template`, `distribute` or `template_fix` does to one space.
struct SpaceDeclaration {
  const Space* space = nullptr;
  bool parenthesised = false;
  std::vector<CheckedSubscript> shape{};  ///< Empty if it is deferred.
  std::vector<Layout> layouts{};
  std::optional<NodeReference> source{};  ///< What a node array is made of.
};

struct DistributedArray {
  enum class Kind {
    Owned,    ///< The runtime allocates it.
    Pointer,  ///< The name leads to a node's part, which may change. A parameter is one.
    Member,   ///< An array in a struct, which holds the node's part at its start.
  };
  struct Axis {
    /// How host code finds the extent.
    enum class Measure { Unknown, Constant, ByType, AsWritten };

    std::optional<long> extent;
    Measure measure = Measure::Unknown;
    const clang::Expr* writtenExtent = nullptr;
    int templateAxis = -1;
    bool distributed = false;
    bool isCyclic = false;  ///< And without a full shadow, so a node numbers its own indices.
    bool fullShadow = false;
    std::optional<Operand> givenOffset{}, givenBelow{}, givenAbove{};  ///< Absent: 0.
    std::optional<long> offset = 0, below = 0, above = 0;              ///< Absent unless constant.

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
  std::string spelling{};                      ///< In its `align`.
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
  /// Checks the directives, and reports their mistakes.
  Mapping(const Program& program, Reporter& reporter);

  /// The distributed array that an expression is, at its place in the source, or null.
  const DistributedArray* find(const clang::Expr* expr) const;
  /// Whether a directive's operand uses a distributed array, other than by being one.
  bool isUsedIn(const clang::Expr* operand) const;
  /// The first mapping of a variable or a field, or null.
  const DistributedArray* firstOf(const clang::ValueDecl* declaration) const;
  /// The same, if the runtime allocates it.
  const DistributedArray* owned(const clang::ValueDecl* declaration) const;
  bool isAvailable(const DistributedArray& array, Location where) const;
  const std::deque<DistributedArray>& arrays() const { return arrays_; }
  /// What an `on` or `from` clause names. Throws unless its subscripts fit and it is distributed.
  const Space& resolve(const Placed& placed, const Reference& reference) const;
  std::optional<NodeReference> nodesOf(const Placed& placed, const std::optional<Reference>& reference) const;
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
  std::vector<SpaceDeclaration> spacesOf(const Placed& placed) const { return declarations_.lookup(&placed); }
  /// The statement before which a directive's code must stand, or null if the directive's own place will do.
  const clang::Stmt* hoistedBefore(const Placed& placed) const { return hoisted_.lookup(&placed).second; }

 private:
  // mapping.cpp: node arrays and templates.
  Space& require(const Placed& placed, const Reference& reference, bool nodes) const;
  SpaceDeclaration declareSpace(const Placed& placed, const Reference& object,
                                const std::optional<Reference>& source);
  SpaceDeclaration distribute(const Placed& placed, const Reference& object);
  SpaceDeclaration fixTemplate(const Placed& placed, const Reference& object);

  // alignment.cpp
  const clang::ValueDecl* declarationFor(const Placed& placed, const Reference& object) const;
  DistributedArray* findAt(const clang::ValueDecl* declaration, Location where) const;
  void align(const Placed& placed, const Reference& object);
  void shadow(const Placed& placed, const Reference& object);

  // held_subscripts.cpp

  void findHeldSubscripts(const Placed& placed);

  // hoisting.cpp: directives that come after what needs them.
  void hoistArrays(Reporter& reporter);
  void hoist(const Placed& placed, const clang::Stmt* block, const clang::Stmt* target);

  const Program& program_;
  std::set<const clang::Expr*> held_;
  std::deque<Space> spaces_;
  std::multimap<std::string, Space*> byName_;
  std::deque<DistributedArray> arrays_;
  std::multimap<const clang::ValueDecl*, DistributedArray*> byDeclaration_;
  llvm::DenseMap<const Placed*, std::vector<SpaceDeclaration>> declarations_;
  llvm::DenseMap<const Placed*, std::pair<const clang::Stmt*, const clang::Stmt*>>
      hoisted_;  ///< The block, and its statement.
};

/// The namespaces around a scope, as in `::a::b::`.
std::string qualifierOf(const clang::DeclContext* scope);
void requireRank(const Reference& reference, size_t rank);
void requireDistributed(const Reference& reference, const Space& space);
/// The extent that a file-scope array's declaration gives, where token_stream.h may have wrapped it.
const clang::Expr* writtenExtent(clang::ArrayTypeLoc brackets);
/// Of a declaration, outermost first. Those that a typedef hides are left out, and a pointer's first is null.
std::vector<clang::ArrayTypeLoc> bracketsOf(const clang::DeclaratorDecl* declaration);

}  // namespace xmp
