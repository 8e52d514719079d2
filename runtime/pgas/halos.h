#pragma once

#include "pgas/gmove.h"
#include "pgas/loop.h"

namespace xmp {

/// Fills arrays' shadows from their owners, or adds them to those. Each array keeps its plans for the next
/// time.
class Halos {
 public:
  Halos(Workers& workers, ExecutingSet& executing, Collectives& collectives, const Arrays& arrays,
        Moves& moves, std::optional<Checker>& checker)
      : workers_(workers),
        executing_(executing),
        collectives_(collectives),
        arrays_(arrays),
        moves_(moves),
        checker_(checker) {}

  /// As xmp_rt_reflect and xmp_rt_reduce_shadow.
  void reflect(const xmp_rt_site* site, Array& self, const xmp_rt_width* widths, int orthogonal,
               bool isAcquired, Index async);
  void reduceShadow(const xmp_rt_site* site, Array& self, const xmp_rt_width* widths, int orthogonal,
                    xmp_rt_type type, Index async);
  /// Whether the periodic shadows of an axis need no filling.
  bool isWrapped(Array& self, int axis) const;
  /// Whether they have ever been filled.
  bool wasWrapped(Array& self, int axis) const;
  /// Fills them for a loop. Returns why the loop cannot have them, or nothing.
  std::string wrap(Array& self, int axis, const Loop& loop);

 private:
  Array::Halo& haloOf(const xmp_rt_site* site, const Array& array, const xmp_rt_width* widths,
                      int orthogonal);
  Array& holderOf(Array& array) const;
  void gatherCycles(const xmp_rt_site* site, const Array& array, const std::vector<Width>& widths);

  Workers& workers_;
  ExecutingSet& executing_;
  Collectives& collectives_;
  const Arrays& arrays_;
  Moves& moves_;
  std::optional<Checker>& checker_;
  Array::Halo halo_;
};

}  // namespace xmp
