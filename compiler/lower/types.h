#pragma once

#include "lower/place.h"
#include "sema/mapping.h"

namespace xmp {

/// Turns Clang's types into the kernel's. With `inPieces`, even a struct that could be copied whole is an
/// Object, if it holds pointers.
class Types {
 public:
  Types(const clang::ASTContext& context, const Mapping& mapping, ir::Kernel& kernel, bool inPieces)
      : context_(context), mapping_(mapping), kernel_(kernel), inPieces_(inPieces) {}

  ir::Type typeOf(clang::QualType type, Location where);
  /// Whether it must be an Object.
  bool isInPieces(clang::QualType type);
  ir::Expr convert(clang::QualType type, ir::Expr value, Location where);

  std::map<std::pair<const ir::Record*, const clang::FieldDecl*>, const ir::Field*> fields;

 private:
  const ir::Record* recordOf(const clang::RecordDecl* declaration, Location where);
  const ir::Record* complexRecord(ir::Type part);

  const clang::ASTContext& context_;
  const Mapping& mapping_;
  ir::Kernel& kernel_;
  bool inPieces_;
  std::map<const clang::RecordDecl*, const ir::Record*> records_;
  std::map<ir::Scalar, const ir::Record*> complexRecords_;
};

}  // namespace xmp
