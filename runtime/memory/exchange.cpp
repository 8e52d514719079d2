#include "memory/exchange.h"

#include <cstring>

#include "base/reduction.h"
#include "comm/world.h"
#include "layout/move_plan.h"

namespace xmp {
namespace {

void addTo(Residency& residency, const Pattern& pattern, std::span<char> terms, xmp_rt_type type) {
  Events transfers;
  residency.beginRead(pattern, transfers);
  waitFor(transfers);
  std::vector<char> sums(terms.size());
  pack(pattern, sums.data());
  combine(reductionOf(sums.data(), std::ssize(sums) / sizeOf(type), type, XMP_RT_SUM), terms.data());
  residency.write(pattern, sums.data());
}

}  // namespace

void fillWithFirst(std::span<char> bytes, Index elementBytes) {
  for (Index done = elementBytes; done > 0 && done < std::ssize(bytes); done *= 2)
    std::memcpy(&bytes[done], bytes.data(), std::min(done, std::ssize(bytes) - done));
}

Exchange::Exchange(std::vector<Message> sends, std::vector<Message> receives, Manner manner)
    : sends_(std::move(sends)), receives_(std::move(receives)), manner_(manner) {
  const bool isPlain = manner.inPlace && manner.reversedAxes == 0 && manner.fillingBytes == 0 && !manner.sum;
  const auto place = [&](Message& message, bool needsRoom) {
    constexpr Index kLine = 64;
    if (!needsRoom && message.pattern.size() == 1 && message.pattern.front().isContiguous()) return;
    message.offset = roomBytes_;
    roomBytes_ += ceilDiv(bytesOf(message.pattern), kLine) * kLine;
  };
  for (Message& message : receives_) place(message, !isPlain);
  auto own = receives_.begin();
  for (Message& message : sends_) {
    if (message.peer != world::rank()) {
      place(message, !isPlain);
      sentBytes_ += bytesOf(message.pattern);
    } else {
      own = std::ranges::find(own, receives_.end(), message.peer, &Message::peer);
      if (isPlain && own->offset >= 0 && message.pattern.size() == 1 &&
          message.pattern.front().isContiguous())
        own->source = pointerTo(message.pattern.front().begin);
      message.otherEnd = &*own++;
    }
  }
}

std::span<char> Exchange::placeOf(const Message& message) const {
  const Message& holder = message.otherEnd != nullptr ? *message.otherEnd : message;
  return {holder.offset < 0 ? pointerTo(holder.pattern.front().begin) : room_ + holder.offset,
          static_cast<size_t>(bytesOf(message.pattern))};
}

void Exchange::postReceives(Residency& residency) {
  for (const Message& message : receives_) {
    const std::span bytes = placeOf(message);
    if (message.offset < 0) residency.acquire(hullOf(message.pattern), XMP_RT_OVERWRITE);
    if (message.peer != world::rank())
      requests_.receive(message.peer, manner_.fillingBytes != 0 ? bytes.first(manner_.fillingBytes) : bytes);
  }
}

Index Exchange::start(Residency& residency, std::vector<char>& room) {
  // Latency rules small messages, so they leave first.
  constexpr Index kMostSmallBytes = 1 << 16;
  const bool sendsFirst = sentBytes_ <= kMostSmallBytes && std::ranges::none_of(sends_, &Message::otherEnd);
  // A transport that maps the sender's memory pays for each page.
  constexpr Index kPage = 4096;
  if (std::ssize(room) < roomBytes_ + kPage) room.resize(roomBytes_ + kPage);
  room_ = pointerTo(ceilDiv(addressesOf(room.data(), 0).begin, kPage) * kPage);
  if (!sendsFirst) postReceives(residency);
  Events transfers;
  for (const Message& message : sends_) residency.beginRead(message.pattern, transfers);
  waitFor(transfers);
  // The other nodes' messages travel while this one packs its own.
  for (const bool isOwn : {false, true})
    for (const Message& message : sends_) {
      if (isOwn != (message.otherEnd != nullptr) || (isOwn && message.otherEnd->source != nullptr)) continue;
      const std::span bytes = placeOf(message);
      if (isOwn || message.offset >= 0) pack(message.pattern, bytes.data());
      reverseAxes(bytes, message.shape, manner_.reversedAxes);
      if (!isOwn) requests_.send(message.peer, bytes);
    }
  if (sendsFirst) postReceives(residency);
  return sentBytes_;
}

Index Exchange::finish(Residency& residency) {
  requests_.wait();
  Index received = 0;
  for (const Message& message : receives_) {
    const std::span bytes = placeOf(message);
    received += std::ssize(bytes);
    fillWithFirst(bytes, manner_.fillingBytes);
    if (manner_.sum) {
      addTo(residency, message.pattern, bytes, *manner_.sum);
    } else if (message.offset >= 0) {
      residency.write(message.pattern, message.source != nullptr ? message.source : bytes.data());
    }
  }
  return received;
}

}  // namespace xmp
