#pragma once

#include "lower/inputs.h"

namespace xmp {

/// Gives a kernel the node's parts of distributed arrays.
class DistributedArrays {
 public:
  DistributedArrays(const Placed& placed, const std::vector<NestLoop>& nest, const Mapping& mapping,
                    Builder& builder, Types& types, Inputs& inputs)
      : placed_(placed), nest_(nest), mapping_(mapping), builder_(builder), types_(types), inputs_(inputs) {}

  /// The array that takes global subscripts. `pointer` is its value in host code, unless it is Owned.
  Place placeOf(const DistributedArray& array, const clang::Expr* name, const host::Code& pointer);
  /// The number under which the node stores an element. `lowered` gives the subscript's own value.
  ir::Expr storedSubscript(const DistributedArray& array, size_t axis, const clang::Expr* subscript,
                           const std::function<ir::Expr()>& lowered);
  void countOwnIndices(const NestLoop& loop, ir::Stmt& header, const std::function<ir::Block()>& lowerBody);

 private:
  ir::Held heldOf(const DistributedArray& array, const DistributedArray::Axis& axis);
  ir::Shadow shadowOf(const DistributedArray& array, const DistributedArray::Axis& axis, ir::Expr period);

  const Placed& placed_;
  const std::vector<NestLoop>& nest_;
  const Mapping& mapping_;
  Builder& builder_;
  Types& types_;
  Inputs& inputs_;
  clang::ASTContext& context_ = placed_.context;
  ir::Kernel& kernel_ = builder_.kernel;
  std::map<host::Code, Place> distributed_;                    ///< By descriptor.
  std::map<const clang::VarDecl*, ir::Variable*> ownIndices_;  ///< By the index of a cyclic dimension.
  std::map<const DistributedArray::Axis*, std::vector<ir::Expr>> cycles_;
};

}  // namespace xmp
