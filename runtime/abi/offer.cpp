// Who takes part in the choice between a loop's kernel and its OpenMP form.
#include <unistd.h>

#include "abi/interposed/interposing.h"
#include "abi/process.h"
#include "base/clock.h"

using namespace xmp;

namespace {

thread_local int serialRegions = 0;

openmp::Meeting& meeting() {
  static auto& only = *new openmp::Meeting;  // Outlives the program's exit handlers.
  return only;
}

/// A loop with a barrier whose team has failed to meet. Its threads may only have been late, so they try
/// again, but after twice as many calls each time.
struct Pause {
  long calls = 0, length = 1;
};

/// By the loops' flags. Only the first thread uses them.
std::map<const int*, Pause>& pauses() {
  static auto& all = *new std::map<const int*, Pause>;  // Outlives the program's exit handlers.
  return all;
}

/// For all of the team, after the loop's own barrier.
void countPausedCall(int* flag) {
  if (openmp::threadNumber() == 0)
    if (Pause& pause = pauses()[flag]; ++pause.calls == pause.length) {
      pause = {0, 2 * pause.length};
      std::atomic_ref(*flag).store(0);
    }
  openmp::barrier();
}

size_t digestOf(const xmp_rt_offered& loop) {
  size_t digest = 0;
  for (const auto& [address, bytes] : std::span(loop.values, loop.count)) {
    const Index start = addressesOf(address, 0).begin;
    digest = (digest * 0x9E3779B97F4A7C15) +
             (bytes == 0 ? start : std::hash<std::string_view>()({pointerTo(start), size_t(bytes)}));
  }
  return digest;
}

/// Whether the caller's team may meet. All its threads get the same answer: gcc's library keeps the threads
/// that it starts for the teams of the thread that started them.
bool isInFirstTeam() {
  static thread_local const bool kIsFirst = gettid() == getpid();
  if (!openmp::isLinked() || openmp::level() != 1 || openmp::mayCancel()) return false;
  // A program that has asked for one thread may need its iterations in order.
  if (openmp::teamSize() == 1) return kIsFirst && openmp::maxThreads() == 1 && serialRegions == 0;
  return openmp::threadNumber() == 0 ? kIsFirst && interposed::hasFirstStartedThreads
                                     : thisThread.isFromFirst;
}

void release(bool runsHere) {
  if (meeting().isOpen()) meeting().dismiss(runsHere);
}

}  // namespace

int xmp_rt_asks_for_team(long threads) {
  return threads != 1 || (openmp::isLinked() && openmp::maxThreads() == 1) ? 1 : 0;
}

void xmp_rt_count_serial_regions(int change) { serialRegions += change; }

xmp_rt_offer xmp_rt_offer_begin(const xmp_rt_offered* loop) {
  xmp_rt_offer offer{.site = loop->site,
                     .traits = loop->traits,
                     .launches = 0,
                     .is_open = 0,
                     .runs_here = 1,
                     .called_off = nullptr,
                     .iterations = loop->iterations,
                     .started = 0};
  const bool isOfTeam = (loop->traits & XMP_RT_OF_TEAM) != 0;
  if ((loop->traits & XMP_RT_IS_SERIAL) != 0 ||
      (isOfTeam ? !isInFirstTeam() : openmp::isLinked() && openmp::level() > 0))
    return offer;
  const std::atomic_ref isSettled(*loop->is_settled);
  const bool hasBarrier = (loop->traits & XMP_RT_HAS_BARRIER) != 0;
  const int standing = isSettled;
  if (standing == openmp::Meeting::kCalledOff && hasBarrier) {
    offer.called_off = loop->is_settled;
  } else if (standing == openmp::Meeting::kCalledOff && Process::isMainThread()) {
    isSettled = 1;
    Process::get().offers.explain(
        loop->site, "its threads have not all come to it, so they may be waiting for each other");
  }
  if (standing == 0) {
    const int size = isOfTeam ? openmp::teamSize() : 1;
    const bool isFirst = size == 1 || openmp::threadNumber() == 0;
    const std::optional<bool> outcome = size == 1 ? true
                                        : isFirst ? meeting().gather(size, digestOf(*loop), *loop->is_settled)
                                                  : meeting().attend(digestOf(*loop), *loop->is_settled);
    if (!outcome && hasBarrier) offer.called_off = loop->is_settled;
    if (!outcome || !isFirst) {
      offer.runs_here = outcome.value_or(true) ? 1 : 0;
      return offer;
    }
    if (hasBarrier) pauses().erase(loop->is_settled);
    if (!Process::isMainThread()) {
      if (size > 1) release(true);
      return offer;
    }
    offer.launches =
        Process::at(loop->site).offers.begin(*loop, size > 1 ? &meeting() : nullptr, *outcome) ? 1 : 0;
    offer.is_open = 1;
    offer.runs_here = 0;
  }
  if (const Workers* workers = Process::mainWorkers(); workers != nullptr && workers->isReported)
    offer.started = now();
  return offer;
}

int xmp_rt_offer_decline(xmp_rt_offer* offer) {
  offer->runs_here |= offer->is_open;
  if (offer->runs_here != 0) XMP_RT_HOST(xmp_rt_host_any(1));
  if (offer->is_open != 0) {
    Process::get().offers.decline();
    release(true);
  }
  return offer->runs_here;
}

void xmp_rt_offer_end(xmp_rt_offer* offer) {
  if (offer->is_open != 0) {
    Process::get().offers.end();
    release(false);
  }
  if (offer->called_off != nullptr) countPausedCall(offer->called_off);
  // The meeting has left the team's tasks undone.
  if (offer->runs_here == 0 && (offer->traits & XMP_RT_HAS_BARRIER) != 0) openmp::barrier();
  if (offer->runs_here == 0 || offer->started == 0) return;
  Workers& workers = Process::get().workers;
  const std::lock_guard working(workers.memory.gate);
  workers.calls.addHostCall(*offer->site, {.cpu = offer->iterations, .callsWithOpenMp = 1}, offer->started);
}
