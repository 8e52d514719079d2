#include "base/threads.h"

#include <fmt/core.h>
#include <pthread.h>
#include <unistd.h>

#include <algorithm>
#include <filesystem>
#include <fstream>
#include <mutex>
#include <thread>

namespace xmp {
namespace {

/// The signals that a thread blocks, as Linux prints them.
std::string maskOf(pid_t thread) {
  std::ifstream status(fmt::format("/proc/self/task/{}/status", thread));
  std::string line;
  while (std::getline(status, line) && !line.starts_with("SigBlk:")) {
  }
  return line;
}

struct OwnThreads {
  std::mutex mutex;
  std::set<pid_t> started;
  std::string mask;  ///< The threads that those start later inherit it.
};

OwnThreads& ownThreads() {
  static auto& own = *new OwnThreads;  // Outlives the program's exit handlers.
  return own;
}

bool programHasThreads() {
  const std::scoped_lock lock(ownThreads().mutex);
  return std::ranges::any_of(allThreads(), [](pid_t thread) {
    return thread != getpid() && !ownThreads().started.contains(thread) &&
           maskOf(thread) != ownThreads().mask;
  });
}

void afterMainThread(void* /*value*/) {
  if (!programHasThreads()) std::exit(0);
  // Another thread may be waiting to join this one.
  const SignalsHeld held;
  std::thread([] {
    while (programHasThreads()) std::this_thread::sleep_for(std::chrono::milliseconds(10));
    std::exit(0);
  }).detach();
}

}  // namespace

std::set<pid_t> allThreads() {
  std::set<pid_t> threads;
  std::error_code ignored;
  for (const auto& entry : std::filesystem::directory_iterator("/proc/self/task", ignored))
    threads.insert(std::stoi(entry.path().filename()));
  return threads;
}

void claimThreads(const std::set<pid_t>& earlier) {
  const std::scoped_lock lock(ownThreads().mutex);
  for (const pid_t thread : allThreads())
    if (!earlier.contains(thread)) ownThreads().started.insert(thread);
  ownThreads().mask = maskOf(gettid());
}

Interval ownStack() {
  pthread_attr_t attributes;
  pthread_getattr_np(pthread_self(), &attributes);
  void* base = nullptr;
  size_t bytes = 0;
  pthread_attr_getstack(&attributes, &base, &bytes);
  pthread_attr_destroy(&attributes);
  return addressesOf(base, static_cast<Index>(bytes));
}

void exitAfterLastThread() {
  static pthread_key_t key;
  if (gettid() == getpid() && pthread_key_create(&key, afterMainThread) == 0) pthread_setspecific(key, &key);
}

}  // namespace xmp
