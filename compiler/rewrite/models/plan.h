#pragma once

#include "host/source.h"
#include "rewrite/models/copies.h"

namespace xmp::models {

/// What is to become of the directives of one function. Nothing is respelled until all is known.
struct Plan {
  struct Replacement {
    Location end = 0;
    std::string text;
    bool operator==(const Replacement&) const = default;
  };

  std::map<Location, Replacement> pragmas;
  std::map<Location, std::string> openings;                             ///< Before pragmas.
  std::vector<std::pair<clang::SourceLocation, std::string>> closings;  ///< Inner ones first.
  std::vector<UserError> remarks;
  std::vector<UserError> details;  ///< Remarks that only `-Rpass=xmp` shows.
  int loops = 0;                   ///< How many device loops it has made.
};

/// Adds to a Plan.
class Planner {
 public:
  Planner(const File& whole, const TokenStream& stream, Source& source, const Respelling& respelling)
      : file(whole), stream_(stream), source_(source), respelling_(respelling) {}

  /// Removes a directive. What is then added for it takes its place.
  void erase(const ModelDirective& directive);
  void erase(const Placed& placed);
  void addText(const ModelDirective& directive, const std::string& text);
  /// A line that counts as the directive's, or else as that of `where`.
  void addPragma(const ModelDirective& directive, Model model, const std::string& words, Location where = 0);
  /// Keeps a directive as it is written, after what has been added for it.
  void keep(const ModelDirective& directive);
  /// For a loop that has no directive.
  void addPragmaBefore(const clang::Stmt* loop, const std::string& words);
  /// Call close() once the statement's own directives are planned.
  /// They go before the `xmp loop` of the same statement, if there is one.
  void open(const ModelDirective& directive, const Copies& copies, const Placed* divided);
  void close(const clang::Stmt* statement, const Copies& copies);
  /// The directive's task need not be deferred, but must follow those that it depends on. Empty if it has no
  /// `depend`.
  std::string waitFor(const ModelDirective& directive) const;
  void remarkOn(Location where, const std::string& what, const NotAKernel& cause);

  const File& file;
  Plan plan;
  bool makesLoops = true;

 private:
  const TokenStream& stream_;
  Source& source_;
  const Respelling& respelling_;
};

}  // namespace xmp::models
