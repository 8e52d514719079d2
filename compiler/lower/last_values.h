#pragma once

#include "lower/inputs.h"

namespace xmp {

/// Has the kernel keep the last values of the private variables that the host needs.
class LastValues {
 public:
  LastValues(const std::vector<NestLoop>& nest, const LoweringChoices& choices, Builder& builder,
             Inputs& inputs)
      : nest_(nest), choices_(choices), builder_(builder), inputs_(inputs) {}

  /// Repeats a store for the host, if that needs the variable's last value.
  void keepLastValue(const Place& place, const ir::Expr& value, Location where);

  std::vector<const NestLoop*> openNest;
  ir::Stmt outermost;  ///< Its header.

 private:
  ir::LastValue lastValueOf(const ir::Variable* variable);

  const std::vector<NestLoop>& nest_;
  const LoweringChoices& choices_;
  Builder& builder_;
  Inputs& inputs_;
  ir::Kernel& kernel_ = builder_.kernel;
  std::map<const ir::Variable*, ir::LastValue> made_;
};

}  // namespace xmp
