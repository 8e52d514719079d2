#pragma once

#include "api/space.h"
#include "core/pages.h"
#include "device/shadows.h"

namespace xmp {

/// A distributed array, or a view, which has no memory.
struct Array : xmp_rt_array, Described {
  Array(const xmp_rt_site* made, const xmp_rt_label* name, const xmp_rt_space* space, ArrayLayout mapping,
        Index element);
  /// The same mapping, with another first extent.
  ArrayLayout withExtent(Index rows) const;
  /// Works out the members of xmp_rt_array from the layout.
  void settle(void* memory);
  Interval addresses() const { return addressesOf(data, bytes); }

  const xmp_rt_site* site;
  const xmp_rt_space* with;  ///< Null for one of xmp_malloc's, which may outlive it.
  ArrayLayout layout;
  Index elementBytes;
  xmp_rt_type type = XMP_RT_TYPES;  ///< Known once its descriptor is taken, if it is a number's.
  std::unique_ptr<Pages> pages;     ///< Null if the program owns the memory.
  size_t key = 0;                   ///< In the window.

  struct Halo {
    std::vector<Width> widths;
    bool orthogonal = false, inPlace = false;
    auto operator<=>(const Halo&) const = default;
  };
  std::map<Halo, HaloExchange> reflects;
  std::map<Halo, std::shared_ptr<Exchange>> shadowSums;
  std::map<int, HaloExchange> wraps;  ///< By axis: the periodic reflects that loops make for themselves.
  /// Masks of the axes whose last reflect was periodic, and of those that have ever had such a one.
  unsigned isPeriodic = 0, wasPeriodic = 0;

  bool isView = false;
  bool hasExtent = true;  ///< Otherwise the first dimension runs to the template's end.
  Index described = 0;    ///< The address that a view's descriptor stands for.
  std::map<std::pair<Index, Index>, std::unique_ptr<Array>>
      bindings;  ///< A view's, by address and first extent.
};

/// The array that a descriptor stands for. Null for anything else, and for a pointer that has nothing to
/// point to yet.
const Array* describedArrayOf(void* descriptor);
/// The same, for a routine that works on the node's own elements.
const Array* arrayOf(void* descriptor);
/// The array that the runtime has allocated at an address, or null.
Array* allocatedAt(Index address);

/// The array, if any, that an address lies just outside of, where nothing else can be.
const Array* overrunAt(Index address);

/// The program frees these bytes, which xmp_malloc may have given it.
void forgetArraysIn(Interval bytes);

/// Has each CPU worker touch its part of the arrays that were allocated before the workers started.
void placeAllPages();

}  // namespace xmp
