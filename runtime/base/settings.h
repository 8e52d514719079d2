// The XMP_ environment variables, parsed and checked.
#pragma once

#include <map>
#include <optional>
#include <stdexcept>
#include <string>
#include <vector>

namespace xmp {

enum class DeviceKind { Cuda, OpenCl, Remote };
const char* nameOf(DeviceKind kind);

struct DeviceId {
  DeviceKind kind = DeviceKind::Cuda;
  int index = 0;
  bool operator==(const DeviceId&) const = default;
};

/// XMP_DEVICES: automatic, every device of `kind`, the `listed` ones, or, with none of these, no device.
struct DeviceChoice {
  bool automatic = true;
  std::optional<DeviceKind> kind;
  std::vector<DeviceId> listed;
};

/// XMP_REMOTE_DEVICES: the job's other ranks lend their workers, or those that the program starts on `hosts`.
struct RemoteChoice {
  bool ranks = false;
  std::vector<std::string> hosts{};

  bool isGiven() const { return ranks || !hosts.empty(); }
};

enum class Stealing { Automatic, ThroughHost, Halves };

struct Settings {
  DeviceChoice devices;
  RemoteChoice remote;
  double remoteTimeout = 6;
  std::optional<int> cpuWorkers;
  std::optional<double> deviceRatio;
  Stealing stealing = Stealing::Automatic;
  std::optional<long> queueMegabytes;
  long stackKilobytes = 1024;
  std::optional<long> cacheKilobytes;
  bool fallbackIsError = false;
  bool isReproducible = false;
  bool keepsHistory = true;
  bool pinsThreads = true;
  bool protectsPages = true;
  bool verbose = false;
  bool reportTable = false;
  std::string reportPath;
  std::string tracePath;
  std::map<int, int> nodeSizes;  ///< Of `*` extents, by dimension in Fortran order.
  std::vector<std::string> unknownNames;
};

struct BadSetting : std::runtime_error {
  using std::runtime_error::runtime_error;
};

/// Reads the XMP_ variables of an environment. Throws BadSetting, which names the variable.
Settings parseSettings(const std::map<std::string, std::string>& environment);
/// Those of this process. Ends the job if one is at fault.
Settings readSettings();

}  // namespace xmp
