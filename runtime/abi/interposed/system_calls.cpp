// A system call does not fault on a protected page: it fails, or stops short. So these acquire what it is
// given first.
//
// All of their arguments and results are integers or pointers, so one signature serves for every function.
#include <aio.h>
#include <sys/socket.h>
#include <sys/syscall.h>
#include <sys/uio.h>

#include <csignal>
#include <list>

#include "abi/interposed/interposing.h"

namespace xmp::interposed {
namespace {

constexpr int kMostCallArguments = 7;
using CallArguments = std::array<long, kMostCallArguments>;

/// One call by the program. What it has used stays open until it returns.
class SystemCall {
 public:
  SystemCall(Workers& node, const CallArguments& given) : workers(node), arguments(given) {}

  void use(Index address, Index bytes, xmp_rt_use how) {
    const Interval used{address, address + std::clamp<Index>(bytes, 0, XMP_RT_FAR / 4)};
    // Only another thread could start a loop meanwhile.
    if (isProgramWatching && !Process::isMainThread())
      inUse_.emplace_back(workers.memory.residency.protection, used);
    acquireForCall(workers, used, how);
  }
  void use(std::span<const iovec> vectors, xmp_rt_use how) {
    for (const iovec& each : vectors)
      use(addressesOf(each.iov_base, 0).begin, static_cast<Index>(each.iov_len), how);
  }
  template <class Pointee>
  const Pointee* pointer(int position) const {
    return std::bit_cast<const Pointee*>(arguments[position]);
  }

  Workers& workers;
  const CallArguments arguments;

 private:
  std::list<Protection::InUse> inUse_;
};

/// A buffer, its size, and perhaps a count to multiply that by.
template <xmp_rt_use kUse>
struct Bytes {
  int buffer = 0, size = 0, count = -1;
  void operator()(SystemCall& call) const {
    call.use(call.arguments[buffer], call.arguments[size] * (count >= 0 ? call.arguments[count] : 1), kUse);
  }
};
using In = Bytes<XMP_RT_READ>;
using Out = Bytes<XMP_RT_WRITE>;

struct Vectors {
  xmp_rt_use use;
  void operator()(SystemCall& call) const {
    const auto count = static_cast<int>(call.arguments[2]);
    if (count > 0 && count <= IOV_MAX) call.use({call.pointer<iovec>(1), static_cast<size_t>(count)}, use);
  }
};

struct Message {
  xmp_rt_use use;
  void operator()(SystemCall& call) const {
    if (const auto* message = call.pointer<msghdr>(1)) call.use({message->msg_iov, message->msg_iovlen}, use);
  }
};

struct Messages {
  xmp_rt_use use;
  void operator()(SystemCall& call) const {
    for (const mmsghdr& each : std::span(call.pointer<mmsghdr>(1), static_cast<unsigned>(call.arguments[2])))
      call.use({each.msg_hdr.msg_iov, each.msg_hdr.msg_iovlen}, use);
  }
};

/// The library keeps a pointer to some memory, and hands it to the kernel at some later time.
struct Later {
  xmp_rt_use use;
  void operator()(SystemCall& call) const { of(call, *call.pointer<aiocb>(0)); }
  void of(SystemCall& call, const aiocb& request) const {
    if (request.aio_sigevent.sigev_notify == SIGEV_THREAD) noteWatching();
    // A control block is reused once its request has ended.
    call.workers.forHostCode(call.workers.callers(), [&] {
      call.workers.memory.residency.exposed.erase(&request);
      call.workers.memory.residency.expose(
          &request, addressesOf(request.aio_buf, static_cast<Index>(request.aio_nbytes)), use);
    });
  }
};

struct LaterList {
  void operator()(SystemCall& call) const {
    for (const aiocb* each :
         std::span(call.pointer<const aiocb*>(1), std::max(static_cast<int>(call.arguments[2]), 0)))
      if (each != nullptr)
        Later{each->aio_lio_opcode == LIO_READ ? XMP_RT_WRITE : XMP_RT_READ}.of(call, *each);
  }
};

struct StreamBuffer {
  int buffer = 0, size = -1;
  void operator()(SystemCall& call) const {
    if (call.arguments[buffer] == 0) return;
    const Interval bytes =
        Interval{0, size >= 0 ? call.arguments[size] : BUFSIZ}.shift(call.arguments[buffer]);
    call.workers.forHostCode(call.workers.callers(),
                             [&] { call.workers.memory.residency.giveToStream(bytes); });
  }
};

/// Any of its first arguments that points to a protected page may be read or written, by an unknown length.
struct AnyPointer {
  size_t count = kMostCallArguments;
  void operator()(SystemCall& call) const {
    const Protection& protection = call.workers.memory.residency.protection;
    for (const long argument : std::span(call.arguments).first(count))
      if (protection.isAnyLowered() && kAnywhere.contains(argument) &&
          !protection.allows({argument, argument + kPageBytes}, Protection::Open))
        acquireObject(call.workers, argument, XMP_RT_WRITE);
  }
};

/// A thread that waits passes fewer arguments than there are registers, and the others may hold any array's
/// address.
struct ByNumber {
  void operator()(SystemCall& call) const {
    AnyPointer{call.arguments[0] == SYS_futex ? size_t{2} : kMostCallArguments}(call);
  }
};

/// The program's own timings would otherwise leave out the kernels that are still running.
struct Clock {
  size_t count = 0;
  void operator()(SystemCall& call) const {
    AnyPointer{count}(call);
    if (xmp_rt_device_resident != 0 && Process::isMainThread()) call.workers.waitForLoops();
  }
};

/// Some code will run whose faults cannot be served: in a thread or process that the runtime does not know,
/// or with SIGSEGV blocked.
struct CannotFault {
  static bool applies(const CallArguments& /*arguments*/) { return true; }
};

struct Masks {
  int mask = 0;
  bool applies(const CallArguments& arguments) const {
    return arguments[mask] != 0 && sigismember(std::bit_cast<sigset_t*>(arguments[mask]), SIGSEGV) == 1;
  }
};

struct Notifies {
  int event = 0;
  bool applies(const CallArguments& arguments) const {
    return arguments[event] != 0 && std::bit_cast<sigevent*>(arguments[event])->sigev_notify == SIGEV_THREAD;
  }
};

/// Streams matter even without protection.
template <class Use>
Workers* workersFor(const Use& use, const CallArguments& arguments) {
  if constexpr (std::is_same_v<Use, StreamBuffer>) {
    const bool applies = arguments[use.buffer] != 0 && !thisThread.isInRuntime() && Process::hasStarted() &&
                         !world::isForked();
    return applies ? &Process::get().workers : nullptr;
  }
  return protectingWorkers();
}

using Function = long (*)(long, long, long, long, long, long, long);

template <class Use>
long forward(Function next, const Use& use, const CallArguments& arguments) {
  if constexpr (requires { use.applies(arguments); }) {
    if (!thisThread.isInRuntime() && use.applies(arguments)) stopProtecting();
  } else if (Workers* workers = workersFor(use, arguments)) {
    SystemCall call(*workers, arguments);
    use(call);
    return std::apply(next, arguments);
  }
  return std::apply(next, arguments);
}

}  // namespace

#define XMP_CALL(name, version, ...)                                                          \
  extern "C" long interposed_##name(long a, long b, long c, long d, long e, long f, long g) { \
    return forward(XMP_NEXT_AS(Function, name), __VA_ARGS__, {a, b, c, d, e, f, g});          \
  }                                                                                           \
  XMP_INTERPOSE(interposed_##name, name, version)
#include "abi/interposed/system_calls.def"

}  // namespace xmp::interposed
