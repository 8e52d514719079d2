#pragma once

#include "layout/footprint.h"
#include "memory/lifetimes.h"
#include "memory/storage.h"

namespace xmp {

/// Knows, by address, which host memory has copies on the devices. Not thread-safe.
///
/// A storage that is not resident may outlive its object: only the bytes that a later loop uses are copied.
/// A resident one may not, so the compiler reports whatever could end an object's life.
class Residency {
 public:
  /// The part of one of a loop's arrays that devices need room for.
  struct Object {
    Interval span;
    const xmp_rt_label* label = nullptr;
    bool isWhole = false;
    bool mayHoldOthers =
        false;  ///< It is not known to be one object, so must not stay on devices or be pinned.
  };

  Residency(std::deque<Accelerator>& devices, TrafficByArray& traffic)
      : devices_(devices), traffic_(traffic) {}

  /// Gives each object a storage with a copy on these devices. False if there is no room.
  bool cover(std::span<const Object> objects, Memories devices);
  /// The storage that holds an address, or null.
  Storage* find(Index address) const;
  /// The first address from this one on that may be on a device.
  Index nextResident(Index address) const;
  /// Whether any data is on a device, or pinned until further notice.
  bool isDeviceResident() const;

  /// As Storage::isIn(), for a footprint that cover() has covered.
  bool isIn(Memories memory, const Footprint& footprint) const;
  /// Get a share's data to its memory. The host may use it once `transfers` are done.
  void bringHome(const Footprint& footprint, Events& transfers);
  void bringTo(size_t device, const Footprint& footprint, Events& transfers);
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

  /// Puts the newest values of a pattern in host memory, moving no other bytes.
  void beginRead(const Pattern& pattern, Events& transfers);
  /// Gives a pattern these values in every memory that holds it.
  void write(const Pattern& pattern, const char* packed);

  Lifetimes lifetimes;
  /// If set, hears of what the host acquires.
  std::function<void(Interval, xmp_rt_use)> observer;
  /// What the program uses on a device by itself. It stays there, whatever host code acquires.
  std::vector<Interval> lent;

 private:
  template <class Visit>
  void forEachIn(Interval bytes, Visit visit) const;
  void acquireAll(Interval bytes, xmp_rt_use use);
  bool coverOne(const Object& object, Memories devices);
  void evict(const std::function<bool(const Storage&)>& chosen);
  /// The storage that holds a pattern, if devices can pack it and that saves bytes.
  Storage* packerOf(const Pattern& pattern) const;

  std::deque<Accelerator>& devices_;
  TrafficByArray& traffic_;
  std::map<Index, std::unique_ptr<Storage>> storages_;  ///< Disjoint, by the end of their spans.
};

}  // namespace xmp
