#pragma once

#include <functional>
#include <map>

#include "base/interval.h"
#include "check/checker.h"
#include "comm/regions.h"

namespace xmp {

/// The communications that `async` clauses have started.
class Asyncs {
 public:
  struct Operation {
    std::function<bool()> hasArrived;
    std::function<void()> finish;
    std::vector<Interval> memory{};  ///< The arrays that it uses.
  };

  /// With an absent identifier, finishes it at once.
  void add(Index id, Operation operation);
  void finish(Index id);
  void finishAll();
  /// Those that use some of these bytes.
  void finishAll(Interval bytes);
  /// Finishes them if that takes no waiting.
  bool tryToFinish(Index id);

 private:
  std::multimap<Index, Operation> pending_;
};

/// Communication among nodes, of data that may be on devices. This node must be among a method's `nodes`, all
/// of which must call it. An `async` is as in abi.h.
class Collectives {
 public:
  Collectives(Coherence& memory, std::optional<Checker>& checker) : memory_(memory), checker_(checker) {}

  /// At each directive or routine in which all of these nodes must take part. `--check` compares their
  /// places, and a hash of the `arguments` on which they must agree.
  void meet(const xmp_rt_site* site, const NodeSet& nodes, const char* routine = nullptr,
            size_t arguments = 0);
  /// Reduces a variable, with its locations, from wherever it is newest.
  void reduce(const xmp_rt_site* site, const NodeSet& nodes, const xmp_rt_reduction& reduction,
              Index async = XMP_RT_ABSENT);
  /// The same for an idempotent operator, where a node may also have assigned a value that the operator would
  /// not give from the `initial` one. Such a value wins.
  void reduceAssigned(const xmp_rt_site* site, const NodeSet& nodes, const xmp_rt_reduction& reduction,
                      std::vector<char> initial);
  /// With a null `from`, the first of the nodes sends.
  void broadcast(const xmp_rt_site* site, const NodeSet& nodes, const xmp_rt_memory& item,
                 const NodeSet* from, Index async);
  /// Starts an exchange among the arrays in `memory`, and finishes it unless it is `async`. A null label
  /// keeps it out of the report.
  void run(const std::shared_ptr<Exchange>& exchange, const xmp_rt_label* label, std::vector<Interval> memory,
           Index async);
  /// At a point where nodes meet: other nodes may use the host's copy of what windows expose.
  void yieldExposed();

  /// How far this node has come, for the failures that no directive notices by itself.
  void reach(const xmp_rt_site* site) { latest_ = site != nullptr ? site : latest_; }
  const xmp_rt_site* latest() const { return latest_; }

  Asyncs asyncs;
  std::optional<Regions> regions;  ///< Only in a program that needs them, on several nodes.

 private:
  struct Transit;
  /// Waits for the reflects under way, and until the host may use an item in this way. Adds the item to the
  /// report's MPI bytes if this node `sends` it.
  void communicate(const xmp_rt_memory& item, xmp_rt_use use, bool sends);
  void finishLater(Index async, const std::shared_ptr<Transit>& transit, const std::vector<Interval>& memory,
                   const std::function<void()>& store);

  Coherence& memory_;
  std::optional<Checker>& checker_;
  const xmp_rt_site* latest_ = nullptr;
  std::vector<char> room_;  ///< For one exchange after another.
};

}  // namespace xmp
