// Host code has touched a page whose newest bytes are on a device, or that a device has a copy of.
#include <execinfo.h>
#include <semaphore.h>
#include <ucontext.h>

#include <fstream>

#include "abi/interposed/interposing.h"
#include "base/closed_pages.h"
#include "base/messages.h"
#include "base/threads.h"
#include "exec/general/run.h"
#include "memory/blocks/blocks.h"

namespace xmp::interposed {
namespace {

/// It lies on the stack of the thread that waits for it, which may be too small for the runtime's own work.
struct Fault {
  Index address = 0;
  xmp_rt_use use = XMP_RT_READ;
  Callers callers{};
  sem_t served{};
  Fault* next = nullptr;
};

constinit std::atomic<Fault*> waitingFaults = nullptr;
sem_t faultPosted;
constinit std::atomic<bool> mayProtect = true;

void await(sem_t& semaphore) {
  while (sem_wait(&semaphore) != 0) {
  }
}

[[noreturn]] void serveFaults(Workers& workers) {
  while (true) {
    await(faultPosted);
    for (Fault* fault = waitingFaults.exchange(nullptr); fault != nullptr;) {
      workers.forHostCode(fault->callers,
                          [&] { workers.memory.residency.serveFault(fault->address, fault->use); });
      sem_post(&std::exchange(fault, fault->next)->served);
    }
  }
}

/// What the instruction wants of a page. Nothing if it is on that page itself.
std::optional<xmp_rt_use> useOf([[maybe_unused]] const Protection& protection, [[maybe_unused]] Index address,
                                const ucontext_t& context) {
#ifdef __x86_64__
  constexpr long kWrites = 2;
  constexpr long kExecutes = 16;
  const long cause = context.uc_mcontext.gregs[REG_ERR];
  if ((cause & kExecutes) != 0) return std::nullopt;
  return (cause & kWrites) != 0 ? XMP_RT_WRITE : XMP_RT_READ;
#else
  if (static_cast<Index>(context.uc_mcontext.pc) == address) return std::nullopt;
  // Not every system tells. A write to a closed page faults once more, when that is readable.
  return protection.allows({address, address + 1}, Protection::Readable) ? XMP_RT_WRITE : XMP_RT_READ;
#endif
}

/// False if the fault is the program's own.
bool serve(Workers& workers, Index address, const ucontext_t& context) {
  Protection& protection = workers.memory.residency.protection;
  const std::optional<xmp_rt_use> wanted = useOf(protection, address, context);
  if (!wanted) return false;
  const xmp_rt_use use = *wanted;
  if (protection.allows({address, address + 1}, Protection::levelFor(use))) {
    // Another thread may have opened the page just now.
    [[gnu::tls_model("initial-exec")]] static constinit thread_local long retried = -1;
    return std::exchange(retried, protection.generation()) != retried;
  }
  if (thisThread.isInRuntime()) {
    protection.openInPassing(address);
    return true;
  }
  Fault fault{address, use, workers.callers()};
  sem_init(&fault.served, 0, 0);
  // A handler that left by `longjmp` would take the fault with it.
  const InsideRuntime inside;
  for (fault.next = waitingFaults; !waitingFaults.compare_exchange_weak(fault.next, &fault);) {
  }
  sem_post(&faultPosted);
  await(fault.served);
  return true;
}

void onFault(int /*number*/, siginfo_t* info, void* context) {
  const int error = errno;
  Workers* workers = protecting;
  const bool isServed =
      workers != nullptr && info->si_code == SEGV_ACCERR &&
      serve(*workers, addressesOf(info->si_addr, 0).begin, *static_cast<ucontext_t*>(context));
  errno = error;
  if (!isServed) passFaultOn(info, context);
}

/// A debugger would stop at every fault.
bool isDebugged() {
  std::ifstream status("/proc/self/status");
  std::string word;
  while (status >> word && word != "TracerPid:") {
  }
  return status >> word && word != "0";
}

bool isAllocatorInterposed() {
  const std::unique_ptr<void, decltype(&std::free)> block(std::malloc(1), std::free);
  return !blocks::allocatedAround(addressesOf(block.get(), 0).begin).empty();
}

/// Null if there is none.
const char* obstacleToProtection(const Settings& settings) {
  if (!isAllocatorInterposed()) return "another malloc comes before the runtime's";
  if (!settings.protectsPages) return "XMP_PROTECT or --check forbids it";
  if (!mayProtect) return "the program has code whose faults could not be served";
  if (getpagesize() != kPageBytes) return "they are larger than 4096 bytes";
  if (isDebugged()) return "a debugger is attached";
  if (!isMpiInterposed()) return "MPI's library is loaded before the runtime";
  return closed_pages::areReachable() ? nullptr : "/proc cannot write to closed pages";
}

/// A block that has been on a device is about to be freed or moved.
void onBlockEnd(Interval block, bool isKept) {
  Workers& workers = Process::get().workers;
  if (world::isForked() || workers.hasLostData() || GeneralRun::postponeEnd(block)) return;
  workers.forHostCode({}, [&] {
    if (isKept) workers.memory.residency.acquire(block, XMP_RT_READ);
    workers.memory.residency.discard(block);
  });
}

}  // namespace

void acquireForCall(Workers& workers, Interval bytes, xmp_rt_use use) {
  Residency& residency = workers.memory.residency;
  if (!residency.protection.isAnyLowered() || residency.protection.allows(bytes, Protection::levelFor(use)))
    return;
  const int error = errno;
  workers.forHostCode(workers.callers(), [&] { residency.acquireUnseen(bytes, use); });
  errno = error;
}

void acquireObject(Workers& workers, Index pointer, xmp_rt_use use) {
  Residency& residency = workers.memory.residency;
  if (!residency.protection.isAnyLowered()) return;
  const InsideRuntime inside;
  acquireForCall(workers, blocks::objectAround(pointer).hull({pointer, pointer + 1}), use);
}

void noteWatching() {
  if (thisThread.isInRuntime() || isProgramWatching.exchange(true) || !Process::hasStarted()) return;
  Workers& workers = Process::get().workers;
  if (!world::isForked()) workers.forHostCode({}, [&] { workers.memory.residency.beginWatching(); });
}

void stopProtecting() {
  noteWatching();
  if (Workers* workers = protecting; mayProtect.exchange(false) && workers != nullptr)
    workers->forHostCode(workers->callers(), [&] {
      Residency& residency = workers->memory.residency;
      residency.acquire(kAnywhere, XMP_RT_WRITE);
      residency.protection.isOn = false;
    });
}

void startProtecting(Workers& workers) {
  static bool hasBeenTried = false;
  if (std::exchange(hasBeenTried, true)) return;
  if (isAllocatorInterposed()) blocks::onEnd = onBlockEnd;
  const char* obstacle = obstacleToProtection(workers.settings);
  if (workers.settings.verbose)
    inform(world::rank(), obstacle == nullptr ? "pages are watched"
                                              : fmt::format("pages are not watched, since {}", obstacle));
  if (obstacle != nullptr) return;
  sem_init(&faultPosted, 0, 0);
  {
    const SignalsHeld held;
    std::thread(serveFaults, std::ref(workers)).detach();
  }
  // The first use of the unwinder loads it.
  workers.callers();
  catchFaults(onFault);
  workers.memory.residency.protection.isOn = true;
  protecting = &workers;
}

}  // namespace xmp::interposed
