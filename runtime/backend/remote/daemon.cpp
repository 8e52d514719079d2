#include "backend/remote/daemon.h"

#include <netdb.h>
#include <netinet/tcp.h>
#include <poll.h>
#include <sys/socket.h>
#include <unistd.h>

#include <cstring>
#include <future>

#include "base/messages.h"
#include "comm/world.h"

namespace xmp {
namespace {

/// With the delays of fail(), this stays under ten seconds.
constexpr int kSecondsForHost = 5;
/// A daemon answers nobody while it clears up after a client, and each rank of the last job may have been
/// one.
constexpr int kSecondsForEachClient = 3;
constexpr int kChecksASecond = 4;
constexpr std::chrono::milliseconds kPause(1000 / kChecksASecond);

}  // namespace

Daemon::Daemon(RemoteDevice device) : device_(std::move(device)) {
  int line = -1;
  within(kSecondsForHost, "cannot be reached: no answer", [&] { line = connect(device_.port); });
  const int one = 1;
  const int probes = kSecondsForHost - 1;
  setsockopt(line, IPPROTO_TCP, TCP_KEEPIDLE, &one, sizeof one);
  setsockopt(line, IPPROTO_TCP, TCP_KEEPINTVL, &one, sizeof one);
  setsockopt(line, IPPROTO_TCP, TCP_KEEPCNT, &probes, sizeof probes);
  setsockopt(line, SOL_SOCKET, SO_KEEPALIVE, &one, sizeof one);
  line_ = line;
  probe();
  requireOpen();
}

/// Takes the host's first address, as PoCL does.
int Daemon::connect(int port) const {
  const std::string where = port == device_.port ? "" : fmt::format(" on its second port, {}", port);
  addrinfo wanted{};
  wanted.ai_flags = AI_ADDRCONFIG;
  wanted.ai_socktype = SOCK_STREAM;
  addrinfo* found = nullptr;
  if (const int error = getaddrinfo(device_.host.c_str(), std::to_string(port).c_str(), &wanted, &found))
    lose(fmt::format("cannot be reached: {}", gai_strerror(error)));
  const int line = socket(found->ai_family, SOCK_STREAM | SOCK_CLOEXEC, 0);
  if (TEMP_FAILURE_RETRY(::connect(line, found->ai_addr, found->ai_addrlen)) != 0)
    lose(fmt::format("cannot be reached{}: {}", where, std::strerror(errno)));
  freeaddrinfo(found);
  return line;
}

void Daemon::within(int seconds, const char* failure, const std::function<void()>& action) const {
  const std::future<void> done = std::async(std::launch::async, action);
  // Counting pauses leaves out any time for which this process was itself stopped.
  for (int pauses = 1; done.wait_for(kPause) != std::future_status::ready; ++pauses) {
    requireOpen();
    if (pauses == seconds * kChecksASecond) lose(fmt::format("{} for {} seconds", failure, seconds));
  }
}

void Daemon::awaitAnswer(const std::function<void()>& exchange) const {
  within(kSecondsForHost + (kSecondsForEachClient * world::size()), "has not answered", exchange);
}

void Daemon::requireOpen() const {
  pollfd line{line_, POLLRDHUP, 0};
  if (poll(&line, 1, 0) <= 0) return;
  lose((line.revents & POLLERR) != 0 ? "can no longer be reached" : "has closed its connection");
}

/// A daemon that runs closes a connection which its client has closed. That needs none of its protocol, and
/// holds through a tunnel, which TCP's own keep-alive does not.
void Daemon::probe() const {
  awaitAnswer([this] {
    for (const int port : {device_.port, device_.port + 1}) {
      const int line = connect(port);
      shutdown(line, SHUT_WR);
      char any = 0;
      if (TEMP_FAILURE_RETRY(read(line, &any, 1)) > 0)
        lose(fmt::format("is some other service than pocld on port {}", port));
      close(line);
      requireOpen();
    }
  });
}

void Daemon::watch(std::function<bool()> isConnected) const {
  std::thread([this, isConnected = std::move(isConnected)] {
    while (true) {
      requireOpen();
      if (!isConnected()) lose("has closed its connection");
      probe();
      pollfd line{line_, POLLRDHUP, 0};
      poll(&line, 1, 1000);
    }
  }).detach();
}

void Daemon::lose(const std::string& how) const {
  static std::mutex firstOnly;
  firstOnly.lock();
  failUnawaited(nullptr, fmt::format("XMP_REMOTE_DEVICES: the daemon at {} {}", device_.address(), how));
}

}  // namespace xmp
