#pragma once

#include "host/editor.h"
#include "sema/mapping.h"

namespace xmp {

/// For `--check`: has each expression that uses an element, or what a pointer leads to, call the runtime
/// first.
class Probes {
 public:
  /// Edits nothing.
  Probes(const Program& program, const Mapping& mapping, host::Editor& editor, Reporter& reporter);
  /// Must follow the edits within the expression, and come before those around it.
  void insertAround(const clang::Stmt* expr);

  struct Wrap {
    const clang::Expr* expr;
    host::Code code;
  };

 private:
  host::Editor& editor_;
  Reporter& reporter_;
  std::multimap<const clang::Stmt*, Wrap> wraps_;
};

}  // namespace xmp
