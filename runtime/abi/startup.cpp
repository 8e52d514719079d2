// When the runtime starts: before main, or, in an MPI program, at xmp_init.
#include <cstdlib>
#include <utility>

#include "abi/linked.h"
#include "abi/process.h"
#include "base/loader.h"
#include "base/messages.h"
#include "xmp.h"

using namespace xmp;

namespace {

std::vector<void (*)()>& postponed() {
  static std::vector<void (*)()> declarations;
  return declarations;
}

void declare(void (*declarations)()) {
  declarations();
  Process::get().workers.leaveGpusAtExit();
}

}  // namespace

int xmp_rt_at_start(void (*declarations)()) {
  // The runtime points into each file with directives until the process exits.
  keepLoaded(reinterpret_cast<const void*>(declarations));
  const bool waits = &xmp_rt_calls_xmp_init != nullptr && !Process::hasStarted();
  if (!waits) Process::get();
  if (declarations != nullptr) waits ? postponed().push_back(declarations) : declare(declarations);
  return 0;
}

int xmp_rt_has_started() { return Process::hasStarted() ? 1 : 0; }

void xmp_rt_init(MPI_Comm nodes) {
  if (nodes == MPI_COMM_NULL) return;
  Process::get(nodes);
  if (!world::isEntire(nodes))
    fail(nullptr, "xmp_init is given other nodes than those on which XcalableMP has started");
  for (const auto declarations : std::exchange(postponed(), {})) declare(declarations);
}

void xmp_finalize() {
  if (!Process::hasStarted()) return;
  Process::lockedAt(nullptr)->collectives.asyncs.finishAll();
  xmp_rt_host_any(1);
}

void xmp_init_mpi(int* /*argc*/, char*** /*argv*/) { xmp_rt_init(MPI_COMM_WORLD); }
void xmp_finalize_mpi() { xmp_finalize(); }
void xmp_exit(int status) { std::exit(status); }

MPI_Comm xmp_rt_task_communicator() {
  const NodeSet& nodes = Process::at(nullptr).executing.taskNodes();
  return &nodes == &NodeSet::everyone() ? world::communicator() : nodes.communicator();
}
