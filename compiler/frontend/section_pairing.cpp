#include "frontend/section_pairing.h"

#include <clang/Lex/Preprocessor.h>
#include <fmt/core.h>

#include "frontend/desugar.h"

namespace xmp {
namespace {

/// What an `align` directive says of one array.
struct Aligned {
  Reference array, with;
};

/// Whether the block that holds one position is still open at a later one.
bool isInScope(Tokens tokens, size_t from, size_t to) {
  for (; from < to; ++from) {
    if (tokens[from].is(clang::tok::r_brace)) return false;
    if (tokens[from].is(clang::tok::l_brace)) from = partnerOf(tokens, from);
  }
  return true;
}

/// The innermost directive in scope for a name, or else the first, since one may take effect elsewhere.
std::optional<Aligned> alignmentOf(const clang::Preprocessor& preprocessor, const Recording& recording,
                                   llvm::StringRef name, size_t position) {
  std::optional<Aligned> found;
  for (const RawPragma& pragma : recording.pragmas) {
    if (!pragma.isOurs || nameOf(preprocessor, pragma) != "align") continue;
    const Directive directive =
        directiveOf(preprocessor, pragma, Tokens(recording.tokens).subspan(pragma.position));
    for (const Reference& object : directive.objects)
      if (object.name.tokens.back().text == name &&
          (!found || (pragma.position <= position && isInScope(recording.tokens, pragma.position, position))))
        found = {object, directive.on.value()};
  }
  return found;
}

/// The position of the name that the first triplet of a section subscripts.
size_t arrayNameOf(Tokens tokens, const ArraySection& section) {
  size_t name = section.triplets[0].open - 1;
  while (tokens[name].is(clang::tok::r_square)) name = partnerOf(tokens, name) - 1;
  return name;
}

/// For each triplet, the template dimension that it is aligned with, if any.
std::vector<std::optional<size_t>> templateAxesOf(Tokens tokens, const ArraySection& section,
                                                  const Aligned& aligned) {
  std::vector<std::optional<size_t>> axes(section.triplets.size());
  size_t open = arrayNameOf(tokens, section) + 1;
  for (const Subscript& source : aligned.array.subscripts) {
    const auto triplet = std::ranges::find(section.triplets, open, &Triplet::open);
    for (const auto& [axis, target] : llvm::enumerate(aligned.with.subscripts))
      if (triplet != section.triplets.end() && source.first && target.index &&
          target.index->text == source.first->text())
        axes[triplet - section.triplets.begin()] = axis;
    if (tokens[open].is(clang::tok::l_square)) open = partnerOf(tokens, open) + 1;
  }
  return axes;
}

}  // namespace

SectionPairing pairWithTemplate(const clang::Preprocessor& preprocessor, const Recording& recording,
                                const TokenText& text, const SectionAssignment& assignment, Reference on) {
  const size_t rank = assignment.sections[0].triplets.size();
  SectionPairing pairing{std::move(on), std::vector<std::optional<size_t>>(rank)};
  std::vector<Subscript>& subscripts = pairing.on.subscripts;
  bool isAligned = false;
  for (const ArraySection& section : assignment.sections) {
    const size_t name = arrayNameOf(text.tokens, section);
    const std::optional<Aligned> aligned = alignmentOf(preprocessor, recording, text.nameAt(name), name);
    if (!aligned || (!subscripts.empty() && subscripts.size() != aligned->with.subscripts.size())) continue;
    // Another template may have the same layout, but only the counts can suggest that.
    const bool isOwn = aligned->with.name.tokens.back().text == pairing.on.name.tokens.back().text;
    if (!isOwn && (subscripts.empty() ||
                   std::cmp_equal(std::ranges::count(subscripts, true, &Subscript::isRange), rank)))
      continue;
    subscripts.resize(aligned->with.subscripts.size(), {.isRange = true});
    pairing.ranges = templateAxesOf(text.tokens, section, *aligned);
    isAligned = true;
    break;
  }
  if (subscripts.empty()) subscripts.resize(rank, {.isRange = true});

  std::vector<size_t> spareRanges;
  std::vector<size_t> spareTriplets;
  for (size_t axis = 0; axis < subscripts.size(); ++axis)
    if (subscripts[axis].isRange && !llvm::is_contained(pairing.ranges, axis)) spareRanges.push_back(axis);
  for (auto [triplet, range] : llvm::enumerate(pairing.ranges)) {
    if (range && !subscripts[*range].isRange) range.reset();
    if (!range) spareTriplets.push_back(triplet);
  }
  if (spareRanges.size() == spareTriplets.size()) {
    for (const auto& [triplet, range] : llvm::zip(spareTriplets, spareRanges))
      pairing.ranges[triplet] = range;
    return pairing;
  }
  const size_t ranges = std::ranges::count(subscripts, true, &Subscript::isRange);
  if (!isAligned || spareTriplets.size() == rank ||
      !llvm::all_of(spareRanges, [&](size_t axis) { return subscripts[axis].isWhole(); }))
    throw UserError{pairing.on.name.where(), fmt::format("this has {} range{}, but the assignment has {}",
                                                         ranges, ranges == 1 ? "" : "s", rank)};
  // The array is replicated along these, so every node updates its own copy.
  for (const size_t axis : spareRanges) subscripts[axis] = {.isStar = true};
  return pairing;
}

}  // namespace xmp
