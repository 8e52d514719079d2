#include "graph/remote/batch.h"

#include "balance/split.h"
#include "base/reduction.h"

namespace xmp {
namespace {

xmp_rt_reduction reductionIn(char* record, const ResultField& field) {
  return reductionOf(record + field.offset, field.count, field.type, field.op);
}

}  // namespace

int Batch::kernels() const {
  int count = 0;
  for (const Part& part : body.parts) count += part.kernels;
  return count;
}

std::vector<Batch> Batch::branches() const {
  std::vector<Batch> branches;
  for (const Index half : {0, 1})
    if (const Interval parts = evenPart({1, std::ssize(body.parts)}, 2, half); !parts.empty())
      branches.push_back({number,
                          values,
                          {body.fields, {body.parts.begin() + parts.begin, body.parts.begin() + parts.end}}});
  return branches;
}

PackedBatch BatchCache::pack(const Batch& batch) {
  constexpr size_t kSlots = 1024, kMostKeptBytes = 1 << 18;
  PackedBatch packed{batch.number, batch.values, -1, wire::encode(batch.body)};
  if (packed.body.size() > kMostKeptBytes) return packed;
  packed.slot = static_cast<int>(std::hash<std::string>()(packed.body) % kSlots);
  std::string& kept = bodies_[packed.slot];
  kept == packed.body ? packed.body.clear() : void(kept = packed.body);
  return packed;
}

Batch BatchCache::unpack(PackedBatch packed) {
  if (packed.slot >= 0 && !packed.body.empty()) bodies_[packed.slot] = packed.body;
  return {packed.number, std::move(packed.values),
          wire::decode<Batch::Body>(packed.body.empty() ? bodies_.at(packed.slot) : packed.body)};
}

void OutcomeFolder::expect(const Batch& batch, int rank) {
  std::vector<Source> sources(batch.body.parts.front().kernels);
  for (const Batch& branch : batch.branches())
    if (branch.kernels() > 0) sources.push_back({branch.body.parts.front().rank});
  if (!sources.empty()) open_[batch.number] = {rank, batch.body.fields, std::move(sources)};
}

std::optional<OutcomeFolder::Reply> OutcomeFolder::addBranch(int rank, Outcome outcome, double now) {
  const std::vector<Source>& sources = open_.at(outcome.batch).sources;
  const auto place = std::ranges::find(sources, rank, &Source::rank) - sources.begin();
  return addOwn(static_cast<int>(place), std::move(outcome), now);
}

std::optional<OutcomeFolder::Reply> OutcomeFolder::addOwn(int kernel, Outcome outcome, double now) {
  const long batch = outcome.batch;
  Open& open = open_.at(batch);
  open.sources.at(kernel).outcome = std::move(outcome);
  open.sources[kernel].arrival = now;
  if (!std::ranges::all_of(open.sources, [](const Source& each) { return each.outcome.has_value(); }))
    return std::nullopt;
  Reply reply{open.sender, {batch, {}, open.sources.front().outcome->record}};
  for (const Source& source : open.sources) {
    for (Outcome::Kernel each : source.outcome->kernels) {
      each.age += static_cast<float>(now - source.arrival);
      reply.outcome.kernels.push_back(each);
    }
    if (&source != &open.sources.front())
      foldRecord(open.fields, reply.outcome.record.data(), source.outcome->record.data());
  }
  open_.erase(batch);
  return reply;
}

Index recordBytes(std::span<const ResultField> fields) {
  if (fields.empty()) return 0;
  const Index end = fields.back().offset + (fields.back().count * sizeOf(fields.back().type));
  return ceilDiv(end, XMP_RT_RESULT_ALIGNMENT) * XMP_RT_RESULT_ALIGNMENT;
}

void clearRecord(std::span<const ResultField> fields, char* record) {
  for (const ResultField& field : fields) clear(reductionIn(record, field));
}

void foldRecord(std::span<const ResultField> fields, char* record, const char* other) {
  for (const ResultField& field : fields) combine(reductionIn(record, field), other + field.offset);
}

}  // namespace xmp
