#pragma once

#include "rewrite/indirect/slice.h"
#include "rewrite/indirect/touches.h"

namespace xmp::indirect {

/// How a loop's accesses get their records. Its arrays, channels and uses are those of
/// include/xmpdev/indirect.h.
struct Scheme {
  struct Channel {
    size_t array = 0;
    int kind = XMP_RT_GHOST_READ, level = 0;
    long span = 1;
    int op = -1, type = -1;
  };
  /// Several accesses with the same subscripts may share one.
  struct Use {
    const Access* access = nullptr;  ///< The first.
    size_t channel = 0;
    bool isCertain = false;
    /// The loops by whose counters its lists go, outermost first. Empty if it searches for its slots.
    std::vector<NestLoop> loops{};
    /// If set, the search is made once, before this statement.
    const clang::Stmt* hoistedBefore = nullptr;
  };
  struct Site {
    const Access* access = nullptr;
    Slice slice{};
    Touches touches{};
    size_t use = 0;
    bool isNoted = true;  ///< Otherwise an earlier site has noted the same record.
  };

  const Site* siteAt(const clang::Stmt* expr) const {
    const auto found = llvm::find_if(sites, [&](const Site& each) { return each.access->expr == expr; });
    return found != sites.end() ? &*found : nullptr;
  }
  const Channel& channelOf(const Site& site) const { return channels[uses[site.use].channel]; }

  std::vector<const Access*> arrays;  ///< The first access of each.
  std::vector<Channel> channels;
  std::vector<Use> uses;
  std::vector<Site> sites;  ///< In the order of evaluation. Empty if the loop stays as it is.
  int levels = 0;
  bool isExhaustive = false, isSelfContained = false;  ///< As for xmp_rt_indirect_begin.
};

Scheme schemeOf(const Body& body, const Slicer& slicer);

}  // namespace xmp::indirect
