#pragma once

#include <starpu.h>

#include <map>
#include <memory>
#include <vector>

#include "device/discovery.h"
#include "layout/interval.h"

namespace xmp {

/// The pieces that a task uses, and how.
using PieceModes = std::map<starpu_data_handle_t, int>;

/// A host address as a kernel on one device sees it.
struct DeviceAddress {
  uintptr_t buffer = 0;  ///< A CUDA pointer or a cl_mem.
  Index offset = 0;
};

/// A range of host memory with one contiguous twin on each device. It is cut into pieces wherever a
/// use begins or ends, and StarPU keeps each piece coherent. No method may overlap a running task.
class Storage {
 public:
  /// Uses must begin and end a multiple of `unit` from the start. Null if some device has no room.
  static std::unique_ptr<Storage> create(Interval span, Index unit, const std::vector<Device>& devices);
  /// Brings the data home first.
  ~Storage();
  Storage(const Storage&) = delete;
  Storage& operator=(const Storage&) = delete;

  Interval span() const { return span_; }
  Index unit() const { return unit_; }
  size_t pieceCount() const { return pieces_.size(); }
  /// Whether some device may hold a current copy of some piece.
  bool isResident() const { return resident_; }
  DeviceAddress on(size_t device, Index address) const;

  /// Cutting retires a piece's handle, so cut for every task of a launch before listing for any.
  void cut(Interval bytes);
  /// Adds the pieces of `bytes` to a task, which the caller must then submit.
  void list(Interval bytes, starpu_data_access_mode mode, PieceModes& task);
  /// Makes the host's copy current. STARPU_RW also voids the others; STARPU_W does so without fetching.
  void acquire(Interval bytes, starpu_data_access_mode mode);
  /// Notes that host code which the compiler could not follow is about to run.
  void expose();
  /// Takes the host's copy as the newest wherever such code can have changed it.
  void trustHost(Interval bytes);

 private:
  struct Piece {
    starpu_data_handle_t handle = nullptr;
    Index end = 0;
    bool onDevice = false;
    bool hostIsStale = false;
    bool exposed = false;  ///< Since a device last wrote it.
  };
  struct Buffer {
    unsigned node = 0;
    uintptr_t handle = 0;
  };

  Storage(Interval span, Index unit) : span_(span), unit_(unit) {}
  Index padding() const;
  void cutAt(Index address);
  Interval rounded(Interval bytes) const;
  auto piecesOf(Interval bytes);

  Interval span_;
  Index unit_;
  std::vector<Buffer> buffers_;
  starpu_data_handle_t root_ = nullptr;
  std::map<Index, Piece> pieces_;  ///< By first address.
  bool resident_ = false;
};

}  // namespace xmp
