// xmp_pack and xmp_unpack. In blocks of rows, each node's chosen elements are one stretch of the vector.
#include <cstring>
#include <numeric>

#include "pgas/procedures/call.h"

namespace xmp {
namespace {

/// The positions of this node's block at which a part of the mask is true.
std::vector<bool> chosenIn(const RoutineCall& call, const Array* mask, const std::vector<Slice>& part,
                           const Scratch& slab) {
  std::vector<bool> chosen(slab.count(), true);
  if (mask == nullptr) return chosen;
  const Scratch flags(call, slab.layout, mask->elementBytes);
  call.move(flags, sectionOf(*mask, part));
  for (Index at = 0; at < flags.count(); ++at)
    chosen[at] = std::any_of(flags.at(at), flags.at(at + 1), [](char byte) { return byte != 0; });
  return chosen;
}

}  // namespace

void packOrUnpack(const RoutineCall& call, bool packs, void* vectorDescriptor, void* arrayDescriptor,
                  void* maskDescriptor) {
  const Array& vector = call.array(vectorDescriptor, 1);
  const Array& array = call.array(arrayDescriptor);
  const Array* mask = maskDescriptor != nullptr ? &call.array(maskDescriptor) : nullptr;
  call.requireAlike(vector, array);
  if (mask != nullptr) call.requireShape(*mask, shapeOf(array.layout));
  if (mask != nullptr && mask->type >= XMP_RT_F32)
    call.refuse(fmt::format("the mask '{}' needs elements that are _Bool or integers", mask->label->name));

  Index done = 0;
  call.forEachSlab(wholeOf(array).slices, [&](const std::vector<Slice>& part, const ArrayLayout& blocks) {
    const Scratch slab(call, blocks, array.elementBytes);
    call.move(slab, sectionOf(array, part));
    const std::vector<bool> chosen = chosenIn(call, mask, part, slab);
    const std::vector<Index> counts = call.nodes.gather(std::count(chosen.begin(), chosen.end(), true));
    const Index count = std::reduce(counts.begin(), counts.end());
    if (done + count > vector.whole[0])
      call.refuse(
          fmt::format("'{}' has {} elements, but more are chosen", vector.label->name, vector.whole[0]));
    if (count == 0) return;

    const Scratch packed(call, call.blocks({count}, counts), array.elementBytes);
    const Operand stretch = sectionOf(vector, {{done, count, 1, true}});
    if (!packs) call.move(packed, stretch);
    for (Index at = 0, next = 0; at < slab.count(); ++at)
      if (chosen[at])
        packs ? std::memcpy(packed.at(next++), slab.at(at), slab.elementBytes)
              : std::memcpy(slab.at(at), packed.at(next++), slab.elementBytes);
    packs ? call.move(stretch, packed) : call.move(sectionOf(array, part), slab);
    done += count;
  });
}

}  // namespace xmp
