#include "driver/jobs.h"

#include <fmt/core.h>
#include <llvm/ADT/SmallString.h>
#include <llvm/Support/FileSystem.h>
#include <llvm/Support/MemoryBuffer.h>
#include <llvm/Support/Path.h>
#include <llvm/Support/Program.h>
#include <llvm/Support/raw_ostream.h>

#include <cstring>

namespace xmp {

std::vector<size_t> failuresOf(const std::vector<Words>& commands, const Options& options) {
  std::vector<llvm::sys::ProcessInfo> started;
  std::vector<size_t> failures;
  size_t ended = 0;
  const auto awaitOldest = [&] {
    std::string death;
    if (llvm::sys::Wait(started[ended], std::nullopt, &death).ReturnCode != 0) failures.push_back(ended);
    if (!death.empty()) fmt::print(stderr, "xmpcc: error: {}: {}\n", commands[ended][0], death);
    ++ended;
  };
  for (const Words& command : commands) {
    constexpr size_t kMostAtOnce = 8;
    if (options.showCommands || options.dryRun) fmt::print(stderr, " {}\n", shellText(command));
    if (options.dryRun) continue;
    if (started.size() - ended == kMostAtOnce) awaitOldest();
    const auto program = llvm::sys::findProgramByName(command[0]);
    std::string error = program.getError().message();
    const std::vector<llvm::StringRef> words(command.begin(), command.end());
    if (program) started.push_back(llvm::sys::ExecuteNoWait(*program, words, std::nullopt, {}, 0, &error));
    if (!program || started.back().Pid == 0)
      throw DriverError(fmt::format("cannot run '{}': {}", command[0], error));
  }
  while (ended < started.size()) awaitOldest();
  return failures;
}

bool runQuietly(const Words& command, const std::string& output) {
  const auto program = llvm::sys::findProgramByName(command[0]);
  const std::vector<llvm::StringRef> words(command.begin(), command.end());
  return program && llvm::sys::ExecuteAndWait(*program, words, std::nullopt, {{"", output, ""}}) == 0;
}

std::string outputOf(const Words& command) {
  const ScratchFolder scratch;
  const std::string file = scratch.path() / "output";
  return runQuietly(command, file) ? readFile(file) : "";
}

std::string shellText(const Words& words) {
  std::string text;
  llvm::raw_string_ostream stream(text);
  for (const std::string& word : words)
    llvm::sys::printArg(
        stream << (&word == words.data() ? "" : " "), word,
        /*Quote=*/word.empty() || word.find_first_of("&'()*;<>?[]{|}#~\t\n") != std::string::npos);
  return text;
}

std::string readFile(const std::string& file) {
  const auto buffer = llvm::MemoryBuffer::getFileOrSTDIN(file);
  if (!buffer) throw DriverError(fmt::format("cannot read '{}': {}", file, buffer.getError().message()));
  return (*buffer)->getBuffer().str();
}

void writeFile(const std::string& file, const std::string& text) {
  std::error_code error;
  llvm::raw_fd_ostream stream(file, error);
  if (!error) {
    (stream << text).flush();
    error = stream.error();
    stream.clear_error();
  }
  if (error) throw DriverError(fmt::format("cannot write '{}': {}", file, error.message()));
}

ScratchFolder::ScratchFolder() {
  llvm::SmallString<128> folder;
  llvm::sys::path::system_temp_directory(/*erasedOnReboot=*/true, folder);
  // LLVM's own function would take each '%' in the folder's name for a digit to choose.
  std::string made = std::string(folder) + "/xmpcc-XXXXXX";
  if (mkdtemp(made.data()) == nullptr)
    throw DriverError(fmt::format("cannot make a temporary folder: {}", std::strerror(errno)));
  path_ = std::filesystem::absolute(made);
}

ScratchFolder::~ScratchFolder() {
  std::error_code ignored;
  std::filesystem::remove_all(path_, ignored);
}

}  // namespace xmp
