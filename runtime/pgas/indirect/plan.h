#pragma once

#include <deque>

#include "layout/indirect/ghosts.h"
#include "layout/indirect/reach.h"
#include "layout/indirect/slot_lists.h"
#include "memory/write_watch.h"
#include "pgas/indirect/description.h"

namespace xmp::indirect {

/// What one inspection of a loop has found on this node. It serves any arrays that are laid out as those
/// were.
struct Plan {
  struct Part {
    Part(const Description::Target& target, int rank)
        : layout(target.array->layout),
          records(layout, target.axes, rank),
          recordBytes(records.elements() * target.array->elementBytes),
          slots(records.stored()) {}

    Interval bytesOf(Interval some) const { return {some.begin * recordBytes, some.end * recordBytes}; }
    Interval ghosts() const { return {records.stored(), slots}; }

    const ArrayLayout layout;
    const RecordMap records;
    const Index recordBytes;
    Index slots;                  ///< With the ghosts of all its channels.
    std::unique_ptr<Pages> copy;  ///< Holds the records of an array that has no room for its ghosts.
    Index copyBytes = 0;
  };
  struct Channel {
    GhostTable table;
    ListsByPeer ghosts;                ///< This node's slots, by their owners.
    ListsByPeer served;                ///< Its own slots, by the nodes that have ghosts of them.
    std::vector<Interval> servedRuns;  ///< Cover those.
    /// By peer: the values of `ghosts`, and of `served`, as they were last fetched.
    std::map<int, std::vector<char>> received, sent;
  };

  explicit Plan(const Description& loop);
  /// Whether the loop would be inspected in the same way, if its index arrays have not changed.
  bool suits(const Description& loop) const;

  static constexpr size_t kBatch = 256;
  /// Takes at most that many notes of one use, as xmp_rt_indirect_note describes them.
  void note(const Description& loop, int use, std::span<const Index> notes);
  /// Collective. Tells the owners what the pass has found.
  void endPass(const Description& loop);
  /// Stops the run: a use has no slot for a key.
  [[noreturn]] void refuse(const Description& loop, int use, Index key) const;

  std::deque<Part> parts;
  std::deque<Channel> channels;
  std::vector<std::optional<SlotLists>> lists;  ///< By use, as is the next.
  std::vector<SlotReach> reaches;
  std::optional<WriteWatch> watch;  ///< Absent if the plan cannot serve again.
  int level = 0;                    ///< Of the pass that is under way.
  Index iterations = 0;
  bool wasReused = false;
  bool lacksRecords = false;  ///< The inspector has left out some that the loop may or may not use.
  /// By array, and a share's first and last iteration: the slots that it uses.
  std::map<std::array<Index, 3>, std::vector<Interval>> shares;

 private:
  /// -1 if the records cannot be had, and the loop may not use them.
  Index ghostOf(const Description& loop, int use, const Index* subscripts);

  Template space_;
  std::vector<Index> values_;
};

}  // namespace xmp::indirect
