#pragma once

#include "backend/remote/lenders.h"

namespace xmp {

/// A lender's GPU, or all of its CPU workers.
class RemoteAccelerator final : public Accelerator {
 public:
  /// `index` is its number among the remote devices.
  RemoteAccelerator(Lenders& lenders, const Lenders::Lent& lent, int index)
      : Accelerator(describe(lent, index, lenders.job.hosts[lent.place.rank])),
        lenders_(lenders),
        lent_(lent) {}

  bool hasStarted() const override { return true; }
  Event submit(Task task) override { return lenders_.submit(task); }
  void post(std::function<void()> errand) override { lenders_.post(std::move(errand)); }
  double secondsPerByte() const override { return lent_.link.secondsPerByte; }

 private:
  static Device describe(const Lenders::Lent& lent, int index, const std::string& host) {
    return {.id = {DeviceKind::Remote, index},
            .name = lent.offer.name + " on " + host,
            .isCpu = lent.offer.isCpu,
            .memoryBytes = lent.offer.memoryBytes,
            .largestBuffer = lent.offer.largestBuffer,
            .likelySpeed = lent.offer.likelySpeed};
  }

  Readiness build(const xmp_rt_kernel& kernel) override {
    Readiness readiness = lenders_.readinessOf(kernel, lent_.place);
    readiness.latency += lent_.link.roundTrip;
    return readiness;
  }
  uintptr_t makeBuffer(Index bytes) override {
    return lenders_.ask(lent_.place.rank, order::Allocate{lent_.place.number, bytes});
  }
  uintptr_t locate(uintptr_t buffer) override {
    return lent_.offer.hasFlatAddresses
               ? buffer
               : lenders_.ask(lent_.place.rank, order::Locate{lent_.place.number, buffer});
  }

  Lenders& lenders_;
  const Lenders::Lent& lent_;
};

}  // namespace xmp
