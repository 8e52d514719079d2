#include "graph/task_graph.h"

#include "layout/footprint.h"

namespace xmp {
namespace {

/// A stream's later events imply its earlier ones. Returns whether this one was not yet implied.
bool include(Events& events, Event event) {
  const auto found = std::ranges::find(events, event.streamIndex(), &Event::streamIndex);
  if (found != events.end() && found->number >= event.number) return false;
  (found != events.end() ? *found : events.emplace_back()) = event;
  return true;
}

/// Lists what a command uses.
struct AccessesOf {
  size_t device;
  std::vector<TaskAccess>& list;

  void operator()(const KernelCall& call) const {
    if (!call.results.empty()) list.push_back({call.results, true});
  }
  void operator()(const Upload& upload) const {
    if (!upload.isSnapshot) list.push_back({upload.from});
    list.push_back(TaskAccess::on(device, upload.to, upload.from.size(), true));
  }
  void operator()(const Download& download) const {
    list = {TaskAccess::on(device, download.from, download.to.size(), false), {download.to, true}};
  }
  void operator()(const PeerCopy& copy) const {
    list = {TaskAccess::on(copy.peer, copy.from, copy.bytes, false),
            TaskAccess::on(device, copy.to, copy.bytes, true)};
  }
  void operator()(const BlockCopies& copies) const {
    TaskAccess read{{}, false, static_cast<int>(device), copies.front().from};
    TaskAccess written{{}, true, static_cast<int>(device), copies.front().to};
    for (const BlockCopy& copy : copies) {
      read.bytes = read.bytes.hull(copy.source.hull());
      written.bytes = written.bytes.hull(copy.target.hull());
    }
    list = {read, written};
  }
  void operator()(const RecordCopy& copy) const {
    list = {TaskAccess::on(device, copy.records + copy.reach.begin, copy.reach.size(), !copy.packs),
            TaskAccess::on(device, copy.packed, copy.count * copy.recordBytes, copy.packs)};
    if (copy.list.buffer != 0)
      list.push_back(TaskAccess::on(device, copy.list, copy.count * Index{sizeof(int)}, false));
  }
  void operator()(const Free& free) const {
    list = {TaskAccess::on(device, {free.buffer}, free.bytes, true)};
  }
  void operator()(const Pinning& pinning) const { list = {{pinning.bytes, pinning.isUndone}}; }
};

/// Of a copy: the bytes at some offsets.
Task pieceOf(Task task, Interval offsets) {
  if (auto* upload = std::get_if<Upload>(&task.command)) {
    upload->from = offsets.shift(upload->from.begin);
    upload->to.offset += offsets.begin;
  } else if (auto* download = std::get_if<Download>(&task.command)) {
    download->from.offset += offsets.begin;
    download->to = offsets.shift(download->to.begin);
  } else {
    auto& copy = std::get<PeerCopy>(task.command);
    copy = {copy.peer, copy.from + offsets.begin, copy.to + offsets.begin, offsets.size()};
  }
  return task;
}

}  // namespace

TaskGraph::Uses& TaskGraph::usesOf(const TaskAccess& access) {
  return access.device < 0 ? onHost_ : inBuffers_[{access.device, access.buffer}];
}

Interval TaskGraph::extentOf(const TaskAccess& access) const {
  return access.device < 0 || machine.traits[access.device].sharesBuffers ? access.bytes : kAnywhere;
}

void TaskGraph::addDependences(std::span<const TaskAccess> accesses, Events& after) {
  for (const TaskAccess& access : accesses) {
    const Interval bytes = extentOf(access);
    for (const Use& use : usesOf(access))
      if ((use.writes || access.writes) && use.bytes.overlaps(bytes)) include(after, use.event);
  }
}

void TaskGraph::remember(const TaskAccess& access, Event event) {
  const Interval bytes = extentOf(access);
  Uses& uses = usesOf(access);
  std::erase_if(uses, [&](const Use& use) {
    const bool isImplied = access.writes || (!use.writes && use.event.streamIndex() == event.streamIndex());
    return (isImplied && bytes.contains(use.bytes)) || (access.device >= 0 && machine.isDone(use.event));
  });
  uses.push_back({bytes, access.writes, event});
}

void TaskGraph::listAccesses(const Task& task) {
  accesses_.clear();
  for (const TaskAccess& access : task.accesses)
    if (access.device >= 0 && machine.traits[access.device].isHostMemory) {
      accesses_.push_back({access.bytes.shift(static_cast<Index>(access.buffer)), access.writes});
    } else if (access.device < 0 || !machine.traits[access.device].isRemote) {
      accesses_.push_back(access);
    }
}

Event TaskGraph::add(Task task) {
  if (const Index bytes = bytesMovedBy(task);
      bytes > kLargestMessage && machine.traits[task.device].isRemote) {
    Event last;
    for (Index done = 0; done < bytes; done += kLargestMessage)
      last = add(pieceOf(task, {done, std::min(done + kLargestMessage, bytes)}));
    return last;
  }
  std::visit(AccessesOf{task.device, task.accesses}, task.command);
  listAccesses(task);
  addDependences(accesses_, task.after);
  const auto* free = std::get_if<Free>(&task.command);
  const uintptr_t freed = free != nullptr ? free->buffer : 0;
  const Event event = machine.submit(std::move(task));
  include(latest_, event);
  if (freed != 0) {
    inBuffers_.erase({event.device, freed});
    return event;
  }
  constexpr size_t kManyUses = 64;
  if (onHost_.size() >= kManyUses)
    std::erase_if(onHost_, [this](const Use& use) { return machine.isDone(use.event); });
  for (const TaskAccess& access : accesses_) remember(access, event);
  return event;
}

Event TaskGraph::upload(size_t device, const char* name, Upload command, Events after) {
  return add({device, Stream::Uploads, command, name, {}, std::move(after)});
}

Event TaskGraph::download(size_t device, const char* name, Download command, Events after) {
  return add({device, Stream::Downloads, command, name, {}, std::move(after)});
}

Event TaskGraph::move(size_t device, DeviceAddress from, DeviceAddress to, Index bytes) {
  return add({device, Stream::Kernels,
              BlockCopies{{from.buffer, to.buffer, {from.offset, bytes}, {to.offset, bytes}}}});
}

HostTask TaskGraph::plan(HostTask task) {
  addDependences(task.accesses, task.after);
  bool isNew = false;
  for (const Event event : task.after) isNew |= include(awaited_, event);
  waits_ += isNew ? 1 : 0;
  return task;
}

void TaskGraph::acquire(Interval bytes, bool writes) {
  const TaskAccess access{bytes, writes};
  if (!onHost_.empty()) run({HostTask::Kind::Acquire, {&access, 1}}, [] {});
}

void TaskGraph::wait(const Events& events) {
  HostTask task;
  for (const Event event : events) include(task.after, event);
  if (!events.empty()) run(std::move(task), [] {});
}

void TaskGraph::releaseHost() {
  acquire(kAnywhere, true);
  onHost_.clear();
}

void TaskGraph::waitForAll() {
  wait(latest_);
  onHost_.clear();
}

bool TaskGraph::isArriving(Interval bytes) const {
  return std::ranges::any_of(onHost_, [&](const Use& use) {
    return use.writes && use.bytes.overlaps(bytes) && !machine.isDone(use.event);
  });
}

}  // namespace xmp
