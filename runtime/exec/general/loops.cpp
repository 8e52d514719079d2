#include "exec/general/loops.h"

#include <cstring>

#include "base/floating_point.h"
#include "base/messages.h"
#include "exec/general/undo_log.h"
#include "exec/launch.h"
#include "exec/slices/snapshot.h"
#include "exec/timed_test.h"
#include "plan/results.h"

namespace xmp {
namespace {

bool anyTest(const xmp_rt_general_kernel& kernel, bool ofUpdates) {
  return std::ranges::any_of(std::span(kernel.accesses, kernel.access_count),
                             [&](const xmp_rt_access& access) {
                               return ofUpdates ? access.test < 0 : access.test > 0 && !isOfEnds(access);
                             });
}

/// Whether the kernel writes nothing but its reductions.
bool onlyReduces(const xmp_rt_general_kernel& kernel) {
  return kernel.kernel.opencl != nullptr &&
         std::ranges::none_of(std::span(kernel.accesses, kernel.access_count), stores);
}

}  // namespace

std::vector<Index> GeneralLoops::wordsOf(const xmp_rt_general_kernel& kernel, const xmp_rt_launch& request,
                                         std::span<const xmp_rt_variable> variables) const {
  std::vector<Index> words(XMP_RT_WORD_REDUCTIONS);
  for (int number = 0; number < kernel.kernel.reductions; ++number)
    words.insert(words.end(), {resultOffset(request, number), request.reductions[number].count});
  for (const auto& [address, bytes] : variables) {
    const Interval value = addressesOf(address, bytes);
    if (bytes != 0) workers_.memory.acquire(value, XMP_RT_READ);
    words.push_back(bytes == 0 ? value.begin : integerAt(pointerTo(value.begin), bytes));
  }
  for (const void* symbol : std::span(kernel.symbols, kernel.symbol_count))
    words.push_back(addressesOf(symbol, 0).begin);
  return words;
}

Inspection& GeneralLoops::inspect(const xmp_rt_general_kernel& kernel, State& state,
                                  const Inspection::Request& request, AddressSpace& space) {
  // A loop may run over each of many regions in turn.
  constexpr size_t kAlwaysKept = 3, kMostKept = 32, kMostBytes = 64 << 20;
  constexpr int kMostFetches = 2;
  std::list<Inspection>& kept = state.inspections;
  if (const auto known =
          std::ranges::find_if(kept, [&](const Inspection& each) { return each.answers(request); });
      known != kept.end()) {
    const bool holds = known->stillHolds(space, std::bind_front(isSameAsCopy, std::ref(*workers_.cpus)));
    const bool isCostly = std::exchange(known->hasFetched, false) && ++state.fetches == kMostFetches;
    if (holds && !isCostly) {
      state.misses = 0;
      kept.splice(kept.begin(), kept, known);
      return kept.front();
    }
    kept.erase(known);
  }
  ++state.misses;
  size_t count = 0;
  size_t bytes = 0;
  std::erase_if(kept, [&](const Inspection& each) {
    bytes += each.bytesKept();
    ++count;
    return count > kAlwaysKept && (count >= kMostKept || bytes > kMostBytes);
  });
  return kept.emplace_front(
      kernel, request, space,
      state.fetches < kMostFetches || request.testsOthers || request.testsUpdates || request.testsEnds);
}

void GeneralLoops::acquireRest(const Inspection& inspection, bool isComplete) {
  Residency& residency = workers_.memory.residency;
  // A mirror is sent just once.
  if (residency.inspected != nullptr)
    for (const Interval bytes : inspection.mirrored) residency.awaitGhosts(bytes);
  if (!residency.isDeviceResident()) return;
  if (!isComplete) return residency.acquire(kAnywhere, XMP_RT_WRITE);
  for (const Interval bytes : inspection.mirrored) residency.acquire(bytes, XMP_RT_READ);
  for (const Interval bytes : inspection.mirroredWrites) residency.acquire(bytes, XMP_RT_WRITE);
}

GeneralLoops::Outcome GeneralLoops::launch(const xmp_rt_site& site, const xmp_rt_general_kernel& kernel,
                                           const xmp_rt_launch& given, Index iterations,
                                           std::span<const xmp_rt_variable> variables, int standing) {
  // Comparing iterations costs about as much as so many runs with atomic updates.
  constexpr long kCallsPerTest = 16;
  constexpr Index kMostAlwaysTested = 1 << 16;
  constexpr int kMostMisses = 32, kMostTrials = 4;
  constexpr Index kStretchesForEach = 64, kLeastStretch = 16;
  if (std::ranges::count(std::span(kernel.symbols, kernel.needed), nullptr) > 0)
    return {"the host compiler has left out a static variable or a function that its kernel needs"};
  if (kernel.thread_number != nullptr && kernel.thread_number() != 0)
    return {"it asks for its OpenMP thread's number"};
  const WithoutTraps quiet;
  Index failing = LONG_MAX;
  std::vector<xmp_rt_reduction> reductions(given.reductions, given.reductions + kernel.kernel.reductions - 1);
  reductions.push_back(reductionOf(&failing, 1, XMP_RT_I64, XMP_RT_MIN));
  std::array<xmp_rt_memory, 2> arrays{};
  xmp_rt_launch request = given;
  request.kernel = &kernel.kernel;
  request.first = 0;
  request.last = iterations - 1;
  request.step = 1;
  request.arrays = arrays.data();
  request.reductions = reductions.data();
  workers_.chain.run();
  State& state = states_[&kernel];
  if (iterations == 0 || state.hasStrayed || !workers_.offersDevices(site, request)) request.use_devices = 0;
  if (standing != XMP_RT_ONLY_KERNEL && request.use_devices == 0)
    return {.refusal = "no device takes part", .isUnwanted = true};
  workers_.memory.shadows.finishReflects();

  Residency& residency = workers_.memory.residency;
  const bool offloads = request.use_devices != 0 && kernel.kernel.opencl != nullptr;
  const bool isShared = offloads || workers_.cpus->workers() > 1;
  const bool mayMeet = isShared && anyTest(kernel, true);
  const bool isWorthTesting =
      (iterations <= kMostAlwaysTested || ++state.calls > kCallsPerTest) && state.misses < kMostMisses;
  const bool reduces = kernel.kernel.reductions > 1;
  const bool hasCopies = std::ranges::count(std::span(kernel.accesses, kernel.access_count), XMP_RT_REDUCES,
                                            &xmp_rt_access::kind) > 0;
  Inspection::Request asked{
      wordsOf(kernel, request, variables), iterations,
      kernel.steps != nullptr && (offloads || residency.isDeviceResident()),
      mayMeet && (isWorthTesting || workers_.settings.isReproducible),
      ((isShared && standing != XMP_RT_BESIDE_UNTESTED) || reduces || hasCopies) && anyTest(kernel, false)};
  asked.testsEnds = isShared && standing == XMP_RT_ONLY_KERNEL && state.misses < kMostMisses &&
                    std::ranges::any_of(std::span(kernel.accesses, kernel.access_count), isOfEnds);
  if (mayMeet && workers_.cpus->workers() > 1 && state.misses < kMostMisses)
    asked.seamStretches = std::min(iterations / kLeastStretch, kStretchesForEach * workers_.cpus->workers());
  std::vector<Index>& words = asked.words;
  words[XMP_RT_WORD_FIRST] = given.first;
  words[XMP_RT_WORD_STEP] = given.step;
  words[XMP_RT_WORD_LAST] = iterations - 1;
  static Inspection& nothing = *new Inspection;  // Outlives the program's exit handlers.
  AddressSpace space(residency);
  const bool testsCalls = kernel.tests_calls != 0;
  const bool inspects = iterations > 0 && (asked.wantsFootprint || asked.testsUpdates || asked.testsOthers ||
                                           asked.testsEnds || asked.seamStretches > 0 || testsCalls);
  std::optional<TimedTest> timed;
  if ((asked.testsOthers || asked.testsEnds) && standing == XMP_RT_ONLY_KERNEL &&
      timed.emplace(workers_, site).isSkipped())
    return {.refusal = "its test takes too long", .isUnwanted = true};
  Inspection& found = inspects ? inspect(kernel, state, asked, space) : nothing;
  found.noteHomes(residency);
  if (found.aliased != nullptr)
    return {fmt::format("a pointer may lead to a private variable, such as '{}'", found.aliased->name)};
  if (found.conflict != nullptr)
    return {
        fmt::format("two iterations may use one element of '{}', which one of them writes; make it private, "
                    "or a reduction, or its update 'device atomic'",
                    found.conflict->name)};
  if (found.omitted != nullptr) return {found.omitted->name};
  if (found.hasUnknownCallee)
    return {
        "it calls, through a pointer, a function that xmpcc did not compile or that cannot run in parallel"};
  if (timed) timed->pass();
  words[XMP_RT_WORD_ATOMIC] = mayMeet && (found.updatesMeet || !asked.testsUpdates) ? 1 : 0;
  if (workers_.settings.isReproducible &&
      (words[XMP_RT_WORD_ATOMIC] != 0 || (isShared && kernel.has_atomics != 0)))
    return {"its atomic updates would come in another order on each run"};
  if (found.unbounded != nullptr && offloads) {
    const std::string reason = fmt::format(
        "the extent of what '{0}' leads to is unknown; enclose the loop in 'device replicate ({0}[0:n])'",
        found.unbounded->name);
    if (workers_.settings.fallbackIsError) fail(&site, "this loop cannot use a device: " + reason);
    warn(&site, "this loop runs without a device: " + reason);
    request.use_devices = 0;
  }
  if (iterations > 0)
    acquireRest(found,
                kernel.steps != nullptr && kernel.kernel.opencl != nullptr && found.unbounded == nullptr);

  // A device may find that a pointer was taken for the wrong object. The host must then be able to start
  // again.
  const bool isRepeatable = offloads && found.isRepeatable && kernel.has_atomics == 0;
  const bool isOnTrial = offloads && !isRepeatable && found.guessesObjects && state.misses < kMostTrials;
  bool isUndoable = reduces && onlyReduces(kernel);
  UndoLog undo(workers_.memory);
  if (isUndoable || isRepeatable || isOnTrial)
    for (const xmp_rt_reduction& each : std::span(given.reductions, kernel.kernel.reductions - 1))
      undo.save(addressesOf(each.data, bytesOf(each)));
  GeneralRun run(workers_, site, kernel, request, words, found, state.images);
  if (isOnTrial)
    run.beforeDevices = [&] {
      for (const Interval bytes : found.written()) undo.save(bytes);
      isUndoable = true;
      found.guessesObjects = false;
    };
  arrays[0].data = &run;
  xmp::launch(workers_, site, request, &run);
  run.discardEnded();
  if (failing == LONG_MAX) return {};
  // A header keeps its device's failure.
  for (auto& [device, images] : state.images) images.header.outdate();
  const auto [iteration, record] = run.earliestFailure();
  // A device was not sent what the later iterations were to overwrite.
  if (iteration + 1 < iterations)
    for (const Run& later : found.footprintOf({iteration + 1, iterations}))
      if (later.use == XMP_RT_OVERWRITE) residency.acquire(later.bytes, XMP_RT_OVERWRITE);
  if (isUndoable || isRepeatable) undo.restore();
  if (record.front() == XMP_RT_NOT_ON_DEVICE && (isRepeatable || isUndoable)) {
    state.hasStrayed = true;
    return {"one of its pointers has led outside the object that it points to"};
  }
  return {.failure = record, .isUndone = isUndoable};
}

}  // namespace xmp
