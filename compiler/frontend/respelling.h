#pragma once

#include <clang/Basic/SourceManager.h>

#include "frontend/recording.h"
#include "support/edits.h"

namespace xmp {

/// The texts that Clang reads in place of some files', by name.
using Overlay = std::map<std::string, std::string>;

/// Says the same in plainer words. If anything is respelled, the translation starts again from the new text,
/// so the later stages see neither the sugar nor the macros that would be in their way.
class Respelling {
 public:
  Respelling(const clang::SourceManager& sources, const Recording& recording);

  /// The locations are of characters in a file, and the later lines keep their numbers.
  void replace(clang::SourceLocation begin, clang::SourceLocation end, const std::string& text);
  /// Writes out the innermost use of a macro of the user's that a token comes from, or stands in. False if
  /// there is none.
  bool writeOut(clang::SourceLocation token);
  bool isInMacroUse(clang::SourceLocation token) const { return useAround(token) != nullptr; }
  llvm::StringRef text(clang::SourceLocation begin, clang::SourceLocation end) const;
  /// A line that says `#pragma xmp ...` and counts as the one that holds `where`.
  std::string directive(clang::SourceLocation where, const std::string& words,
                        Model model = Model::None) const;

  /// All text of ours that is to stand among the user's: the respellings, and what is noted here.
  const std::string& generated() const { return generated_; }
  void noteGenerated(const std::string& text) { generated_ += text + "\n"; }

  bool isEmpty() const { return edits_.empty(); }
  void applyTo(Overlay& overlay) const;

 private:
  void edit(clang::SourceLocation begin, clang::SourceLocation end, const std::string& text);
  const MacroUse* useAround(clang::SourceLocation token) const;

  const clang::SourceManager& sources_;
  std::map<clang::SourceLocation, std::pair<const MacroUse*, const MacroUse*>>
      uses_;  ///< By start, each with the one around it.
  std::map<clang::FileID, Edits> edits_;
  std::string generated_;
  size_t insertions_ = 0;  ///< Counts down, so that those at one place keep their order.
};

/// `#line` for the line that holds a location.
std::string lineMarker(const clang::SourceManager& sources, clang::SourceLocation where);

}  // namespace xmp
