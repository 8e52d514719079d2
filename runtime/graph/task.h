// The nodes of the task graph: what devices are told to do, and what the host does among them.
#pragma once

#include <atomic>
#include <cfenv>
#include <cstdint>
#include <functional>
#include <optional>
#include <string>
#include <tuple>
#include <variant>

#include "abi.h"
#include "balance/thread_grid.h"
#include "layout/strided.h"

namespace xmp {

/// A place in one device's memory.
struct DeviceAddress {
  uintptr_t buffer = 0;  ///< A CUDA pointer or a cl_mem.
  Index offset = 0;

  DeviceAddress operator+(Index bytes) const { return {buffer, offset + bytes}; }
  /// Only where a buffer is a pointer.
  Index flat() const { return static_cast<Index>(buffer) + offset; }
};

/// A device's tasks start and end in order within each of its streams. Those of different streams may
/// overlap.
enum class Stream { Kernels, Uploads, Downloads, Housekeeping };
inline constexpr int kStreams = 4;

/// The end of a device's task. Each stream numbers its tasks from 1.
struct Event {
  int device = 0;
  Stream stream = Stream::Kernels;
  long number = 0;

  size_t streamIndex() const { return (device * kStreams) + static_cast<int>(stream); }
  bool operator==(const Event&) const = default;
};
using Events = std::vector<Event>;

/// Bytes that a task uses: addresses of the host, or offsets in a buffer of a device.
struct TaskAccess {
  Interval bytes;
  bool writes = false;
  int device = -1;
  uintptr_t buffer = 0;

  static TaskAccess on(size_t device, DeviceAddress first, Index bytes, bool writes) {
    return {Interval{0, bytes}.shift(first.offset), writes, static_cast<int>(device), first.buffer};
  }
};

/// Where one reduction lies in a record of results.
struct ResultField {
  Index offset = 0, count = 0;
  xmp_rt_type type{};
  xmp_rt_operator op{};
};

/// What a lender's CPU workers need to divide a kernel's iterations, and to round as the program's own do.
struct CpuTerms {
  enum Division : Index { Even, Adaptive, Dynamic };
  Division division = Even;
  Index step = 1, chunk = 1;
  femode_t modes{};

  /// For remote/wire.h, where `modes` leaves padding.
  auto members() { return std::tie(division, step, chunk, modes); }
  auto members() const { return std::tie(division, step, chunk, modes); }
};

/// One run of a kernel on one device. It owns its arguments.
struct KernelCall {
  const xmp_rt_site* site = nullptr;
  const xmp_rt_kernel* kernel = nullptr;
  std::vector<std::string> values{};
  std::vector<DeviceAddress> pointers{};  ///< The arrays, then the partial results.
  Interval indices{};
  ThreadGrid grid{};
  Interval results{};                 ///< The host memory that gets the combined results, if it reduces.
  Index earlier = 0;                  ///< The groups whose partial results a run of no iterations gathers.
  DeviceAddress domains{}, pool{};    ///< For a kernel that steals.
  void* mappedPool = nullptr;         ///< In place of `pool`.
  std::vector<ResultField> fields{};  ///< For a remote device, as is the next.
  CpuTerms terms{};
};

/// A sum of the seconds that downloads take.
using Meter = std::atomic<double>;

struct Upload {
  Interval from;
  DeviceAddress to;
  bool isSnapshot = false;  ///< The bytes are taken as the task is submitted, so nobody need wait for it.
  bool isClosed = false;    ///< The host's pages may be protected, and must stay so.
};
struct Download {
  DeviceAddress from;
  Interval to;
  Meter* meter = nullptr;
  bool isClosed = false;  ///< As for an Upload.
};
/// From another device, past the host.
struct PeerCopy {
  size_t peer = 0;
  DeviceAddress from, to;
  Index bytes = 0;
};
/// Within a device. The sides are those of a PackedBlock, and each counts from its buffer's start.
struct BlockCopy {
  uintptr_t from = 0, to = 0;
  Strided source, target;
};
using BlockCopies = std::vector<BlockCopy>;
/// How values are combined with those that are there. An identity leaves the bytes alone.
struct Folding {
  xmp_rt_type type{};
  xmp_rt_operator op{};
};
/// Within a device: between some of an array's records, and the same in a row.
struct RecordCopy {
  DeviceAddress records;  ///< Where the first of all would lie.
  DeviceAddress packed;
  DeviceAddress list;  ///< Of distinct `int`s, which number the records. With no buffer, they count from 0.
  Index count = 0, recordBytes = 0;
  Interval reach;  ///< Covers the records' bytes, counted from `records`.
  bool packs = false;
  std::optional<Folding> folding{};  ///< Only if it unpacks, and of a type from XMP_RT_I8 to XMP_RT_F64.
};
struct Free {
  uintptr_t buffer = 0;
  Index bytes = 0;
};
struct Pinning {
  Interval bytes;
  bool isUndone = false;
};

/// What a kernel took, and the uploads that it had to wait for.
struct Timing {
  double start = 0, end = 0;
  double uploadSeconds = 0;
  Index uploadBytes = 0;
};

struct Task {
  size_t device = 0;
  Stream stream = Stream::Kernels;
  std::variant<KernelCall, Upload, Download, PeerCopy, BlockCopies, RecordCopy, Free, Pinning> command;
  const char* name = "";  ///< Of the array that it copies, for the trace.
  std::vector<TaskAccess> accesses{};
  Events after{};  ///< What must end before it starts: at most one event of each stream.
  /// Of a kernel. It is called on the device's thread, before the task counts as ended, and must not wait.
  std::function<void(const Timing&)> done{};
};

inline Index bytesMovedBy(const Task& task) {
  if (const auto* upload = std::get_if<Upload>(&task.command)) return upload->from.size();
  if (const auto* download = std::get_if<Download>(&task.command)) return download->to.size();
  const auto* copy = std::get_if<PeerCopy>(&task.command);
  return copy != nullptr ? copy->bytes : 0;
}

/// Work of the thread that plans it. It ends before any task that depends on it is planned, so it has no
/// event.
struct HostTask {
  enum class Kind {
    Share,    ///< The CPU workers' iterations.
    Acquire,  ///< Host code is about to use some bytes.
    Fold,     ///< Combines the devices' partial results.
    Send,
    Receive,
    Wait,  ///< For some events, whatever they use.
  };
  Kind kind = Kind::Wait;
  std::span<const TaskAccess> accesses{};
  const xmp_rt_site* sharedLoop = nullptr;  ///< Of a share, if devices have the loop's others.
  Events after{};
};

}  // namespace xmp
