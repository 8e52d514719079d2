#pragma once

#include <mpi.h>

#include "layout/halo_plan.h"

namespace xmp {

/// A halo plan bound to an array's memory, ready to run many times.
class HaloExchange {
 public:
  HaloExchange(const std::vector<HaloPhase>& plan, const Box& stored, void* data, Index elementBytes);
  ~HaloExchange();
  HaloExchange(const HaloExchange&) = delete;
  HaloExchange& operator=(const HaloExchange&) = delete;

  /// Addresses that run() reads and writes. They may include bytes between a message's rows.
  const std::vector<Interval>& sent() const { return sent_; }
  const std::vector<Interval>& received() const { return received_; }
  void run();

 private:
  std::vector<std::vector<MPI_Request>> phases_;
  std::vector<MPI_Datatype> types_;
  std::vector<Interval> sent_;
  std::vector<Interval> received_;
};

}  // namespace xmp
