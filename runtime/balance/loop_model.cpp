#include "balance/loop_model.h"

#include <algorithm>
#include <cmath>
#include <numeric>
#include <ranges>
#include <span>
#include <utility>

namespace xmp {
namespace {

/// Of a unit of work on a CPU thread, for a loop that has never run.
constexpr double kNominalSeconds = 1e-8;
/// Devices take memory bandwidth from the CPU threads, so a close call is tried without them.
constexpr double kHopeAlone = 0.95;
/// Scales the deviation of single times to that of the longest of them.
constexpr double kCaution = 0.75;
/// Of a call: what CPU threads with a small share give up, so that none of them finishes last.
constexpr double kMargin = 0.012;
/// Of a worker's time: how far its first samples may be off, before they show how noisy it is.
constexpr double kFirstDoubt = 0.3;

double sum(std::span<const double> values) { return std::reduce(values.begin(), values.end()); }

/// Hands out `units` whole units, so that the workers, whose speeds are in proportion to `shares`, are done
/// soonest.
std::vector<double> apportion(std::span<const double> shares, double units) {
  const double scale = units / sum(shares);
  std::vector<double> whole;
  std::vector<std::pair<double, size_t>> ends;  // When each would be done with one more.
  for (const double share : shares) {
    whole.push_back(std::floor(share * scale));
    if (share > 0) ends.emplace_back((whole.back() + 1) / share, whole.size() - 1);
  }
  const auto left = std::clamp(std::lround(units - sum(whole)), 0L, std::ssize(ends));
  std::ranges::nth_element(ends, ends.begin() + left);
  for (const auto& [end, worker] : std::span(ends).first(left)) ++whole[worker];
  return whole;
}

}  // namespace

LoopModel::LoopModel(Team team) : team_(std::move(team)), threads_(threadsOf(team_)), costs_(team_.size()) {}

void LoopModel::setWork(double work, Index iterations, Index grain) {
  work_ = work;
  iterations_ = static_cast<double>(iterations);
  grain_ = static_cast<double>(grain);
}

bool LoopModel::observe(const Observation& observation) {
  double all = 0;
  double offloaded = 0;
  for (size_t worker = 0; worker < team_.size(); ++worker) {
    all += observation.parts[worker].work;
    offloaded += worker < threads_ ? 0 : observation.parts[worker].work;
  }
  const size_t mode = offloaded > 0 ? 1 : 0;
  const size_t seam = offloaded < all ? 1 : 0;
  knowsThreads_ |= offloaded < all;
  bool hasChanged = false;
  for (size_t worker = 0; worker < team_.size(); ++worker) {
    const auto& [work, seconds, delay, upload] = observation.parts[worker];
    auto& [compute, delays, uploads, lastFraction, lastSeconds] = costs_[worker];
    const double moved = std::abs(std::exchange(lastFraction, work / all) - (work / all)) / (work / all);
    if (work == 0) continue;
    lastSeconds = seconds;
    // Iterations need not be equal, so another share may have another speed.
    if (moved > 0.1) compute[mode].doubt(moved > 0.25 ? 0 : 2);
    const double least = worker < threads_ && mode == 1 ? leastIterations() * work_ / iterations_ : 0;
    if (compute[mode].add(std::max(seconds, 1e-9) / std::max(work, least))) {
      hasChanged = true;
      compute[1 - mode] = {};
    }
    if (worker < threads_ || !observation.isSettled) continue;
    delays[seam].add(delay);
    uploads.add(upload / work);
  }
  if (offloaded == 0 || !observation.isSettled) return hasChanged;
  download_[seam].add(observation.download / offloaded);
  if (seam == 1) isDownloadForThreads_ = observation.isDownloadForThreads;
  return hasChanged;
}

void LoopModel::reconsider(const Split& current) {
  for (size_t worker = 0; worker < team_.size(); ++worker) {
    Costs& costs = costs_[worker];
    if (worker < threads_ && current[0] < 1 && costs.compute[1].isKnown()) costs.compute[0] = {};
    if (worker >= threads_ && current[1 + worker - threads_] == 0) {
      costs.delay = {};
      costs.upload = {};
    }
  }
  if (current[0] == 1) download_ = {};
}

bool LoopModel::isMeasured(size_t worker) const {
  return std::ranges::any_of(costs_[worker].compute, &Estimate::isKnown);
}

double LoopModel::latency(size_t worker, bool withThreads) const {
  if (worker < threads_) return team_[worker].latency;
  // GPUs of one model wait for each other's seams, so the one with the most gains nothing by a smaller share.
  double longest = 0;
  for (size_t other = threads_; other < team_.size(); ++other)
    if (other == worker || team_[other].isSameModelAs(team_[worker]))
      longest = std::max(longest, ownLatency(other, withThreads));
  return longest;
}

double LoopModel::ownLatency(size_t device, bool withThreads) const {
  const auto& [alone, shared] = costs_[device].delay;
  const double launch = team_[device].latency;
  if (!withThreads) return launch + (alone.isKnown() || !hasSeveralDevices() ? alone : shared).value();
  // Until a seam is measured, it counts as much as a launch.
  return launch + (shared.isKnown() ? shared.value() : alone.value() + launch);
}

double LoopModel::download(bool withThreads) const {
  const auto& [alone, shared] = download_;
  if (withThreads) return shared.isKnown() ? shared.value() : alone.value();
  return (alone.isKnown() || (isDownloadForThreads_ && !hasSeveralDevices()) ? alone : shared).value();
}

double LoopModel::deviation() const {
  double weighted = 0;
  for (const Costs& costs : costs_)
    weighted += costs.lastFraction * std::max(costs.compute[0].deviation(), costs.compute[1].deviation());
  return std::clamp(weighted, 0.01, 0.08);
}

double LoopModel::straggling() const {
  return 1 + (kCaution * deviation() * std::sqrt(std::log(std::max<size_t>(threads_, 1))));
}

double LoopModel::uncertainty() const {
  double samples = 0;
  for (const Costs& costs : costs_)
    samples += costs.lastFraction * std::max(costs.compute[0].samples(), costs.compute[1].samples());
  return deviation() / std::sqrt(std::max(samples, 1.0));
}

std::vector<double> LoopModel::speeds(bool withDevices) const {
  const auto estimate = [&](size_t worker) -> const Estimate& {
    const auto& compute = costs_[worker].compute;
    return compute[compute[withDevices ? 1 : 0].isKnown() == withDevices ? 1 : 0];
  };
  const auto costOf = [&](size_t worker) {
    const bool isHope = !withDevices && !costs_[worker].compute[0].isKnown();
    return estimate(worker).value() * (isHope && worker < threads_ ? kHopeAlone : 1);
  };
  // Threads count as equal unless the difference is beyond doubt.
  std::vector<double> known;
  for (size_t worker = 0; worker < team_.size() && (worker < threads_ || known.empty()); ++worker)
    if (isMeasured(worker)) known.push_back(costOf(worker) * team_[worker].guess);
  const double typical = known.empty() ? kNominalSeconds : sum(known) / static_cast<double>(known.size());
  const double noise = deviation();
  // So do GPUs of one model.
  const auto modelCost = [&](size_t gpu) {
    std::vector<double> costs;
    for (size_t other = threads_; other < team_.size(); ++other)
      if (team_[other].isSameModelAs(team_[gpu]) && isMeasured(other)) costs.push_back(costOf(other));
    return sum(costs) / static_cast<double>(costs.size());
  };

  std::vector<double> result(team_.size());
  for (size_t worker = 0; worker < team_.size(); ++worker) {
    if (withDevices ? team_[worker].isSpare : worker >= threads_) continue;
    double cost = isMeasured(worker) ? costOf(worker) : typical / team_[worker].guess;
    const int samples = std::max(estimate(worker).samples(), 1);
    double usual = worker < threads_ ? typical : cost;
    if (team_[worker].isGpu() && isMeasured(worker)) usual = modelCost(worker);
    const double doubt =
        std::max({0.015, 3 * noise / std::sqrt(samples), withDevices ? kFirstDoubt / samples : 0});
    if (std::abs(cost - usual) < doubt * usual) cost = usual;
    result[worker] = 1 / (cost + costs_[worker].upload.value());
  }
  return result;
}

std::vector<double> LoopModel::level(std::vector<double> speeds, double work) const {
  // A late worker holds up all the others, so with noise the slower ones should aim to finish early.
  const double total = sum(speeds);
  const double caution = kCaution * deviation();
  const double part = sum(std::span(speeds).first(threads_)) / total;
  const double threads =
      std::pow(part, caution) * part / (part + (kMargin * std::pow(1 - part, 4))) / straggling();
  for (size_t worker = 0; worker < speeds.size(); ++worker)
    speeds[worker] *= worker < threads_ ? threads : std::pow(speeds[worker] / total, caution);
  const auto latency = [&](size_t worker) { return this->latency(worker, threads > 0); };
  for (bool dropped = true; dropped;) {
    double delayed = work;
    for (size_t worker = 0; worker < speeds.size(); ++worker) delayed += latency(worker) * speeds[worker];
    const double all = sum(speeds);
    const double finish = delayed / all;
    // A worker is left out unless it computes for longer than it takes to start. The quickest always stays.
    size_t slowest = 0;
    for (size_t worker = 0; worker < speeds.size(); ++worker)
      if (speeds[worker] > 0 && (speeds[slowest] == 0 || latency(worker) >= latency(slowest)))
        slowest = worker;
    dropped = finish < 2 * latency(slowest) && speeds[slowest] < all * (finish < latency(slowest) ? 1 : 0.6);
    if (dropped) speeds[slowest] = 0;
    for (size_t worker = 0; !dropped && worker < speeds.size(); ++worker)
      speeds[worker] *= std::max(finish - latency(worker), 1e-12);
  }
  return speeds;
}

Split LoopModel::splitOf(const std::vector<double>& speeds) const {
  const std::vector<double> shares = level(speeds, work_);
  Split split{sum(std::span(shares).first(threads_))};
  split.insert(split.end(), shares.begin() + static_cast<long>(threads_), shares.end());
  const double all = sum(split);
  for (double& fraction : split) fraction /= all;
  return split;
}

Split LoopModel::onCpu() const {
  Split split(1 + team_.size() - threads_);
  split[0] = 1;
  return split;
}

std::vector<double> LoopModel::fractions(const Split& split) const {
  std::vector<double> result(threads_);
  if (split[0] > 0) {
    result = speeds(split[0] < 1);
    result.resize(threads_);
    result = level(result, work_ * split[0]);
    // An iteration cannot be divided among threads.
    if (split[0] < 1) result = apportion(result, std::max(std::round(split[0] * iterations_), 1.0));
    const double scale = split[0] / sum(result);
    for (double& fraction : result) fraction *= scale;
  }
  result.insert(result.end(), split.begin() + 1, split.end());
  return result;
}

double LoopModel::seconds(const Split& split) const {
  const std::vector<double> speed = speeds(split[0] < 1);
  std::vector<double> times = fractions(split);
  for (size_t worker = 0; worker < times.size(); ++worker) {
    if (times[worker] == 0) continue;
    const double iterations = times[worker] * iterations_;
    const double whole =
        worker < threads_
            ? std::max({std::ceil(iterations - 0.01), 1.0, split[0] < 1 ? leastIterations() : 0})
            : iterations;
    times[worker] = latency(worker, split[0] > 0) + (whole * work_ / iterations_ / speed[worker]);
  }
  // The longest of several noisy times is longer than any of their means.
  if (threads_ > 0) {
    times[threads_ - 1] = std::ranges::max(std::span(times).first(threads_)) * straggling();
    std::fill_n(times.begin(), threads_ - 1, 0);
  }
  const double longest = std::ranges::max(times);
  const double caution = kCaution * deviation();
  for (double& time : times) time = time > 0 ? std::pow(time / longest, 1 / caution) : 0;
  return (longest * std::pow(sum(times), caution)) + (download(split[0] > 0) * work_ * (1 - split[0]));
}

void LoopModel::addRounded(const Split& split, std::vector<Split>& splits) const {
  constexpr double kMany = 256;
  const auto threads = static_cast<double>(
      std::ranges::count_if(team_, [](const Worker& each) { return !each.isDevice() && !each.isSpare; }));
  const double each = split[0] * iterations_ / threads;
  if (split[0] == 0 || split[0] == 1 || each > kMany) return splits.push_back(split);
  for (const double whole : {std::floor(each), std::ceil(each)}) {
    const double share = whole * threads / iterations_;
    if (share == 0 || share >= 1) continue;
    Split& rounded = splits.emplace_back(split);
    for (double& fraction : rounded) fraction *= (1 - share) / (1 - split[0]);
    rounded[0] = share;
  }
}

std::vector<Split> LoopModel::candidates() const {
  std::vector<Split> splits;
  // A guess at one side's speed is too poor to set against a measurement of the other's.
  const bool offersThreads =
      threads_ > 0 && (knowsThreads_ || !isDivisible_ ||
                       std::ranges::none_of(std::views::iota(threads_, team_.size()),
                                            [&](size_t device) { return isMeasured(device); }));
  if (offersThreads) splits.push_back(onCpu());
  const std::vector<double> all = speeds(true);
  std::vector<double> chosen(all.size());
  for (size_t device = threads_; device < all.size(); ++device) {
    if (isDivisible_ && threads_ > 0 && !isMeasured(device)) continue;
    chosen[device] = all[device];
    if (!isDivisible_) splits.push_back(splitOf(std::exchange(chosen, std::vector<double>(all.size()))));
  }
  if (sum(chosen) == 0) return splits;
  splits.push_back(splitOf(chosen));
  if (!offersThreads) return splits;
  std::copy_n(all.begin(), threads_, chosen.begin());
  addRounded(splitOf(chosen), splits);
  return splits;
}

double LoopModel::probeCost(const Split& current, const LoopShape& shape) const {
  // Transfers that every call makes are no cost of a probe.
  double cost = 3 * std::max(download(true) - (current[0] == 0 ? download(false) : 0), 0.0) * work_;
  for (size_t device = threads_; device < team_.size(); ++device) {
    const Costs& costs = costs_[device];
    cost += 4 * latency(device, false);
    if (current[1 + device - threads_] > 0) continue;
    cost += 3 * costs.upload.value() * work_ * costs.lastFraction;
    const double fill = shape.fillOf(team_[device]) * work_ / iterations_;
    cost += std::min(costs.lastSeconds, fill * costs.compute[1].value());
  }
  return cost;
}

}  // namespace xmp
