#include "balance/dispenser.h"

#include <utility>

namespace xmp {
namespace {

/// Of its share: what a worker runs to find out its speed.
constexpr double kFirstChunk = 1.0 / 256;

/// Of the whole call: a chunk that takes less is not worth cutting in two.
constexpr double kLastChunk = 0.01;
/// Of a chunk, so that handing it out takes much less.
constexpr double kLeastSeconds = 10e-6;

}  // namespace

Dispenser::Dispenser(const Workload& workload, const Team& team, const Plan& plan, Options options)
    : workload_(workload), team_(team), options_(options) {
  for (size_t worker = 0; worker < team.size(); ++worker) {
    const Interval share = plan.shares[worker];
    // What other iterations took says little about uneven ones.
    const double speed = options.isUneven ? 0 : plan.speeds[worker];
    states_.push_back({.left = share,
                       .isActive = !share.empty(),
                       .speed = speed,
                       .largest = speed > 0 ? workload.total() : 0});
    if (speed > 0 && threadSpeed_ == 0) threadSpeed_ = speed / team[worker].guess;
  }
}

void Dispenser::finishChunk(size_t worker, double now) {
  State& state = states_[worker];
  if (state.chunk.empty()) return;
  const double work = workload_.of(std::exchange(state.chunk, {}));
  state.work = (state.work / 4) + work;
  state.seconds = (state.seconds / 4) +
                  std::max({now - state.since - team_[worker].latency, (now - state.since) / 2, 1e-9});
  state.speed = state.work / state.seconds;
  state.largest = std::max(state.largest, work);
  if (!team_[worker].isDevice() || threadSpeed_ == 0) threadSpeed_ = state.speed / team_[worker].guess;
}

/// A worker that has not finished its chunk is no faster than if it finished now.
double Dispenser::likelySpeed(size_t worker, double now) const {
  const State& state = states_[worker];
  const double hope =
      state.speed > 0 ? state.speed : threadSpeed_ * team_[worker].guess * (team_[worker].isDevice() ? 4 : 1);
  const double running = now - state.since - team_[worker].latency;
  return state.chunk.empty() || running <= 0 ? hope : std::min(hope, workload_.of(state.chunk) / running);
}

double Dispenser::portion(size_t worker, double now) const {
  const State& self = states_[worker];
  const double latency = team_[worker].latency;
  double left = 0;
  double underWay = 0;
  double others = 0;
  bool someoneIsBusy = false;
  for (size_t other = 0; other < states_.size(); ++other) {
    const State& state = states_[other];
    left += workload_.of(state.left);
    if (other == worker || !state.isActive) continue;
    const double speed = likelySpeed(other, now);
    others += speed;
    underWay += std::max(workload_.of(state.chunk) - (speed * (now - state.since)), 0.0);
    someoneIsBusy |= !state.chunk.empty();
  }
  const double speed = likelySpeed(worker, now);
  if (self.speed == 0) {
    const bool isTooLate = someoneIsBusy && others > 0 && left / others < 2 * latency;
    return isTooLate
               ? 0
               : std::max(workload_.of(self.left) * kFirstChunk, std::min(4 * latency * speed, left / 8));
  }
  if (std::ranges::count(states_, true, &State::isActive) == 1) return left;

  const double finish = (left + underWay + (latency * speed)) / (speed + others);
  const double fair = speed * (finish - latency);
  const double iteration =
      left / static_cast<double>(std::max<Index>(workload_.count() * left / workload_.total(), 1));
  const bool wouldBeLate =
      latency + (iteration / speed) > 2 * (left + underWay) / others || fair < latency * speed;
  if (someoneIsBusy && wouldBeLate && (!options_.isUneven || left < workload_.total() * kLastChunk)) return 0;
  const double last = speed * std::max(8 * latency, kLastChunk * workload_.total() / (speed + others));
  // The slower a worker, the more its mistakes cost the others.
  const double boldness = options_.isUneven ? 0.2 : 0.5 + (0.35 * speed / (speed + others));
  const double wanted = fair <= (options_.isUneven ? last / 4 : last) ? fair : fair * boldness;
  const double most = options_.isUneven ? std::min(2 * self.largest, left / 16) : 128 * self.largest;
  return std::max({std::min(wanted, most), iteration / 2, speed * kLeastSeconds});
}

size_t Dispenser::laggard(double now) const {
  size_t found = 0;
  double longest = -1;
  for (size_t worker = 0; worker < states_.size(); ++worker) {
    if (states_[worker].left.empty()) continue;
    const double speed = states_[worker].isActive ? likelySpeed(worker, now) : 0;
    const double seconds = workload_.of(states_[worker].left) / std::max(speed, 1e-30);
    if (seconds > longest) found = worker;
    longest = std::max(longest, seconds);
  }
  return found;
}

Interval Dispenser::take(size_t worker, double now) {
  State& self = states_[worker];
  finishChunk(worker, now);
  const size_t owner = self.left.empty() ? laggard(now) : worker;
  Interval& left = states_[owner].left;
  if (options_.isUneven && owner != self.chunkOwner)
    self.largest = std::min(self.largest, workload_.total() * kFirstChunk / 2);
  const double work = self.isActive && !left.empty() ? portion(worker, now) : 0;
  self.isActive = work > 0;
  if (!self.isActive) return {};

  // CPU threads ascend and devices descend, so that each memory's iterations stay together.
  const bool ascends = team_[owner].isDevice() != (owner == worker);
  Index size = ascends ? workload_.at(workload_.before(left.begin) + work) - left.begin
                       : left.end - workload_.at(workload_.before(left.end) - work);
  if (!team_[worker].isDevice() && size > options_.grain / 2)
    size = std::max<Index>(size / options_.grain, 1) * options_.grain;
  size = std::min(std::max(size, options_.smallest), left.size());
  self.chunk = ascends ? Interval{left.begin, left.begin + size} : Interval{left.end - size, left.end};
  (ascends ? left.begin : left.end) += ascends ? size : -size;
  self.chunkOwner = owner;
  self.since = now;
  return self.chunk;
}

void Dispenser::giveBack(size_t worker) {
  State& self = states_[worker];
  Interval& left = states_[self.chunkOwner].left;
  left = left.hull(std::exchange(self.chunk, {}));
  self.isActive = false;
}

std::vector<Interval> Dispenser::leftovers() const {
  std::vector<Interval> left;
  for (const State& state : states_)
    if (!state.left.empty()) left.push_back(state.left);
  return left;
}

}  // namespace xmp
