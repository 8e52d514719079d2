#include "memory/home.h"

#include "memory/blocks/blocks.h"
#include "memory/protection.h"

namespace xmp {

Home homeOf(Interval bytes, bool isWhole, const Lifetimes& lifetimes) {
  if (lifetimes.isOnStack(bytes)) return {};
  const Index here = addressesOf(__builtin_frame_address(0), 0).begin;
  if (const Interval block = blocks::allocatedAround(bytes.begin); block.contains(bytes)) {
    if (block.contains(here)) return {Home::Kind::Unruly};
    blocks::watch(block.begin);
    return {Home::Kind::Plain, blocks::hasOwnPages(block.begin) ? pagesAround(block) : pagesWithin(block),
            true};
  }
  if (const std::optional<bool> isWritable = blocks::isWritableStatic(bytes)) {
    if (!*isWritable) return {Home::Kind::Constant, {}, true};
    const Interval variable = blocks::staticAround(bytes.begin);
    if (variable.contains(here)) return {Home::Kind::Unruly};
    if (!variable.contains(bytes))
      return {Home::Kind::Plain, isWhole ? pagesWithin(bytes) : Interval(), true};
    // xmpcc pads a large array, and gives it a symbol that spans its pages.
    return {Home::Kind::Plain, pagesWithin(variable), true};
  }
  const blocks::Mapping mapping = blocks::mappingAround(bytes.begin);
  return {mapping.isShared || mapping.bytes.contains(here) ? Home::Kind::Unruly : Home::Kind::Plain};
}

}  // namespace xmp
