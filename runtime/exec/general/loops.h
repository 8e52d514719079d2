#pragma once

#include <list>

#include "exec/general/run.h"

namespace xmp {

/// Launches general kernels, and keeps what their inspections have found.
class GeneralLoops {
 public:
  struct Outcome {
    std::string refusal{};  ///< Why the loop must run in order. If this is set, no iteration has run that
                            ///< could not run again.
    std::optional<GeneralRun::Record> failure{};
    bool isUndone = false;    ///< After that, all is as before the loop.
    bool isUnwanted = false;  ///< The refusal is no obstacle: the kernel would only gain nothing.
  };

  explicit GeneralLoops(Workers& workers) : workers_(workers) {}

  /// The arguments are as for xmp_rt_run_general.
  Outcome launch(const xmp_rt_site& site, const xmp_rt_general_kernel& kernel, const xmp_rt_launch& given,
                 Index iterations, std::span<const xmp_rt_variable> variables, int standing);

 private:
  struct State {
    std::list<Inspection> inspections;  ///< The latest first.
    std::map<size_t, DeviceImages> images;
    long calls = 0;
    int fetches = 0;          ///< How often an inspection has had to fetch integers from a device again.
    int misses = 0;           ///< How many calls in a row have needed a new inspection.
    bool hasStrayed = false;  ///< On a device, outside what the inspection had found.
  };

  std::vector<Index> wordsOf(const xmp_rt_general_kernel& kernel, const xmp_rt_launch& request,
                             std::span<const xmp_rt_variable> variables) const;
  Inspection& inspect(const xmp_rt_general_kernel& kernel, State& state, const Inspection::Request& request,
                      AddressSpace& space);
  /// Brings home what has no storage.
  void acquireRest(const Inspection& inspection, bool isComplete);

  Workers& workers_;
  std::map<const xmp_rt_general_kernel*, State> states_;
};

}  // namespace xmp
