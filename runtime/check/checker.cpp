#include "check/checker.h"

#include "blocks/blocks.h"
#include "check/lockstep.h"
#include "comm/world.h"
#include "core/messages.h"

namespace xmp {

Checker::Checker(Workers& workers, ExecutingSet& executing) : workers_(workers), executing_(executing) {
  workers.residency.observer = [this](Interval bytes, xmp_rt_use use) {
    if (!isMovingData_ && !isLaunching()) promises.announce(bytes, use);
  };
  workers.noteAbroad();
  blocks::isChecking = true;
}

void Checker::note(const Access& access, bool isDistributed) {
  if (!access.is(XMP_RT_READS | XMP_RT_WRITES)) return;
  shadows.note(access);
  dropped_.note(access);
  // If a test at launch has failed, the loop runs as host code in its first turn.
  Trial* trial = !loops_.empty() && loops_.back().trial && !isLaunching() ? &*loops_.back().trial : nullptr;
  if (!workers_.residency.lifetimes.replicatedAround(access.bytes.begin).empty()) {
    if (trial == nullptr) promises.noteOnHost(access);
    if (trial != nullptr && trial->isForDevices()) promises.noteInLoop(access);
    if (trial != nullptr && !trial->isForDevices()) promises.announce(access.bytes, XMP_RT_OVERWRITE);
  }
  if (trial != nullptr) trial->note(access, isDistributed);
  // Any other loop runs in order on each node, so it may add to an element many times.
  if (trial != nullptr ? trial->mayBeRacedFor(access)
                       : !loops_.empty() && isDistributed && !access.is(XMP_RT_READS | XMP_RT_ATOMICALLY))
    races().note(access);
}

void Checker::endLoop() { loops_.pop_back(); }

bool Checker::nextTurn() {
  Loop& loop = loops_.back();
  if (!loop.trial) {
    loop.trial.emplace(workers_);
    return true;
  }
  const bool wasSurvey = loop.trial->isSurvey();
  isMovingData_ = true;
  const bool goesOn = loop.trial->advance(loop.races, dropped_);
  isMovingData_ = false;
  if (wasSurvey) promises.beginLoop(loop.trial->footprint());
  if (goesOn) return true;
  promises.endLoop(loop.trial->footprint());
  loop.trial.reset();
  loop.races = {};
  return false;
}

void Checker::tick(const std::string& place, bool startsLoop) {
  isMovingData_ = true;
  workers_.residency.acquire(kAnywhere, XMP_RT_READ);
  isMovingData_ = false;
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
