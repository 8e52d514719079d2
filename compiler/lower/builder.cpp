#include "lower/builder.h"

namespace xmp {

ir::Block Builder::blockOf(const std::function<void()>& fill) {
  ir::Block block;
  ir::Block* outer = std::exchange(out, &block);
  fill();
  out = outer;
  return block;
}

void Builder::hoistDeclaration(ir::Variable* variable, size_t position) const {
  size_t found = 0;
  ir::forEachBlock((*out)[position].body, [&](ir::Block& block) {
    found += std::erase_if(block, [&](const ir::Stmt& each) {
      return each.kind == ir::Stmt::Kind::Declare && each.variable == variable;
    });
  });
  if (found != 0) out->insert(out->begin() + position, ir::declare(variable));
}

}  // namespace xmp
