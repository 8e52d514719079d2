#include "pgas/last_writers.h"

#include <array>
#include <cstring>
#include <utility>

#include "base/messages.h"
#include "memory/blocks/blocks.h"
#include "pgas/foreign_pointers.h"

namespace xmp {
namespace {

constexpr Index kPointerBytes = sizeof(void*);

}  // namespace

LastWriters::Watched LastWriters::describe(const xmp_rt_scratch& scratch) {
  return {scratch.address, scratch.bytes, scratch.label, scratch.pointer_count != 0 ? scratch.stride : 1,
          std::vector(scratch.pointers, scratch.pointers + scratch.pointer_count)};
}

void LastWriters::watch(const xmp_rt_scratch& variable, bool isNoted) {
  constexpr Index kCheapToCompare = 64L * 1024;
  Watched made = describe(variable);
  // Instantiations that cannot be told apart each ask for it.
  if (const auto known = std::ranges::find(watched_, made.origin, &Watched::origin);
      known != watched_.end()) {
    if (known->pointers != made.pointers || known->stride != made.stride)
      fail(loop_,
           "the nodes cannot exchange the last value of '{}', whose pointers differ between this template's "
           "instantiations; declare it inside the loop",
           made.label->name);
    return;
  }
  const Interval bytes{made.origin, made.origin + made.bytes};
  memory_.acquire(bytes, XMP_RT_WRITE);
  made.isVariable = true;
  made.seen.assign(pointerTo(bytes.begin), pointerTo(bytes.end));
  made.isComparedWhole = !isNoted || made.bytes <= kCheapToCompare;
  watched_.push_back(std::move(made));
}

void LastWriters::startIteration(const Index* numbers) {
  for (Watched& variable : watched_)
    if (variable.isVariable)
      noteChanges(variable, variable.isComparedWhole ? variable.bytes : variable.recorded.end);
  std::copy_n(numbers, iteration_.size(), iteration_.begin());
}

void LastWriters::noteWrite(Interval bytes, Index base) {
  if (base != 0) return note(pointees_[base], bytes.shift(-base));
  for (Watched& variable : watched_)
    if (variable.isVariable) note(variable, bytes.shift(-variable.origin).intersect({0, variable.bytes}));
}

void LastWriters::share(const xmp_rt_scratch& pointee) {
  Watched& shared = watched_.emplace_back(describe(pointee));
  if (auto noted = pointees_.extract(pointee.address)) {
    shared.recorded = noted.mapped().recorded;
    shared.records = std::move(noted.mapped().records);
  }
}

void LastWriters::cover(Watched& scratch, Interval offsets) const {
  Interval& recorded = scratch.recorded;
  if (offsets.begin < recorded.begin)
    scratch.records.insert(scratch.records.begin(), (recorded.begin - offsets.begin) * recordLength(),
                           XMP_RT_ABSENT);
  recorded = {std::min(recorded.begin, offsets.begin), std::max(recorded.end, offsets.end)};
  scratch.records.resize(recorded.size() * recordLength(), XMP_RT_ABSENT);
}

void LastWriters::note(Watched& scratch, Interval offsets) const {
  if (offsets.empty()) return;
  // Growing at the front moves all the records, so it doubles.
  if (!scratch.recorded.contains(offsets))
    cover(scratch, {offsets.begin < scratch.recorded.begin ? 2 * offsets.begin : 0, offsets.end});
  for (Index at = offsets.begin; at < offsets.end; ++at)
    std::ranges::copy(iteration_, recordOf(scratch, at).begin());
}

void LastWriters::noteChanges(Watched& variable, Index bytes) const {
  constexpr Index kBlock = 1024;
  const char* current = pointerTo(variable.origin);
  for (Index start = 0; start < bytes; start += kBlock) {
    const Index end = std::min(start + kBlock, bytes);
    if (std::memcmp(&variable.seen[start], current + start, end - start) == 0) continue;
    for (Index at = start; at < end; ++at)
      if (std::exchange(variable.seen[at], current[at]) != current[at]) note(variable, {at, at + 1});
  }
}

void LastWriters::settle(const NodeSet& nodes) {
  for (Watched& variable : watched_)
    if (variable.isVariable) noteChanges(variable, variable.bytes);
  for (Watched& scratch : watched_) settle(scratch, nodes);
}

/// A node may have a shorter block than the others, or none.
Interval LastWriters::roomOf(Watched& scratch) const {
  if (scratch.origin == 0) return {};
  if (scratch.bytes >= 0) return {0, scratch.bytes};
  // The origin may lie outside the block, so that subscripts need not count from 0.
  Index written = scratch.recorded.begin;
  while (written < scratch.recorded.end && recordOf(scratch, written).front() == XMP_RT_ABSENT) ++written;
  const Index inside = scratch.origin + (written < scratch.recorded.end ? written : 0);
  for (const auto around : {blocks::allocatedAround, blocks::staticAround})
    if (const Interval object = around(inside); !object.empty()) return object.shift(-scratch.origin);
  return memory_.residency.protection.readableAround(inside).shift(-scratch.origin);
}

std::vector<Index> LastWriters::pointersIn(const Watched& scratch, Interval room) {
  std::vector<Index> offsets;
  for (Index element = scratch.recorded.begin; element < scratch.recorded.end; element += scratch.stride)
    for (const Index pointer : scratch.pointers)
      if (room.contains(Interval{0, kPointerBytes}.shift(element + pointer)))
        offsets.push_back(element + pointer);
  return offsets;
}

void LastWriters::recordValues(Watched& scratch, Interval room) const {
  for (Index at = room.begin; at < room.end; ++at)
    if (const std::span record = recordOf(scratch, at); record.front() != XMP_RT_ABSENT)
      record.back() = static_cast<unsigned char>(*pointerTo(scratch.origin + at));
  // All of a pointer must come from one node, although a write may have changed only some of its bytes.
  for (const Index offset : pointersIn(scratch, room)) {
    std::vector<Index> latest;
    for (Index at = offset; at < offset + kPointerBytes; ++at)
      if (const std::span record = recordOf(scratch, at);
          std::ranges::lexicographical_compare(latest, record))
        latest.assign(record.begin(), record.end());
    if (latest.front() == XMP_RT_ABSENT) continue;
    Index pointer = 0;
    std::memcpy(&pointer, pointerTo(scratch.origin + offset), kPointerBytes);
    Index at = offset;
    for (const unsigned char byte :
         std::bit_cast<std::array<unsigned char, kPointerBytes>>(exportPointer(pointer, loop_))) {
      latest.back() = byte;
      std::ranges::copy(latest, recordOf(scratch, at++).begin());
    }
  }
}

void LastWriters::settle(Watched& scratch, const NodeSet& nodes) const {
  std::array<Index, 4> most{scratch.bytes, -scratch.bytes, -scratch.recorded.begin, scratch.recorded.end};
  nodes.reduce({most.data(), most.size(), XMP_RT_I64, XMP_RT_MAX, 0, nullptr, nullptr});
  const auto [largest, minusSmallest, below, above] = most;
  if ((scratch.isVariable && largest != -minusSmallest) || below + above == 0) return;
  cover(scratch,
        {-ceilDiv(below, scratch.stride) * scratch.stride, ceilDiv(above, scratch.stride) * scratch.stride});
  const Interval room = roomOf(scratch).intersect(scratch.recorded);
  if (!room.empty()) memory_.acquire(room.shift(scratch.origin), XMP_RT_WRITE);
  recordValues(scratch, room);

  Watched last{.recorded = scratch.recorded, .records = scratch.records};
  const Index length = recordLength();
  nodes.reduce({reinterpret_cast<char*>(last.records.data()), last.records.size() * sizeof(Index)},
               [&](char* whole, const char* part) {
                 for (Index at = 0; at < std::ssize(last.records); at += length) {
                   const std::span one(reinterpret_cast<Index*>(whole) + at, length);
                   const std::span other(reinterpret_cast<const Index*>(part) + at, length);
                   // A node that lacks the byte has no value for it.
                   if (other.back() != XMP_RT_ABSENT && std::ranges::lexicographical_compare(one, other))
                     std::ranges::copy(other, one.begin());
                 }
               });
  const auto isOthers = [&](Index at) {
    return recordOf(last, at).back() != XMP_RT_ABSENT &&
           !std::ranges::equal(recordOf(last, at).first(length - 1), recordOf(scratch, at).first(length - 1));
  };
  for (Index at = room.begin; at < room.end; ++at)
    if (isOthers(at)) *pointerTo(scratch.origin + at) = static_cast<char>(recordOf(last, at).back());
  for (const Index offset : pointersIn(scratch, room)) {
    if (!isOthers(offset)) continue;
    Index pointer = 0;
    std::memcpy(&pointer, pointerTo(scratch.origin + offset), kPointerBytes);
    pointer = importPointer(pointer, loop_, scratch.label);
    std::memcpy(pointerTo(scratch.origin + offset), &pointer, kPointerBytes);
  }
}

}  // namespace xmp
