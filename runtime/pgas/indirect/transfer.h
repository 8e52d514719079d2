#pragma once

#include "comm/requests.h"
#include "pgas/indirect/plan.h"

namespace xmp::indirect {

/// Moves the values of a plan's ghosts, for one run of its loop: in one message to each neighbour before the
/// iterations, and in one after them.
class Transfer {
 public:
  /// `memory` is null on a thread other than the main one, where there are no ghosts and no acquires.
  Transfer(const Description& loop, Plan& plan, Coherence* memory)
      : loop_(loop), plan_(plan), memory_(memory) {}

  /// Finds each array's slots a place: in the room after its part, or else in a copy. It must be called again
  /// whenever the plan has gained ghosts.
  void place();
  /// All of an array's slots.
  Interval addressesOfSlots(int array) const { return slots_[array]; }

  /// For the inspector: fetches the indices that the last pass has found, which the plan then keeps.
  void fetchIndices();
  void startFetching();
  /// Whether ghosts among some bytes are on their way.
  bool isFetching(Interval bytes) const;
  void finishFetching();
  /// Exchanges the same messages for the other nodes' sake alone. It needs no place().
  void serve();
  /// Gives the owners what the iterations have written.
  void giveBack();

 private:
  using Chosen = std::function<bool(const Description::Channel&)>;
  /// Each channel's values for one peer, one after another.
  using Messages = std::map<int, std::vector<char>>;

  void acquire(Interval bytes, xmp_rt_use use) const;
  Index homeOf(int array) const { return loop_.arrays[array].array->addresses().begin; }
  Interval ghostBytesOf(int array) const;
  void readServed(const Chosen& chosen);
  void forEachChannel(const Chosen& chosen, const std::function<void(size_t, Plan::Part&)>& visit);
  /// Sends the records that one of a channel's lists names, and awaits those of the other.
  void post(const Chosen& chosen, bool isFromOwners);
  /// Waits, and calls `take` with each channel's values from each peer.
  void collect(const Chosen& chosen, bool isFromOwners,
               const std::function<void(size_t, int, std::span<const char>)>& take);
  void fillGhosts(size_t channel, int owner, std::span<const char> values);
  /// Fills the ghosts that need no message.
  void prepareGhosts();
  /// `into` has a value for each of the records that the channel serves.
  void fold(size_t channel, int peer, std::span<const char> values, std::span<char> into);

  const Description& loop_;
  Plan& plan_;
  Coherence* memory_;
  std::vector<Interval> slots_;                 ///< By array.
  std::map<int, std::vector<char>> originals_;  ///< Of the arrays whose copies are written.
  Messages outgoing_, incoming_;
  Requests requests_;
  bool isFetching_ = false;
  double started_ = 0;
};

}  // namespace xmp::indirect
