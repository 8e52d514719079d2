#include "memory/exchange.h"

#include <cstring>

#include "base/reduction.h"
#include "layout/move_plan.h"

namespace xmp {
namespace {

Index roomFor(const Pattern& pattern) {
  constexpr Index kLine = 64;
  return ceilDiv(bytesOf(pattern), kLine) * kLine;
}

void addTo(Residency& residency, const Pattern& pattern, std::span<char> terms, xmp_rt_type type) {
  residency.read(pattern);
  std::vector<char> sums(terms.size());
  pack(pattern, sums.data());
  combine(reductionOf(sums.data(), std::ssize(sums) / sizeOf(type), type, XMP_RT_SUM), terms.data());
  residency.write(pattern, sums.data());
}

/// The memories that hold a pattern, and all that lies among its bytes.
Memories holdersAround(const Residency& residency, const Pattern& pattern) {
  const Storage* storage = residency.residentAround(pattern);
  return storage != nullptr ? storage->holdersOf(hullOf(pattern)) : kHost;
}

}  // namespace

void fillWithFirst(std::span<char> bytes, Index elementBytes) {
  for (Index done = elementBytes; done > 0 && done < std::ssize(bytes); done *= 2)
    std::memcpy(&bytes[done], bytes.data(), std::min(done, std::ssize(bytes) - done));
}

Exchange::Exchange(int rank, std::vector<Message> sends, std::vector<Message> receives, Manner manner)
    : rank_(rank), sends_(std::move(sends)), receives_(std::move(receives)), manner_(manner) {
  const bool isPlain = manner.inPlace && manner.onlyCopies();
  const auto place = [&](Message& message) {
    if (!isPlain || !isContiguous(message.pattern))
      message.offset = std::exchange(roomBytes_, roomBytes_ + roomFor(message.pattern));
  };
  for (Message& message : receives_) place(message);
  auto own = receives_.begin();
  for (Message& message : sends_) {
    if (message.peer != rank) {
      place(message);
      sentBytes_ += bytesOf(message.pattern);
    } else {
      own = std::ranges::find(own, receives_.end(), message.peer, &Message::peer);
      if (isPlain && own->offset >= 0 && isContiguous(message.pattern))
        own->source = pointerTo(message.pattern.front().begin);
      message.otherEnd = &*own++;
    }
  }
}

void Exchange::routeThroughDevice(Residency& residency) {
  Memories candidates = kDevices;
  Index bytes = 0;
  const auto offer = [&](Message& message, Memories holders) {
    holders &= candidates;
    if (holders == 0) return;
    if (message.peer != rank_ && !residency.graph.machine.traits[firstDeviceOf(holders)].isReadByMpi) return;
    candidates = memoryOf(device_ = firstDeviceOf(holders));
    message.deviceOffset = std::exchange(bytes, bytes + roomFor(message.pattern));
    if (message.otherEnd != nullptr) message.otherEnd->deviceOffset = message.deviceOffset;
  };
  // A device that holds a place that is received into has read it, and is likely to read it again.
  for (Message& message : sends_)
    if (const Memories holders = holdersAround(residency, message.pattern); (holders & kHost) == 0)
      offer(message, message.otherEnd != nullptr
                         ? holders & holdersAround(residency, message.otherEnd->pattern)
                         : holders);
  for (Message& message : receives_)
    if (message.peer != rank_) offer(message, holdersAround(residency, message.pattern));
  if (bytes > 0) deviceRoom_ = residency.pool.heaps[device_].borrow(bytes);
  for (std::vector<Message>* messages : {&sends_, &receives_})
    for (Message& message : *messages)
      if (!deviceRoom_) message.deviceOffset = -1;
}

std::span<char> Exchange::placeOf(const Message& message) const {
  const Message& holder = message.otherEnd != nullptr ? *message.otherEnd : message;
  const auto bytes = static_cast<size_t>(bytesOf(message.pattern));
  if (message.deviceOffset >= 0) return {pointerTo(placeOnDevice(message).flat()), bytes};
  return {holder.offset < 0 ? pointerTo(holder.pattern.front().begin) : room_ + holder.offset, bytes};
}

TaskAccess Exchange::accessOf(const Message& message, bool writes) const {
  const Index bytes = bytesOf(message.pattern);
  if (message.deviceOffset >= 0) return TaskAccess::on(device_, placeOnDevice(message), bytes, writes);
  return {writes ? addressesOf(placeOf(message).data(), bytes) : hullOf(message.pattern), writes};
}

void Exchange::postReceives(Residency& residency) {
  for (const Message& message : receives_) {
    if (message.offset < 0 && message.deviceOffset < 0)
      residency.acquire(hullOf(message.pattern), XMP_RT_OVERWRITE);
    if (message.peer == rank_) continue;
    const std::span bytes = placeOf(message);
    const TaskAccess access = accessOf(message, true);
    residency.graph.run({HostTask::Kind::Receive, {&access, 1}}, [&] {
      messenger_->receive(message.peer,
                          manner_.fillingBytes != 0 ? bytes.first(manner_.fillingBytes) : bytes);
    });
  }
}

void Exchange::send(Residency& residency, const Message& message) {
  const bool isOwn = message.otherEnd != nullptr;
  if (isOwn && message.deviceOffset >= 0) return;
  const TaskAccess access = accessOf(message, false);
  residency.graph.run({HostTask::Kind::Send, {&access, 1}}, [&] {
    if (isOwn && message.otherEnd->source != nullptr) return;
    const std::span bytes = placeOf(message);
    if (message.deviceOffset < 0 && (isOwn || message.offset >= 0)) pack(message.pattern, bytes.data());
    reverseAxes(bytes, message.shape, manner_.reversedAxes);
    if (!isOwn) messenger_->send(message.peer, bytes);
  });
}

Index Exchange::start(Residency& residency, std::vector<char>& room) {
  // Latency rules small messages, so they leave first.
  constexpr Index kMostSmallBytes = 1 << 16;
  const bool sendsFirst = sentBytes_ <= kMostSmallBytes && std::ranges::none_of(sends_, &Message::otherEnd);
  // A transport that maps the sender's memory pays for each page.
  constexpr Index kPage = 4096;
  if (std::ssize(room) < roomBytes_ + kPage) room.resize(roomBytes_ + kPage);
  room_ = pointerTo(ceilDiv(addressesOf(room.data(), 0).begin, kPage) * kPage);
  if (!messenger_) messenger_ = residency.graph.machine.makeMessenger();
  if (residency.isDeviceResident() && manner_.onlyCopies()) routeThroughDevice(residency);
  for (const Message& message : sends_)
    if (message.deviceOffset >= 0)
      residency.find(message.pattern.front().begin)->pack(device_, message.pattern, placeOnDevice(message));
  if (!sendsFirst) postReceives(residency);
  for (const Message& message : sends_)
    if (message.deviceOffset < 0) residency.beginRead(message.pattern);
  // The other nodes' messages travel while this one packs its own.
  for (const bool isOwn : {false, true})
    for (const Message& message : sends_)
      if (isOwn == (message.otherEnd != nullptr)) send(residency, message);
  if (sendsFirst) postReceives(residency);
  return sentBytes_;
}

void Exchange::unpackOnDevice(Residency& residency, const Message& message) {
  if ((holdersAround(residency, message.pattern) & memoryOf(device_)) != 0)
    return residency.find(message.pattern.front().begin)
        ->unpack(device_, placeOnDevice(message), message.pattern);
  // Its place has left the device meanwhile.
  std::vector<char> bytes(bytesOf(message.pattern));
  const Pattern target = patternOf(addressesOf(bytes.data(), std::ssize(bytes)));
  residency.graph.wait({residency.graph.download(device_, "message", {placeOnDevice(message), target})});
  residency.write(message.pattern, bytes.data());
}

Index Exchange::finish(Residency& residency) {
  messenger_->wait();
  Index received = 0;
  for (Message& message : receives_) {
    const std::span bytes = placeOf(message);
    received += std::ssize(bytes);
    fillWithFirst(bytes, manner_.fillingBytes);
    if (message.deviceOffset >= 0) {
      unpackOnDevice(residency, message);
    } else if (manner_.sum) {
      addTo(residency, message.pattern, bytes, *manner_.sum);
    } else if (message.offset >= 0) {
      residency.write(message.pattern, message.source != nullptr ? message.source : bytes.data());
    }
    message.deviceOffset = -1;
  }
  for (Message& message : sends_) message.deviceOffset = -1;
  deviceRoom_ = {};
  return received;
}

}  // namespace xmp
