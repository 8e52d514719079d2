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
  std::vector<char> sums(terms.size());
  residency.read(pattern, sums.data());
  combine(reductionOf(sums.data(), std::ssize(sums) / sizeOf(type), type, XMP_RT_SUM), terms.data());
  residency.write(pattern, sums.data());
}

/// The memories that hold a pattern, and all that lies among its bytes.
Memories holdersAround(const Residency& residency, const Pattern& pattern) {
  const Storage* storage = residency.residentAround(pattern);
  return storage != nullptr ? storage->holdersOf(hullOf(pattern)) : kHost;
}

/// The devices that are likely to read a message next: those that have read the last one, unless the host has
/// had to fetch that.
Memories readersOf(const Residency& residency, const Exchange::Message& received) {
  const Memories holders = holdersAround(residency, received.pattern);
  return received.wentToDevice && (holders & kHost) != 0 ? 0 : holders & kDevices;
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
  for (Message& message : sends_)
    if (const Memories holders = holdersAround(residency, message.pattern); (holders & kHost) == 0)
      offer(message,
            message.otherEnd != nullptr ? holders & readersOf(residency, *message.otherEnd) : holders);
  for (Message& message : receives_)
    if (message.peer != rank_) offer(message, readersOf(residency, message));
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
  return {writes || message.isPacked ? addressesOf(placeOf(message).data(), bytes) : hullOf(message.pattern),
          writes};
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
  const bool isOnHost = message.deviceOffset < 0 && !message.isPacked;
  if (isOnHost) residency.acquire(hullOf(message.pattern), XMP_RT_READ);
  const TaskAccess access = accessOf(message, false);
  residency.graph.run({HostTask::Kind::Send, {&access, 1}}, [&] {
    if (isOwn && message.otherEnd->source != nullptr) return;
    const std::span bytes = placeOf(message);
    if (isOnHost && (isOwn || message.offset >= 0)) pack(message.pattern, bytes.data());
    reverseAxes(bytes, message.shape, manner_.reversedAxes);
    if (!isOwn) messenger_->send(message.peer, bytes);
  });
}

Index Exchange::start(Residency& residency, std::vector<char>& room) {
  if (!sends_.empty() || !receives_.empty()) residency.runHeld();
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
  for (Message& message : sends_) {
    if (message.deviceOffset >= 0 || !residency.isDeviceResident()) continue;
    const bool hasRoom =
        message.otherEnd != nullptr ? message.otherEnd->source == nullptr : message.offset >= 0;
    message.isPacked = hasRoom && residency.beginPacking(message.pattern, placeOf(message).data());
    if (!message.isPacked) residency.bringHome({{hullOf(message.pattern)}});
  }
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
  const Interval target = addressesOf(bytes.data(), std::ssize(bytes));
  residency.graph.wait({residency.graph.download(device_, "message", {placeOnDevice(message), target})});
  residency.write(message.pattern, bytes.data());
}

bool Exchange::deliver(Residency& residency, const Message& message) {
  constexpr Index kMostPassedOnBytes = 1 << 20;
  const char* bytes = message.source != nullptr ? message.source : placeOf(message).data();
  const Memories readers = residency.isDeviceResident() && isContiguous(message.pattern) &&
                                   bytesOf(message.pattern) <= kMostPassedOnBytes
                               ? readersOf(residency, message)
                               : 0;
  if (readers == 0) {
    residency.write(message.pattern, bytes);
    return false;
  }
  // The host's pages then need not be opened.
  Storage& storage = *residency.find(message.pattern.front().begin);
  storage.markWritten(memoryOf(firstDeviceOf(readers)), hullOf(message.pattern));
  return storage.scatter(message.pattern, bytes);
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
      message.wentToDevice = true;
    } else if (manner_.sum) {
      addTo(residency, message.pattern, bytes, *manner_.sum);
    } else if (message.offset >= 0) {
      message.wentToDevice = deliver(residency, message);
    }
    message.deviceOffset = -1;
  }
  for (Message& message : sends_) {
    message.deviceOffset = -1;
    message.isPacked = false;
  }
  deviceRoom_ = {};
  return received;
}

}  // namespace xmp
