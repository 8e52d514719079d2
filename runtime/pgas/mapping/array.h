#pragma once

#include "memory/pages.h"
#include "pgas/collectives.h"
#include "pgas/mapping/space.h"

namespace xmp {

/// A distributed array, or a view, which has no memory.
struct Array : xmp_rt_array, Described {
  Array(Descriptors& all, const xmp_rt_site* made, const xmp_rt_label* name, const xmp_rt_space* space,
        ArrayLayout mapping, Index element);
  /// The same mapping, with another first extent.
  ArrayLayout withExtent(Index rows) const;
  /// Works out the members of xmp_rt_array from the layout.
  void settle(void* memory);
  Interval addresses() const { return addressesOf(data, bytes); }
  /// Its descriptor, as xmp_rt_describe_array gives it.
  void* describe(Index address, int elementType);

  const xmp_rt_site* site;
  const xmp_rt_space* with;  ///< Null for one of xmp_malloc's, which may outlive it.
  ArrayLayout layout;
  Index elementBytes;
  xmp_rt_type type = XMP_RT_TYPES;  ///< Known once its descriptor is taken, if it is a number's.
  std::unique_ptr<Pages> pages;     ///< Null if the program owns the memory.
  Index ghostRoom = 0;              ///< The bytes after its part that an indirect loop may use.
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
  std::map<std::pair<Index, Index>, std::unique_ptr<Array>> bindings;  ///< By address and first extent.
};

/// A node's distributed arrays, from their directives to their end. Methods end the job on a program's
/// mistake. Any thread may call those that are const, while the main one makes and frees no array.
class Arrays {
 public:
  Arrays(Descriptors& descriptors, Workers& workers, Collectives& collectives,
         std::optional<Checker>& checker)
      : descriptors_(descriptors), workers_(workers), collectives_(collectives), checker_(checker) {}

  /// As xmp_rt_align, xmp_rt_align_pointer, xmp_rt_bind, xmp_malloc and xmp_rt_free_array.
  void align(const xmp_rt_site* site, const xmp_rt_label* label, xmp_rt_array** home,
             const xmp_rt_space* with, Index elementBytes, std::span<const xmp_rt_alignment> axes);
  Array* makeView(const xmp_rt_site* site, const xmp_rt_label* label, const xmp_rt_space* with,
                  Index elementBytes, std::span<const xmp_rt_alignment> axes);
  Array* bind(const xmp_rt_site* site, Array& self, Index address);
  void* allocate(Array* view, size_t size);
  void free(Array* self);
  /// For an array that is not distributed. The result serves one call of an array procedure.
  Array& wrapOrdinary(const xmp_rt_label* label, Index address, Index elementBytes,
                      std::span<const Index> extents, const NodeSet& executing);

  /// The array that a descriptor stands for. Null for anything else, and for a pointer that points nowhere
  /// yet.
  const Array* described(void* descriptor);
  /// The same, for a routine that works on the node's own elements.
  const Array* argument(void* descriptor);
  /// The array that the runtime has allocated at an address, or null.
  Array* at(Index address) const;
  /// Whether an address lies in one of those.
  bool holds(Index address) const;
  /// As at() if it has the view's rank, and else the view.
  const Array& seenThrough(const Array& view, Index address) const;
  /// As at(), if the view has its element type. The two must then be mapped alike.
  Array* allocationAt(const xmp_rt_site* site, const Array& view, Index address);
  /// The array, if any, that an address lies just outside of, where nothing else can be.
  const Array* overrunAt(Index address) const;
  /// The program frees these bytes, which xmp_malloc may have given it.
  void forgetIn(Interval bytes);
  bool hasAllocated() const { return !allocated_.empty(); }
  /// Has each CPU worker touch its part of the arrays that were allocated before the workers started.
  void placeAllPages();

 private:
  void quiesce(const Array& array);
  void placePages(const Array& array);
  void enrol(Array& array);
  void retire(Array* array);

  Descriptors& descriptors_;
  Workers& workers_;
  Collectives& collectives_;
  std::optional<Checker>& checker_;
  std::map<Index, Array*> allocated_;  ///< By address. It owns those of xmp_malloc.
  std::deque<Array> ordinary_;
};

}  // namespace xmp
