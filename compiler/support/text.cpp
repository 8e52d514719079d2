#include "support/text.h"

#include <llvm/Support/raw_ostream.h>

namespace xmp {

std::string stringLiteral(std::string_view bytes) {
  std::string literal;
  llvm::raw_string_ostream stream(literal);
  stream << '"';
  stream.write_escaped(bytes) << '"';
  return literal;
}

}  // namespace xmp
