#pragma once

#include <map>

#include "backend/driver.h"

namespace xmp {

/// Gives a driver the commands of tasks. Small transfers pass through page-locked
/// buffers, so that starting them never waits. Only for the device's own thread.
class Commands {
 public:
  /// A task from its submission until it has ended.
  struct Job {
    Task task;
    Event event;
    long serial = 0;               ///< Among all of its device's.
    std::vector<char> pageable{};  ///< An upload's snapshot, or what stands in for `staging`.
    std::span<char> staging{};
    double start = 0;
  };

  /// `numbers` gives each device's among those of its kind.
  Commands(Driver& driver, std::vector<int> numbers) : driver_(driver), numbers_(std::move(numbers)) {}

  /// Returns why it failed, or nothing.
  std::string start(Job& job);
  /// Once they have ended.
  void finish(Job& job);

 private:
  std::string start(Job& job, KernelCall& call);
  std::string start(Job& job, const Upload& upload);
  std::string start(Job& job, const Download& download);
  std::string start(Job& job, const PeerCopy& copy);
  std::string start(Job& job, const BlockCopies& blocks);
  std::string start(Job& job, const RecordCopy& copy);
  std::string start(Job& job, const Free& free);
  std::string start(Job& job, const Pinning& pinning);
  char* stage(Job& job, Index bytes);

  Driver& driver_;
  std::vector<int> numbers_;
  std::map<size_t, std::vector<char*>> spareStaging_;  ///< By size.
};

}  // namespace xmp
