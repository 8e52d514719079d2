#include "balance/balancer.h"

#include <cmath>
#include <functional>
#include <numeric>
#include <utility>

#include "balance/split.h"

namespace xmp {
namespace {

/// A side that gains less than this is left out.
constexpr double kLeastGain = 0.02;
/// How much of a loop's weight in its group is left after each call of any of them.
constexpr double kFading = 0.97;

using Seconds = std::function<double(const Split&)>;

int sidesOf(const Split& split) { return (split[0] > 0 ? 1 : 0) + (split[0] < 1 ? 1 : 0); }

/// The time by which splits are compared.
double handicapped(const Split& split, const Seconds& seconds) {
  return seconds(split) * (sidesOf(split) > 1 ? 1 + kLeastGain : 1);
}

Split bestOf(const std::vector<Split>& splits, const Seconds& seconds) {
  std::vector<double> times;
  for (const Split& split : splits) times.push_back(handicapped(split, seconds));
  return splits[std::ranges::min_element(times) - times.begin()];
}

/// The fraction of the iterations that changes memory.
double distance(const Split& first, const Split& second) {
  double moved = 0;
  double offset = 0;
  for (size_t side = 0; side < first.size(); ++side) moved += std::abs(offset += first[side] - second[side]);
  return std::min(moved, 1.0);
}

}  // namespace

struct Balancer::Group {
  std::vector<Balancer*> loops;
  Split split{};  ///< Empty until some loop is measured.
  long calls = 0;
  long moves = 0;
  double regret = 0;          ///< The seconds lost, so far, by not moving.
  std::vector<Index> cuts{};  ///< Where each worker's share ended in the last call at this split.
};

Balancer::Balancer(Team team) : model_(std::move(team)), group_(std::make_shared<Group>(Group{{this}})) {}

Balancer::~Balancer() { std::erase(group_->loops, this); }

void Balancer::join(Balancer& other) {
  if (group_ == other.group_ || !model_.isDivisible() || !other.model_.isDivisible() ||
      !std::ranges::equal(team(), other.team(), {}, &Worker::device, &Worker::device))
    return;
  const std::shared_ptr<Group> leaving = group_;
  for (Balancer* loop : leaving->loops) {
    loop->group_ = other.group_;
    loop->weighedAt_ = other.group_->calls;
    other.group_->loops.push_back(loop);
  }
  if (group_->split.empty()) group_->split = leaving->split;
}

void Balancer::keepInOneMemory() {
  model_.keepInOneMemory();
  std::erase(group_->loops, this);
  group_ = std::make_shared<Group>(Group{{this}});
  own_.reset();
  split_.clear();
}

void Balancer::observe(const Observation& observation) {
  ++observed_;
  if (model_.observe(observation)) learningUntil_ = observed_ + 3;
}

bool Balancer::isWorthADevice() const {
  return model_.isDivisible() && std::ranges::any_of(team(), [&](const Worker& worker) {
           return worker.isDevice() && seconds_ > 4 * worker.latency;
         });
}

bool Balancer::isProbeDue() {
  sinceProbe_ += seconds_;
  if (calls_ < probeAt_ || sinceProbe_ < 200 * model_.probeCost()) return false;
  probeAt_ = calls_ + std::min(3 * calls_, 4096L);
  sinceProbe_ = 0;
  model_.reconsider(split_);
  return std::ranges::count(split_, 0.0) > 0 && isWorthADevice();
}

/// Gives every worker a start, however small its share would be.
Plan Balancer::explore(const Call& call, const Split& around) {
  constexpr double kLeastStart = 1.0 / 64;
  const Index count = call.workload.count();
  Split start = around;
  if (start.empty()) {
    start = {0};
    for (const Worker& worker : team()) {
      if (worker.isDevice()) start.push_back(0);
      start[worker.isDevice() ? start.size() - 1 : 0] += worker.isSpare ? 0 : worker.guess;
    }
  }
  const double all = std::accumulate(start.begin(), start.end(), 0.0);
  for (size_t side = 0; side < start.size(); ++side) {
    start[side] = std::max(start[side] / all, kLeastStart);
    // One iteration on a slow device may take longer than all the rest.
    const bool isRisky = side > 0 && start[side] < 0.5 && start[side] * static_cast<double>(count) < 4;
    if (side == 0 ? team().front().isDevice() : isRisky && !team().front().isDevice()) start[side] = 0;
  }
  const auto threads = static_cast<double>(std::ranges::count_if(
      team(), [](const Worker& worker) { return !worker.isDevice() && !worker.isSpare; }));
  std::vector<double> fractions;
  for (const Worker& worker : team())
    if (!worker.isDevice()) fractions.push_back(worker.isSpare ? 0 : start[0] / threads);
  fractions.insert(fractions.end(), start.begin() + 1, start.end());
  Plan plan{call.workload.divide({0, count}, fractions), true, observed_ == 0, false, model_.speeds(true)};
  for (size_t worker = 0; worker < team().size(); ++worker)
    if (!model_.isMeasured(worker) || (!fractions_.empty() && fractions_[worker] == 0))
      plan.speeds[worker] = 0;
  hasMoved_ = true;
  return plan;
}

void Balancer::reviewGroup() {
  Group& group = *group_;
  std::vector<std::pair<const Balancer*, double>> weighted;
  std::vector<Split> splits;
  double moveSeconds = 0;
  for (const Balancer* loop : group.loops) {
    const double weight = loop->weight_ * std::pow(kFading, group.calls - loop->weighedAt_) / weight_;
    if (loop != this && (loop->observed_ == 0 || loop->own_ || weight < 0.01)) continue;
    weighted.emplace_back(loop, weight);
    std::ranges::copy(loop->model_.candidates(), std::back_inserter(splits));
    moveSeconds = std::max(moveSeconds, loop->moveSeconds_);
  }
  const Seconds seconds = [&](const Split& split) {
    double total = 0;
    for (const auto& [loop, weight] : weighted) total += weight * loop->model_.seconds(split);
    return total;
  };
  const Split best = bestOf(splits, seconds);
  if (!group.split.empty()) {
    const bool isLearning = observed_ <= learningUntil_;
    const double current = handicapped(group.split, seconds);
    const double gain = current - handicapped(best, seconds);
    const bool isReal = gain > current * (isLearning ? 0.003 : std::max(0.003, model_.uncertainty() / 2));
    // Moving pays once staying has cost as much.
    group.regret = isReal ? group.regret + (gain * (isLearning ? 16 : 1)) : 0;
    if (!isReal || group.regret < distance(group.split, best) * moveSeconds) return;
  }
  group.split = best;
  group.regret = 0;
  group.cuts.clear();
  ++group.moves;
}

void Balancer::review(const Call& call) {
  reviewed_ = observed_;
  moveSeconds_ = call.moveSeconds;
  model_.setWork(call.workload.total());
  if (!own_) reviewGroup();
  if (group_->loops.size() > 1) {
    const Seconds seconds = [&](const Split& split) {
      return model_.seconds(split) + (2 * distance(split, group_->split) * moveSeconds_);
    };
    const Split best = bestOf(model_.candidates(), seconds);
    const double margin = 1 + (2 * kLeastGain);
    if (own_ && seconds(group_->split) < seconds(*own_)) own_.reset();
    if (seconds(best) * margin < seconds(own_.value_or(group_->split))) own_ = best;
  }
  const Split& chosen = own_ ? *own_ : group_->split;
  hasMoved_ |= chosen != split_;
  split_ = chosen;
  fractions_ = model_.fractions(split_);
  seconds_ = model_.seconds(split_);
}

/// Ends the shares on the grain, and where other loops of the group ended theirs, if that is close.
void Balancer::align(std::vector<Interval>& shares, const Call& call) {
  const Index count = call.workload.count();
  const bool follows = !own_ && group_->cuts.size() == shares.size();
  Index begin = 0;
  for (size_t worker = 0; worker < shares.size(); ++worker) {
    Index end = shares[worker].end;
    const Index slack = std::max<Index>(count / 256, shares[worker].size() / 128);
    if (shares[worker].empty()) {
      end = begin;
    } else if (end < count) {
      const Index rounded = begin + (ceilDiv(end - begin, call.grain) * call.grain);
      if (!team()[worker].isDevice() && rounded - end <= shares[worker].size() / 64) end = rounded;
      const Index agreed = follows ? group_->cuts[worker] - call.origin : end;
      const bool isLastOfMemory =
          team()[worker].isDevice() || team()[worker + 1].isDevice() || team()[worker + 1].isSpare;
      if (isLastOfMemory && std::abs(agreed - end) <= 1 + std::min<Index>(slack, call.grain + 2))
        end = agreed;
    }
    shares[worker] = {begin, std::clamp(end, begin, count)};
    begin = shares[worker].end;
  }
  if (own_ || follows) return;
  for (const Interval share : shares) group_->cuts.push_back(share.end + call.origin);
}

Plan Balancer::plan(const Call& call) {
  constexpr double kShortSeconds = 200e-6;  // A review would show in the time of a shorter loop.
  const bool hasDevices = team().back().isDevice();
  weight_ = 1 + (weight_ * std::pow(kFading, group_->calls + 1 - weighedAt_));
  weighedAt_ = ++group_->calls;
  ++calls_;
  if (observed_ == 0 && model_.isDivisible() && (hasDevices || call.isDynamic)) {
    model_.setWork(call.workload.total());
    return explore(call, group_->split);
  }
  const long period = observed_ <= learningUntil_ || seconds_ > kShortSeconds ? 1 : 64;
  if (split_.empty() || observed_ - reviewed_ >= period || groupMoves_ != group_->moves) review(call);
  if (observed_ == 0 && split_[0] == 1) return {splitAtRatio(call.workload, team(), 0)};
  const bool isUntried = observed_ == 1 && hasDevices && !model_.isMeasured(team().size() - 1);
  if ((isUntried && isWorthADevice()) || (hasDevices && isProbeDue())) return explore(call, split_);

  // With uneven iterations, a worker's speed depends on where its share was.
  const bool isUneven = call.isDynamic && !call.workload.hasCosts();
  if (isUneven && model_.isDivisible() && seconds_ > kShortSeconds) return explore(call, split_);

  Plan plan{call.workload.divide({0, call.workload.count()}, fractions_)};
  if (hasDevices || call.grain > 1) align(plan.shares, call);
  plan.isSettled = !std::exchange(hasMoved_, false) && groupMoves_ == group_->moves;
  groupMoves_ = group_->moves;
  plan.isDispensed = call.isDynamic && std::ranges::count(plan.shares, false, &Interval::empty) > 1;
  if (plan.isDispensed) plan.speeds = model_.speeds(split_[0] < 1);
  return plan;
}

}  // namespace xmp
