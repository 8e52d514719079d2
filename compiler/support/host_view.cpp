#include "support/host_view.h"

#include <llvm/ADT/StringExtras.h>

namespace xmp {
namespace {

/// Takes what is left of a string literal, whose first quote is gone, from the start of `text`.
std::string takeQuoted(llvm::StringRef& text) {
  std::string name;
  for (; !text.empty() && !text.consume_front("\""); text = text.drop_front()) {
    if (text.size() > 1) text.consume_front("\\");
    name += text.front();
  }
  return name;
}

/// The two compilers spell types and real numbers differently, but mean the same.
bool isPlainValue(llvm::StringRef value) {
  return value.empty() || value.starts_with("\"") ||
         (llvm::isDigit(value.front()) && llvm::all_of(value, llvm::isAlnum));
}

}  // namespace

HostView hostViewOf(std::string_view preprocessed) {
  HostView view;
  std::set<unsigned>* kept = nullptr;
  std::string file;
  unsigned number = 0;
  for (llvm::StringRef line : llvm::split(preprocessed, '\n')) {
    llvm::StringRef marker = line;
    if (unsigned next = 0;
        marker.consume_front("# ") && !marker.consumeInteger(10, next) && marker.consume_front(" \"")) {
      file = takeQuoted(marker);
      kept = file.starts_with('<') || marker.contains('3') ? nullptr : &view.keptLines[file];
      number = next;
      continue;
    }
    if (file == "<built-in>" && line.consume_front("#define ")) {
      const auto [name, value] = line.split(' ');
      if (!name.contains('(') && isPlainValue(value)) view.macros[name.str()] = value;
    }
    if (kept != nullptr && !line.trim().empty()) kept->insert(number);
    if (kept != nullptr && line.consume_front("#pragma ")) view.pragmas.push_back({file, number, line.str()});
    ++number;
  }
  return view;
}

}  // namespace xmp
