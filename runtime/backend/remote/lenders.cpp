#include "backend/remote/lenders.h"

#include <fmt/ranges.h>

#include <utility>

#include "backend/remote/symbols.h"
#include "base/messages.h"
#include "base/threads.h"
#include "comm/launcher.h"

namespace xmp {
namespace {

/// Outside the runtime, reading the clock or handling a signal may wait for the lenders, and so for this
/// lock.
struct RuntimeLock {
  explicit RuntimeLock(std::mutex& mutex) : held(mutex) {}
  InsideRuntime inside;
  std::scoped_lock<std::mutex> held;
};

}  // namespace

Lenders::Lenders(LendingJob joined, Progress& progress, double timeout)
    : Endpoint(std::move(joined), progress, timeout), writer_([this](const void* address) {
        const auto [known, isNew] = symbols_.try_emplace(address);
        return isNew ? known->second = symbolOf(address) : known->second;
      }) {
  {
    const SignalsHeld held;
    served_ = std::async(std::launch::async, &Lenders::serve, this);
  }
  int rank = 0;
  for (const std::string& answer : answersTo(order::Start())) {
    const auto offer = wire::decode<message::Offer>(answer);
    if (++rank; offer.build != buildOfProcess())
      fail(nullptr, "XMP_REMOTE_DEVICES: {} has another build of this program or of its runtime",
           job.hosts[rank]);
    const Link link = timeLink(rank);
    for (size_t number = 0; number < offer.devices.size(); ++number)
      devices_.push_back({{rank, number, offer.devices[number].peers}, offer.devices[number], link});
  }
}

Lenders::Link Lenders::timeLink(int rank) {
  constexpr size_t kBytes = 1 << 15;
  constexpr double kLeastSecondsPerByte = 1e-10;
  const auto quickest = [&](size_t bytes) {
    double least = HUGE_VAL;
    // Bodies that were equal would not travel again.
    for (const char filling : {'a', 'b', 'c'}) {
      const order::Echo echo{std::string(bytes, filling)};
      const double start = now();
      answerTo(rank, echo);
      least = std::min(least, now() - start);
    }
    return least;
  };
  const double roundTrip = quickest(0);
  return {roundTrip, std::max((quickest(kBytes) - roundTrip) / kBytes, kLeastSecondsPerByte)};
}

void Lenders::enrol(size_t device, const Lent& lent) {
  const RuntimeLock lock(mutex_);
  writer_.places[device] = lent.place;
  links_[device] = lent.link;
}

Event Lenders::submit(const Task& task) {
  const RuntimeLock lock(mutex_);
  const RemotePlace& place = writer_.places.at(task.device);
  const Index bytes = bytesMovedBy(task);
  const double seconds = links_.at(task.device).secondsFor(bytes);
  const Event event = transfers.add(task, {place.rank, static_cast<int>(place.number), seconds});
  if (task.stream == Stream::Uploads) {
    next_.inflows[task.device].first += bytes;
    next_.inflows[task.device].second += seconds;
  }
  writer_.add(task, event);
  if (openBatches_ == 0) send();
  return event;
}

void Lenders::beginBatch(bool isAwaited) {
  const RuntimeLock lock(mutex_);
  ++openBatches_;
  next_.isAwaited |= isAwaited;
}

void Lenders::endBatch() {
  const RuntimeLock lock(mutex_);
  if (--openBatches_ == 0) send();
}

void Lenders::flush() {
  const RuntimeLock lock(mutex_);
  send();
}

void Lenders::send() {
  std::optional<BatchWriter::Written> written = writer_.take();
  Running running = std::exchange(next_, {});
  if (!written) return;
  running.kernels = std::move(written->kernels);
  running.fields = written->batch.body.fields;
  if (!running.kernels.empty()) {
    awaitedBatches_ += running.isAwaited ? 1 : 0;
    running_[written->batch.number] = std::move(running);
  }
  passOn(written->batch);
}

void Lenders::await(const std::function<void()>& wait) {
  flush();
  ++waiters_;
  wake();
  wait();
  --waiters_;
}

std::future<std::string> Lenders::question(int rank, order::Order order) {
  const RuntimeLock lock(mutex_);
  writer_.add(rank, std::move(order));
  return questions_[rank].emplace_back().get_future();
}

std::string Lenders::answerTo(int rank, order::Order order) {
  std::future<std::string> answer = question(rank, std::move(order));
  await([&] { answer.wait(); });
  return answer.get();
}

std::vector<std::string> Lenders::answersTo(const order::Order& order) {
  std::vector<std::future<std::string>> due;
  for (int rank = 1; rank < job.size(); ++rank) due.push_back(question(rank, order));
  std::vector<std::string> answers;
  await([&] {
    for (std::future<std::string>& answer : due) answers.push_back(answer.get());
  });
  return answers;
}

Accelerator::Readiness Lenders::readinessOf(const xmp_rt_kernel& kernel, const RemotePlace& place) {
  std::vector<std::string>& answers = readiness_[&kernel];
  if (answers.empty()) answers = answersTo(order::Prepare{symbolOf(&kernel)});
  return wire::decode<std::vector<Accelerator::Readiness>>(answers[place.rank - 1]).at(place.number);
}

void Lenders::dismiss() {
  for (int rank = 1; rank < job.size(); ++rank) post(rank, message::Farewell());
  await([this] { served_.wait(); });
}

void Lenders::settle(const Outcome& outcome) {
  std::unique_lock lock(mutex_);
  Running running = std::move(running_.extract(outcome.batch).mapped());
  lock.unlock();
  awaitedBatches_ -= running.isAwaited ? 1 : 0;
  const double arrival = now();
  for (size_t place = 0; place < running.kernels.size(); ++place) {
    const auto& [task, event] = running.kernels[place];
    // The first kernel's record stands for them all.
    char* const record = pointerTo(std::get<KernelCall>(task.command).results.begin);
    place == 0 ? void(std::ranges::copy(outcome.record, record)) : clearRecord(running.fields, record);
    const auto [age, seconds, waited] = outcome.kernels[place];
    Timing timing{arrival - age - seconds, arrival - age};
    // A wait for a slower neighbour is no cost of this device's share.
    auto& [bytes, most] = running.inflows[task.device];
    most -= timing.uploadSeconds = std::min<double>(waited, most);
    timing.uploadBytes = bytes;
    task.done(timing);
    transfers.end(event);
  }
}

void Lenders::receive(int rank, message::Message message) {
  if (const auto* outcome = std::get_if<Outcome>(&message)) {
    settle(*outcome);
  } else if (auto* answer = std::get_if<message::Answer>(&message)) {
    const RuntimeLock lock(mutex_);
    questions_.at(rank).front().set_value(std::move(answer->bytes));
    questions_.at(rank).pop_front();
  } else if (const auto* silence = std::get_if<message::Silence>(&message)) {
    lose(silence->rank);
  } else if (std::holds_alternative<message::Failure>(message)) {
    failUnawaited(fmt::format("XMP_REMOTE_DEVICES: the lender on {} has failed", job.hosts[rank]),
                  launcher::stopWaiting);
  } else if (std::holds_alternative<message::RollCall>(message)) {
    absent_.erase(rank);
  } else {
    departed_.insert(rank);
    if (std::ssize(departed_) == job.size() - 1) stop();
  }
}

/// The first to be missed need not be the first to have gone, so all are asked.
void Lenders::lose(int rank) {
  if (rollCallStart_) return;
  rollCallStart_ = now();
  for (int other = 1; other < job.size(); ++other) {
    if (departed_.contains(other)) continue;
    absent_.insert(other);
    if (other != rank) post(other, message::RollCall());
  }
}

void Lenders::review() {
  constexpr double kPatience = 0.7;
  if (!rollCallStart_ || now() < *rollCallStart_ + kPatience) return;
  std::set<std::string> hosts;
  for (const int rank : absent_) hosts.insert(job.hosts[rank]);
  failUnawaited(fmt::format("XMP_REMOTE_DEVICES: no answer from {}; a lender has died or is cut off",
                            fmt::join(hosts, ", ")),
                launcher::stopWaiting);
}

Endpoint::Need Lenders::need() const {
  return waiters_ > 0 ? Need::Now : awaitedBatches_ > 0 ? Need::Soon : Need::Later;
}

}  // namespace xmp
