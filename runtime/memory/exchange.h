#pragma once

#include "memory/residency.h"

namespace xmp {

/// Messages bound to arrays' memory, ready to run many times. It takes the values from wherever they are
/// newest, and leaves them in every memory that holds their places.
///
/// A message stays off the host if a device holds its bytes, and either the message is to this node itself or
/// MPI takes that device's memory.
class Exchange {
 public:
  struct Message {
    int peer = 0;
    Pattern pattern;
    std::vector<Index> shape{};  ///< Of one that is sent reversed.
    Index offset = -1;           ///< In the room. Negative: it travels in place.
    Index deviceOffset = -1;    ///< In the device's room, for this run. Negative: it passes through the host.
    bool isPacked = false;      ///< For this run: its place is being filled.
    bool wentToDevice = false;  ///< In the last run, and not to the host.
    const char* source = nullptr;  ///< Of one from this node itself that needs no packing.
    Message* otherEnd = nullptr;   ///< The other end of a message to this node itself.
  };
  struct Manner {
    bool inPlace = false;  ///< Nothing that is sent is received into, and nothing uses either until finish().
    unsigned reversedAxes = 0;
    Index fillingBytes = 0;  ///< If not 0, a message is one element of this size, which fills its pattern.
    std::optional<xmp_rt_type> sum{};  ///< If set, what arrives is added.

    bool onlyCopies() const { return reversedAxes == 0 && fillingBytes == 0 && !sum; }
  };

  /// `rank` is this node's. Two nodes must list the messages between them in the same order.
  Exchange(int rank, std::vector<Message> sends, std::vector<Message> receives, Manner manner);
  Exchange(Exchange&&) = delete;

  /// `room` is for the packed bytes, and must be left alone until finish(). Returns the bytes sent to other
  /// nodes.
  Index start(Residency& residency, std::vector<char>& room);
  bool hasArrived() { return messenger_->haveArrived(); }
  /// Returns the bytes received.
  Index finish(Residency& residency);

 private:
  void routeThroughDevice(Residency& residency);
  DeviceAddress placeOnDevice(const Message& message) const {
    return deviceRoom_.address() + message.deviceOffset;
  }
  std::span<char> placeOf(const Message& message) const;
  /// The bytes that MPI uses, as a task's access.
  TaskAccess accessOf(const Message& message, bool writes) const;
  void postReceives(Residency& residency);
  void send(Residency& residency, const Message& message);
  /// Of a message that has arrived on the host. Returns whether only a device gets it.
  bool deliver(Residency& residency, const Message& message);
  void unpackOnDevice(Residency& residency, const Message& message);

  int rank_;
  std::vector<Message> sends_, receives_;
  Manner manner_;
  Index roomBytes_ = 0, sentBytes_ = 0;
  char* room_ = nullptr;
  size_t device_ = 0;
  DeviceHeap::Scratch deviceRoom_;
  std::unique_ptr<Messenger> messenger_;
};

/// Repeats the first `elementBytes` throughout.
void fillWithFirst(std::span<char> bytes, Index elementBytes);

}  // namespace xmp
