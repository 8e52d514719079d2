#include "exec/history.h"

#include <fmt/format.h>
#include <sys/stat.h>
#include <unistd.h>

#include <fstream>
#include <iterator>
#include <sstream>

#include "base/cache.h"

namespace xmp {
namespace {

/// Commands share so many files, which bounds the cache.
constexpr size_t kFiles = 1024;
/// A verdict may come from a run that others disturbed.
constexpr int kRunsBetweenTrials = 16;

/// All that is likely to change what the devices are worth.
std::string describeCommand() {
  struct stat program{};
  stat("/proc/self/exe", &program);
  std::array<char, HOST_NAME_MAX + 1> host{};
  gethostname(host.data(), HOST_NAME_MAX);
  std::ostringstream text;
  text << host.data() << ' ' << program.st_ino << ' ' << program.st_mtim.tv_sec << ' '
       << program.st_mtim.tv_nsec;
  for (char** entry = environ; *entry != nullptr; ++entry)
    for (const char* prefix : {"XMP_DEVICES=", "CUDA_VISIBLE_DEVICES=", "OCL_", "POCL_"})
      if (std::string_view(*entry).starts_with(prefix)) text << ' ' << *entry;
  text << std::ifstream("/proc/self/cmdline").rdbuf();
  return text.str();
}

}  // namespace

History::History(const std::string& setting)
    : key_(std::hash<std::string>()(setting + describeCommand())),
      file_(cacheFolder() / "history" / std::to_string(key_ % kFiles)) {
  std::ifstream file(file_);
  size_t key = 0;
  isStored_ = file >> key >> runsLeft_ >> stored_.seconds && key == key_;
  stored_.loops.insert(std::istream_iterator<size_t>(file), {});
}

std::optional<DeviceTrial::Precedent> History::precedent() const {
  return isStored_ && runsLeft_ > 0 ? std::optional(stored_) : std::nullopt;
}

void History::noteFollowed() const { write(stored_, runsLeft_ - 1); }

void History::record(const std::optional<DeviceTrial::Precedent>& precedent) const {
  if (precedent) return write(*precedent, kRunsBetweenTrials);
  if (std::error_code ignored; isStored_) std::filesystem::remove(file_, ignored);
}

// A file that is torn or cut short only lacks loops, which are then tried on the devices.
void History::write(const DeviceTrial::Precedent& precedent, int runsLeft) const {
  std::error_code ignored;
  std::filesystem::create_directories(file_.parent_path(), ignored);
  std::ofstream(file_) << fmt::format("{} {} {} {}\n", key_, runsLeft, precedent.seconds,
                                      fmt::join(precedent.loops, " "));
}

}  // namespace xmp
