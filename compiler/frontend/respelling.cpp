#include "frontend/respelling.h"

#include <fmt/core.h>

#include "support/text.h"

namespace xmp {

using clang::SourceLocation;

std::string lineMarker(const clang::SourceManager& sources, SourceLocation where) {
  const clang::PresumedLoc place = sources.getPresumedLoc(where);
  return fmt::format("#line {} {}", place.getLine(), stringLiteral(place.getFilename()));
}

Respelling::Respelling(const clang::SourceManager& sources, const Recording& recording) : sources_(sources) {
  for (const MacroUse& use : recording.macroUses) uses_[use.begin].first = &use;
  std::vector<const MacroUse*> open;
  for (auto& [begin, entry] : uses_) {
    while (!open.empty() && !(begin < open.back()->end)) open.pop_back();
    entry.second = open.empty() ? nullptr : open.back();
    open.push_back(entry.first);
  }
}

void Respelling::replace(SourceLocation begin, SourceLocation end, const std::string& text) {
  noteGenerated(text);
  edit(begin, end, text);
}

void Respelling::edit(SourceLocation begin, SourceLocation end, const std::string& text) {
  const auto [file, offset] = sources_.getDecomposedLoc(begin);
  Edits& edits = edits_.try_emplace(file, sources_.getBufferData(file)).first->second;
  begin == end ? edits.close(offset, --insertions_, text)
               : edits.replace(offset, sources_.getFileOffset(end), text);
}

const MacroUse* Respelling::useAround(SourceLocation token) const {
  const SourceLocation place = sources_.getFileLoc(token);
  const auto next = uses_.upper_bound(place);
  const MacroUse* use = next == uses_.begin() ? nullptr : std::prev(next)->second.first;
  while (use != nullptr && !(place < use->end)) use = uses_.at(use->begin).second;
  return use;
}

bool Respelling::writeOut(SourceLocation token) {
  const MacroUse* use = useAround(token);
  if (use != nullptr) edit(use->begin, use->end, use->expansion);
  return use != nullptr;
}

llvm::StringRef Respelling::text(SourceLocation begin, SourceLocation end) const {
  return {sources_.getCharacterData(begin), sources_.getFileOffset(end) - sources_.getFileOffset(begin)};
}

std::string Respelling::directive(SourceLocation where, const std::string& words, Model model) const {
  constexpr std::array kNames{"xmp", "omp", "acc"};
  return fmt::format("\n{}\n#pragma {} {}\n", lineMarker(sources_, where),
                     kNames.at(static_cast<size_t>(model)), words);
}

void Respelling::applyTo(Overlay& overlay) const {
  for (const auto& [file, edits] : edits_)
    overlay[sources_.getFileEntryRefForID(file)->getName().str()] = edits.render(
        0, sources_.getBufferData(file).size() + 1,
        [&, id = file](size_t offset) { return lineMarker(sources_, sources_.getComposedLoc(id, offset)); });
}

}  // namespace xmp
