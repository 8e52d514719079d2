#include "balance/chunk_scheduler.h"

#include <utility>

namespace xmp {
namespace {

/// Of its share: what a worker runs to find out its speed.
constexpr double kFirstChunk = 1.0 / 256;

/// Of the whole call: a chunk that takes less is not worth cutting in two.
constexpr double kLastChunk = 0.01;
/// Of a chunk, so that handing it out takes much less.
constexpr double kLeastSeconds = 10e-6;
/// Of the hurdle: after so long, threads start without waiting for a device's first chunk to end.
constexpr double kLongestHold = 16;
/// Of the others' speed, and of the time left: what a GPU counts on when it takes its last chunk.
constexpr double kTrust = 0.9;
/// Devices that are this many times as fast as all the CPU threads outpace them.
constexpr double kLead = 8;
/// Of the calls that the CPU threads would need instead: the most that an upload to such devices may take.
constexpr double kPayback = 8;

}  // namespace

ChunkScheduler::ChunkScheduler(const Workload& workload, const Team& team, const Plan& plan, Options options)
    : workload_(workload),
      team_(team),
      threads_(threadsOf(team)),
      options_(options),
      shape_(plan.shape),
      iteration_(workload.total() / static_cast<double>(workload.count())),
      patience_(plan.patience),
      hurdle_(plan.hurdle),
      linkSpeed_(plan.linkSpeed),
      threadsRoam_(plan.threadsRoam),
      areRowsInPlace_(plan.areRowsInPlace),
      isDeviceFirst_(plan.hurdle > 0 && !options.isUneven) {
  size_t firstDevice = threads_;
  while (firstDevice < team.size() && plan.shares[firstDevice].empty()) ++firstDevice;
  for (size_t worker = 0; worker < team.size(); ++worker) {
    const Interval share = plan.shares[worker];
    State& state = states_.emplace_back(team[worker].latency, options.isUneven);
    state.owner = firstDevice < team.size() && !areRowsInPlace_ ? std::max(worker, firstDevice) : worker;
    state.share = workload.of(share);
    state.fill = shape_.fillOf(team[worker]) * iteration_;
    state.isActive = !share.empty();
    // What other iterations took says little about uneven ones.
    if (options.isUneven || plan.speeds[worker] == 0) continue;
    state.speed = plan.speeds[worker];
    state.shortest = std::max(std::min(state.fill, state.share), iteration_) / state.speed;
    state.largest = workload.total();
    if (threadSpeed_ == 0) noteSpeed(worker);
  }
  for (size_t worker = 0; worker < team.size(); ++worker) {
    Interval& region = states_[states_[worker].owner].left;
    region = region.hull(plan.shares[worker]);
  }
}

double ChunkScheduler::delayOf(size_t worker) const {
  return worker >= threads_ ? patience_ : kLongestHold * hurdle_;
}

bool ChunkScheduler::needsThreads() const {
  return std::ranges::any_of(std::span(states_).first(threads_), &State::isActive);
}

double ChunkScheduler::workLeft() const {
  double left = 0;
  for (const State& state : states_) left += workload_.of(state.left);
  return left;
}

void ChunkScheduler::noteSpeed(size_t worker) {
  threadSpeed_ = states_[worker].speed / team_[worker].guess;
  threadDoubt_ = team_[worker].isDevice() ? team_[worker].doubt : 1;
}

void ChunkScheduler::finishChunk(size_t worker, double now, double computing) {
  State& state = states_[worker];
  if (state.chunk.empty()) return;
  const double seconds = now - state.since;
  const double kernel = computing > 0 ? computing - std::exchange(state.computing, computing) : seconds;
  const Pace::Chunk chunk{workload_.of(state.chunk), state.chunk.size(), seconds, std::max(kernel, 1e-9)};
  state.chunk = {};
  if (team_[worker].isDevice())
    state.addOfDevice(chunk, state.fill, shape_.commonPartOf(chunk.work / workload_.total()), linkSpeed_);
  else
    state.addOfThread(chunk, options_.grain);
  if (!team_[worker].isDevice() || threadSpeed_ == 0) noteSpeed(worker);
  if (team_[worker].isDevice() && hurdle_ > 0) judgeHurdle(worker);
  if (!team_[worker].isDevice() && isUploadRepaid(chunk.work / chunk.kernel * static_cast<double>(threads_)))
    dismissThreads();
}

bool ChunkScheduler::isUploadRepaid(double threadsSpeed) const {
  return isDeviceFirst_ &&
         std::ranges::any_of(std::span(states_).subspan(threads_), [&](const State& device) {
           return device.isUploadBound && device.kernelSpeed > kLead * threadsSpeed &&
                  kPayback * device.speed > threadsSpeed;
         });
}

void ChunkScheduler::judgeHurdle(size_t device) {
  double guesses = 0;
  for (size_t worker = threads_; worker < states_.size(); ++worker)
    if (states_[worker].isActive) guesses += team_[worker].guess;
  const double speed = std::max(states_[device].speed, states_[device].peak) * guesses / team_[device].guess;
  if (workLeft() / speed < std::exchange(hurdle_, 0) ||
      isUploadRepaid(workload_.total() / shape_.streamSeconds()))
    dismissThreads();
}

void ChunkScheduler::dismissThreads() {
  for (State& thread : std::span(states_).first(threads_)) thread.isActive = false;
}

bool ChunkScheduler::keepsRegion(size_t worker) const {
  constexpr double kMostNoise = 1.3;
  if (!isDeviceFirst_ || needsThreads()) return false;
  for (size_t other = threads_; other < states_.size(); ++other)
    if (!team_[other].isSameModelAs(team_[worker]) ||
        states_[other].kernelSpeed > kMostNoise * states_[worker].kernelSpeed)
      return false;
  return true;
}

double ChunkScheduler::likelySpeed(size_t worker, double now, bool isHopeful) const {
  const State& state = states_[worker];
  const Worker& member = team_[worker];
  double chunk = state.chunk.empty() ? 0 : std::max(workload_.of(state.chunk), state.fill);
  const double grain = member.isDevice() ? 0 : iteration_ * static_cast<double>(options_.grain);
  double speed = state.speed > 0 ? state.speed : threadSpeed_ * member.guess;
  if (isHopeful && state.speed > 0) {
    // A small chunk understates a speed, for it pays all the costs of starting.
    if (state.fill == 0) speed *= std::clamp(std::max(chunk / 2, grain) / state.largest, 1.0, state.headroom);
    speed = std::max(speed, state.peak);
  } else if (isHopeful && member.isDevice() == (threadDoubt_ == 1)) {
    // A guess is in doubt if it sets a device against a thread.
    speed *= member.isDevice() ? member.doubt : threadDoubt_;
  }
  if (isHopeful && chunk > 0) chunk = std::max(chunk, grain);
  // A worker that has not finished its chunk is no faster than if it finished now.
  const double running = now - state.since - state.startUp;
  return chunk == 0 || running <= 0 ? speed : std::min(speed, chunk / running);
}

double ChunkScheduler::underWay(size_t worker, double now, double speed) const {
  const State& state = states_[worker];
  if (state.chunk.empty()) return 0;
  const double done = speed * std::max(now - state.since - state.startUp, 0.0);
  return std::max(std::max(workload_.of(state.chunk), state.fill) - done, 0.0);
}

ChunkScheduler::Outlook ChunkScheduler::outlook(size_t worker, double now) const {
  Outlook others{workLeft()};
  double devices = 0;
  for (size_t other = 0; other < states_.size(); ++other) {
    const State& state = states_[other];
    if (other == worker || !state.isActive) continue;
    ++others.workers;
    const double speed = likelySpeed(other, now, true);
    others.speed += speed;
    others.underWay += underWay(other, now, speed);
    if (!team_[other].isDevice()) continue;
    devices += speed;
    others.isDeviceToCome |= state.speed == 0 && state.chunk.empty();
  }
  others.isOutpaced =
      !team_[worker].isDevice() && devices > kLead * (others.speed - devices + states_[worker].speed);
  return others;
}

double ChunkScheduler::capacity(size_t worker, double now, double seconds) const {
  const State& self = states_[worker];
  double work = 0;
  for (size_t other = 0; other < states_.size(); ++other) {
    const State& state = states_[other];
    if (other == worker || !state.isActive || state.speed == 0) continue;
    // Like threads would leave the work to each other, until too few were left.
    if (!team_[worker].isDevice() && !team_[other].isDevice() && 2 * state.shortest > self.shortest) continue;
    const double speed = likelySpeed(other, now, state.peak > 0 && state.fill > 0);
    const double more = (speed * (seconds - state.startUp)) - underWay(other, now, speed);
    const double least = speed * state.shortest;
    if (more >= least) work += team_[other].isDevice() ? more : std::floor(more / least) * least;
  }
  return work;
}

bool ChunkScheduler::wouldBeLate(size_t worker, double now) const {
  const State& self = states_[worker];
  const double left = workLeft();
  // A busy worker is sure to come back for what is left.
  if (std::ranges::all_of(states_, &Interval::empty, &State::chunk) ||
      (options_.isUneven && left > workload_.total() * kLastChunk))
    return false;
  return capacity(worker, now, self.startUp + std::max(self.startUp / 2, self.shortest)) > left;
}

double ChunkScheduler::portion(size_t worker, double now, const Outlook& others) const {
  const State& self = states_[worker];
  const double left = others.left;
  const double speed = likelySpeed(worker, now, false);
  if (self.speed == 0)
    return std::max(self.share * kFirstChunk, std::min(4 * self.startUp * speed, left / 32));
  if (std::ranges::count(states_, true, &State::isActive) == 1) return left;

  const double part = speed / (speed + others.speed);
  const double fair = part * (left + others.underWay - (self.startUp * others.speed));
  // A worker that does most of the work gains little by stopping to look at the others.
  const double startUps = others.isOutpaced ? 1 : 8 + (32 * part * part);
  const double last =
      speed * std::max(startUps * self.startUp, kLastChunk * workload_.total() / (speed + others.speed));
  // The slower a worker, the more its mistakes cost the others. A fast one would rather not come back for
  // crumbs.
  const double boldness = options_.isUneven ? 0.2 : 0.5 + (0.35 * part);
  const double wanted = fair <= (options_.isUneven ? last / 4 : last)
                            ? fair + (part * part * self.startUp * others.speed)
                            : fair * boldness;
  const double most = options_.isUneven ? std::min(2 * self.largest, left / 16) : 128 * self.largest;
  const double early =
      others.isDeviceToCome ? std::min(speed * patience_ / 2, left / (others.workers + 1) / 2) : 0;
  return std::max({std::min(std::max(wanted, early), most), speed * kLeastSeconds});
}

double ChunkScheduler::fillUp(size_t worker, double now, const Outlook& others, double work,
                              double region) const {
  const double fill = states_[worker].fill;
  const double speed = likelySpeed(worker, now, true);
  const double seconds =
      speed > 0 ? std::max((others.left + others.underWay) / (speed + others.speed), fill / speed) : 0;
  // The threads' last iterations may take each a further chunk.
  double last = 0;
  for (const State& thread : std::span(states_).first(threads_)) last = std::max(last, thread.shortest);
  const double sure = kTrust * capacity(worker, now, (kTrust * seconds) - last);
  const double rest = std::min(others.left - sure, region);
  const double filled = std::max(std::floor(work / fill), 1.0) * fill;
  return rest - filled < fill ? std::max(rest, fill) : filled;
}

Index ChunkScheduler::onGrain(size_t worker, const Outlook& others, Index size) const {
  const Index grain = options_.grain;
  const State& self = states_[worker];
  if (size < grain) {
    // Less than a grain takes nearly as long. So it is only for a first try, and for a loop of few grains.
    if (self.speed == 0 || options_.isUneven) return size;
    const double even = std::ceil(2 * others.left / iteration_ / (others.workers + 1));
    return self.hasRunGrain ? grain : std::clamp<Index>(std::lround(even), size, grain);
  }
  return (size + (others.isOutpaced ? 0 : grain / 2)) / grain * grain;
}

size_t ChunkScheduler::laggard(double now) const {
  std::vector<double> speeds(states_.size());
  for (size_t worker = threadsRoam_ ? threads_ : 0; worker < states_.size(); ++worker)
    if (states_[worker].isActive) speeds[states_[worker].owner] += likelySpeed(worker, now, false);
  size_t found = 0;
  double longest = -1;
  for (size_t worker = 0; worker < states_.size(); ++worker) {
    if (states_[worker].left.empty()) continue;
    const double seconds = workload_.of(states_[worker].left) / std::max(speeds[worker], 1e-30);
    if (seconds > longest) found = worker;
    longest = std::max(longest, seconds);
  }
  return found;
}

Interval ChunkScheduler::take(size_t worker, double now, double computing) {
  State& self = states_[worker];
  const bool isDevice = team_[worker].isDevice();
  finishChunk(worker, now, computing);
  if (!isDevice) hurdle_ = 0;
  if (!self.isActive) return {};
  const bool staysPut = areRowsInPlace_ && std::max(self.speed, self.kernelSpeed) > linkSpeed_;
  const bool roams = states_[self.owner].left.empty() || (threadsRoam_ && !isDevice);
  const size_t owner = roams && !staysPut ? laggard(now) : self.owner;
  Interval& left = states_[owner].left;
  if (options_.isUneven && owner != self.chunkOwner)
    self.largest = std::min(self.largest, workload_.total() * kFirstChunk / 2);
  const bool takesRest = owner == worker && (staysPut || keepsRegion(worker));
  self.isActive =
      !left.empty() && (takesRest || (areRowsInPlace_ && owner == worker) || !wouldBeLate(worker, now));
  if (!self.isActive) return {};
  const Outlook others = outlook(worker, now);
  double work = portion(worker, now, others);
  if (self.fill > 0) work = fillUp(worker, now, others, work, workload_.of(left));

  // CPU threads ascend and devices descend, so that each memory's iterations stay together.
  const bool ascends = team_[owner].isDevice() ? !isDevice || owner > worker : owner == worker;
  Index size = ascends ? workload_.at(workload_.before(left.begin) + work) - left.begin
                       : left.end - workload_.at(workload_.before(left.end) - work);
  if (!isDevice) size = onGrain(worker, others, size);
  size = takesRest ? left.size() : std::min(std::max(size, options_.smallest), left.size());
  self.chunk = ascends ? Interval{left.begin, left.begin + size} : Interval{left.end - size, left.end};
  (ascends ? left.begin : left.end) += ascends ? size : -size;
  self.chunkOwner = owner;
  self.since = now;
  return self.chunk;
}

void ChunkScheduler::giveBack(size_t worker) {
  State& self = states_[worker];
  Interval& left = states_[self.chunkOwner].left;
  left = left.hull(std::exchange(self.chunk, {}));
  self.isActive = false;
}

std::vector<Interval> ChunkScheduler::leftovers() const {
  std::vector<Interval> left;
  for (const State& state : states_)
    if (!state.left.empty()) left.push_back(state.left);
  return left;
}

}  // namespace xmp
