#include "backend/remote/transfers.h"

#include <utility>

#include "base/closed_pages.h"
#include "base/report/trace.h"

namespace xmp {

Event Transfers::add(const Task& task, Route route) {
  const auto* upload = std::get_if<Upload>(&task.command);
  const bool isMessage = upload != nullptr || std::holds_alternative<Download>(task.command);
  Entry entry{{static_cast<int>(task.device), task.stream},
              !isMessage && !std::holds_alternative<KernelCall>(task.command),
              isMessage ? std::optional(task) : std::nullopt,
              route};
  if (upload != nullptr && upload->isSnapshot)
    entry.room.assign(pointerTo(upload->from.begin), pointerTo(upload->from.end));
  const std::scoped_lock lock(mutex_);
  entry.event.number = ++counts_[entry.event.streamIndex()];
  const Event event = entry.event;
  Queue& queue = queues_[event.streamIndex()];
  queue.entries.push_back(std::move(entry));
  if (isMessage) queue.unstarted.push_back(&queue.entries.back());
  finishEnded(event.streamIndex());
  return event;
}

void Transfers::end(Event event) {
  const std::scoped_lock lock(mutex_);
  std::deque<Entry>& entries = queues_.at(event.streamIndex()).entries;
  entries[event.number - entries.front().event.number].hasEnded = true;
  finishEnded(event.streamIndex());
}

void Transfers::finishEnded(size_t stream) {
  std::deque<Entry>& entries = queues_.at(stream).entries;
  for (; !entries.empty() && entries.front().hasEnded; entries.pop_front())
    progress_.finish(entries.front().event);
  if (entries.empty()) queues_.erase(stream);
}

bool Transfers::advance(Transport& transport) {
  constexpr int kMostRunning = 16;
  std::vector<Entry*> ready;
  std::unique_lock lock(mutex_);
  for (auto& [stream, queue] : queues_)
    for (; !queue.unstarted.empty() && queue.running < kMostRunning &&
           std::ranges::all_of(
               queue.unstarted.front()->task->after, [this](Event event) { return progress_.isDone(event); });
         ++queue.running, queue.unstarted.pop_front())
      ready.push_back(queue.unstarted.front());
  lock.unlock();
  for (Entry* entry : ready) start(*entry, transport);
  return std::exchange(hasMoved_, false) || !ready.empty();
}

void Transfers::start(Entry& entry, Transport& transport) {
  const auto* upload = std::get_if<Upload>(&entry.task->command);
  const auto* download = std::get_if<Download>(&entry.task->command);
  const Interval bytes = upload != nullptr ? upload->from : download->to;
  if (upload != nullptr ? upload->isClosed : download->isClosed) entry.room.resize(bytes.size());
  if (upload != nullptr && upload->isClosed) closed_pages::read(bytes, entry.room.data());
  const std::span place(entry.room.empty() ? pointerTo(bytes.begin) : entry.room.data(), bytes.size());
  const auto done = [this, &entry] { arrive(entry); };
  entry.start = now();
  upload != nullptr ? transport.send(entry.route.rank, entry.route.channel, place, done)
                    : transport.receive(entry.route.rank, entry.route.channel, place, done);
}

void Transfers::arrive(Entry& entry) {
  const Task& task = *entry.task;
  const auto* download = std::get_if<Download>(&task.command);
  if (download != nullptr && download->isClosed) closed_pages::write(entry.room.data(), download->to);
  const double end = now();
  if (download != nullptr && download->meter != nullptr)
    *download->meter += std::min(end - entry.start, entry.route.likelySeconds);
  Trace::get().add({Trace::copyTrack(task.device, download == nullptr),
                    download != nullptr ? "from device" : "to device", task.name, 0, "bytes",
                    bytesMovedBy(task), entry.start, end});
  hasMoved_ = true;
  const std::scoped_lock lock(mutex_);
  --queues_.at(entry.event.streamIndex()).running;
  entry.hasEnded = true;
  finishEnded(entry.event.streamIndex());
}

}  // namespace xmp
