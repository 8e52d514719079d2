#pragma once

#include <cstdarg>

#include "comm/shared_pages.h"
#include "comm/signals.h"
#include "pgas/collectives.h"

namespace xmp {

/// A variable of which each node has a copy that the others can reach. It stays where the program has put it.
struct Coarray {
  const xmp_rt_label* label = nullptr;
  Interval bytes;
  std::vector<Index> extents;       ///< Of the codimensions before the last.
  const NodeSet* images = nullptr;  ///< Null: the executing nodes.
  std::optional<Window> window{};   ///< Absent on one node, where some MPIs can make none.
  std::vector<char*> copies{};      ///< By rank: those that this node can load and store. May be empty.

  /// The place in the window of some of this node's addresses. Ends the job if they are not the coarray's.
  Index offsetOf(const xmp_rt_site& site, Interval addresses) const {
    if (!bytes.contains(addresses)) refuseSubscript(site);
    return addresses.begin - bytes.begin;
  }
  /// Ends the job if MPI could make none.
  Window& windowFor(const xmp_rt_site& site) {
    window->requireOpen(&site);
    return *window;
  }
  [[noreturn]] void refuseSubscript(const xmp_rt_site& site) const;
};

inline Coarray* coarrayOf(xmp_rt_image image) { return reinterpret_cast<Coarray*>(pointerTo(image.coarray)); }

/// Ends the job unless the image is one of these.
int rankOfImage(const xmp_rt_site* site, const NodeSet& images, int image);

/// The local view: a node's coarrays, and what orders its uses of them with other images'. local_view.h tells
/// what each call promises.
class Images {
 public:
  Images(Coherence& memory, const ExecutingSet& executing, Collectives& collectives)
      : memory_(memory), executing_(executing), collectives_(collectives) {}

  void declare(const xmp_rt_site* site, const Coarray& declared, bool hasOwnPages);
  Coarray& coarrayAt(const xmp_rt_site* site, Index address);
  xmp_rt_image imageOf(const xmp_rt_site& site, Index address, int count, va_list cosubscripts);
  /// Collective, at exit.
  void closeWindows();

  /// Good until the next call, or the next copy.
  std::span<char> roomFor(Index bytes);
  void copyStretch(const xmp_rt_site& site, xmp_rt_image to, Index target, xmp_rt_image from, Index source,
                   Index bytes);
  void copy(const xmp_rt_site& site, const xmp_rt_lattice* to, const xmp_rt_lattice* from,
            Index elementBytes);
  /// Returns the integer that was there. Without a value, it only reads.
  Index exchangeAtomically(const xmp_rt_site& site, xmp_rt_image image, Interval bytes,
                           std::optional<Index> value);

  /// The images that the routines which synchronise count.
  const NodeSet& current() const { return named.empty() ? executing_.taskNodes() : *named.back(); }
  /// Between two stretches of work that other images may order themselves by. Their puts are complete
  /// already.
  void endSegment();
  /// Ends the segment, and gives an xmp_sync routine's result. Without a `status`, a failure ends the job.
  void conclude(const xmp_rt_site* site, bool areAllThere, int* status);
  void synchroniseWith(const xmp_rt_site* site, const std::vector<int>& ranks, int* status);
  void post(const xmp_rt_site* site, const xmp_rt_reference& to, Index tag);
  void awaitPost(const xmp_rt_site* site, const xmp_rt_reference* from, Index tag);
  int lock(const xmp_rt_site* site, xmp_rt_image image, Index address, bool hasStatus, int* acquired);
  int unlock(const xmp_rt_site* site, xmp_rt_image image, Index address, bool hasStatus);

  std::vector<const NodeSet*> named;  ///< By the enclosing `image` directives.
  Signals signals;
  SharedPages sharedPages;

 private:
  int partnerOf(const xmp_rt_site* site, const xmp_rt_reference& node) const;

  Coherence& memory_;
  const ExecutingSet& executing_;
  Collectives& collectives_;
  std::map<Index, Coarray> coarrays_;  ///< By address.
  std::vector<Window*> windows_;       ///< In the order in which all nodes have made them.
  std::vector<std::max_align_t> room_;
};

}  // namespace xmp
