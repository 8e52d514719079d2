// Assignments between any two mappings.
#include <fmt/core.h>

#include "api/array.h"
#include "api/process.h"
#include "comm/world.h"
#include "core/messages.h"
#include "layout/move_plan.h"

using namespace xmp;

namespace {

struct Operand : MoveSide {
  Box stored;
  Index address = 0;
  std::vector<Index> shape;  ///< The lengths of its sections.
};

Operand operandOf(const xmp_rt_site* site, const xmp_rt_section& given) {
  Operand operand;
  operand.layout.with.grid.extents = {world::size()};
  if (given.array != nullptr) operand.layout = static_cast<const Array*>(given.array)->layout;
  for (int axis = 0; axis < given.rank; ++axis) {
    const auto& [extent, isSection, first, count, step] = given.axes[axis];
    const Index whole = given.array != nullptr ? operand.layout.axes[axis].extent : extent;
    if (step < 1)
      fail(site, fmt::format("a section's step is {}; a gmove supports only positive steps", step));
    const Index length = count == XMP_RT_ABSENT ? xmp_rt_trips(first, whole - 1, step) : count;
    const Interval reached = length > 0 ? Interval{first, first + ((length - 1) * step) + 1} : Interval{};
    if (length < 0 || !Interval{0, whole < 0 ? XMP_RT_FAR : whole}.contains(reached))
      fail(site, fmt::format("the subscript {}:{}:{} is outside its dimension of '{}'", first, length, step,
                             given.label->name));
    if (given.array == nullptr) operand.layout.axes.push_back({whole < 0 ? reached.end : whole, -1, 0, {}});
    operand.slices.push_back({first, length, step, isSection != 0});
    if (isSection != 0) operand.shape.push_back(length);
  }
  operand.stored = operand.layout.stored(world::rank());
  operand.address = addressesOf(given.array != nullptr ? given.array->data : given.data, 0).begin;
  return operand;
}

struct Message {
  int peer = 0;
  Pattern pattern;
  std::vector<char> bytes;
};

}  // namespace

void xmp_rt_gmove(const xmp_rt_site* site, const xmp_rt_section* to, const xmp_rt_section* from,
                  xmp_rt_index element_bytes) {
  Process& process = Process::at(site);
  const Operand target = operandOf(site, *to);
  const Operand source = operandOf(site, *from);
  if (!source.shape.empty() && source.shape != target.shape)
    fail(site, "the two sides of this gmove differ in shape");
  MovePlan plan = planMove(target, source, world::rank());
  const auto isOutside = [&](const Move& move) {
    return process.executing.nodes().positionOf(move.peer) < 0;
  };
  if (to->array == nullptr) std::erase_if(plan.sends, isOutside);
  if (std::ranges::any_of(plan.sends, isOutside) || std::ranges::any_of(plan.receives, isOutside))
    fail(site, "this gmove names elements of a node that is outside the enclosing task or loop iteration");

  Workers& workers = process.node();
  workers.shadows.finish();
  Postbox postbox;
  std::deque<Message> receives;
  for (const Move& move : plan.receives) {
    Message& message = receives.emplace_back(
        Message{move.peer, patternOf(target.stored, move, element_bytes, target.address), {}});
    message.bytes.resize(bytesOf(message.pattern));
    postbox.receive(
        move.peer,
        std::span(message.bytes).first(source.shape.empty() ? element_bytes : message.bytes.size()));
  }
  std::deque<Message> sends;
  Tickets transfers;
  for (const Move& move : plan.sends) {
    sends.push_back({move.peer, patternOf(source.stored, move, element_bytes, source.address), {}});
    workers.residency.beginRead(sends.back().pattern, transfers);
  }
  waitFor(transfers);
  for (auto& [peer, pattern, bytes] : sends) {
    bytes.resize(bytesOf(pattern));
    pack(pattern, bytes.data());
    postbox.send(peer, bytes);
    if (peer != world::rank() && from->rank > 0) workers.traffic[from->label].mpi += std::ssize(bytes);
  }
  postbox.wait();
  for (auto& [peer, pattern, bytes] : receives) {
    for (size_t at = element_bytes; source.shape.empty() && at < bytes.size(); ++at)
      bytes[at] = bytes[at - element_bytes];
    workers.residency.write(pattern, bytes.data());
  }
}
