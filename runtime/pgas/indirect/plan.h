#pragma once

#include <deque>

#include "layout/indirect/ghosts.h"
#include "layout/indirect/reach.h"
#include "layout/indirect/slot_lists.h"
#include "layout/indirect/users.h"
#include "memory/records/list.h"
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
    SlotUsers users;  ///< If the plan `knowsUsers`.
  };
  struct Channel {
    GhostTable table;
    ListsByPeer ghosts;                         ///< This node's slots, by their owners.
    std::shared_ptr<RecordList> served;         ///< Its own records, of which other nodes have ghosts.
    ListsByPeer positions;                      ///< In that list, by those nodes.
    std::vector<char> values;                   ///< Of those records, packed.
    std::map<int, std::vector<char>> received;  ///< By owner: the values of the ghosts, if they are indices.
  };

  /// Only a node with devices needs to know the users of each slot.
  Plan(const Description& loop, bool hasDevices);
  /// Whether the loop's template and arrays are distributed as they were. All nodes find the same.
  bool isLaidOutAs(const Description& loop) const;
  /// Whether the loop would be inspected in the same way, if its index arrays have not changed.
  bool suits(const Description& loop) const { return values_ == loop.values && isLaidOutAs(loop); }

  /// As xmp_rt_indirect_take_notes.
  void note(const Description& loop, int use, Index count, const Index* subscripts,
            std::span<const Index> runs);
  /// Collective. Tells the owners what the pass has found.
  void endPass(const Description& loop);
  /// Stops the run: a use has no slot for a key.
  [[noreturn]] void refuse(const Description& loop, int use, Index key) const;

  /// Covers the slots of an array that some iterations use, in a few intervals. The next call may end its
  /// life.
  const std::vector<Interval>& reachOf(const Description& loop, int array, Interval iterations);
  /// Those among some slots, one by one.
  std::shared_ptr<RecordList> recordsOf(const Description& loop, int array, Interval iterations,
                                        Interval slots);

  std::deque<Part> parts;
  std::deque<Channel> channels;
  std::vector<std::optional<SlotLists>> lists;  ///< By use, as is the next.
  std::vector<SlotReach> reaches;
  std::optional<WriteWatch> watch;  ///< Absent if the plan cannot serve again.
  int level = 0;                    ///< Of the pass that is under way.
  Index iterationCount = 0;
  bool wasReused = false;
  bool lacksRecords = false;  ///< The inspector has left out some that the loop may or may not use.
  const bool knowsUsers;

 private:
  /// -1 if the records cannot be had, and the loop may not use them.
  Index ghostOf(const Description& loop, int use, const Index* subscripts);

  Template space_;
  std::vector<Index> values_;
  /// What those have found lately, by their arguments.
  std::map<std::array<Index, 3>, std::vector<Interval>> shares_;
  std::map<std::array<Index, 5>, std::shared_ptr<RecordList>> selections_;
};

}  // namespace xmp::indirect
