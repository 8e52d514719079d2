// Stands before the C library's functions for signals and threads. It keeps faults coming to the runtime,
// whatever the program asks for, and keeps the program's handlers from running in the midst of the runtime's
// work.
#include <sys/syscall.h>
#include <threads.h>
#include <ucontext.h>

#include "abi/interposed/interposing.h"

namespace xmp::interposed {
namespace {

using Action = struct sigaction;

/// What has been asked for, of the signals that have one of the runtime's handlers in its place.
std::array<Action, NSIG> wantedActions;
constinit std::atomic<bool> areFaultsCaught = false;

bool isFault(int number) {
  return std::ranges::count(std::array{SIGSEGV, SIGBUS, SIGFPE, SIGILL, SIGTRAP, SIGABRT, SIGSYS}, number) !=
         0;
}

bool hasHandler(const Action& action) { return action.sa_handler != SIG_DFL && action.sa_handler != SIG_IGN; }

void callHandler(const Action& action, siginfo_t* info, void* context) {
  (action.sa_flags & SA_SIGINFO) != 0 ? action.sa_sigaction(info->si_signo, info, context)
                                      : action.sa_handler(info->si_signo);
}

void resend(siginfo_t* info) { syscall(SYS_rt_tgsigqueueinfo, getpid(), gettid(), info->si_signo, info); }

/// A handler may read an array, which would need what the interrupted code holds.
void onSignal(int number, siginfo_t* info, void* context) {
  Action action = wantedActions[number];
  const Workers* workers = protecting;
  if (thisThread.depth > 0 && !thisThread.isRuntimes && !thisThread.isImpatient && workers != nullptr &&
      xmp_rt_device_resident != 0) {
    const int error = errno;
    sigset_t own{};
    for (sigset_t* set : {&own, &thisThread.deferred, &static_cast<ucontext_t*>(context)->uc_sigmask})
      sigaddset(set, number);
    pthread_sigmask(SIG_BLOCK, &own, nullptr);
    thisThread.hasDeferred = true;
    resend(info);
    errno = error;
    return;
  }
  if (const Action reset{}; (action.sa_flags & SA_RESETHAND) != 0)
    XMP_NEXT(sigaction)(number, &reset, nullptr);
  callHandler(action, info, context);
}

int changeAction(int number, const Action* wanted, Action* old) {
  if (number <= 0 || number >= NSIG) return XMP_NEXT(sigaction)(number, wanted, old);
  const Action before = wantedActions[number];
  Action given = wanted != nullptr ? *wanted : Action{};
  sigdelset(&given.sa_mask, SIGSEGV);
  if (number == SIGSEGV && areFaultsCaught) {
    if (wanted != nullptr) wantedActions[number] = given;
    if (old != nullptr) *old = before;
    return 0;
  }
  if (wanted != nullptr && hasHandler(given) && !isFault(number) && !thisThread.isInRuntime()) {
    noteWatching();
    wantedActions[number] = given;
    given.sa_sigaction = onSignal;
    given.sa_flags = static_cast<int>((given.sa_flags | SA_SIGINFO) & ~SA_RESETHAND);
  }
  const int status = XMP_NEXT(sigaction)(number, wanted != nullptr ? &given : nullptr, old);
  if (status == 0 && old != nullptr && old->sa_sigaction == onSignal) *old = before;
  return status;
}

sighandler_t changeHandler(int number, sighandler_t handler, unsigned flags) {
  Action wanted{};
  Action old{};
  wanted.sa_handler = handler;
  wanted.sa_flags = static_cast<int>(flags);
  return changeAction(number, &wanted, &old) == 0 ? old.sa_handler : SIG_ERR;
}

/// A fault while SIGSEGV is blocked would end the process.
template <class Change>
int changeMask(Change change, int how, const sigset_t* set, sigset_t* old) {
  if (set == nullptr || how == SIG_UNBLOCK) return change(how, set, old);
  sigset_t given = *set;
  sigdelset(&given, SIGSEGV);
  return change(how, &given, old);
}

struct ThreadStart {
  void* (*routine)(void*);
  void* argument;
  bool isRuntimes, isFromFirst;
};

void* startThread(void* given) {
  const ThreadStart start = *std::unique_ptr<ThreadStart>(static_cast<ThreadStart*>(given));
  thisThread.isRuntimes = start.isRuntimes;
  thisThread.isFromFirst = start.isFromFirst;
  return start.routine(start.argument);
}

}  // namespace

void catchFaults(void (*handler)(int, siginfo_t*, void*)) {
  Action own{};
  own.sa_sigaction = handler;
  own.sa_flags = SA_SIGINFO | SA_ONSTACK | SA_NODEFER | SA_RESTART;
  XMP_NEXT(sigaction)(SIGSEGV, &own, &wantedActions[SIGSEGV]);
  areFaultsCaught = true;
}

void passFaultOn(siginfo_t* info, void* context) {
  const Action action = wantedActions[SIGSEGV];
  const bool wasSent = info->si_code <= 0;
  if (hasHandler(action)) {
    if ((action.sa_flags & SA_RESETHAND) != 0) wantedActions[SIGSEGV] = {};
    pthread_sigmask(SIG_BLOCK, &action.sa_mask, nullptr);
    return callHandler(action, info, context);
  }
  if (wasSent && action.sa_handler == SIG_IGN) return;
  // On return the instruction faults again, and now ends the process.
  const Action none{};
  XMP_NEXT(sigaction)(SIGSEGV, &none, nullptr);
  if (wasSent) resend(info);
}

extern "C" {

int interposedSigaction(int number, const Action* wanted, Action* old) {
  return changeAction(number, wanted, old);
}
sighandler_t interposedSignal(int number, sighandler_t handler) {
  return changeHandler(number, handler, SA_RESTART);
}
sighandler_t interposedSysvSignal(int number, sighandler_t handler) {
  return changeHandler(number, handler, SA_RESETHAND | SA_NODEFER);
}

int interposedSigprocmask(int how, const sigset_t* set, sigset_t* old) {
  return changeMask(XMP_NEXT(sigprocmask), how, set, old);
}
int interposedPthreadSigmask(int how, const sigset_t* set, sigset_t* old) {
  return changeMask(XMP_NEXT(pthread_sigmask), how, set, old);
}

int interposedPthreadCreate(pthread_t* thread, const pthread_attr_t* attributes, void* (*routine)(void*),
                            void* argument) {
  noteWatching();
  const bool isRuntimes = thisThread.isInRuntime() && !thisThread.startsProgramsThreads;
  auto start = std::make_unique<ThreadStart>(routine, argument, isRuntimes, gettid() == getpid());
  if (!isRuntimes && start->isFromFirst) hasFirstStartedThreads = true;
  const int error = XMP_NEXT(pthread_create)(thread, attributes, startThread, start.get());
  if (error == 0) std::ignore = start.release();
  return error;
}
int interposedThrdCreate(thrd_t* thread, thrd_start_t routine, void* argument) {
  noteWatching();
  return XMP_NEXT(thrd_create)(thread, routine, argument);
}
}

XMP_INTERPOSE(interposedSigaction, sigaction, "2.2.5")
XMP_INTERPOSE(interposedSignal, signal, "2.2.5")
XMP_INTERPOSE(interposedSysvSignal, __sysv_signal, "2.2.5")
XMP_INTERPOSE(interposedSysvSignal, sysv_signal, "2.2.5")
XMP_INTERPOSE(interposedSignal, bsd_signal, "2.2.5")
XMP_INTERPOSE(interposedSignal, ssignal, "2.2.5")
XMP_INTERPOSE(interposedSigprocmask, sigprocmask, "2.2.5")
XMP_INTERPOSE(interposedPthreadSigmask, pthread_sigmask, "2.2.5")
XMP_INTERPOSE(interposedPthreadSigmask, pthread_sigmask, "2.32")
XMP_INTERPOSE(interposedPthreadCreate, pthread_create, "2.2.5")
XMP_INTERPOSE(interposedPthreadCreate, pthread_create, "2.34")
// A libstdc++ that was built for an older C library names no version. See mpi_calls.cpp for how this serves
// it.
#if !defined __SANITIZE_ADDRESS__ && !defined __SANITIZE_THREAD__
__asm__(".symver interposedPthreadCreate, pthread_create@XMPDEV");
#endif
XMP_INTERPOSE(interposedThrdCreate, thrd_create, "2.34")

}  // namespace xmp::interposed
