// Running a general kernel, and ending the program when one of its iterations has failed.
#include <cctype>

#include "abi/process.h"
#include "base/messages.h"
#include "characters.h"
#include "exec/general/loops.h"
#include "exec/launch.h"
#include "memory/blocks/blocks.h"

using namespace xmp;

xmp_rt_character_tables xmp_rt_characters;

namespace {

void followLocale(Coherence& memory) {
  static const unsigned short* copied = nullptr;
  if (std::exchange(copied, *__ctype_b_loc()) == *__ctype_b_loc()) return;
  memory.acquire(addressesOf(&xmp_rt_characters, sizeof xmp_rt_characters), XMP_RT_WRITE);
  std::copy_n(copied - XMP_RT_NEGATIVE_CHARACTERS, XMP_RT_CHARACTERS, xmp_rt_characters.classes);
  std::copy_n(*__ctype_tolower_loc() - XMP_RT_NEGATIVE_CHARACTERS, XMP_RT_CHARACTERS,
              xmp_rt_characters.lower);
  std::copy_n(*__ctype_toupper_loc() - XMP_RT_NEGATIVE_CHARACTERS, XMP_RT_CHARACTERS,
              xmp_rt_characters.upper);
}

[[noreturn]] void endWith(const xmp_rt_site* site, const xmp_rt_general_kernel& kernel,
                          const GeneralRun::Record& record) {
  switch (record[0]) {
    case XMP_RT_NOT_ON_DEVICE:
      fail(site,
           "an iteration on a device used the address {:#x}, which lies outside the objects that its "
           "pointers lead to",
           record[1]);
    case XMP_RT_OUT_OF_STACK:
      fail(site, "an iteration ran out of stack on a device; raise XMP_DEVICE_STACK, which is {} kilobytes",
           Process::get().settings.stackKilobytes);
    case XMP_RT_UNKNOWN_CALLEE:
      fail(site, "an iteration on a device called through a pointer that leads to no known function");
    case XMP_RT_OUTSIDE_SECTION:
      fail(site, "an iteration updated an element outside the section that is reduced");
    case XMP_RT_MET_NAN: refuseUnordered(site);
    default: break;
  }
  xmp_rt_host_any(1);
  try {
    kernel.fail(record.data());
  } catch (const std::exception& thrown) {
    fail(site, "an iteration threw an exception: {}", thrown.what());
  } catch (...) {
    fail(site, "an iteration threw an exception");
  }
  fail(site, "an iteration came to a point that the program calls unreachable");
}

}  // namespace

void xmp_rt_prepare_general(const xmp_rt_site* site, const xmp_rt_general_kernel* kernel) {
  if (kernel == nullptr || kernel->portable == nullptr) return;
  if (Evaluator::mayReadUnusedPointers(*kernel)) blocks::areCleared = true;
  xmp_rt_prepare(site, &kernel->kernel);
}

int xmp_rt_run_general(const xmp_rt_site* site, const xmp_rt_general_kernel* kernel,
                       const xmp_rt_launch* launch, xmp_rt_index iterations, int count,
                       const xmp_rt_variable* variables, int standing) {
  // xmpcc has warned of a kernel that it could not finish.
  if (!Process::isMainThread() || (kernel != nullptr && kernel->portable == nullptr))
    return Process::leaveToHost();
  if (kernel == nullptr)
    return xmp_rt_fall_back(site, 0, "it calls functions of other files; link the program with xmpcc");
  requireValid(site, *launch, iterations);
  static auto& loops = *new GeneralLoops(Process::get().workers);  // Outlives the program's exit handlers.
  Process::get().workers.started();
  const GeneralLoops::Outcome outcome = [&] {
    const Process::Locked process = Process::lockedAt(site);
    followLocale(process->workers.memory);
    return loops.launch(*site, *kernel, *launch, iterations, std::span(variables, count), standing);
  }();
  if (outcome.failure && outcome.isUndone && Process::dividedLoopAt(site) == nullptr) {
    const Index kind = outcome.failure->front();
    // The host's own loop then fails as the serial one does, so a caller may catch what it throws.
    if (kind > 0) return Process::leaveToHost();
    if (kind == XMP_RT_MET_NAN || kind == XMP_RT_OUTSIDE_SECTION)
      return xmp_rt_fall_back(site, 0,
                              kind == XMP_RT_MET_NAN
                                  ? "a NaN has made the order of its updates matter"
                                  : "it updates an element outside the section that it reduces");
  }
  if (outcome.failure) endWith(site, *kernel, *outcome.failure);
  if (outcome.refusal.empty()) return 1;
  if (outcome.isUnwanted) return standing == XMP_RT_ONLY_KERNEL ? Process::leaveToHost() : 0;
  if (standing == XMP_RT_ONLY_KERNEL) return xmp_rt_fall_back(site, 0, outcome.refusal.c_str());
  if (Process::get().settings.fallbackIsError)
    fail(site, "this loop cannot use a device: " + outcome.refusal);
  warn(site, "this loop runs without a device: " + outcome.refusal);
  return 0;
}

void xmp_rt_iterate(void* const* arguments) {
  GeneralRun* const run = *static_cast<GeneralRun* const*>(arguments[0]);
  run->iterate(arguments + 2);
}

xmp_rt_index* xmp_rt_failure_record() { return GeneralRun::failureRecord(); }

void xmp_rt_iteration_failed() { GeneralRun::abandonIterations(); }
