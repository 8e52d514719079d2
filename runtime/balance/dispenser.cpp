#include "balance/dispenser.h"

#include <tuple>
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
                       .startUp = team[worker].latency,
                       .largest = speed > 0 ? workload.total() : 0});
    if (speed > 0 && threadSpeed_ == 0) threadSpeed_ = speed / team[worker].guess;
  }
}

void Dispenser::finishChunk(size_t worker, double now) {
  State& state = states_[worker];
  if (state.chunk.empty()) return;
  const double work = workload_.of(std::exchange(state.chunk, {}));
  const double seconds = now - state.since;
  if (state.firstWork == 0) std::tie(state.firstWork, state.firstSeconds) = std::pair(work, seconds);
  // Two chunks of very different sizes show what a CPU worker pays for each, such as the packing of an
  // operand.
  if (!team_[worker].isDevice() && !options_.isUneven && work > 16 * state.firstWork && work > state.largest)
    state.startUp = std::clamp(state.firstSeconds - (seconds * state.firstWork / work), team_[worker].latency,
                               std::max(seconds / 4, team_[worker].latency));
  state.work = (state.work / 4) + work;
  state.seconds = (state.seconds / 4) + std::max({seconds - state.startUp, seconds / 2, 1e-9});
  state.speed = state.work / state.seconds;
  state.largest = std::max(state.largest, work);
  if (!team_[worker].isDevice() || threadSpeed_ == 0) threadSpeed_ = state.speed / team_[worker].guess;
}

double Dispenser::likelySpeed(size_t worker, double now, bool isHopeful) const {
  const State& state = states_[worker];
  const double chunk = workload_.of(state.chunk);
  double speed = state.speed > 0 ? state.speed : threadSpeed_ * team_[worker].guess;
  // A small chunk understates a speed, for it pays all the costs of starting.
  if (isHopeful && state.speed > 0) speed *= std::clamp(chunk / state.largest / 2, 1.0, 32.0);
  if (isHopeful && state.speed == 0 && team_[worker].isDevice()) speed *= 4;
  // A worker that has not finished its chunk is no faster than if it finished now.
  const double running = now - state.since - state.startUp;
  return chunk == 0 || running <= 0 ? speed : std::min(speed, chunk / running);
}

Dispenser::Outlook Dispenser::outlook(size_t worker, double now, bool isHopeful) const {
  Outlook others;
  for (size_t other = 0; other < states_.size(); ++other) {
    const State& state = states_[other];
    others.left += workload_.of(state.left);
    if (other == worker || !state.isActive) continue;
    const double speed = likelySpeed(other, now, isHopeful);
    others.speed += speed;
    others.underWay +=
        std::max(workload_.of(state.chunk) - (speed * std::max(now - state.since - state.startUp, 0.0)), 0.0);
    others.startUp = std::min(others.startUp, state.startUp);
    others.isAnyBusy |= !state.chunk.empty();
  }
  return others;
}

bool Dispenser::wouldBeLate(size_t worker, double now) const {
  const State& self = states_[worker];
  const auto [left, underWay, speed, startUp, isAnyBusy] = outlook(worker, now, false);
  // A busy worker is sure to come back for what is left.
  if (!isAnyBusy || speed == 0 || (options_.isUneven && left > workload_.total() * kLastChunk)) return false;
  const double iteration =
      self.speed > 0 ? workload_.total() / static_cast<double>(workload_.count()) / self.speed : 0;
  return self.startUp + std::max(self.startUp / 2, iteration) > startUp + ((left + underWay) / speed);
}

double Dispenser::portion(size_t worker, double now) const {
  const State& self = states_[worker];
  const auto [left, underWay, others, startUp, isAnyBusy] = outlook(worker, now, true);
  const double speed = likelySpeed(worker, now, false);
  if (self.speed == 0)
    return std::max(workload_.of(self.left) * kFirstChunk, std::min(4 * self.startUp * speed, left / 32));
  if (std::ranges::count(states_, true, &State::isActive) == 1) return left;

  const double part = speed / (speed + others);
  const double fair = part * (left + underWay - (self.startUp * others));
  // A worker that does most of the work gains little by stopping to look at the others.
  const double last = speed * std::max((8 + (32 * part * part)) * self.startUp,
                                       kLastChunk * workload_.total() / (speed + others));
  // The slower a worker, the more its mistakes cost the others. A fast one would rather not come back for
  // crumbs.
  const double boldness = options_.isUneven ? 0.2 : 0.5 + (0.35 * part);
  const double wanted = fair <= (options_.isUneven ? last / 4 : last)
                            ? fair + (part * part * self.startUp * others)
                            : fair * boldness;
  const double most = options_.isUneven ? std::min(2 * self.largest, left / 16) : 128 * self.largest;
  return std::max(std::min(wanted, most), speed * kLeastSeconds);
}

size_t Dispenser::laggard(double now) const {
  size_t found = 0;
  double longest = -1;
  for (size_t worker = 0; worker < states_.size(); ++worker) {
    if (states_[worker].left.empty()) continue;
    const double speed = states_[worker].isActive ? likelySpeed(worker, now, false) : 0;
    const double seconds = workload_.of(states_[worker].left) / std::max(speed, 1e-30);
    if (seconds > longest) found = worker;
    longest = std::max(longest, seconds);
  }
  return found;
}

void Dispenser::reachInto(size_t worker, double work) {
  Interval& own = states_[worker].left;
  for (size_t next = worker + 1; next < states_.size(); ++next) {
    Interval& theirs = states_[next].left;
    if (!team_[next].isDevice() || theirs.empty() || theirs.begin != own.end) continue;
    own.end = theirs.begin =
        std::clamp(workload_.at(workload_.before(own.begin) + work), own.end, theirs.end);
    return;
  }
}

Interval Dispenser::take(size_t worker, double now) {
  State& self = states_[worker];
  finishChunk(worker, now);
  const size_t owner = self.left.empty() ? laggard(now) : worker;
  Interval& left = states_[owner].left;
  if (options_.isUneven && owner != self.chunkOwner)
    self.largest = std::min(self.largest, workload_.total() * kFirstChunk / 2);
  self.isActive = self.isActive && !left.empty() && !wouldBeLate(worker, now);
  if (!self.isActive) return {};
  const double work = portion(worker, now);

  // CPU threads ascend and devices descend, so that each memory's iterations stay together.
  const bool ascends = team_[owner].isDevice() != (owner == worker);
  if (ascends && owner == worker) reachInto(worker, work);
  Index size = ascends ? workload_.at(workload_.before(left.begin) + work) - left.begin
                       : left.end - workload_.at(workload_.before(left.end) - work);
  if (!team_[worker].isDevice() && size > options_.grain / 2)
    size = (size + (options_.grain / 2)) / options_.grain * options_.grain;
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
