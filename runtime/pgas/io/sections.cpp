#include "pgas/io/sections.h"

namespace xmp {
namespace {

/// Absent if the range does not fit the array.
std::optional<std::vector<Slice>> slicesOf(const Array& array, const xmp_range* range) {
  std::vector<Slice> slices = wholeOf(array).slices;
  if (range == nullptr) return slices;
  if (range->dimensions != std::ssize(slices)) return std::nullopt;
  const int lowest = range->slices.contains(0) ? 0 : 1;
  for (const auto& [dimension, slice] : range->slices) {
    if (dimension < lowest || dimension - lowest >= range->dimensions || slice.count < 0 || slice.step == 0)
      return std::nullopt;
    const Interval whole{0, array.whole[dimension - lowest]};
    if (slice.count > 0 && !(whole.contains(slice.first) && whole.contains(slice.at(slice.count - 1))))
      return std::nullopt;
    slices[dimension - lowest] = slice;
  }
  return slices;
}

Index bytesIn(const std::vector<Slice>& slices, Index elementBytes) {
  for (const Slice& slice : slices) elementBytes *= slice.count;
  return elementBytes;
}

/// This node's part of a section, if that is just its block, in one piece.
std::optional<Interval> stretchInPlace(const Operand& section, const ArrayLayout& blocks, bool writes) {
  const Operand slab = wholeOf(blocks, section.elementBytes, 0);
  const MovePlan plan =
      writes ? planMove(slab, section, world::rank()) : planMove(section, slab, world::rank());
  const auto isOwn = [](const std::vector<Move>& moves) {
    return moves.size() == 1 && moves[0].peer == world::rank();
  };
  if (!isOwn(plan.sends) || !isOwn(plan.receives) || plan.reversedAxes != 0) return std::nullopt;
  const Pattern pattern =
      section.patternOn(world::rank(), (writes ? plan.sends : plan.receives)[0], section.address);
  return bytesOf(pattern) == hullOf(pattern).size() ? std::optional(hullOf(pattern)) : std::nullopt;
}

/// `position` is where the section starts in the file.
bool transferSlab(const RoutineCall& call, File& file, Index position, const Operand& section,
                  const ArrayLayout& blocks, bool writes) {
  const Index rowBytes = bytesIn(section.slices, section.elementBytes) / blocks.axes[0].extent;
  const auto transfer = [&](Interval memory) {
    if (memory.empty()) return true;
    return file.seek(File::Pointer::Own, position + (blocks.owned(0, world::rank()).begin * rowBytes),
                     SEEK_SET) &&
           (writes ? file.write(File::Pointer::OwnTogether, memory)
                   : file.read(File::Pointer::OwnTogether, memory)) == memory.size();
  };
  if (const std::optional<Interval> memory = stretchInPlace(section, blocks, writes)) {
    call.acquire(*memory, writes ? XMP_RT_READ : XMP_RT_OVERWRITE);
    return transfer(*memory);
  }
  const Scratch slab(call, blocks, section.elementBytes);
  if (writes) call.move(slab, section);
  const bool succeeded = transfer(addressesOf(slab.at(0), slab.count() * slab.elementBytes));
  if (!writes) call.move(section, slab);
  return succeeded;
}

const Array& arrayFor(const RoutineCall& call, const File& file, void* descriptor) {
  if (&file.nodes != &call.nodes) call.refuse("the executing nodes must be those that opened the file");
  return call.array(descriptor);
}

}  // namespace

ssize_t transferSection(const RoutineCall& call, File* opened, void* descriptor, const xmp_range* range,
                        bool writes) {
  if (opened == nullptr) return -1;
  File& file = *opened;
  const Array& array = arrayFor(call, file, descriptor);
  const std::optional<std::vector<Slice>> slices = slicesOf(array, range);
  if (!slices || (file.viewStart() && !file.setView(*file.viewStart()))) return -1;
  const Index bytes = bytesIn(*slices, array.elementBytes);
  const Index start = file.beginTogether(writes);
  if (!writes && !file.holdsForAll(start + bytes <= file.size())) return -1;
  Index position = start;
  bool succeeded = true;
  call.forEachSlab(*slices, [&](const std::vector<Slice>& part, const ArrayLayout& blocks) {
    succeeded &= transferSlab(call, file, position, sectionOf(array, part), blocks, writes);
    position += bytesIn(part, array.elementBytes);
  });
  succeeded = file.holdsForAll(succeeded);
  file.seek(File::Pointer::Own, succeeded ? position : start, SEEK_SET);
  file.endTogether();
  return succeeded ? bytes : -1;
}

int setView(const RoutineCall& call, File* file, Index displacement, void* array, const xmp_range* range) {
  if (file == nullptr || displacement < 0) return 1;
  const Array& given = arrayFor(call, *file, array);
  const std::optional<std::vector<Slice>> slices = slicesOf(given, range);
  if (!slices || std::ranges::any_of(*slices, [](const Slice& slice) { return slice.step < 0; })) return 1;

  // A node's view is where its own elements would land, if every node received all of the section.
  std::vector<Index> shape;
  for (const Slice& slice : *slices) shape.push_back(slice.count);
  ArrayLayout everywhere = call.blocks(shape);
  everywhere.axes[0].templateAxis = -1;
  const Operand dense = wholeOf(everywhere, given.elementBytes, 0);
  Pattern own;
  for (const Move& move : planMove(dense, sectionOf(given, *slices), world::rank()).receives)
    if (move.peer == world::rank()) own = dense.patternOn(move.peer, move, 0);
  return file->setView(displacement, own, bytesIn(*slices, given.elementBytes)) ? 0 : 1;
}

}  // namespace xmp
