#include "memory/shadows.h"

#include "base/report/trace.h"

namespace xmp {

std::vector<Exchange::Message> messagesOf(const std::vector<HaloMessage>& planned, const Box& stored,
                                          const xmp_rt_array& array, Index elementBytes) {
  std::vector<Exchange::Message> messages;
  for (const auto& [peer, box] : planned)
    messages.push_back({peer, patternOf(stored, box, elementBytes, addressesOf(array.data, 0).begin)});
  return messages;
}

HaloExchange::HaloExchange(int rank, const HaloPlan& plan, Box stored, const xmp_rt_array& array,
                           Index elementBytes, bool inPlace)
    : name_(array.label->name),
      array_(addressesOf(array.data, array.bytes)),
      stored_(std::move(stored)),
      exchange_(rank, messagesOf(plan.sends, stored_, array, elementBytes),
                messagesOf(plan.receives, stored_, array, elementBytes), {inPlace}) {
  for (const HaloMessage& message : plan.receives) {
    Box& box = filled_.emplace_back(message.box);
    // A shadow is thinnest along the dimension that it widens.
    Index width = XMP_RT_FAR;
    for (size_t axis = 0; axis < stored_.size(); ++axis) {
      box[axis] = box[axis].shift(-stored_[axis].begin);
      if (box[axis].size() < stored_[axis].size()) width = std::min(width, box[axis].size());
    }
    depth_ = std::max(depth_, width);
  }
}

Index HaloExchange::start(Residency& residency) {
  if (Trace::get().isOn()) started_ = now();
  return exchange_.start(residency, room_);
}

void HaloExchange::finish(Residency& residency) {
  const Index received = exchange_.finish(residency);
  if (Trace::get().isOn())
    Trace::get().add({Trace::kHaloTrack, "reflect", name_, 0, "bytes", received, started_, now()});
}

bool HaloExchange::isAwaitedBy(const xmp_rt_touch& touch) const {
  if (touch.rank < std::ssize(stored_)) return true;
  Box touched;
  for (size_t axis = 0; axis < stored_.size(); ++axis) {
    touched.push_back({touch.subscripts[axis].low, touch.subscripts[axis].high + 1});
    // Through a pointer, a subscript may run on into the next row.
    if (axis > 0 && !Interval{0, stored_[axis].size()}.contains(touched.back())) return true;
  }
  return std::ranges::any_of(
      filled_, [&](const Box& box) { return std::ranges::equal(box, touched, &Interval::overlaps); });
}

Index Shadows::start(HaloExchange& exchange) {
  finish(exchange.arrayBytes());
  pending_.push_back(&exchange);
  return exchange.start(residency_);
}

template <class Predicate>
void Shadows::finishIf(Predicate chosen) {
  std::erase_if(pending_, [&](HaloExchange* exchange) {
    const bool isChosen = chosen(*exchange);
    if (isChosen) exchange->finish(residency_);
    return isChosen;
  });
}

void Shadows::poll() {
  finishIf([](HaloExchange& exchange) { return exchange.hasArrived(); });
}

void Shadows::finishReflects(Interval bytes) {
  // A node that stores nothing of an array has nothing to wait for.
  finishIf([&](const HaloExchange& exchange) {
    return exchange.arrayBytes().empty() || exchange.arrayBytes().overlaps(bytes);
  });
}

}  // namespace xmp
