#pragma once

#include "layout/footprint.h"
#include "memory/lifetimes.h"
#include "memory/storage.h"

namespace xmp {

/// Knows, by address, which host memory has copies on the devices. No method takes time for storages that it
/// is not asked about. Not thread-safe.
///
/// A storage that is not resident may outlive its object: only the bytes that a later loop uses are copied.
/// A resident one may not, so the compiler reports whatever could end an object's life.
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
  /// The first address from this one on that may be on a device.
  Index nextResident(Index address) const;
  /// Whether any data is on a device, or pinned until further notice.
  bool isDeviceResident() const { return !pool.active.empty(); }
  bool isLent(const Storage& storage) const;

  /// As Storage::isIn(), for a footprint that cover() has covered. For the host, nothing may be on its way.
  bool isIn(Memories memories, const Footprint& footprint) const;
  /// Add the copies that get a share's data to its memory. A device must have room for it.
  void bringHome(const Footprint& footprint);
  void bringTo(size_t device, const Footprint& footprint);
  void markWritten(Memories memory, const Footprint& footprint);

  /// Waits until the host may use the bytes in this way.
  void acquire(Interval bytes, xmp_rt_use use);
  /// For code that the compiler could not follow.
  void acquireUnreplicated(bool write);
  /// The object's life is over.
  void discard(Interval bytes);
  void trustHost(Interval bytes);
  /// As discard(), and frees the device copies.
  void release(Interval bytes);
  /// Brings everything home, even what is replicated or lent, and frees all device copies.
  void evictAll();
  /// Forgets all device copies, without a word to their devices.
  void abandonAll();

  /// The resident storage that holds all of a pattern, or null.
  Storage* residentAround(const Pattern& pattern) const;
  /// Adds the copies that put a pattern's newest values in host memory, and move no other bytes.
  void beginRead(const Pattern& pattern);
  /// The same, and waits for them.
  void read(const Pattern& pattern);
  /// Gives a pattern these values in every memory that holds it.
  void write(const Pattern& pattern, const char* packed);

  TaskGraph& graph;
  StoragePool pool;
  Lifetimes lifetimes;
  /// If set, hears of what the host acquires.
  std::function<void(Interval, xmp_rt_use)> observer;
  /// What the program uses on a device by itself. It stays there, whatever host code acquires.
  std::vector<Interval> lent;

 private:
  void acquireAll(Interval bytes, xmp_rt_use use);
  void coverOne(const Object& object);
  /// Destroys the storages that overlap some bytes, once their data is home.
  void remove(Interval bytes, bool sparesResident);

  TrafficByArray& traffic_;
  std::map<Index, std::unique_ptr<Storage>> storages_;  ///< Disjoint, by the end of their spans.
  size_t storagesAfterSweep_ = 0;
};

}  // namespace xmp
