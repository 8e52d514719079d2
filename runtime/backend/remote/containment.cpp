#include "backend/remote/containment.h"

#include <netinet/in.h>
#include <netinet/tcp.h>
#include <pthread.h>
#include <unistd.h>

#include <array>
#include <csignal>
#include <cstring>
#include <filesystem>
#include <fstream>
#include <thread>

#include "base/interval.h"
#include "base/messages.h"
#include "base/threads.h"

namespace xmp {
namespace {

constexpr const char* kThreadName = "pocl-client";
thread_local bool isGreeting = false;
thread_local bool isAnsweredAsPeer = false;

/// By `ReplyMsg_t` and `MessageType_PeerHandshakeReply` in PoCL's messages.h.
bool isReplyToPeer(const void* data, ssize_t bytes) {
  constexpr ssize_t kTypeOffset = 20;
  constexpr uint32_t kType = 5;
  return bytes > kTypeOffset + static_cast<ssize_t>(sizeof kType) &&
         std::memcmp(static_cast<const char*>(data) + kTypeOffset, &kType, sizeof kType) == 0;
}

bool isWakefulClient(const std::filesystem::path& thread) {
  std::string number;
  std::string name;
  char state = 0;
  return std::ifstream(thread / "stat") >> number >> name >> state &&
         name == fmt::format("({})", kThreadName) && state != 'S';
}

/// Returns once each of the clients' threads has been seen asleep, and so has done with what it was doing.
void outwaitClients() {
  const std::filesystem::path self = std::filesystem::read_symlink("/proc/thread-self").filename();
  for (const auto& thread : std::filesystem::directory_iterator("/proc/self/task"))
    while (thread.path().filename() != self && isWakefulClient(thread))
      std::this_thread::sleep_for(std::chrono::microseconds(50));
}

}  // namespace

void containClient() {
  isGreeting = true;
  pthread_setname_np(pthread_self(), kThreadName);
  // Its greeting to a daemon that has just died would end the program without a word.
  sigset_t signals;
  sigemptyset(&signals);
  sigaddset(&signals, SIGPIPE);
  pthread_sigmask(SIG_BLOCK, &signals, nullptr);
  // The client takes descriptor 0 for a pipe of its own: it would eat the program's input, and spin at the
  // end of that. So its threads get a table of descriptors to themselves, with such a pipe as 0.
  std::array<int, 2> ends{};
  if (close_range(STDERR_FILENO + 1, ~0U, CLOSE_RANGE_UNSHARE) != 0 || pipe(ends.data()) != 0 ||
      dup2(ends[0], STDIN_FILENO) < 0)
    fail(nullptr, "XMP_REMOTE_DEVICES needs Linux 5.9 or later: {}", std::strerror(errno));
}

bool hasMetPeerPort() { return isAnsweredAsPeer; }

}  // namespace xmp

// scripts/install-remote makes the client call these for connect(), read() and pthread_mutex_unlock().

/// The client would replace a broken connection, and wait for ever for what was lost with it. Held here, it
/// keeps its devices marked as unavailable, which the daemon's watcher sees.
extern "C" int xmp_rt_client_connect(int socket, const sockaddr* address, socklen_t bytes) {
  if (xmp::isGreeting) return connect(socket, address, bytes);
  while (true) pause();
}

/// A daemon holds back the data of an answer until its header is acknowledged, which TCP would delay by 40
/// ms.
extern "C" ssize_t xmp_rt_client_read(int socket, void* data, size_t bytes) {
  const int one = 1;
  const ssize_t count = read(socket, data, bytes);
  if (count > 0) setsockopt(socket, IPPROTO_TCP, TCP_QUICKACK, &one, sizeof one);
  if (xmp::isGreeting && xmp::isReplyToPeer(data, count)) xmp::isAnsweredAsPeer = true;
  return count;
}

/// A request that the client waits for lies on the caller's stack, with a mutex. The threads that send it and
/// read its answer may still write to it after the caller has woken, so the caller must not return at once.
extern "C" int xmp_rt_client_unlock(pthread_mutex_t* mutex) {
  const int status = pthread_mutex_unlock(mutex);
  thread_local const xmp::Interval kStack = xmp::ownStack();
  if (kStack.contains(reinterpret_cast<xmp::Index>(mutex))) xmp::outwaitClients();
  return status;
}
