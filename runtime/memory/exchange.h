#pragma once

#include "comm/requests.h"
#include "memory/residency.h"

namespace xmp {

/// Messages bound to arrays' memory, ready to run many times. It takes the values from wherever they are
/// newest, and leaves them in every memory that holds their places.
class Exchange {
 public:
  struct Message {
    int peer = 0;
    Pattern pattern;
    std::vector<Index> shape{};         ///< Of one that is sent reversed.
    Index offset = -1;                  ///< In the room. Negative: it travels in place.
    const char* source = nullptr;       ///< Of one from this node itself that needs no packing.
    const Message* otherEnd = nullptr;  ///< The other end of a message to this node itself.
  };
  struct Manner {
    bool inPlace = false;  ///< Nothing that is sent is received into, and nothing uses either until finish().
    unsigned reversedAxes = 0;
    Index fillingBytes = 0;  ///< If not 0, a message is one element of this size, which fills its pattern.
    std::optional<xmp_rt_type> sum{};  ///< If set, what arrives is added.
  };

  /// Two nodes must list the messages between them in the same order.
  Exchange(std::vector<Message> sends, std::vector<Message> receives, Manner manner);
  Exchange(Exchange&&) = delete;

  /// `room` is for the packed bytes, and must be left alone until finish(). Returns the bytes sent to other
  /// nodes.
  Index start(Residency& residency, std::vector<char>& room);
  bool hasArrived() { return requests_.haveArrived(); }
  /// Returns the bytes received.
  Index finish(Residency& residency);

 private:
  std::span<char> placeOf(const Message& message) const;
  void postReceives(Residency& residency);

  std::vector<Message> sends_, receives_;
  Manner manner_;
  Index roomBytes_ = 0, sentBytes_ = 0;
  char* room_ = nullptr;
  Requests requests_;
};

/// Repeats the first `elementBytes` throughout.
void fillWithFirst(std::span<char> bytes, Index elementBytes);

}  // namespace xmp
