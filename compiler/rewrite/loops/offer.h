#pragma once

#include "host/editor.h"
#include "host/values.h"

namespace xmp {

/// The host code that lets the runtime choose between the kernel of a loop of OpenMP or OpenACC, and its
/// threads.
class Offer {
 public:
  explicit Offer(const Loop& loop) : loop_(loop) {}

  /// Whether this thread is to try a launch.
  host::Int launches() const { return variable_[MEMBER(launches)]; }
  /// For the loop itself, before the launches go around it.
  void guardHostForm(host::Editor& editor) const;
  /// For after them. `declarations` are made once a team has met.
  void open(bool isAffine, bool isTiled, const host::Codes& declarations, host::Editor& editor) const;

 private:
  const Loop& loop_;
  const Placed& placed_ = loop_.placed;
  host::Typed<xmp_rt_offer> variable_ = host::own<xmp_rt_offer>("offer", placed_.directive.where);
};

}  // namespace xmp
