#include "device/shadows.h"

#include "comm/world.h"
#include "report/trace.h"

namespace xmp {

std::span<char> HaloExchange::Message::bytes() {
  return buffer.empty() ? std::span(pointerTo(pattern.front().begin), pattern.front().width) : buffer;
}

HaloExchange::HaloExchange(const HaloPlan& plan, Box stored, const xmp_rt_array& array, Index elementBytes,
                           bool isFull)
    : name_(array.label->name),
      array_(addressesOf(array.data, array.bytes)),
      stored_(std::move(stored)),
      isInPlace_(isFull) {
  const auto bind = [&](const HaloMessage& planned) {
    Message message{
        planned.peer, planned.box, patternOf(stored_, planned.box, elementBytes, array_.begin), {}};
    for (size_t axis = 0; axis < stored_.size(); ++axis)
      message.box[axis] = message.box[axis].shift(-stored_[axis].begin);
    if (!isFull || message.pattern.size() > 1 || !message.pattern.front().isContiguous())
      message.buffer.resize(bytesOf(message.pattern));
    return message;
  };
  std::ranges::transform(plan.sends, std::back_inserter(sends_), bind);
  std::ranges::transform(plan.receives, std::back_inserter(receives_), bind);
  for (const Message& message : receives_) {
    // A shadow is thinnest along the dimension that it widens.
    Index width = XMP_RT_FAR;
    for (size_t axis = 0; axis < stored_.size(); ++axis)
      if (message.box[axis].size() < stored_[axis].size()) width = std::min(width, message.box[axis].size());
    depth_ = std::max(depth_, width);
  }
}

Index HaloExchange::start(Residency& residency) {
  started_ = now();
  for (Message& message : receives_) {
    if (message.buffer.empty()) residency.acquire(hullOf(message.pattern), XMP_RT_OVERWRITE);
    postbox_.receive(message.peer, message.bytes());
  }
  Tickets transfers;
  for (const Message& message : sends_) residency.beginRead(message.pattern, transfers);
  waitFor(transfers);
  Index sent = 0;
  for (Message& message : sends_) {
    if (!message.buffer.empty()) pack(message.pattern, message.buffer.data());
    postbox_.send(message.peer, message.bytes());
    sent += message.peer == world::rank() ? 0 : bytesOf(message.pattern);
  }
  return sent;
}

void HaloExchange::finish(Residency& residency) {
  postbox_.wait();
  Index received = 0;
  for (const Message& message : receives_) {
    if (!message.buffer.empty()) residency.write(message.pattern, message.buffer.data());
    received += bytesOf(message.pattern);
  }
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
  return std::ranges::any_of(receives_, [&](const Message& message) {
    return std::ranges::equal(message.box, touched, &Interval::overlaps);
  });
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

void Shadows::finish(Interval bytes) {
  // A node that stores nothing of an array has nothing to wait for.
  finishIf([&](const HaloExchange& exchange) {
    return exchange.arrayBytes().empty() || exchange.arrayBytes().overlaps(bytes);
  });
}

}  // namespace xmp
