#include "backend/replays.h"

namespace xmp {

Replays::Kind Replays::kindOf(const Job& job) {
  const auto& call = std::get<KernelCall>(job.task.command);
  return {call.kernel, call.indices.size()};
}

bool Replays::suits(const Job& job) const {
  constexpr double kMostSeconds = 200e-6;
  const auto* call = std::get_if<KernelCall>(&job.task.command);
  if (call == nullptr || !call->results.empty() || call->kernel->task_words != 0) return false;
  const auto known = seconds_.find(kindOf(job));
  return known != seconds_.end() && known->second <= kMostSeconds;
}

void Replays::add(std::span<const Job* const> run) {
  double seconds = 0;
  for (const Job* job : run) seconds += seconds_.at(kindOf(*job));
  for (const Job* job : run) parts_[job->serial] = {job == run.front(), seconds_.at(kindOf(*job)) / seconds};
}

bool Replays::follows(const Job& job) const {
  const auto part = parts_.find(job.serial);
  return part != parts_.end() && !part->second.isFirst;
}

Replays::Span Replays::finish(const Job& job, Span taken) {
  constexpr size_t kMostKinds = 1024;
  constexpr double kLeastSeconds = 1e-6;
  if (const auto part = parts_.extract(job.serial)) {
    if (part.mapped().isFirst) {
      runSeconds_ = taken.end - taken.start;
      nextStart_ = taken.start;
    }
    taken.start = nextStart_;
    taken.end = nextStart_ += part.mapped().fraction * runSeconds_;
  }
  if (seconds_.size() == kMostKinds) seconds_.clear();
  seconds_[kindOf(job)] = std::max(taken.end - taken.start, kLeastSeconds);
  return taken;
}

}  // namespace xmp
