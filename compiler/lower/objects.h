#pragma once

#include "lower/last_values.h"

namespace xmp {

/// The kernel's objects, and what its pointers and references lead to. The methods add statements as they
/// need to.
class Objects {
 public:
  Objects(const Placed& placed, const Mapping& mapping, const LoweringChoices& choices, Builder& builder,
          Types& types, Inputs& inputs, LastValues& lastValues)
      : placed_(placed),
        mapping_(mapping),
        choices_(choices),
        builder_(builder),
        types_(types),
        inputs_(inputs),
        lastValues_(lastValues) {}

  // objects.cpp
  ir::Variable* local(const std::string& name, clang::QualType type, Location where);
  /// A new object of the kernel's own.
  Place make(const clang::NamedDecl* named, const std::string& name, clang::QualType type, Location where);
  Place outer(const clang::NamedDecl* named, const Path& path, clang::QualType type,
              const host::Long& address, Location where);
  Place variablePlace(const clang::VarDecl* variable, Location where);
  std::optional<Place> captured(const clang::ValueDecl* variable, Location where);
  Place self(Location where);
  Place member(const Place& holder, const clang::FieldDecl* field, Location where);
  host::Long addressOfMember(const Object& holder, const clang::FieldDecl* field, Location where) const;
  Place asDerived(const Place& base, clang::QualType derived, Location where);
  /// The first element of a vector or a span.
  Place elementsOf(const Place& container, Location where);

  // pointers.cpp
  /// What a pointer or a reference leads to.
  Place load(const Place& holder, Location where);
  void storePointer(const Place& holder, const Place& target, Location where);
  Place pointerVariable(const clang::VarDecl* variable, Location where);
  Place holdPointer(const void* holder, const std::string& name, const Place& target, Location where);
  Place advance(Place from, const ir::Expr& distance, Location where);

  // stores.cpp
  void store(const Place& place, const ir::Expr& value, Location where);
  void clear(const Place& to, clang::QualType type, Location where);
  void copy(const Place& to, const Place& from, clang::QualType type, Location where);
  Complex loadComplex(const Place& number, Location where);
  void storeComplex(const Place& number, const Complex& value, Location where);
  /// The last statement has made `copy` from one of several objects.
  void noteOriginals(const Place& copy);

  /// Gives what the initialiser of one of LoweringChoices' `aliases` leads to.
  std::function<Place(const clang::VarDecl*)> aliased;
  std::map<const clang::VarDecl*, Place>
      places;                             ///< Of the variables that have been bound or used, but for Inputs'.
  std::map<const void*, Place> pointers;  ///< By variable, by Object, or by the expression that yields one.
  std::set<const clang::VarDecl*> innerPointers;
  std::set<const clang::ValueDecl*> listed, listedRoots;  ///< In the loop's clauses.
  std::vector<ir::Variable*> undeclared;  ///< Locals that have no place of their own in the body.
  /// The copies that stand for a choice between objects, each with what was read to make it.
  std::map<const ir::Variable*, ir::Variables> originals;
  ir::Variables frozen;  ///< The originals of those that a reference is bound to.

 private:
  void sizeElements(const Place& container, const clang::FieldDecl* field, Location where);
  Place assignPointer(const clang::VarDecl* variable, const Place& target, Location where);
  void forEachScalar(clang::QualType type, const std::vector<Place>& places,
                     const std::function<void(const std::vector<Place>&)>& action, Location where);

  const Placed& placed_;
  const Mapping& mapping_;
  const LoweringChoices& choices_;
  Builder& builder_;
  Types& types_;
  Inputs& inputs_;
  LastValues& lastValues_;
  clang::ASTContext& context_ = placed_.context;
  ir::Kernel& kernel_ = builder_.kernel;
  std::deque<Object> all_;
  std::set<const clang::VarDecl*> followed_;  ///< Outer pointers that lead to Objects.
  std::map<std::pair<host::Code, const clang::Type*>, Place> outerParts_;  ///< By address.
};

}  // namespace xmp
