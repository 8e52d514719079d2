#include "exec/call_log.h"

#include <utility>

#include "base/clock.h"

namespace xmp {

void CallLog::add(std::shared_ptr<Call> call) {
  constexpr size_t kMostRunning = 256;
  running_.push_back(std::move(call));
  close(running_.size() > kMostRunning ? kMostRunning / 2 : kMostRunning);
}

void CallLog::addHostCall(const xmp_rt_site& site, LoopTotals totals, double started) {
  waitForAll();
  last_ = {now() - started};
  totals.calls = 1;
  totals.seconds = last_.cpuSeconds;
  totals_[&site] += totals;
}

void CallLog::catchUp(const LoopState& state) {
  size_t later = 0;
  for (int seen = 0; later < running_.size(); ++later)
    if (running_[running_.size() - 1 - later]->state == &state && ++seen == 2) break;
  close(later);
}

void CallLog::waitForAll() { close(0); }

void CallLog::close(size_t left) {
  Events awaited;
  for (size_t older = 0; older + left < running_.size(); ++older)
    std::ranges::copy(running_[older]->events, std::back_inserter(awaited));
  graph_.wait(awaited);
  const auto isDone = [this](Event event) { return graph_.machine.isDone(event); };
  while (!running_.empty() && std::ranges::all_of(running_.front()->events, isDone)) {
    record(*running_.front());
    running_.pop_front();
  }
}

void CallLog::record(Call& call) {
  // Time in a queue behind an earlier loop is that loop's.
  const double start = std::max(call.started, lastEnd_);
  LoopTotals totals{.calls = 1, .workers = std::move(call.workers)};
  if (call.stealing != nullptr) totals.stealing = {call.stealing};
  last_ = {};
  double work = 0;
  double threadsWork = 0;
  double threadsSeconds = 0;
  for (size_t worker = 0; worker < call.iterations.size(); ++worker) {
    if (call.iterations[worker] == 0 && call.observation.parts[worker].work == 0) continue;
    const int device = call.state->balancer.team()[worker].device;
    (device < 0 ? totals.cpu : totals.onDevices[static_cast<int>(devices_[device].device().id.kind)]) +=
        call.iterations[worker];
    const Observation::Part& part = call.observation.parts[worker];
    double& seconds = device < 0 ? last_.cpuSeconds : last_.deviceSeconds;
    seconds = std::max({seconds, part.seconds,
                        device < 0 ? call.finished[worker] - call.started : call.finished[worker] - start});
    work += part.work;
    threadsWork += device < 0 ? part.work : 0;
    threadsSeconds += device < 0 ? part.seconds : 0;
    last_.deviceRatio += device < 0 ? 0 : part.work;
    lastEnd_ = std::max(lastEnd_, call.finished[worker]);
  }
  last_.threadsSeconds = threadsSeconds;
  totals.seconds = std::max(lastEnd_ - start, 0.0);
  totals_[call.site] += totals;
  trial_.addCall(totals.seconds);
  if (work == 0) return;
  last_.deviceRatio /= work;
  call.observation.download = call.state->downloadSeconds.exchange(0);
  call.observation.isDownloadForThreads = std::exchange(call.state->feedsThreads, false);
  const auto threads = static_cast<double>(threadsOf(call.state->balancer.team()));
  const bool isShared = last_.deviceRatio > 0;
  // Workers that steal count the time in which they wait, and any two tasks as equal.
  const double beside =
      threadsWork > 0 && call.stealing == nullptr ? threads * threadsWork / threadsSeconds : 0;
  call.state->gain.addCall(work, totals.seconds + call.observation.download, isShared,
                           isShared ? beside : work / totals.seconds);
  if (call.isAdaptive) call.state->balancer.observe(call.observation);
}

}  // namespace xmp
