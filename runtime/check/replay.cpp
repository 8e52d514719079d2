#include "check/replay.h"

#include "base/messages.h"
#include "base/reduction.h"
#include "comm/world.h"
#include "exec/launch.h"
#include "memory/blocks/blocks.h"
#include "plan/footprint_analysis.h"

namespace xmp {
namespace {

void bringAllHome(Workers& workers) {
  workers.memory.shadows.finish();
  workers.wait();
  workers.memory.residency.acquire(kAnywhere, XMP_RT_WRITE);
}

Watched watchNumbers(const xmp_rt_values& values, xmp_rt_fate fate, const std::string& name) {
  const xmp_rt_field field{0, 1, 0, values.type};
  const Interval bytes = addressesOf(values.data, values.count * sizeOf(values.type));
  return Watched({fate, sizeOf(values.type), 1, &field, bytes.begin, bytes.size(), name.c_str()})
      .startedOn(bytes);
}

std::string quoted(const char* name) { return fmt::format("'{}'", name != nullptr ? name : ""); }

}  // namespace

void Replay::watch(Index frame, std::span<const xmp_rt_watched> arrays,
                   std::span<const xmp_rt_watched> variables, std::span<const xmp_rt_reduction> reductions) {
  if (!isFirstTurn()) return;
  bringAllHome(workers_);
  frame_ = frame;
  for (const xmp_rt_watched& array : arrays) arrays_.emplace_back(array);
  for (const xmp_rt_watched& variable : variables) {
    const Watched whole(variable);
    watched_.emplace_back(whole.startedOn(whole.bytes)).name = quoted(variable.name);
  }
  for (const xmp_rt_reduction& reduction : reductions) watchReduction(reduction);
  variables_ = watched_.size();
}

void Replay::watchReduction(const xmp_rt_reduction& reduction) {
  reducesSection_ |= reduction.label != nullptr;
  watched_.push_back(watchNumbers(
      {reduction.data, reduction.count, reduction.type}, XMP_RT_SUMMED,
      reduction.label != nullptr ? "the reduction " + quoted(reduction.label->name) : "a reduction"));
  if (reduction.locations == nullptr) return;
  // The first location is the runtime's own. Rounding decides between reals that are all but equal.
  for (int at = 0; at < reduction.locations->count; ++at)
    watched_.push_back(watchNumbers(reduction.locations->list[at],
                                    at > 0 && reduction.type < XMP_RT_F32 ? XMP_RT_RESULT : XMP_RT_IGNORED,
                                    "a reduction's location"));
}

void Replay::findFootprint(const xmp_rt_launch& request) {
  FootprintAnalysis footprints(workers_.memory.residency, request);
  footprints.readBounds();
  terms_ = Iterations(request).count();
  Share whole = footprints.shareOf({{0, terms_}});
  footprints.confine(whole);
  footprint_ = whole.footprint;
  std::erase_if(footprint_, [&](const Run& run) { return arrays_[run.array].fate == XMP_RT_IGNORED; });
  for (size_t array = 0; array < arrays_.size(); ++array) {
    arrays_[array].origin = addressesOf(request.arrays[array].data, 0).begin;
    arrays_[array].name = quoted(request.arrays[array].label->name);
    isUnprobed_.push_back(footprints.isConfined(static_cast<int>(array)));
  }
  isForDevices_ = request.kernel->opencl != nullptr;
  // Putting old values back must not undo what others write meanwhile: other nodes, or the checks themselves.
  isRepeatable_ = std::ranges::all_of(footprint_, [&](const Run& run) {
    const auto isMet = [&](Interval bytes) { return run.bytes.overlaps(bytes); };
    return !run.written() || (isBounded(run) && footprints.isConfined(run.array) &&
                              std::ranges::none_of(workers_.memory.reachedByOthers, isMet) &&
                              std::ranges::none_of(workers_.memory.arriving,
                                                   [&](const auto& each) { return isMet(each.second); }));
  });
  for (const Run& run : footprint_)
    if (isRepeatable_ && run.written()) watched_.push_back(arrays_[run.array].startedOn(run.bytes));
}

void Replay::launch(const xmp_rt_site& site, xmp_rt_launch request) {
  site_ = &site;
  if (isFirstTurn()) return findFootprint(request);
  const bool steals = request.kernel->task_words != 0;
  const bool mayOffload =
      isForDevices_ && request.use_devices != 0 && (request.has_ratio == 0 || request.ratio != 0) &&
      workers_.settings.deviceRatio != 0.0 && !workers_.withDevices(true).devices.empty() &&
      std::ranges::all_of(footprint_, isBounded);
  hasRun_ = isRepeatable_ && (turn_ == Turn::Cpu || (mayOffload && (turn_ == Turn::Devices || !steals)));
  if (!hasRun_) return;
  request.use_devices = turn_ == Turn::Cpu ? 0 : 1;
  request.has_ratio = steals ? 0 : 1;
  request.ratio = turn_ == Turn::Split ? 0.5 : 1;
  if (!workers_.offersDevices(site, request)) request.use_devices = 0;
  xmp::launch(workers_, site, request);
  bringAllHome(workers_);
}

/// By one of the first `count`.
bool Replay::isWatched(Interval bytes, size_t count) const {
  return std::ranges::any_of(std::span(watched_).first(count),
                             [&](const Watched& each) { return each.bytes.contains(bytes); });
}

bool Replay::mayBeRacedFor(const Access& access) const {
  return !isWatched(access.bytes, variables_) && std::ranges::any_of(footprint_, [&](const Run& run) {
    return run.written() && run.bytes.overlaps(access.bytes) &&
           (isBounded(run) ||
            (access.is(XMP_RT_BY_POINTER) && !workers_.memory.residency.lifetimes.isOnStack(access.bytes)));
  });
}

/// False where that is not certain: a sanitizer, for one, keeps local variables elsewhere than on the stack.
bool Replay::outlivesIteration(Index address) const {
  const Lifetimes& lifetimes = workers_.memory.residency.lifetimes;
  if (!lifetimes.localAround(address).empty()) return true;
  if (Interval{addressesOf(__builtin_frame_address(0), 0).begin, frame_}.contains(address)) return false;
  return lifetimes.isOnStack({address, address + 1}) || !blocks::allocatedAround(address).empty() ||
         !blocks::staticAround(address).empty();
}

void Replay::note(const Access& access, bool isDistributed) {
  ++terms_;
  if (access.is(XMP_RT_READS) && access.probe->type >= XMP_RT_F32)
    largest_ = std::max(largest_, magnitudeAt(pointerTo(access.bytes.begin), access.probe->type));
  bool isForeseen = !access.is(XMP_RT_WRITES);
  for (const Run& run : footprint_) {
    if (!run.bytes.overlaps(access.bytes)) continue;
    isForeseen |= run.written();
    if (access.probe->type != XMP_RT_TYPES) isUnprobed_[run.array] = false;
  }
  if (isForeseen || isWatched(access.bytes, variables_) ||
      !(isDistributed || outlivesIteration(access.bytes.begin)))
    return;
  access.refuse(fmt::format(", which the compiled loop would not write: {}this is a fault of xmpcc's",
                            reducesSection_ ? "it lies outside a reduced section, or " : ""));
}

void Replay::keepResults() {
  for (Watched& each : watched_) each.keepResult();
  for (const Run& run : footprint_)
    if (isUnprobed_[run.array] && isBounded(run))
      largest_ = std::max(largest_, arrays_[run.array].largestIn(run.bytes));
}

void Replay::compare(const Races& races) const {
  for (const Watched& each : watched_) {
    const auto difference = each.compare(largest_, terms_);
    if (!difference) continue;
    const std::string values =
        fmt::format("is {} when the loop runs in order, but {} {}", difference->expected, difference->found,
                    turn_ == Turn::Cpu       ? "on CPU workers"
                    : turn_ == Turn::Devices ? "on a device"
                                             : "when a device shares it");
    if (const auto uses = races.uses().find(difference->address);
        uses != races.uses().end() && uses->second.write.iteration >= 0)
      uses->second.write.access.refuse(", which " + values);
    fail(site_, "on rank {}, {} {}", world::rank(), difference->element, values);
  }
}

bool Replay::advance(const Races& races, DroppedValues& dropped) {
  if (site_ == nullptr) return false;
  if (turn_ == Turn::Host) keepResults();
  if (hasRun_) compare(races);
  if (turn_ != Turn::Cpu) {
    turn_ = static_cast<Turn>(static_cast<int>(turn_) + 1);
    for (const Watched& each : watched_) each.rewind();
    return true;
  }
  for (const Watched& each : watched_) {
    each.restoreResult();
    if (each.fate == XMP_RT_DROPPED) dropped.drop(each, *site_);
  }
  return false;
}

}  // namespace xmp
