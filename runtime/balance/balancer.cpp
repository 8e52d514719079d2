#include "balance/balancer.h"

#include <functional>
#include <numeric>
#include <ranges>
#include <utility>

#include "balance/split.h"

namespace xmp {
namespace {

/// A side that gains less than this is left out.
constexpr double kLeastGain = 0.02;
/// How much of a loop's weight in its group is left after each call of any of them.
constexpr double kFading = 0.97;
/// A loop that the CPU threads finish in this time is not worth a transfer, nor frequent reviews.
constexpr double kShortSeconds = 200e-6;

/// Probes take no more than one part in this many of a loop's time.
constexpr double kRarity = 200;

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

Split normalised(Split split) {
  const double all = std::accumulate(split.begin(), split.end(), 0.0);
  for (double& fraction : split) fraction /= all;
  return split;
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
  double onThreads = 0;       ///< Until there is a split: the CPU threads' part of the latest call.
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
  if (!group_->split.empty() || !model_.isDivisible()) return;
  // Rows that all lie on devices, or some on other nodes, are dear to move, so any other split has to pay for
  // that.
  Split split{0};
  for (size_t worker = 0; worker < team().size(); ++worker) {
    if (team()[worker].isDevice()) split.push_back(0);
    split.back() += observation.parts[worker].work;
  }
  split = normalised(split);
  group_->onThreads = split[0];
  if (split[0] == 0 || team().back().isPeer) group_->split = split;
}

bool Balancer::restsDevices() const {
  return observed_ > learningUntil_ && !split_.empty() && split_[0] == 1 && groupMoves_ == group_->moves &&
         (calls_ < probeAt_ || sinceProbe_ < kRarity * probeCost_);
}

void Balancer::skipCall() {
  ++calls_;
  sinceProbe_ += seconds_;
}

bool Balancer::isSteadyOnOneDevice() const {
  return observed_ > learningUntil_ && std::ranges::count(split_ | std::views::drop(1), 1.0) == 1;
}

bool Balancer::isWorthADevice() const {
  return model_.isDivisible() && std::ranges::any_of(team(), [&](const Worker& worker) {
           return worker.isDevice() && seconds_ > 4 * worker.latency;
         });
}

/// Gives the CPU threads a sliver of the devices' split.
Split Balancer::probeOfThreads(const Call& call) const {
  const double sliver = std::max(1.0 / 512, 1 / static_cast<double>(call.workload.count()));
  Split split = split_;
  for (double& fraction : split) fraction *= 1 - sliver;
  split[0] = sliver;
  return split;
}

bool Balancer::isProbeDue(const Call& call) {
  sinceProbe_ += seconds_;
  const bool omitsThreads = split_[0] == 0 && !team().front().isDevice();
  // Threads that have never run need not wait for their turn.
  if (calls_ < probeAt_ && (!omitsThreads || model_.knowsThreads())) return false;
  double cost = probeCost_ = model_.probeCost(split_, call.shape);
  if (sinceProbe_ < kRarity * cost) return false;
  if (omitsThreads) {
    const Split probe = probeOfThreads(call);
    const double seconds = model_.knowsThreads()
                               ? model_.seconds(probe)
                               : kMostGrainCost * call.shape.threadSeconds(threadsOf(team()));
    cost += std::max(seconds - seconds_, 0.0) + (2 * probe[0] * moveSeconds_);
    if (sinceProbe_ < kRarity * cost) return false;
  }
  if (calls_ >= probeAt_) probeAt_ = calls_ + std::min(3 * calls_, 4096L);
  sinceProbe_ = 0;
  model_.reconsider(split_);
  return std::ranges::count(split_, 0.0) > 0 && (omitsThreads ? model_.isDivisible() : isWorthADevice());
}

/// Gives every worker a start, however small its share would be.
Plan Balancer::explore(const Call& call, const Split& around) {
  constexpr double kLeastStart = 1.0 / 64;
  const auto count = static_cast<double>(call.workload.count());
  Split start = around;
  if (start.empty()) {
    // Beside a GPU the threads roam, so the least start will do.
    start = {0};
    for (const Worker& worker : team()) {
      if (worker.isDevice()) start.push_back(worker.guess);
      if (!worker.isDevice() && !worker.isSpare && !team().back().isGpu()) start[0] += worker.guess;
    }
  }
  const double all = std::accumulate(start.begin(), start.end(), 0.0);
  const auto threads = static_cast<double>(std::ranges::count_if(
      team(), [](const Worker& worker) { return !worker.isDevice() && !worker.isSpare; }));
  start[0] = threads > 0 ? std::max({start[0] / all, kLeastStart, std::min(2 * threads / count, 0.5)}) : 0;
  for (size_t side = 1; side < start.size(); ++side) {
    start[side] = std::max(start[side] / all, kLeastStart);
    if (threads == 0) continue;
    const size_t worker = team().size() - start.size() + side;
    const Worker& device = team()[worker];
    // The shortest chunk of a slow device, or of a GPU that the loop cannot fill, may outlast all the rest.
    const double fill = model_.isMeasured(worker) ? 0 : call.shape.fillOf(device);
    if (fill / (device.guess * device.doubt) > std::ceil(count / threads) ||
        (start[side] < 0.5 && start[side] * count < 4))
      start[side] = 0;
  }
  if (team().back().isGpu() && start[1] > 0) {
    // What the threads get only to be tried comes from the first device, so the others' rows stay put.
    const double devices = std::accumulate(start.begin() + 1, start.end(), 0.0);
    const double earned = around.empty() ? 0 : around[0];
    for (double& fraction : start | std::views::drop(1)) fraction *= (1 - earned) / devices;
    start[1] = std::max(start[1] + earned - start[0], kLeastStart);
  }
  std::vector<double> fractions;
  for (const Worker& worker : team())
    if (!worker.isDevice()) fractions.push_back(worker.isSpare ? 0 : start[0] / threads);
  fractions.insert(fractions.end(), start.begin() + 1, start.end());
  Plan plan{call.workload.divide({0, call.workload.count()}, fractions), true, false, model_.speeds(true),
            call.shape};
  for (size_t worker = 0; worker < team().size(); ++worker)
    if (!model_.isMeasured(worker) || (!fractions_.empty() && fractions_[worker] == 0))
      plan.speeds[worker] = 0;
  hasMoved_ = true;
  return plan;
}

/// Whether a CPU thread's first chunk may take longer than the GPUs need for everything.
bool Balancer::mayThreadsOutlast(const Call& call, const Plan& plan) const {
  constexpr double kLeastFilling = 1.0 / 8;  // A GPU may reach its full speed on this part of its threads.
  double speed = 0;
  double least = 0;
  for (size_t worker = 0; worker < team().size(); ++worker) {
    const Worker& gpu = team()[worker];
    if (!gpu.isGpu() || plan.shares[worker].empty()) continue;
    speed += gpu.guess * gpu.doubt;
    least += call.shape.fillOf(gpu) * kLeastFilling;
  }
  return static_cast<double>(call.grain) * speed >
         std::max(static_cast<double>(call.workload.count()), least);
}

/// Plans a call of a loop that has not been measured, and chooses the side that goes first.
Plan Balancer::begin(const Call& call) {
  model_.setWork(call.workload.total(), call.workload.count(), call.grain);
  Plan plan = explore(call, group_->split);
  const long threads = threadsOf(team());
  const bool hasThreads = !std::ranges::all_of(plan.shares | std::views::take(threads), &Interval::empty);
  const bool hasDevices = !std::ranges::all_of(plan.shares | std::views::drop(threads), &Interval::empty);
  if (!hasDevices && !call.isDynamic) return {splitAtRatio(call.workload, team(), 0)};
  if (!hasThreads || !hasDevices) return plan;

  if (team().back().isPeer && !call.isDynamic && call.moveSeconds > 0 &&
      (call.shape.isOnDevices || call.shape.uploadSeconds > 0)) {
    plan.areRowsInPlace = true;
    plan.linkSpeed = call.workload.total() / call.moveSeconds;
    return plan;
  }
  const bool hasGpu = team().back().isGpu();
  plan.threadsRoam = hasGpu && group_->split.empty();
  // Threads that roam leave rows on the host all over the loop, which the shape's one sample may miss.
  const bool isScattered = plan.threadsRoam && group_->onThreads > 1.0 / 8;
  const double upload = std::max(call.shape.uploadSeconds, isScattered ? call.moveSeconds : 0);
  if (upload > 0) plan.linkSpeed = call.workload.total() / upload;

  // Each of these is a reason for the devices to go first.
  if (hasGpu && upload == 0 && call.shape.streamSeconds() > 2 * kShortSeconds) plan.hurdle = kShortSeconds;
  if (call.shape.isOnDevices && !isScattered) plan.hurdle = std::max(call.moveSeconds, kShortSeconds);
  if (const double chunk = call.shape.threadSeconds(threads);
      chunk > kShortSeconds && mayThreadsOutlast(call, plan))
    plan.hurdle = std::max(plan.hurdle, chunk);
  if (plan.hurdle == 0) plan.patience = kShortSeconds;
  return plan;
}

/// `calls` have passed since the last review.
void Balancer::reviewGroup(long calls) {
  Group& group = *group_;
  std::vector<std::pair<const Balancer*, double>> weighted;
  std::vector<std::pair<double, std::vector<Split>>> offers;
  double moveSeconds = 0;
  for (const Balancer* loop : group.loops) {
    const double weight = loop->weight_ * std::pow(kFading, group.calls - loop->weighedAt_) / weight_;
    if (loop != this && (loop->observed_ == 0 || loop->own_ || weight < 0.01)) continue;
    weighted.emplace_back(loop, weight);
    moveSeconds = std::max(moveSeconds, loop->moveSeconds_);
    const std::vector<Split> offer = loop->model_.candidates();
    offers.emplace_back(weight * loop->model_.seconds(offer.back()), offer);
  }
  // A light loop's splits would only take away the margins that a heavy one's leave for noise.
  const double heaviest = std::ranges::max(offers | std::views::keys);
  std::vector<Split> splits;
  for (const auto& [time, offer] : offers)
    if (time >= heaviest / 16) std::ranges::copy(offer, std::back_inserter(splits));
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
    group.regret = isReal ? group.regret + (gain * static_cast<double>(isLearning ? 16 : calls)) : 0;
    if (!isReal || group.regret < distance(group.split, best) * moveSeconds) return;
  }
  group.split = best;
  group.regret = 0;
  group.cuts.clear();
  ++group.moves;
}

/// A review takes time for each worker, which should not show in the loop's.
bool Balancer::isReviewDue() const {
  constexpr long kLongestPeriod = 64;
  const long calls = observed_ - reviewed_;
  if (split_.empty() || groupMoves_ != group_->moves || calls >= kLongestPeriod) return true;
  if (observed_ <= learningUntil_) return calls > 0;
  return seconds_ > kShortSeconds &&
         static_cast<double>(calls) * seconds_ > kShortSeconds * static_cast<double>(team().size()) / 2;
}

void Balancer::review(const Call& call) {
  const long calls = observed_ - std::exchange(reviewed_, observed_);
  moveSeconds_ = call.moveSeconds;
  model_.setWork(call.workload.total(), call.workload.count(), call.grain);
  if (!own_) reviewGroup(calls);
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
  const bool hasDevices = team().back().isDevice();
  weight_ = 1 + (weight_ * std::pow(kFading, group_->calls + 1 - weighedAt_));
  weighedAt_ = ++group_->calls;
  ++calls_;
  if (observed_ == 0 && model_.isDivisible() && (hasDevices || call.isDynamic)) return begin(call);
  if (isReviewDue()) review(call);
  if (observed_ == 0 && split_[0] == 1) return {splitAtRatio(call.workload, team(), 0)};
  const bool isUntried = observed_ == 1 && hasDevices && !model_.isMeasured(team().size() - 1);
  if (isUntried && isWorthADevice()) return explore(call, split_);
  if (hasDevices && isProbeDue(call)) {
    if (std::ranges::count(split_ | std::views::drop(1), 0.0) > 0) return explore(call, split_);
    hasMoved_ = true;
    return {call.workload.divide({0, call.workload.count()}, model_.fractions(probeOfThreads(call)))};
  }

  // With uneven iterations, a worker's speed depends on where its share was.
  const bool isUneven = call.isDynamic && !call.workload.hasCosts();
  if (isUneven && model_.isDivisible() && seconds_ > kShortSeconds) return explore(call, split_);

  Plan plan{call.workload.divide({0, call.workload.count()}, fractions_)};
  if (hasDevices || call.grain > 1) align(plan.shares, call);
  plan.isSettled = !std::exchange(hasMoved_, false) && groupMoves_ == group_->moves;
  groupMoves_ = group_->moves;
  plan.isChunked = call.isDynamic && std::ranges::count(plan.shares, false, &Interval::empty) > 1;
  if (plan.isChunked) plan.speeds = model_.speeds(split_[0] < 1);
  plan.shape = call.shape;
  return plan;
}

}  // namespace xmp
