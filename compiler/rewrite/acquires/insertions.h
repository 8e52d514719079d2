#pragma once

#include "host/editor.h"

namespace xmp {

/// Puts acquires into the text. Where a template's instantiations disagree on one, it acquires everything.
class Insertions {
 public:
  enum class Form {
    InBlock,   ///< A statement before another.
    InBraces,  ///< The same, with braces around both.
    InHeader,  ///< Before a comma, in a part of a loop's header.
  };
  Insertions(const Program& program, host::Editor& editor) : program_(program), editor_(editor) {}

  /// Later calls come first.
  void add(const clang::FunctionDecl* function, const clang::Stmt* statement, Form form,
           const std::string& calls);
  void finish();

 private:
  struct Shared {
    const clang::Stmt* statement = nullptr;
    std::map<const clang::FunctionDecl*, std::string> calls{};
  };
  void insert(const clang::Stmt* statement, Form form, const std::string& calls);

  const Program& program_;
  host::Editor& editor_;
  std::map<std::tuple<Location, Location, Form>, Shared> shared_;
};

}  // namespace xmp
