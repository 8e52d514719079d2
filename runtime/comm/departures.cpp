#include "comm/departures.h"

#include <array>
#include <cmath>
#include <cstdio>
#include <map>
#include <sstream>

#include "base/clock.h"
#include "base/messages.h"
#include "comm/node_set.h"
#include "comm/world.h"

namespace xmp::departures {
namespace {

struct Reminder {
  std::string text;  ///< The count, the line and the file.
  MPI_Request request = MPI_REQUEST_NULL;

  bool isTaken() {
    int done = 0;
    MPI_Test(&request, &done, MPI_STATUS_IGNORE);
    return done != 0;
  }
};

struct Contacts {
  std::function<const xmp_rt_site*()> whileWaiting;
  std::vector<long> counts = std::vector<long>(world::size());
  std::map<int, Reminder> reminders{};  ///< By peer. Only one that has exited takes any.
  unsigned tests = 0;
  bool isExiting = false;
  MPI_Comm collectives = MPI_COMM_NULL;  ///< Its tags tell a sender's line, and whether it is exiting.
  MPI_Comm data = MPI_COMM_NULL;         ///< So do these.
};
Contacts* contacts = nullptr;

void remind(int peer, const xmp_rt_site* site) {
  Reminder& reminder = contacts->reminders[peer];
  if (!reminder.isTaken()) return;
  reminder.text = fmt::format("{} {}", contacts->counts[peer],
                              site != nullptr ? fmt::format("{} {}", site->line, site->file) : "");
  MPI_Issend(reminder.text.data(), static_cast<int>(reminder.text.size()), MPI_CHAR, peer, kReminderTag,
             world::exitCommunicator(), &reminder.request);
}

void takeReminder(bool judges) {
  int hasCome = 0;
  MPI_Status status;
  MPI_Iprobe(MPI_ANY_SOURCE, kReminderTag, world::exitCommunicator(), &hasCome, &status);
  if (hasCome == 0) return;
  std::istringstream text(world::receiveAtExit(status.MPI_SOURCE, kReminderTag));
  long awaited = 0;
  int line = 0;
  std::string file;
  std::getline(text >> awaited >> line >> std::ws, file);
  const xmp_rt_site site{file.c_str(), line};
  if (judges && awaited > contacts->counts[status.MPI_SOURCE])
    fail(file.empty() ? nullptr : &site,
         fmt::format("rank {} waits here for rank {}, which has exited", status.MPI_SOURCE, world::rank()));
}

}  // namespace

bool test(std::span<MPI_Request> requests, std::span<const int> peers, double& since, MPI_Status* statuses) {
  constexpr unsigned kTestsPerLook = 64;
  constexpr double kPatience = 2;
  int done = 0;
  MPI_Testall(static_cast<int>(requests.size()), requests.data(), &done, statuses);
  if (done != 0 || ++contacts->tests % kTestsPerLook != 0) return done != 0;
  const xmp_rt_site* site = contacts->whileWaiting();
  if (since == 0) since = now();
  if (now() < since + kPatience) return false;
  for (const int peer : peers) remind(peer, site);
  since = now();
  return false;
}

void start(std::function<const xmp_rt_site*()> whileWaiting) {
  contacts = new Contacts{std::move(whileWaiting)};
  MPI_Comm_dup(world::communicator(), &contacts->collectives);
  MPI_Comm_set_errhandler(contacts->collectives, MPI_ERRORS_RETURN);
  MPI_Comm_dup(NodeSet::everyone().communicator(), &contacts->data);
}

MPI_Comm dataCommunicator() { return contacts->data; }

Place here() {
  constexpr int kLines = 16384;  // MPI promises tags up to 32767.
  const xmp_rt_site* site = contacts->whileWaiting();
  return {site, (site != nullptr ? site->line % kLines * 2 : 0) + (contacts->isExiting ? 1 : 0)};
}

void requireMatch(Place own, int peer, int theirs) {
  if (theirs % 2 == own.tag % 2 || theirs / 2 == own.tag / 2) return;
  if (own.tag % 2 != 0)
    fail(own.site, "rank {} runs this as it exits, while rank {} goes on", world::rank(), peer);
  fail(own.site, "rank {} waits here for rank {}, which is exiting", world::rank(), peer);
}

void beginExit() { contacts->isExiting = true; }

void exchange(int to, std::span<const char> sent, int from, std::span<char> received) {
  const Place place = here();
  const xmp_rt_site* site = place.site;
  std::array<MPI_Request, 2> requests{};
  std::array<int, 2> peers{};
  size_t posted = 0;
  const auto post = [&](int peer, auto bytes, int wanted, auto begin) {
    if (peer < 0) return;
    count(peers[posted] = peer);
    if (begin(bytes.data(), static_cast<int>(bytes.size()), MPI_BYTE, peer, wanted, contacts->collectives,
              &requests[posted++]) != MPI_SUCCESS)
      fail(site, "rank {} cannot reach rank {}", world::rank(), peer);
  };
  post(from, received, MPI_ANY_TAG, MPI_Irecv);
  post(to, sent, place.tag, MPI_Isend);
  std::array<MPI_Status, 2> statuses{};
  for (double since = 0;
       !test(std::span(requests).first(posted), std::span(peers).first(posted), since, statuses.data());) {
  }
  if (from >= 0) requireMatch(place, from, statuses[0].MPI_TAG);
  for (size_t each = 0; each < posted; ++each)
    if (statuses[each].MPI_ERROR != MPI_SUCCESS)
      fail(site,
           "rank {}'s exchange with rank {} failed; they may be in different directives, "
           "or give different sizes",
           world::rank(), peers[each]);
}

void count(int peer) { ++contacts->counts[peer]; }

void wait(std::span<MPI_Request> requests, std::span<const int> peers) {
  for (double since = 0; !test(requests, peers, since);) {
  }
}

void leave(bool judges, const std::function<void()>& whenLate) {
  constexpr double kPatience = 3;
  std::fflush(nullptr);
  double deadline = now() + kPatience;
  const auto idleUntil = [&](const std::function<bool()>& holds) {
    while (!holds()) {
      takeReminder(judges);
      if (now() > deadline) {
        deadline = HUGE_VAL;
        whenLate();
      }
      std::this_thread::sleep_for(std::chrono::microseconds(200));
    }
  };
  for (auto& [peer, reminder] : contacts->reminders)
    idleUntil(std::bind_front(&Reminder::isTaken, &reminder));
  MPI_Request barrier = MPI_REQUEST_NULL;
  MPI_Ibarrier(world::exitCommunicator(), &barrier);
  idleUntil([&] {
    int done = 0;
    MPI_Test(&barrier, &done, MPI_STATUS_IGNORE);
    return done != 0;
  });
}

}  // namespace xmp::departures
