#pragma once

#include <map>

#include "frontend/recording.h"

namespace xmp {

/// What tokens alone tell of the braces around them, and of the names that directives have declared there.
class Scopes {
 public:
  enum class Kind { File, Class, Block };

  /// Takes the tokens one by one.
  void pass(const clang::Token& token);
  Kind kind() const { return open_.back().kind; }
  void declare(const Directive& directive);
  /// Whether the latest directive in scope to declare this name made it a template or a node array.
  bool isSpace(const std::string& name) const;

 private:
  struct Scope {
    Kind kind = Kind::File;
    std::map<std::string, bool> names{};
  };
  std::vector<Scope> open_{1};
  Kind next_ = Kind::Block;  ///< Of a brace that came now.
};

}  // namespace xmp
