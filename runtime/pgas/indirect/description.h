#pragma once

#include "pgas/mapping/array.h"

namespace xmp::indirect {

/// What generated code tells of one run of an indirect loop: see include/xmpdev/indirect.h.
struct Description {
  struct Target {
    const Array* array = nullptr;
    int axes = 0;
  };
  struct Channel {
    int array = 0, kind = XMP_RT_GHOST_READ, level = 0;
    Index span = 1;
    std::optional<xmp_rt_operator> op{};
    xmp_rt_type type = XMP_RT_TYPES;

    bool isFetched() const { return kind != XMP_RT_GHOST_UPDATE && kind != XMP_RT_GHOST_OVERWRITE; }
    bool isReturned() const { return kind >= XMP_RT_GHOST_UPDATE; }
  };
  struct Use {
    int channel = 0, line = 0, depth = 0;
    bool isCertain = false;
  };

  int axesOf(int use) const { return arrays[channels[uses[use].channel].array].axes; }
  bool isWritten(int array) const {
    return std::ranges::any_of(channels,
                               [&](const Channel& each) { return each.array == array && each.isReturned(); });
  }
  /// Whether a node whose own indices are as they were can run its iterations, whatever the others' are, and
  /// serve them afterwards.
  bool mayRunAhead() const {
    return isSelfContained && nodes->size() > 1 && std::ranges::all_of(channels, [](const Channel& each) {
             return each.kind == XMP_RT_GHOST_READ || !each.isFetched();
           });
  }

  const xmp_rt_site* site = nullptr;
  const Template* space = nullptr;
  const NodeSet* nodes = nullptr;
  unsigned replicatedAxes = 0;  ///< The template's dimensions whose nodes all run the same iterations.
  bool isExhaustive = false, isSelfContained = false;
  std::vector<Target> arrays{};
  std::vector<Channel> channels{};
  std::vector<Use> uses{};
  std::vector<Index> values{};  ///< Those that the inspector depends on.
};

}  // namespace xmp::indirect
