#include "frontend/conditionals.h"

#include <clang/Lex/Preprocessor.h>

namespace xmp {
namespace {

/// One of the branches from an `#if` to its `#endif`.
struct Branch {
  unsigned begin = 0, end = 0;  ///< The offsets of its directive.
  unsigned limit = 0;           ///< That of the directive that ends it.
  /// That of something directly in it which the host compiler is sure to print if it takes the branch.
  std::optional<unsigned> witness{};
  int parentheses = 0;  ///< Those that are open at its start.
};
using Conditional = std::vector<Branch>;

/// Inner ones come before those around them.
std::vector<Conditional> conditionalsOf(const clang::Preprocessor& preprocessor, clang::FileID file) {
  const clang::SourceManager& sources = preprocessor.getSourceManager();
  clang::Lexer lexer(file, sources.getBufferOrFake(file), sources, preprocessor.getLangOpts());
  std::vector<Conditional> open;
  std::vector<Conditional> closed;
  int parentheses = 0;
  clang::Token token;
  for (lexer.LexFromRawLexer(token); token.isNot(clang::tok::eof);) {
    std::vector<clang::Token> line;
    do {
      line.push_back(token);
      lexer.LexFromRawLexer(token);
    } while (token.isNot(clang::tok::eof) && !token.isAtStartOfLine());
    const auto wordAt = [&](size_t at) {
      return at < line.size() && line[at].is(clang::tok::raw_identifier) ? line[at].getRawIdentifier() : "";
    };
    const bool isDirective = line[0].is(clang::tok::hash);
    const llvm::StringRef name = isDirective ? wordAt(1) : "";
    const Branch branch{sources.getFileOffset(line[0].getLocation()),
                        sources.getFileOffset(line.back().getEndLoc()), 0, std::nullopt, parentheses};
    // A macro's arguments are printed on the line of its name.
    const bool isPrinted = isDirective ? name == "define" || name == "undef" || name == "include" ||
                                             name == "error" ||
                                             (name == "pragma" && wordAt(2).equals_insensitive("xmp"))
                                       : parentheses == 0;
    for (const clang::Token& each : isDirective ? Tokens() : Tokens(line))
      parentheses =
          std::max(0, parentheses + int{each.is(clang::tok::l_paren)} - int{each.is(clang::tok::r_paren)});
    if (name.starts_with("if")) {
      open.push_back({branch});
    } else if (open.empty()) {
      continue;
    } else if (name.starts_with("el")) {
      open.back().back().limit = branch.begin;
      open.back().push_back(branch);
      parentheses = open.back().front().parentheses;
    } else if (name == "endif") {
      open.back().back().limit = branch.begin;
      closed.push_back(std::move(open.back()));
      open.pop_back();
    } else if (isPrinted) {
      open.back().back().witness = branch.begin;
    }
  }
  return closed;
}

/// One file, with what both compilers made of it over all its inclusions.
class Branches {
 public:
  Branches(const clang::SourceManager& sources, const Recording& recording,
           const std::vector<clang::FileID>& inclusions, const std::set<unsigned>& keptLines)
      : sources_(sources), recording_(recording), inclusions_(inclusions), keptLines_(keptLines) {}

  /// The file's text, if some of its conditionals must change.
  std::optional<std::string> corrected(const std::vector<Conditional>& conditionals) const {
    std::map<unsigned, std::pair<unsigned, std::string>, std::greater<>> changes;
    for (const Conditional& conditional : conditionals) {
      if (!differs(conditional) || !isReachedByHost(conditional, conditionals)) continue;
      for (const Branch& branch : conditional)
        if (isTakenByHost(branch) || branch.witness)
          changes[branch.begin] = {branch.end,
                                   std::string(&branch == conditional.data() ? "#if " : "#elif ") +
                                       (isTakenByHost(branch) ? "1" : "0")};
    }
    const llvm::StringRef original = sources_.getBufferData(inclusions_.front());
    std::string text = original.str();
    for (const auto& [begin, change] : changes) {
      std::string directive = change.second;
      for (size_t breaks = original.slice(begin, change.first).count('\n'); breaks > 0; --breaks)
        directive += " \\\n";
      text.replace(begin, change.first - begin, directive);
    }
    return text != original ? std::optional(text) : std::nullopt;
  }

 private:
  bool isTakenByHost(const Branch& branch) const {
    const auto next = keptLines_.upper_bound(sources_.getLineNumber(inclusions_.front(), branch.end));
    return next != keptLines_.end() && *next < sources_.getLineNumber(inclusions_.front(), branch.limit);
  }

  /// A skipped range starts at the `#` of its directive, which is itself read.
  bool isReadByClang(unsigned offset) const {
    return llvm::any_of(inclusions_, [&](clang::FileID inclusion) {
      const clang::SourceLocation place = sources_.getComposedLoc(inclusion, offset);
      const auto next = recording_.skipped.lower_bound(place);
      return next == recording_.skipped.begin() || !(place < std::prev(next)->second);
    });
  }

  bool isReachedByHost(const Conditional& inner, const std::vector<Conditional>& all) const {
    return llvm::all_of(all, [&](const Conditional& outer) {
      return llvm::none_of(outer, [&](const Branch& branch) {
        return branch.begin < inner[0].begin && inner[0].begin < branch.limit && !isTakenByHost(branch);
      });
    });
  }

  /// A header that takes other branches each time that it is included has no one right text.
  bool differs(const Conditional& conditional) const {
    const auto disagree = [&](const Branch& branch) {
      const bool isRead = isReadByClang(branch.witness.value_or(branch.limit - 1));
      return isTakenByHost(branch) ? !isRead : isRead && branch.witness;
    };
    return isReadByClang(conditional[0].begin) && llvm::any_of(conditional, disagree) &&
           llvm::count_if(conditional, [&](const Branch& branch) { return isTakenByHost(branch); }) <= 1;
  }

  const clang::SourceManager& sources_;
  const Recording& recording_;
  const std::vector<clang::FileID>& inclusions_;
  const std::set<unsigned>& keptLines_;
};

}  // namespace

bool followHostBranches(clang::Preprocessor& preprocessor, const Recording& recording, const HostView& host,
                        Overlay& overlay) {
  const clang::SourceManager& sources = preprocessor.getSourceManager();
  std::map<const clang::FileEntry*, std::set<unsigned>> keptLines;
  for (const auto& [name, lines] : host.keptLines)
    if (const clang::OptionalFileEntryRef file = preprocessor.getFileManager().getOptionalFileRef(name))
      keptLines[*file].insert(lines.begin(), lines.end());
  std::map<const clang::FileEntry*, std::vector<clang::FileID>> inclusions;
  for (const clang::FileID file : recording.userFiles)
    inclusions[sources.getFileEntryForID(file)].push_back(file);

  bool hasChanged = false;
  for (const auto& [file, all] : inclusions) {
    // After a #line, the host compiler's numbers are not the file's.
    if (!keptLines.contains(file) || sources.getSLocEntry(all.front()).getFile().hasLineDirectives())
      continue;
    const Branches branches(sources, recording, all, keptLines[file]);
    if (const auto text = branches.corrected(conditionalsOf(preprocessor, all.front()))) {
      overlay[sources.getFileEntryRefForID(all.front())->getName().str()] = *text;
      hasChanged = true;
    }
  }
  return hasChanged;
}

}  // namespace xmp
