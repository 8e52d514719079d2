#include "backend/remote/client.h"

#include <CL/cl_ext.h>
#include <dlfcn.h>

#include <algorithm>
#include <list>

#include "backend/remote/containment.h"
#include "base/cache.h"
#include "base/messages.h"

namespace xmp {
namespace {

/// As many as scripts/install-remote makes.
constexpr int kCopies = 12;

/// Gives an environment variable a value for as long as it lives.
class ScopedVariable {
 public:
  ScopedVariable(std::string name, const std::string& value) : name_(std::move(name)) {
    if (const char* old = std::getenv(name_.c_str())) old_ = old;
    setenv(name_.c_str(), value.c_str(), 1);
  }
  ~ScopedVariable() { old_ ? setenv(name_.c_str(), old_->c_str(), 1) : unsetenv(name_.c_str()); }
  ScopedVariable(const ScopedVariable&) = delete;
  ScopedVariable& operator=(const ScopedVariable&) = delete;

 private:
  std::string name_;
  std::optional<std::string> old_;
};

cl_platform_id loadPlatform() {
  static int copies = 0;
  const int copy = copies++;
  if (copy >= kCopies) fail(nullptr, "XMP_REMOTE_DEVICES: a rank can use at most {} daemons", kCopies);
  const std::filesystem::path path = cacheFolder() / fmt::format("remote/clients/{}/libpocl.so", copy);
  void* library = dlopen(path.c_str(), RTLD_NOW | RTLD_LOCAL);
  if (library == nullptr)
    fail(nullptr, "XMP_REMOTE_DEVICES needs PoCL's remote driver, which scripts/install-remote installs: {}",
         dlerror());
  const auto find = reinterpret_cast<void* (*)(const char*)>(dlsym(library, "clGetExtensionFunctionAddress"));
  cl_platform_id platform = nullptr;
  reinterpret_cast<clIcdGetPlatformIDsKHR_fn>(find("clIcdGetPlatformIDsKHR"))(1, &platform, nullptr);
  return platform;
}

}  // namespace

std::vector<cl_device_id> connectClient(const Daemon& daemon, const std::vector<int>& indices) {
  std::list<ScopedVariable> variables;
  std::string drivers;
  for (const int index : indices) {
    drivers += drivers.empty() ? "remote" : " remote";
    variables.emplace_back(fmt::format("POCL_REMOTE{}_PARAMETERS", variables.size()),
                           fmt::format("{}/{}", daemon.address(), index));
  }
  variables.emplace_back("POCL_DEVICES", drivers);
  cl_platform_id platform = loadPlatform();
  std::vector<cl_device_id> ids(indices.size());
  bool isPortTooHigh = false;
  daemon.awaitAnswer([&] {
    containClient();
    clGetDeviceIDs(platform, CL_DEVICE_TYPE_ALL, ids.size(), ids.data(), nullptr);
    isPortTooHigh = hasMetPeerPort();
  });
  if (isPortTooHigh) daemon.lose("must be named by its first port, which is one lower");
  daemon.requireOpen();
  if (ids.back() == nullptr) daemon.lose(fmt::format("has no device {}", std::ranges::max(indices)));
  return ids;
}

}  // namespace xmp
