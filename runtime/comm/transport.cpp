#include "comm/transport.h"

#include <utility>

namespace xmp {
namespace {

/// The channels' tags follow.
constexpr int kPostTag = 0;

}  // namespace

void Transport::start(int rank, Done done, const std::function<int(MPI_Request*)>& begin) {
  MPI_Request request = MPI_REQUEST_NULL;
  if (begin(&request) != MPI_SUCCESS) return listener_.onFailure(rank);
  requests_.push_back(request);
  purposes_.emplace_back(rank, std::move(done));
}

void Transport::post(int rank, std::string message) {
  const auto kept = std::make_shared<std::string>(std::move(message));
  send(rank, -1, *kept, [kept] {});
}

void Transport::send(int rank, int channel, std::span<const char> bytes, Done done) {
  start(rank, std::move(done), [&](MPI_Request* request) {
    return MPI_Isend(bytes.data(), static_cast<int>(bytes.size()), MPI_BYTE, rank, kPostTag + 1 + channel,
                     ranks_, request);
  });
}

void Transport::receive(int rank, int channel, std::span<char> bytes, Done done) {
  start(
      rank,
      [this, rank, done = std::move(done)] {
        listener_.onBytes(rank);
        done();
      },
      [&](MPI_Request* request) {
        return MPI_Irecv(bytes.data(), static_cast<int>(bytes.size()), MPI_BYTE, rank, kPostTag + 1 + channel,
                         ranks_, request);
      });
}

void Transport::takeIn(int rank, MPI_Message message, int bytes) {
  std::deque<Incoming>& queue = incoming_[rank];
  Incoming& incoming = queue.emplace_back(Incoming{std::string(bytes, '\0')});
  const auto deliver = [this, rank, &queue, &incoming] {
    for (incoming.isWhole = true; !queue.empty() && queue.front().isWhole; queue.pop_front())
      listener_.onMessage(rank, queue.front().bytes);
  };
  start(rank, deliver, [&](MPI_Request* request) {
    return MPI_Imrecv(incoming.bytes.data(), bytes, MPI_BYTE, &message, request);
  });
}

void Transport::poll() {
  // A probe may look at what has arrived before it asks the network for more.
  for (int misses = 0; misses < 2;) {
    int hasCome = 0;
    MPI_Message message = MPI_MESSAGE_NULL;
    MPI_Status status;
    MPI_Improbe(MPI_ANY_SOURCE, kPostTag, ranks_, &hasCome, &message, &status);
    misses += hasCome == 0 ? 1 : 0;
    if (hasCome == 0) continue;
    int bytes = 0;
    MPI_Get_count(&status, MPI_BYTE, &bytes);
    takeIn(status.MPI_SOURCE, message, bytes);
  }
  std::vector<std::pair<int, Done>> ended;
  std::vector<int> places(requests_.size());
  std::vector<MPI_Status> statuses(requests_.size());
  int count = 0;
  const int error = requests_.empty() ? MPI_SUCCESS
                                      : MPI_Testsome(static_cast<int>(requests_.size()), requests_.data(),
                                                     &count, places.data(), statuses.data());
  for (int each = 0; each < count; ++each) {
    std::pair<int, Done>& purpose = purposes_[places[each]];
    if (error != MPI_SUCCESS && statuses[each].MPI_ERROR != MPI_SUCCESS)
      purpose.second = std::bind_front(listener_.onFailure, purpose.first);
    requests_[places[each]] = MPI_REQUEST_NULL;
    ended.push_back(std::exchange(purpose, {}));
  }
  std::erase(requests_, MPI_REQUEST_NULL);
  std::erase_if(purposes_, [](const auto& each) { return !each.second; });
  for (const auto& [rank, done] : ended) done();
}

}  // namespace xmp
