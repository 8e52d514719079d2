#include "lower/builder.h"

namespace xmp {

ir::Block Builder::blockOf(const std::function<void()>& fill) {
  ir::Block block;
  ir::Block* outer = std::exchange(out, &block);
  fill();
  out = outer;
  return block;
}

}  // namespace xmp
