#pragma once

#include "memory/records/copies.h"
#include "plan/division.h"
#include "plan/streaming.h"

namespace xmp {

/// Turns the shares of one launch into tasks: the copies that each lacks, its kernels, the CPU workers' part,
/// and the fold of the results. Every schedule goes through it. Not thread-safe.
class LaunchPlanner {
 public:
  /// What carries a launch out.
  class Client {
   public:
    virtual ~Client() = default;
    /// Runs those iterations of the CPU workers' tiles, by worker, that are among `iterations`.
    virtual void compute(std::span<const Tile> tiles, Interval iterations) = 0;
    /// Sees each kernel's task before it is added.
    virtual void amend(Task& kernel, const Share& share) = 0;
  };
  enum class Holding {
    Share,       ///< Only what it is to run, or windows of that.
    Chunks,      ///< The same, of iterations that it may or may not get.
    Everything,  ///< All at once.
  };

  /// The arguments must outlive it, and the request's objects must be covered.
  LaunchPlanner(Residency& residency, const FootprintAnalysis& footprints, const xmp_rt_site& site,
                const xmp_rt_launch& request, Client& client, bool isReproducible = false);

  /// Makes room on a device for any part of `reach`. `residentGroups` fill it. False if there is no room.
  bool place(size_t device, const Share& reach, Holding holding, Index residentGroups);
  bool usesWindows() const;

  /// Plans fixed shares, and runs that of the CPU workers. The devices' may still be under way when it
  /// returns.
  void add(const Division& division);
  /// Plans one chunk of a device, without waiting for anything.
  void addChunk(size_t device, const Share& chunk);
  /// The same for a CPU worker, which must then have the machine run the task, and in it open the footprint.
  /// `accesses` is room for the task's.
  HostTask planChunk(const Share& chunk, std::vector<TaskAccess>& accesses);
  /// A kernel for a share whose data is on its way to the device. The caller adds it.
  Task kernelFor(size_t device, const Share& share);

  /// The end of each device's last kernel.
  Events lastKernels() const;
  /// Waits for the devices' partial results, and adds them to the reduction variables.
  void fold();

 private:
  struct Placement {
    Index residentGroups = 0;
    DeviceHeap::Scratch results{};
    std::vector<StreamedWindow> windows{};
    Event lastKernel{};
  };

  /// A device's share in the order that hides its copies: the iterations that need none, and then the edges.
  std::vector<Share> piecesOf(size_t device, const Share& share) const;
  /// Adds the copies that get a share's data to its memory. Of what an indirect loop only reads, those are of
  /// the listed records.
  void fetch(Memories memory, const Share& share, RecordCopies& copies);
  void addKernel(size_t device, const Share& share);
  void computeOnCpus(const Division& division, Interval iterations);

  Residency& residency_;
  const FootprintAnalysis& footprints_;
  const xmp_rt_site& site_;
  const xmp_rt_launch& request_;
  Client& client_;
  CpuTerms terms_;
  std::map<size_t, Placement> placements_;              ///< By device.
  std::vector<std::vector<std::max_align_t>> records_;  ///< Of each kernel's results.
};

}  // namespace xmp
