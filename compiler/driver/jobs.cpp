#include "driver/jobs.h"

#include <fmt/core.h>
#include <llvm/ADT/SmallString.h>
#include <llvm/Support/FileSystem.h>
#include <llvm/Support/Program.h>
#include <llvm/Support/raw_ostream.h>

namespace xmp {

bool runAll(const std::vector<Words>& commands, bool show) {
  std::vector<llvm::sys::ProcessInfo> running;
  for (const Words& command : commands) {
    if (show) {
      for (const std::string& word : command) llvm::sys::printArg(llvm::errs() << ' ', word, /*Quote=*/false);
      llvm::errs() << '\n';
    }
    std::string error;
    bool failed = false;
    const std::vector<llvm::StringRef> words(command.begin(), command.end());
    running.push_back(llvm::sys::ExecuteNoWait(command[0], words, std::nullopt, {}, 0, &error, &failed));
    if (failed || running.back().Pid == 0)
      throw DriverError(fmt::format("cannot run '{}': {}", command[0], error));
  }
  bool succeeded = true;
  for (const llvm::sys::ProcessInfo& process : running)
    succeeded &= llvm::sys::Wait(process, std::nullopt).ReturnCode == 0;
  return succeeded;
}

ScratchFolder::ScratchFolder() {
  llvm::SmallString<128> made;
  if (const std::error_code error = llvm::sys::fs::createUniqueDirectory("xmpcc", made))
    throw DriverError("cannot make a temporary folder: " + error.message());
  path_ = made.c_str();
}

ScratchFolder::~ScratchFolder() {
  std::error_code ignored;
  std::filesystem::remove_all(path_, ignored);
}

}  // namespace xmp
