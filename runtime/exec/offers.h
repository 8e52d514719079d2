#pragma once

#include <unordered_map>

#include "balance/contest.h"
#include "exec/workers.h"
#include "offer.h"

namespace xmp {

/// Chooses between the two forms of each loop of OpenMP or OpenACC: in a Contest, the kernel challenges the
/// host form. For the main thread.
class Offers {
 public:
  explicit Offers(Workers& workers) : workers_(workers) {}

  /// Returns whether to try the kernel. `meeting` holds the rest of its team, if it has one.
  bool begin(const xmp_rt_offered& loop, openmp::Meeting* meeting, bool areValuesAlike);
  /// The host's form is about to run.
  void decline();
  void end();

  /// Whether a kernel is being tried. If that fails, the host's form has threads too.
  bool isTrying() const { return open_ && open_->form == Contest::Challenger; }
  /// Tells why the kernel cannot run, if that keeps the loop from a device.
  void explain(const xmp_rt_site* site, const std::string& reason);

 private:
  /// Those that could only take the CPU's cores count only if they are given a share.
  bool hasDevices();

  struct Open {
    xmp_rt_offered loop;
    Contest::Form form = Contest::Incumbent;
    Contest* contest = nullptr;
    double started = 0;
  };

  Workers& workers_;
  std::optional<Open> open_;
  std::unordered_map<const xmp_rt_site*, std::map<int, Contest>> contests_;  ///< By size class.
};

}  // namespace xmp
