#pragma once

#include "base/interval.h"

namespace xmp {

/// What a worker's chunks within one call have shown of its speed.
class Pace {
 public:
  struct Chunk {
    double work = 0;
    Index iterations = 0;
    double seconds = 0;
    double kernel = 0;  ///< The seconds without transfers and waiting.
  };

  /// `isUneven`: chunks of equal work may take very different times.
  Pace(double latency, bool isUneven) : startUp(latency), latency_(latency), isUneven_(isUneven) {}

  void addOfThread(const Chunk& chunk, Index grain);
  /// `fill` is the work that fills the device, and `common` is the part of the chunk's data that all
  /// iterations read. No speed counts as more than `most`.
  void addOfDevice(const Chunk& chunk, double fill, double common, double most);

  double speed = 0;        ///< Work in a second. 0 until it is measured.
  double peak = 0;         ///< After a device's first chunk: its speed without the uploads that do not recur.
  double kernelSpeed = 0;  ///< Of a device's latest chunk, without any upload.
  double headroom = 32;    ///< The most by which larger chunks may raise its speed.
  double startUp;          ///< The seconds that any chunk takes.
  double shortest = 0;     ///< The seconds, beyond those, of the smallest chunk that is of use.
  double largest = 0;      ///< The work of its largest chunk.
  bool hasRunGrain = false;
  bool isUploadBound = false;  ///< A device's latest chunk took longer to upload than to run.

 private:
  /// `forgets`: the earlier chunks no longer count.
  void add(const Chunk& chunk, bool forgets);

  double latency_;
  bool isUneven_;
  Chunk first_;
  double work_ = 0, seconds_ = 0;  ///< Of its chunks, the later ones counting more.
};

}  // namespace xmp
