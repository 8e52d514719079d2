// What the ranks of a lending job tell each other, beside the bytes of arrays.
#pragma once

#include "graph/remote/batch.h"
#include "layout/copies.h"

namespace xmp::message {

/// To an order that asks for one.
struct Answer {
  std::string bytes;
  XMP_ON_WIRE(bytes)
};
struct Heartbeat {};
/// To the program's rank: a neighbour is silent.
struct Silence {
  int rank = 0;
};
/// To the program's rank: this lender has printed an error.
struct Failure {};
/// A lender says the same in reply, as to the next.
struct RollCall {};
/// The program has ended.
struct Farewell {};

using Message = std::variant<PackedBatch, Outcome, Answer, Heartbeat, Silence, Failure, RollCall, Farewell>;

/// The answer to order::Start.
struct Offer {
  struct Device {
    std::string name;
    bool isCpu = false;
    bool hasFlatAddresses = false;  ///< A buffer's handle is its address in a kernel.
    Index memoryBytes = 0, largestBuffer = 0;
    double likelySpeed = 1;
    Index threads = 1;  ///< Of a CPU.
    Memories peers = 0;
    XMP_ON_WIRE(name, isCpu, hasFlatAddresses, memoryBytes, largestBuffer, likelySpeed, threads, peers)
  };
  size_t build = 0;
  std::vector<Device> devices;
  XMP_ON_WIRE(build, devices)
};

}  // namespace xmp::message
