#pragma once

#include "base/exit_gate.h"
#include "layout/footprint.h"
#include "memory/inspected.h"
#include "memory/lifetimes.h"
#include "memory/storage.h"

namespace xmp {

/// Knows, by address, which host memory has copies on the devices. No method takes time for storages that it
/// is not asked about. Its caller must hold the `gate`, except where a method says that it takes it.
///
/// A storage that is not resident may outlive its object: only the bytes that a later loop uses are copied.
/// A resident one may not, so the allocator or the compiler reports whatever could end an object's life.
class Residency {
 public:
  /// The part of one of a loop's arrays that devices may need.
  struct Object {
    Interval span;
    const xmp_rt_label* label = nullptr;
    bool isWhole = false;
    /// It is not known to be one object, so must not stay on devices or be pinned.
    bool mayHoldOthers = false;
  };

  Residency(TaskGraph& tasks, TrafficByArray& traffic) : graph(tasks), pool{tasks}, traffic_(traffic) {}

  /// Gives each object a storage. That takes no room on devices yet.
  void cover(std::vector<Object> objects);
  /// The storage that holds an address, or null.
  Storage* find(Index address) const;
  /// The size of all storages.
  Index coveredBytes() const { return coveredBytes_; }
  /// The first address from this one on that may be on a device.
  Index nextResident(Index address) const;
  /// Whether any data is on a device, or pinned until further notice, or may have left a page protected, or
  /// awaits a launch that is held back.
  bool isDeviceResident() const {
    return !held.empty() || !pool.active.empty() || (protection.isAnyLowered() && !pool.heaps.empty());
  }
  bool isLent(const Storage& storage) const;

  /// As Storage::isIn(), for a footprint that cover() has covered. For the host, nothing may be on its way.
  bool isIn(Memories memories, const Footprint& footprint) const;
  /// Add the copies that get a share's data to its memory. A device must have room for it.
  void bringHome(const Footprint& footprint);
  void bringTo(size_t device, const Footprint& footprint);
  void markWritten(Memories memory, const Footprint& footprint);

  /// Lets the CPU workers use a footprint, once it is home.
  void open(const Footprint& footprint);
  /// What a host task that uses a footprint must wait for.
  std::vector<TaskAccess> hostAccessesOf(const Footprint& footprint) const;

  /// Waits until the host may use the bytes in this way. It takes the gate, as do the next three.
  void acquire(Interval bytes, xmp_rt_use use);
  /// Before code that the compiler has not followed: protects what can be protected, and brings the rest
  /// home.
  void handOver(bool write, Interval within = kAnywhere);
  /// The object's life is over.
  void discard(Interval bytes);
  /// As discard(), and frees the device copies.
  void release(Interval bytes);
  /// As acquire(), for any thread that plans a part of the launch which holds the gate.
  void acquireForLaunch(Interval bytes, xmp_rt_use use);

  /// Protects what a launch has left on devices, as a second guard behind the compiler's acquires. It spares
  /// the CPU workers' pages, so that a steady step changes no protection.
  void protectAfterLaunch(const Footprint& all, const Footprint& onCpus);
  /// For such code, which is about to use these bytes, or has faulted at this address.
  void acquireUnseen(Interval bytes, xmp_rt_use use);
  void serveFault(Index address, xmp_rt_use use);
  /// From now on, something that does not fault may use these bytes at any time, until `user` is erased from
  /// `exposed`.
  void expose(const void* user, Interval bytes, xmp_rt_use use);
  /// A stream uses its memory in calls that the compiler takes to be harmless, so that comes home after each
  /// loop.
  void giveToStream(Interval bytes);
  void beginWatching();
  /// Those of some pages that may be protected, since nothing uses them that cannot fault.
  std::vector<Interval> withoutPagesInUse(Interval pages) const;

  /// Brings everything home, even what is lent, and frees all device copies.
  void evictAll();
  /// Forgets all device copies, without a word to their devices.
  void abandonAll();

  /// The resident storage that holds all of a pattern, or null.
  Storage* residentAround(const Pattern& pattern) const;
  /// Starts to pack a pattern's newest values, and moves no other bytes. False if it is best acquired and
  /// packed as plain memory.
  bool beginPacking(const Pattern& pattern, char* packed);
  /// Either way, and waits.
  void read(const Pattern& pattern, char* packed);
  /// Gives a pattern these values in every memory that holds it.
  void write(const Pattern& pattern, const char* packed);

  /// Before anything but a kernel reads some bytes during an indirect loop.
  void awaitGhosts(Interval bytes = kAnywhere) const {
    if (inspected != nullptr) inspected->await(bytes);
  }

  TaskGraph& graph;
  ExitGate gate;  ///< Held while data is on its way.
  StoragePool pool;
  Protection& protection = pool.protection;
  Lifetimes lifetimes;
  std::multimap<const void*, Interval> exposed;
  /// What the program uses on a device by itself. It stays there, whatever host code acquires.
  std::vector<Interval> lent;
  /// What the launches that are held back use, and what runs them all. That leaves it empty.
  Footprint held;
  std::function<void()> runHeld = [] {};
  InspectedLoop* inspected = nullptr;  ///< The indirect loop that is running, if one is.

 private:
  /// Opens the pages that were closed only to tell of a write to some bytes.
  void openWatched(Interval bytes);
  void acquireAll(Interval bytes, xmp_rt_use use);
  /// Adds the downloads for that, and notes its outcome.
  void claim(Interval bytes, xmp_rt_use use);
  /// The same for the rest of the pages that are about to be opened, if others could then use them.
  void claimBeside(Interval bytes, xmp_rt_use use);
  /// Lets the runtime use those of a pattern's bytes that the host holds.
  void openHeld(const Storage& storage, const Pattern& pattern, xmp_rt_use use);
  /// Lowers a storage's pages as far as its holders ask. Returns what it has not protected.
  std::vector<Interval> protect(const Storage& storage, const std::vector<Interval>& spared);
  /// The pages to open for a fault.
  Interval widenFault(Index address, Protection::Level level);
  bool hasOutlived(const Storage& storage, Interval object) const;
  void coverOne(const Object& object);
  /// Destroys the storages that overlap some bytes, once their data is home.
  void remove(Interval bytes, bool sparesResident);

  TrafficByArray& traffic_;
  std::map<Index, std::unique_ptr<Storage>> storages_;  ///< Disjoint, by the end of their spans.
  std::vector<Interval> streamed_;
  size_t storagesAfterSweep_ = 0;
  Index coveredBytes_ = 0;
};

}  // namespace xmp
