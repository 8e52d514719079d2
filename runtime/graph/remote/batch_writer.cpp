#include "graph/remote/batch_writer.h"

#include <utility>

namespace xmp {

void BatchWriter::add(const Task& task, Event event) {
  const RemotePlace& place = places.at(task.device);
  const auto channel = static_cast<int>(place.number);
  if (const auto* upload = std::get_if<Upload>(&task.command)) {
    add(place.rank, order::Transfer{place.number, upload->to, upload->from.size(), 0, channel, false});
  } else if (const auto* download = std::get_if<Download>(&task.command)) {
    add(place.rank, order::Transfer{place.number, download->from, download->to.size(), 0, channel, true});
  } else if (const auto* copy = std::get_if<PeerCopy>(&task.command)) {
    addCopy(place, *copy);
  } else if (const auto* blocks = std::get_if<BlockCopies>(&task.command)) {
    add(place.rank, order::Move{place.number, *blocks});
  } else if (const auto* free = std::get_if<Free>(&task.command)) {
    add(place.rank, order::Release{place.number, *free});
  } else {
    addKernel(place, task);
    kernels_[place.rank].emplace_back(task, event);
  }
}

void BatchWriter::addCopy(const RemotePlace& to, const PeerCopy& copy) {
  const RemotePlace& from = places.at(copy.peer);
  if (from.rank == to.rank && (to.peers & memoryOf(from.number)) != 0)
    return add(to.rank, order::Copy{to.number, {from.number, copy.from, copy.to, copy.bytes}});
  add(from.rank, order::Transfer{from.number, copy.from, copy.bytes, to.rank, 0, true});
  add(to.rank, order::Transfer{to.number, copy.to, copy.bytes, from.rank, 0, false});
}

void BatchWriter::addKernel(const RemotePlace& place, const Task& task) {
  const auto& call = std::get<KernelCall>(task.command);
  if (next_.values.empty() || next_.values.back() != call.values) next_.values.push_back(call.values);
  next_.body.fields = call.fields;
  std::vector<order::Access> accesses;
  for (const TaskAccess& access : task.accesses)
    if (access.device >= 0) accesses.push_back({access.buffer, access.bytes, access.writes});
  add(place.rank, order::Run{place.number, symbolOf_(call.site), symbolOf_(call.kernel),
                             next_.values.size() - 1, call.pointers, call.indices, call.grid, call.domains,
                             call.pool, call.terms, std::move(accesses)});
}

std::optional<BatchWriter::Written> BatchWriter::take() {
  if (orders_.empty()) return std::nullopt;
  Written written{std::exchange(next_, {}), {}};
  written.batch.number = ++batches_;
  for (const auto& [rank, orders] : std::exchange(orders_, {})) {
    auto& kernels = kernels_[rank];
    written.batch.body.parts.push_back({rank, batches_ - std::exchange(lastBatches_[rank], batches_),
                                        static_cast<int>(kernels.size()), wire::encode(orders)});
    std::ranges::move(kernels, std::back_inserter(written.kernels));
    kernels.clear();
  }
  return written;
}

}  // namespace xmp
