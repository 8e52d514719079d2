#pragma once

#include <map>
#include <optional>
#include <vector>

namespace xmp {

/// MPI does not tell of a host that is cut off. So each rank of a lending job hears from its neighbours in a
/// binary tree every so often. The first rank has one neighbour.
class Heartbeats {
 public:
  /// A rank is lost after so many seconds of silence. 0: never.
  Heartbeats(int rank, int ranks, double timeout) : rank_(rank), timeout_(timeout) {
    for (const int other : {rank / 2, 2 * rank, (2 * rank) + 1})
      if (other != rank && other < ranks && timeout > 0) silences_[other] = 0;
  }

  void hear(int rank) {
    if (const auto found = silences_.find(rank); found != silences_.end()) found->second = 0;
  }
  /// It has left the job in good order.
  void forget(int rank) { silences_.erase(rank); }
  /// Call it several times a second. Returns the ranks that are due a heartbeat.
  std::vector<int> pass(double now) {
    // While this rank was stopped, the others may have been too.
    constexpr double kLongestStep = 0.25;
    const double step = std::min(now - last_, kLongestStep);
    last_ = now;
    const bool isDue = (sinceBeat_ += step) > timeout_ / 8;
    std::vector<int> due;
    for (auto& [rank, silence] : silences_) {
      silence += step;
      if (isDue) due.push_back(rank);
    }
    if (isDue) sinceBeat_ = 0;
    return due;
  }
  /// Each is given once. The rank above is given longer, so that the program's rank can say who is lost
  /// before those below give up.
  std::optional<int> takeLost() {
    for (const auto& [rank, silence] : silences_)
      if (silence > timeout_ + (rank < rank_ ? 2 : 0)) return silences_.extract(rank).key();
    return std::nullopt;
  }

 private:
  int rank_;
  double timeout_;
  std::map<int, double> silences_;
  double last_ = 0, sinceBeat_ = 0;
};

}  // namespace xmp
