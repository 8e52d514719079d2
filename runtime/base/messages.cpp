#include "base/messages.h"

#include <chrono>
#include <cstdio>
#include <future>
#include <set>
#include <thread>

namespace xmp {
namespace {

constinit FailureHandler failureHandler;

void printError(const xmp_rt_site* site, const std::string& message) {
  // The node that reports ends this one during the wait.
  if (!failureHandler.claim()) std::this_thread::sleep_for(std::chrono::seconds(10));
  fmt::print(stderr, "{}: error: {}\n", placeOf(site), asTheUserNames(message));
}

}  // namespace

std::string placeOf(const xmp_rt_site* site) {
  return site == nullptr ? "xmp" : fmt::format("{}:{}", site->file, site->line);
}

std::string asTheUserNames(std::string text) {
  for (size_t at = 0; (at = text.find("xmp__slots", at)) != std::string::npos;)
    text.erase(at, std::min(text.find('_', at + sizeof "xmp__"), text.size()) + 1 - at);
  for (size_t at = 0; (at = text.find("xmp__list", at)) != std::string::npos;)
    text.replace(at, text.find_first_not_of("0123456789_", at + sizeof "xmp__list") - at, kSlotListsName);
  return text;
}

void failWithStatus(const xmp_rt_site* site, const std::string& message, int status) {
  std::fflush(nullptr);
  printError(site, message);
  failureHandler.abort(status);
  std::_Exit(status);
}

void failUnawaited(const std::string& message, void (*beforeExit)()) {
  const std::future<int> flushed = std::async(std::launch::async, std::fflush, nullptr);
  flushed.wait_for(std::chrono::milliseconds(500));
  fmt::print(stderr, "{}: error: {}\n", placeOf(nullptr), message);
  beforeExit();
  std::_Exit(1);
}

void warn(const xmp_rt_site* site, const std::string& message) {
  static auto& printed = *new std::set<std::string>;  // Outlives the program's exit handlers.
  const std::string line = fmt::format("{}: warning: {}\n", placeOf(site), asTheUserNames(message));
  if (printed.insert(line).second) std::fputs(line.c_str(), stderr);
}

void inform(int rank, const std::string& line) { fmt::print(stderr, "xmp: rank {}: {}\n", rank, line); }

void setFailureHandler(FailureHandler handler) { failureHandler = handler; }

}  // namespace xmp
