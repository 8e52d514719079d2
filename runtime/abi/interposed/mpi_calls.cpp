// MPI hands the program's buffers to the kernel, to other processes and to the network, none of which faults.
// So these acquire each buffer, and keep its pages open for as long as MPI may use it.
//
// All of their arguments are integers or pointers, so one signature serves for every routine.
#include <link.h>

#include <list>

#include "abi/interposed/interposing.h"
#include "abi/lending.h"
#include "memory/blocks/blocks.h"

namespace xmp::interposed {
namespace {

using MpiArguments = std::array<long, 13>;

template <class Value>
Value valueOf(long argument) {
  if constexpr (std::is_pointer_v<Value>) return std::bit_cast<Value>(argument);
  if constexpr (!std::is_pointer_v<Value>) return static_cast<Value>(argument);
}

/// A handle, as Residency's key. One that is a number gets an even address that nothing has.
template <class Handle>
const void* keyOf(Handle handle) {
  if constexpr (std::is_pointer_v<Handle>) return handle;
  if constexpr (!std::is_pointer_v<Handle>) return pointerTo(-2 - (2 * Index{static_cast<unsigned>(handle)}));
}

/// A window's own memory has another key than the buffers of its transfers.
const void* memoryKeyOf(MPI_Win window) { return static_cast<const char*>(keyOf(window)) + 1; }

struct UsedBuffer {
  Interval bytes;
  xmp_rt_use use = XMP_RT_READ;
};
using UsedBuffers = std::vector<UsedBuffer>;

/// What outlasts a call. The runtime's gate guards it.
struct MpiState {
  std::map<const void*, UsedBuffers> persistent;
  std::map<const void*, int> locks;  ///< That are held on each window.
};
MpiState& mpiState() {
  static auto& state = *new MpiState;  // Outlives the program's exit handlers.
  return state;
}

/// One call by the program.
struct MpiCall {
  template <class Value>
  Value at(int position) const {
    return valueOf<Value>(arguments[position]);
  }

  /// MPI goes on using the buffers until end() of that key.
  void keep(const void* key, const UsedBuffers& kept) const {
    if (!kept.empty())
      workers.forHostCode({}, [&] {
        for (const auto& [bytes, use] : kept) workers.memory.beginUse(key, bytes, use);
      });
  }
  void end(const void* key) const {
    workers.forHostCode({}, [&] { workers.memory.endUse(key); });
  }
  void share(MPI_Win window, Interval bytes) const {
    workers.forHostCode(workers.callers(), [&] { workers.memory.share(memoryKeyOf(window), bytes); });
  }

  Workers& workers;
  const MpiArguments& arguments;
  UsedBuffers buffers{};
  bool hasLargeCounts = false;
  std::vector<MPI_Request> requests{};  ///< As they were before it.
};

/// An entry of the table has the steps that it needs of these.
struct Step {
  void before(MpiCall& /*call*/) const {}
  void after(MpiCall& /*call*/) const {}
};

/// Its counts are of type MPI_Count.
struct Large : Step {
  static void before(MpiCall& call) { call.hasLargeCounts = true; }
};

bool isRoot(MPI_Comm nodes, int root) {
  int isBetween = 0;
  int rank = 0;
  PMPI_Comm_test_inter(nodes, &isBetween);
  PMPI_Comm_rank(nodes, &rank);
  return root == (isBetween != 0 ? MPI_ROOT : rank);
}

int peersIn(MPI_Comm nodes) {
  int isBetween = 0;
  int count = 0;
  PMPI_Comm_test_inter(nodes, &isBetween);
  (isBetween != 0 ? PMPI_Comm_remote_size : PMPI_Comm_size)(nodes, &count);
  return count;
}

template <xmp_rt_use kUse>
struct Uses : Step {
  explicit Uses(int addressAt, int countAt = -1, int typeAt = -1, int nodesAt = -1)
      : address(addressAt), count(countAt), type(typeAt), nodes(nodesAt) {}

  Interval bytesOf(const MpiCall& call) const {
    const Index start = call.arguments[address];
    if (call.at<void*>(address) == MPI_IN_PLACE) return {};
    if (count < 0) return start == 0 ? kAnywhere : blocks::objectAround(start).hull({start, start + 1});
    const Index elements = (call.hasLargeCounts ? call.arguments[count] : call.at<int>(count)) *
                           (nodes >= 0 ? peersIn(call.at<MPI_Comm>(nodes)) : 1);
    const auto datatype = call.at<MPI_Datatype>(type);
    if (elements <= 0 || datatype == MPI_DATATYPE_NULL) return {};
    std::array<MPI_Aint, 4> extents{};
    auto& [lower, stride, first, size] = extents;
    PMPI_Type_get_extent(datatype, &lower, &stride);
    PMPI_Type_get_true_extent(datatype, &first, &size);
    const Interval one = Interval{0, size}.shift(start + first);
    return one.hull(one.shift((elements - 1) * stride));
  }
  void before(MpiCall& call) const {
    if (const Interval bytes = bytesOf(call); !bytes.empty()) call.buffers.push_back({bytes, kUse});
  }

  int address, count, type, nodes;
};
using Sends = Uses<XMP_RT_READ>;
using Receives = Uses<XMP_RT_WRITE>;

/// The communicator follows the root.
template <class Use>
struct AtRoot : Step {
  AtRoot(int rootAt, Use given) : root(rootAt), use(given) {}
  void before(MpiCall& call) const {
    if (isRoot(call.at<MPI_Comm>(root + 1), call.at<int>(root))) use.before(call);
  }
  int root;
  Use use;
};

struct Broadcasts : Step {
  static void before(MpiCall& call) {
    isRoot(call.at<MPI_Comm>(4), call.at<int>(3)) ? Sends(0, 1, 2).before(call)
                                                  : Receives(0, 1, 2).before(call);
  }
};

/// A step that is given the positions of one or two arguments.
struct At : Step {
  explicit At(int firstAt, int secondAt = 0) : first(firstAt), second(secondAt) {}
  int first, second;
};

// How long the buffers stay in use: until a request completes, or within a window's epoch or a file's split
// collective.

struct Until : At {
  using At::At;
  void after(MpiCall& call) const { call.keep(keyOf(*call.at<MPI_Request*>(first)), call.buffers); }
};

template <class Handle>
struct Within : At {
  using At::At;
  void after(MpiCall& call) const { call.keep(keyOf(call.at<Handle>(first)), call.buffers); }
};

template <class Handle>
struct Ends : At {
  using At::At;
  void after(MpiCall& call) const { call.end(keyOf(call.at<Handle>(first))); }
};

/// Transfers to some target may be under way until the window's last lock is released.
struct Locks : At {
  using At::At;
  void after(MpiCall& call) const {
    const void* key = keyOf(call.at<MPI_Win>(first));
    bool isLast = false;
    call.workers.forHostCode({}, [&] { isLast = (mpiState().locks[key] += second) == 0; });
    if (isLast) call.end(key);
  }
};

struct ForGood : Step {
  static void after(MpiCall& call) { call.keep(call.at<void*>(0), call.buffers); }
};

struct Persistent : At {
  using At::At;
  void after(MpiCall& call) const {
    call.workers.forHostCode(
        {}, [&] { mpiState().persistent[keyOf(*call.at<MPI_Request*>(first))] = call.buffers; });
  }
};

/// Its arguments are a count, unless there is just one request, and the requests.
struct OfRequests : At {
  using At::At;
  std::span<MPI_Request> requestsOf(const MpiCall& call) const {
    return {call.at<MPI_Request*>(second),
            static_cast<size_t>(first < 0 ? 1 : std::max(call.at<int>(first), 0))};
  }
  void before(MpiCall& call) const { call.requests.assign(requestsOf(call).begin(), requestsOf(call).end()); }
};

struct Starts : OfRequests {
  using OfRequests::OfRequests;
  void before(MpiCall& call) const {
    OfRequests::before(call);
    call.workers.forHostCode({}, [&] {
      for (MPI_Request request : call.requests)
        std::ranges::copy(mpiState().persistent[keyOf(request)], std::back_inserter(call.buffers));
    });
  }
  /// Open MPI may hand out another request.
  void after(MpiCall& call) const {
    call.workers.forHostCode({}, [&] {
      for (size_t each = 0; each < call.requests.size(); ++each) {
        const void* key = keyOf(requestsOf(call)[each]);
        UsedBuffers buffers = std::move(mpiState().persistent.extract(keyOf(call.requests[each])).mapped());
        call.keep(key, mpiState().persistent[key] = std::move(buffers));
      }
    });
  }
};

struct Completes : OfRequests {
  using OfRequests::OfRequests;
  void after(MpiCall& call) const {
    for (size_t each = 0; each < call.requests.size(); ++each) {
      MPI_Request now = requestsOf(call)[each];
      const void* key = keyOf(call.requests[each]);
      if (call.requests[each] == MPI_REQUEST_NULL) continue;
      int isDone = 0;
      PMPI_Request_get_status(now, &isDone, MPI_STATUS_IGNORE);
      if (isDone == 0) continue;
      call.workers.forHostCode({}, [&] {
        call.workers.memory.endUse(key);
        if (now == MPI_REQUEST_NULL) mpiState().persistent.erase(key);
      });
    }
  }
};

struct MakesWindow : Step {
  MakesWindow(int baseAt, int sizeAt, int windowAt) : base(baseAt), size(sizeAt), window(windowAt) {}
  Interval bytesOf(const MpiCall& call) const {
    return Interval{0, call.arguments[size]}.shift(call.arguments[base]);
  }
  void before(MpiCall& call) const { call.buffers.push_back({bytesOf(call), XMP_RT_WRITE}); }
  void after(MpiCall& call) const { call.share(*call.at<MPI_Win*>(window), bytesOf(call)); }
  int base, size, window;
};

struct Attaches : MakesWindow {
  Attaches() : MakesWindow(1, 2, 0) {}
  void after(MpiCall& call) const { call.share(call.at<MPI_Win>(window), bytesOf(call)); }
};

struct AllocatesWindow : Step {
  static void after(MpiCall& call) {
    call.share(*call.at<MPI_Win*>(5), addressesOf(*call.at<void**>(4), call.arguments[0]));
  }
};

struct FreesWindow : Step {
  static void before(MpiCall& call) {
    MPI_Win window = *call.at<MPI_Win*>(0);
    call.end(keyOf(window));
    call.workers.forHostCode({}, [&] { call.workers.memory.unshare(memoryKeyOf(window)); });
  }
};

/// Its threads and handlers are not the program's.
struct StartsLibrary : Step {};
struct Probe : Step {};
constinit std::atomic<bool> hasBeenProbed = false;

bool isOwnCode(const void* address) {
  static const auto kOwn = [] {
    dl_find_object found{};
    _dl_find_object(reinterpret_cast<void*>(&isMpiInterposed), &found);
    return Interval{addressesOf(found.dlfo_map_start, 0).begin, addressesOf(found.dlfo_map_end, 0).begin};
  }();
  return kOwn.contains(addressesOf(address, 0).begin);
}

using Routine = int (*)(long, long, long, long, long, long, long, long, long, long, long, long, long);

template <class... Steps>
int forward(Routine next, const void* caller, const MpiArguments& arguments, const Steps&... steps) {
  if constexpr ((std::is_same_v<Steps, Probe> || ...)) hasBeenProbed = true;
  if constexpr ((std::is_same_v<Steps, StartsLibrary> || ...)) {
    const InsideRuntime inside;
    return std::apply(next, arguments);
  }
  // MPI's routines may call each other, and a tool's call theirs.
  [[gnu::tls_model("initial-exec")]] static constinit thread_local bool isNested = false;
  if (!blocks::isActive() || isNested || thisThread.isInRuntime() || !Process::hasStarted() ||
      isOwnCode(caller))
    return std::apply(next, arguments);
  // A library may use MPI without starting it.
  if constexpr (!(std::is_same_v<Steps, Probe> || ...))
    lending::refuse(Process::get().settings, nullptr, "calls MPI");
  MpiCall call{Process::get().workers, arguments};
  std::list<Protection::InUse> inUse;
  (steps.before(call), ...);
  for (const auto& [bytes, use] : call.buffers) {
    if (!Process::isMainThread()) inUse.emplace_back(call.workers.memory.residency.protection, bytes);
    acquireForCall(call.workers, bytes, use);
  }
  isNested = true;
  const int status = std::apply(next, arguments);
  isNested = false;
  if (status == MPI_SUCCESS) (steps.after(call), ...);
  return status;
}

}  // namespace

bool isMpiInterposed() {
  int flag = 0;
  MPI_Initialized(&flag);
  return hasBeenProbed;
}

// MPI's own names have no version. The loader takes those of a library's first version for such, even if they
// are hidden.
#define XMP_MPI_AS(name, ...)                                                                              \
  extern "C" int interposed_##name(long a, long b, long c, long d, long e, long f, long g, long h, long i, \
                                   long j, long k, long l, long m) {                                       \
    return forward(XMP_NEXT_AS(Routine, name), __builtin_return_address(0),                                \
                   {a, b, c, d, e, f, g, h, i, j, k, l, m}, __VA_ARGS__);                                  \
  }                                                                                                        \
  __asm__(".symver interposed_" #name ", " #name "@XMPDEV");
#define XMP_MPI(name, ...) XMP_MPI_AS(MPI_##name, __VA_ARGS__) XMP_MPI_AS(PMPI_##name, __VA_ARGS__)
#include "abi/interposed/mpi_calls.def"

}  // namespace xmp::interposed
