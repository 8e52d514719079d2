#include "device/crew.h"

#include <utility>

#include "balance/split.h"
#include "core/clock.h"
#include "report/trace.h"

namespace xmp {
namespace {

constexpr Index kFirstDeviceBytes = 128L << 20;
constexpr Index kFirstDeviceCapacity = 1 << 18;
/// Iterations run in pieces so small that each thread could have this many.
constexpr Index kPiecesPerThread = 256;
/// A GPU's groups are many, and their market may lie across a bus.
constexpr Index kGpuPatience = 64;
constexpr double kSecondsBetweenPauses = 2e-3;
/// A pause takes several commands, which for a remote device would use up that time.
constexpr double kLatenciesBetweenPauses = 50;

Index floorToPower(Index number) { return static_cast<Index>(std::bit_floor<unsigned long>(number)); }

}  // namespace

DeviceAddress Crew::Member::addressOf(size_t site) const {
  return {device->queueRoom(), static_cast<Index>(site) * shape.bytes()};
}

Crew::Crew(Workers& workers, const xmp_rt_launch& request, const Team& team, Link link, int threads,
           Index capacity)
    : workers_(workers), request_(request), link_(link), cpuTimes_(threads) {
  const bool splits =
      workers.settings.stealing == Stealing::Halves && std::ranges::count(team, true, &Worker::isDevice) == 1;
  parts_ = splits ? 2 : 1;
  for (size_t worker = 0; worker < team.size(); ++worker)
    if (team[worker].isDevice())
      fits_ = fits_ && enlist(worker, workers.devices[team[worker].device], capacity);
  if (fits_) openMarkets(threads);
}

/// Where memory is short, fewer groups run.
bool Crew::enlist(size_t worker, Accelerator& device, Index capacity) {
  const ThreadGrid resident = device.prepare(*request_.kernel).resident;
  SiteShape shape{ceilDiv(std::min(resident.groupCount(), Execution::mostGroups(request_)), parts_), 0,
                  request_.kernel->task_words};
  const Index limit = workers_.queueBytes();
  const Index ample = std::min(kFirstDeviceBytes, limit / 2) / (parts_ * shape.groups * shape.taskBytes());
  shape.capacity =
      std::max({capacity, Index{4 * XMP_STOCK}, floorToPower(std::min(ample, kFirstDeviceCapacity))});
  const Index marketBytes = Market::bytesFor(XMP_MOST_SITES, shape.words);
  while (shape.groups > 0 && (shape.capacity > 1L << 31 || parts_ * shape.bytes() > limit ||
                              !device.reserveQueueRoom((parts_ * shape.bytes()) + marketBytes)))
    shape.groups /= 2;
  if (shape.groups == 0) return false;
  members_.push_back({worker, &device, shape, resident.threads[0]});
  return true;
}

void Crew::openMarkets(int threads) {
  const Index words = request_.kernel->task_words;
  const Iterations iterations(request_);
  const bool areApart = link_.kind == Link::Kind::ThroughHost;
  const auto sites = static_cast<int>((std::ssize(members_) * parts_) + (threads > 0 ? 1 : 0));
  const int sitesOfMarket = areApart ? 1 : sites;
  for (size_t market = 0; market < (areApart ? members_.size() : 1); ++market) {
    const Index bytes = Market::bytesFor(sitesOfMarket, words);
    void* memory = link_.kind == Link::Kind::Mapped && !members_.empty()
                       ? members_.front().device->mappedRoom(bytes)
                       : marketMemory_.emplace_back(bytes / sizeof(long)).data();
    fits_ = memory != nullptr;
    if (!fits_) return;
    markets_.emplace_back(memory, sitesOfMarket, words, link_.hasAtomics);
  }

  Index allThreads = threads;
  for (const Member& member : members_) allThreads += parts_ * member.shape.groups * member.threads;
  const Index step = std::abs(request_.step);
  const Index piece = iterations.count() / (allThreads * kPiecesPerThread);
  int number = 0;
  const auto termsFor = [&](Index groupThreads) {
    const Interval part = evenPart({0, iterations.count()}, sites, number);
    const int stall = areApart ? 0 : number;
    if (!part.empty()) markets_[areApart ? number : 0].offer(stall, iterations.indices(part));
    ++number;
    const Index patience = groupThreads > 1 && !areApart ? kGpuPatience : 1;
    return SiteTerms{stall, step, step * std::max<Index>(piece, 1), sites > 1 ? patience : 0};
  };
  if (threads > 0)
    cpus_.emplace(SiteShape{threads, 4 * XMP_STOCK, words}, termsFor(1), workers_.queueBytes());
  for (Member& member : members_) {
    member.market = areApart ? number : 0;
    for (Index part = 0; part < parts_; ++part)
      member.sites.emplace_back(member.shape, termsFor(member.threads), -1);
  }
}

Index Crew::capacity() const {
  Index least = XMP_RT_FAR;
  for (const Member& member : members_) least = std::min(least, member.shape.capacity);
  return least;
}

/// A market in a device's memory follows that device's sites.
void Crew::copyMarkets(bool toDevices, Call& call) {
  for (size_t market = 0; link_.kind != Link::Kind::Mapped && market < markets_.size(); ++market) {
    const Member& owner = members_[market];
    const DeviceAddress there = owner.addressOf(owner.sites.size());
    call.tickets.push_back(toDevices
                               ? owner.device->upload("tasks", markets_[market].bytes(), there, {})
                               : owner.device->download("tasks", there, markets_[market].bytes(), nullptr));
  }
  waitFor(std::exchange(call.tickets, {}));
}

void Crew::start(Member& member, Execution& execution, const Share& share, Call& call) {
  KernelCall launch = execution.callFor(member.worker, share);
  launch.grid = {{member.threads, 1}, {member.shape.groups * parts_, 1}};
  launch.sites = member.addressOf(0);
  launch.market = members_[member.market].addressOf(member.sites.size());
  if (link_.kind == Link::Kind::Mapped) launch.mappedMarket = pointerTo(markets_[0].bytes().begin);
  for (size_t site = 0; site < member.sites.size(); ++site)
    member.device->upload("tasks", member.sites[site].headBytes(), member.addressOf(site), {});
  const size_t number = execution.team[member.worker].device;
  member.device->run(*call.site, std::move(launch), execution.deviceResults(),
                     [&member, number, site = call.site](const Accelerator::Timing& timing) {
                       member.seconds += member.lastSeconds = timing.end - timing.start;
                       member.finished = timing.end;
                       Trace::get().add({Trace::deviceTrack(number), "loop", site->file, site->line, "launch",
                                         ++member.launches, timing.start, timing.end});
                     });
  for (size_t site = 0; site < member.sites.size(); ++site)
    call.tickets.push_back(
        member.device->download("tasks", member.addressOf(site), member.sites[site].headBytes(), nullptr));
}

bool Crew::hasWork(const Member& member) const {
  return member.sites.front().head().busy > 0 || markets_[member.market].stock(0) > 0;
}

bool Crew::hasOverflowed() const { return std::ranges::any_of(markets_, &Market::hasOverflowed); }

void Crew::runThroughHost(Execution& execution, const Share& share, Call& call) {
  double seconds = kSecondsBetweenPauses;
  for (Member& member : members_) {
    member.sites.front().head().rounds = 1;
    seconds = std::max(seconds, kLatenciesBetweenPauses * member.device->prepare(*request_.kernel).latency);
  }
  const auto works = [this](const Member& member) { return hasWork(member); };
  while (!hasOverflowed() && std::ranges::any_of(members_, works)) {
    for (Member& member : members_) {
      const auto richest =
          std::ranges::max_element(markets_, {}, [](const Market& each) { return each.stock(0); });
      if (hasWork(member) || richest->stock(0) == 0) continue;
      richest->passHalfTo(markets_[member.market]);
      ++member.loans;
    }
    for (Market& market : markets_) market.reopen();
    copyMarkets(true, call);
    for (Member& member : members_) {
      xmp_site& site = member.sites.front().head();
      if (!hasWork(member)) continue;
      if (site.state == XMP_RUNNING && member.launches > 0)
        site.rounds = std::clamp<Index>(static_cast<Index>(site.rounds * seconds / member.lastSeconds), 1,
                                        4 * site.rounds);
      site.state = XMP_RUNNING;
      start(member, execution, share, call);
    }
    copyMarkets(false, call);
  }
}

bool Crew::run(Execution& execution, const Share& share, Call& call) {
  if (link_.kind == Link::Kind::ThroughHost) {
    runThroughHost(execution, share, call);
    return !hasOverflowed();
  }
  copyMarkets(true, call);
  for (Member& member : members_) start(member, execution, share, call);
  if (cpus_)
    workers_.cpus->run(static_cast<int>(cpuTimes_.size()), [&](int worker) {
      const std::array<Index, 3> seat{cpus_->headBytes().begin, markets_[0].bytes().begin, worker};
      const double started = now();
      execution.invoke(worker, share.tile, worker, seat);
      cpuTimes_[worker] = {started, now()};
    });
  waitFor(call.tickets);
  copyMarkets(false, call);
  return !hasOverflowed();
}

void Crew::account(Call& call) const {
  const auto add = [&](size_t worker, const WorkerName& name, const WorkerTotals& totals) {
    call.workers[name] += totals;
    call.iterations[worker] += totals.iterations;
    call.observation.parts[worker].work += static_cast<double>(totals.iterations + totals.tasks);
  };
  call.stealing = link_.name();
  for (int worker = 0; worker < std::ssize(cpuTimes_); ++worker) {
    const auto [started, finished] = cpuTimes_[worker];
    add(worker, {"cpu", worker, 0}, cpus_->totals({worker, worker + 1}));
    call.observation.parts[worker].seconds = finished - started;
    call.finished[worker] = finished;
    Trace::get().add({worker, "loop", call.site->file, call.site->line, "iterations", call.iterations[worker],
                      started, finished});
  }
  for (const Member& member : members_) {
    const DeviceId id = member.device->device().id;
    for (int part = 0; part < parts_; ++part) {
      WorkerTotals totals = member.sites[part].totals({0, member.shape.groups});
      totals += {0, 0, member.loans, member.loans, member.launches};
      add(member.worker, {nameOf(id.kind), id.index, parts_ > 1 ? part + 1 : 0}, totals);
    }
    call.observation.parts[member.worker].seconds = member.seconds;
    call.finished[member.worker] = member.finished;
  }
}

}  // namespace xmp
