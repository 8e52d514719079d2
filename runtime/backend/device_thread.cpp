#include "backend/device_thread.h"

#include <unistd.h>

#include <utility>

#include "base/messages.h"
#include "base/report/trace.h"

namespace xmp {

DeviceThread::DeviceThread(Device device, size_t number, Progress& progress)
    : device_(std::move(device)), number_(number), progress_(progress) {}

void DeviceThread::start(std::vector<int> numbers, bool usesStarPu) {
  post([this, numbers = std::move(numbers), usesStarPu] {
    if (usesStarPu) device_.isRemote() ? worker_.emplace() : worker_.emplace(device_);
    driver_ = device_.makeDriver();
    commands_.emplace(*driver_, numbers);
  });
  std::thread thread(&DeviceThread::serve, this);
  handle_ = thread.native_handle();
  thread.detach();
}

Event DeviceThread::submit(Task task) {
  std::vector<char> snapshot;
  if (const auto* upload = std::get_if<Upload>(&task.command); upload != nullptr && upload->isSnapshot)
    snapshot.assign(pointerTo(upload->from.begin), pointerTo(upload->from.end));
  std::unique_lock lock(mailMutex_);
  const Event event{static_cast<int>(number_), task.stream, ++submitted_[static_cast<int>(task.stream)]};
  newJobs_.push_back({std::move(task), event, ++serials_, std::move(snapshot)});
  static thread_local auto& spent = *new std::vector<Task>;  // Outlives the program's exit handlers.
  std::swap(spent, spentTasks_);
  hasMail_ = true;
  lock.unlock();
  mailBell_.ring();
  progress_.noteChange();
  spent.clear();
  return event;
}

void DeviceThread::post(std::function<void()> errand) {
  std::unique_lock lock(mailMutex_);
  errands_.push_back(std::move(errand));
  hasMail_ = true;
  lock.unlock();
  mailBell_.ring();
  progress_.noteChange();
}

void DeviceThread::call(const std::function<void(Driver&)>& errand) {
  std::atomic<bool> isDone = false;
  post([this, &errand, &isDone] {
    errand(*driver_);
    isDone = true;
    hostBell_.ring();
  });
  hostBell_.await([&] { return isDone.load(); });
}

void DeviceThread::drain() {
  // The thread is at work before it takes its mail.
  hostBell_.await([this] { return !hasMail_ && !isWorking_; });
}

void DeviceThread::halt() {
  constexpr double kPatience = 2;
  if (isHalted_.exchange(true)) return;
  for (const double until = now() + kPatience; isWorking_ && now() < until;) usleep(1000);
}

void DeviceThread::serve() {
  while (true) {
    mailBell_.await([this] { return hasMail_.load(); });
    isWorking_ = true;
    while (!isHalted_ && (hasMail_ || !isIdle())) {
      const long changes = progress_.changes();
      const bool hasRead = readMail();
      // What has ended is made known first, since a driver may not return from starting a command until it
      // has run.
      const bool hasFinished = finishEnded();
      if (startOne() || hasFinished || hasRead) {
        lastActed_ = 0;
      } else {
        rest(changes);
      }
    }
    isWorking_ = false;
    hostBell_.ring();
    while (isHalted_) pause();
  }
}

bool DeviceThread::isIdle() const {
  return (!worker_ || worker_->unfinished() == 0) && std::ranges::all_of(streams_, [](const Jobs& jobs) {
           return jobs.waiting.empty() && jobs.running.empty();
         });
}

void DeviceThread::rest(long changes) {
  if (lastActed_ == 0) lastActed_ = now();
  bool maySleep = now() > lastActed_ + kPollSeconds &&
                  (!worker_ || worker_->unfinished() == 0 || !jobsOf(Stream::Kernels).running.empty());
  for (const Stream stream : {Stream::Kernels, Stream::Uploads, Stream::Downloads})
    maySleep = maySleep && (jobsOf(stream).running.empty() || driver_->notifyAtMark(stream, notify_));
  maySleep ? progress_.sleepUntilChange(changes) : std::this_thread::yield();
}

bool DeviceThread::readMail() {
  if (!hasMail_) return false;
  std::unique_lock lock(mailMutex_);
  hasMail_ = false;
  std::swap(takenJobs_, newJobs_);
  if (spentTasks_.empty()) std::swap(endedTasks_, spentTasks_);
  const std::vector<std::function<void()>> errands = std::exchange(errands_, {});
  lock.unlock();
  for (Job& job : takenJobs_) jobsOf(job.task.stream).waiting.push_back(std::move(job));
  takenJobs_.clear();
  endedTasks_.clear();
  for (const auto& errand : errands) errand();
  return true;
}

bool DeviceThread::mayStart(const Job& job) const {
  // Each may hold a pinned buffer.
  constexpr size_t kMostRunning = 16;
  if (streams_[static_cast<int>(job.task.stream)].running.size() == kMostRunning) return false;
  if (worker_ && std::holds_alternative<KernelCall>(job.task.command) && worker_->isFull()) return false;
  return isReleased(job);
}

bool DeviceThread::isReleased(const Job& job) const {
  return std::ranges::all_of(job.task.after, [&](Event event) {
    return progress_.isDone(event) ||
           (event.streamIndex() == job.event.streamIndex() && event.stream != Stream::Housekeeping);
  });
}

std::string DeviceThread::startCommands(Job& job) {
  if (replays_.follows(job)) return "";
  // So kernels are replayed only while this thread or the device is behind the host, and none is held back.
  const std::deque<Job>& waiting = jobsOf(job.task.stream).waiting;
  if (waiting.size() + 1 < Replays::kLength) return commands_->start(job);
  std::array<const Job*, Replays::kLength> run{};
  std::array<const KernelCall*, Replays::kLength> calls{};
  for (size_t place = 0; place < run.size(); ++place) {
    run[place] = place == 0 ? &job : &waiting[place - 1];
    if (!replays_.suits(*run[place]) || !isReleased(*run[place])) return commands_->start(job);
    calls[place] = &std::get<KernelCall>(run[place]->task.command);
  }
  const std::optional<std::string> error = driver_->replay(calls);
  if (!error) return commands_->start(job);
  replays_.add(run);
  return error->empty() ? driver_->mark(job.task.stream) : *error;
}

bool DeviceThread::startOne() {
  Jobs* chosen = nullptr;
  for (Jobs& jobs : streams_)
    if (!jobs.waiting.empty() && mayStart(jobs.waiting.front()) &&
        (chosen == nullptr || jobs.waiting.front().serial < chosen->waiting.front().serial))
      chosen = &jobs;
  if (chosen == nullptr) return false;
  Job& job = chosen->running.emplace_back(std::move(chosen->waiting.front()));
  chosen->waiting.pop_front();
  const auto start = [this, &job] {
    job.start = now();
    if (const std::string error = startCommands(job); !error.empty()) failWith(error, job);
    // A CPU's driver may have run it already, and StarPU takes a while to return.
    if (device_.isCpu) finishEnded(jobsOf(job.task.stream));
  };
  const auto* call = std::get_if<KernelCall>(&job.task.command);
  worker_&& call != nullptr ? worker_->run(*call->site, start) : start();
  return true;
}

bool DeviceThread::finishEnded(Jobs& jobs) {
  const size_t before = jobs.running.size();
  for (; !jobs.running.empty(); jobs.running.pop_front()) {
    Job& job = jobs.running.front();
    if (job.task.stream != Stream::Housekeeping && !replays_.follows(job)) {
      const std::optional<std::string> outcome = driver_->passMark(job.task.stream);
      if (!outcome) break;
      if (!outcome->empty()) failWith(*outcome, job);
    }
    finish(job);
  }
  return jobs.running.size() < before;
}

bool DeviceThread::finishEnded() {
  bool hasFinished = false;
  for (Jobs& jobs : streams_) hasFinished |= finishEnded(jobs);
  const auto isKernel = [](const Job& job) { return std::holds_alternative<KernelCall>(job.task.command); };
  if (!worker_) return hasFinished;
  // If StarPU's last task ends here, the thread is idle, and nothing would wake it from a rest.
  const auto unfinished = worker_->unfinished();
  if (unfinished > std::ranges::count_if(jobsOf(Stream::Kernels).running, isKernel)) worker_->poll();
  return hasFinished || worker_->unfinished() < unfinished;
}

void DeviceThread::finish(Job& job) {
  commands_->finish(job);
  double& lastEnd = jobsOf(job.task.stream).lastEnd;
  Replays::Span taken{std::max(job.start, lastEnd), now()};
  if (!replays_.follows(job)) lastEnd = taken.end;
  if (std::holds_alternative<KernelCall>(job.task.command)) taken = replays_.finish(job, taken);
  account(job, taken.start, taken.end);
  progress_.finish(job.event);
  endedTasks_.push_back(std::move(job.task));
}

void DeviceThread::account(const Job& job, double start, double end) {
  constexpr Index kLarge = 1 << 20;
  const Task& task = job.task;
  if (std::holds_alternative<KernelCall>(task.command)) {
    next_.start = start;
    next_.end = end;
    return task.done(std::exchange(next_, {}));
  }
  const Index bytes = bytesMovedBy(task);
  if (bytes == 0) return;
  const auto* download = std::get_if<Download>(&task.command);
  if (bytes >= kLarge) secondsPerByte_ = (end - start) / static_cast<double>(bytes);
  if (download != nullptr && download->meter != nullptr) *download->meter += end - start + kWakeSeconds;
  if (download == nullptr) {
    const Jobs& kernels = jobsOf(Stream::Kernels);
    next_.uploadSeconds += kernels.running.empty() ? end - std::max(start, kernels.lastEnd) : 0;
    next_.uploadBytes += bytes;
  }
  Trace::get().add({Trace::copyTrack(number_, download == nullptr),
                    download != nullptr ? "from device" : "to device", task.name, 0, "bytes", bytes, start,
                    end});
}

/// A GPU reports a kernel's fault in every call that follows it.
void DeviceThread::failWith(const std::string& error, const Job& job) {
  for (const Job& each : jobsOf(Stream::Kernels).running)
    if (const auto* call = std::get_if<KernelCall>(&each.task.command))
      fail(call->site, "this loop's kernel failed on {}: {}", device_.name, error);
  fail(nullptr, "a copy of '{}' failed on {}: {}", job.task.name, device_.name, error);
}

}  // namespace xmp
