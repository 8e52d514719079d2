#include "driver/internal_errors.h"

#include <fmt/core.h>
#include <llvm/Support/SaveAndRestore.h>
#include <llvm/Support/Signals.h>
#include <unistd.h>

#include <mutex>

#include "driver/options.h"

namespace xmp {
namespace {

std::string_view crashMessage = "xmpcc: internal error: it crashed\n";

/// Runs on a stack of its own, so it also serves when the stack has overflowed.
void reportCrash(void* /*cookie*/) {
  [[maybe_unused]] const ssize_t written = write(STDERR_FILENO, crashMessage.data(), crashMessage.size());
  _exit(1);
}

}  // namespace

void reportingInternalErrors(const std::string& file, const std::function<void()>& work) {
  static std::once_flag installed;
  std::call_once(installed, [] { llvm::sys::AddSignalHandler(reportCrash, nullptr); });
  const std::string message = fmt::format("xmpcc: internal error: {}: it crashed on this file\n", file);
  const llvm::SaveAndRestore<std::string_view> current(crashMessage, message);
  try {
    work();
  } catch (const DriverError&) {
    throw;
  } catch (const std::exception& bug) {
    throw std::logic_error(fmt::format("{}: {}", file, bug.what()));
  }
}

}  // namespace xmp
