#pragma once

#include <filesystem>

namespace xmp {

/// While it lives, StarPU finds a temporary folder which says that the buses have been measured.
///
/// Without it, StarPU would measure them as it starts. That takes seconds, uses other ranks' GPUs, and resets
/// every GPU, which destroys what the program has allocated there. Only StarPU's own placement of tasks and
/// data reads the figures, and the runtime does that placement itself, so the files hold none.
class BusFiles {
 public:
  /// The counts are of all the devices that StarPU will see, whether or not it is to use them.
  BusFiles(long cudaDevices, long openClDevices);
  ~BusFiles();
  BusFiles(BusFiles&&) = delete;

 private:
  std::filesystem::path folder_;
};

}  // namespace xmp
