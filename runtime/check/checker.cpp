#include "check/checker.h"

#include "base/clock.h"
#include "base/messages.h"
#include "comm/requests.h"
#include "comm/world.h"
#include "memory/blocks/blocks.h"

namespace xmp {
namespace {

/// Collective. Ends the job unless all of the nodes have come to the same `place`, with the same `arguments`.
void requireLockstep(const xmp_rt_site* site, const std::string& place, size_t arguments,
                     const NodeSet& nodes) {
  if (nodes.size() == 1) return;
  // The others may be waiting among another set of nodes.
  constexpr int kPatience = 30;
  Requests requests;
  requests.barrier(nodes);
  for (const double deadline = now() + kPatience; !requests.haveArrived(); std::this_thread::yield())
    if (now() > deadline)
      warn(site, fmt::format("rank {} has waited {} seconds for other ranks to reach {}", world::rank(),
                             kPatience, place));

  const auto places = allToAll(nodes, std::vector(nodes.size(), std::vector(place.begin(), place.end())));
  const auto other =
      std::ranges::find_if(places, [&](const auto& each) { return !std::ranges::equal(each, place); });
  if (other == places.end()) {
    const std::vector<Index> given = nodes.gather(static_cast<Index>(arguments));
    const auto odd = std::ranges::adjacent_find(given, std::not_equal_to());
    if (odd == given.end()) return;
    fail(site, "ranks {} and {} give this collective different sizes, sources or subscripts",
         nodes.ranks()[odd - given.begin()], nodes.ranks()[odd + 1 - given.begin()]);
  }
  // A node that has a line to name reports.
  if (site == nullptr) std::this_thread::sleep_for(std::chrono::seconds(1));
  fail(site, "the ranks reach different collectives: rank {} is at {}, but rank {} is at {}", world::rank(),
       place, nodes.ranks()[other - places.begin()], std::string(other->begin(), other->end()));
}

}  // namespace

Checker::Checker(Workers& workers, ExecutingSet& executing) : workers_(workers), executing_(executing) {
  blocks::isNeeded = true;
}

void Checker::note(const Access& access, bool isDistributed) {
  if (!access.is(XMP_RT_READS | XMP_RT_WRITES)) return;
  shadows.note(access);
  dropped_.note(access);
  // If a test at launch has failed, the loop runs as host code in its first turn.
  Replay* replay =
      !loops_.empty() && loops_.back().replay && !isLaunching() ? &*loops_.back().replay : nullptr;
  if (replay != nullptr) replay->note(access, isDistributed);
  // Any other loop runs in order on each node, so it may add to an element many times.
  if (replay != nullptr ? replay->mayBeRacedFor(access)
                        : !loops_.empty() && isDistributed && !access.is(XMP_RT_READS | XMP_RT_ATOMICALLY))
    races().note(access);
}

void Checker::endLoop() { loops_.pop_back(); }

bool Checker::nextTurn() {
  Loop& loop = loops_.back();
  if (!loop.replay) {
    loop.replay.emplace(workers_);
    return true;
  }
  if (loop.replay->advance(loop.races, dropped_)) return true;
  loop.replay.reset();
  loop.races = {};
  return false;
}

void Checker::tick(const std::string& place, bool startsLoop) {
  workers_.memory.residency.acquire(kAnywhere, XMP_RT_READ);
  shadows.tick(std::hash<std::string>()(place), startsLoop);
}

void Checker::pass(const xmp_rt_site* site, bool startsLoop) {
  if (executing_.nodes().size() == world::size()) tick(placeOf(site), startsLoop);
}

void Checker::meet(const xmp_rt_site* site, const std::string& place, size_t arguments,
                   const NodeSet& nodes) {
  requireLockstep(site, place, arguments, nodes);
  if (nodes.size() != world::size()) return;
  tick(place, false);
  shadows.judge();
}

void Checker::finish() {
  meet(nullptr, "the program's end", 0, NodeSet::everyone());
  shadows.requireNoLostWrite();
}

}  // namespace xmp
