#include "pgas/foreign_pointers.h"

#include <dlfcn.h>
#include <sys/mman.h>

#include <csignal>
#include <vector>

#include "base/messages.h"
#include "comm/world.h"

namespace xmp {
namespace {

/// No program's addresses reach these. A static's offset from the loop's site is added to the first.
constexpr Index kStaticPointer = Index{1} << 56;
constexpr Index kUnsharedPointer = Index{1} << 58;

/// Pages that cannot be used, into whose middle a variable points.
struct Trap {
  const xmp_rt_site* loop;
  const xmp_rt_label* variable;
  Interval pages;
};

std::vector<Trap>& traps() {
  static auto& all = *new std::vector<Trap>;  // Outlives exit handlers.
  return all;
}

struct sigaction earlierFaultAction;

void onFault(int signal, siginfo_t* fault, void* context) {
  for (const Trap& trap : traps())
    if (trap.pages.contains(addressesOf(fault->si_addr, 0).begin))
      fail(trap.loop,
           "rank {} uses the pointer that this loop left in '{}', but that leads into another node's memory; "
           "keep an index instead, or list it in 'private' if each node should keep its own",
           world::rank(), trap.variable->name);
  if ((earlierFaultAction.sa_flags & SA_SIGINFO) != 0)
    return earlierFaultAction.sa_sigaction(signal, fault, context);
  sigaction(signal, &earlierFaultAction, nullptr);
  raise(signal);
}

Interval trapFor(const xmp_rt_site* loop, const xmp_rt_label* variable) {
  constexpr Index kBytes = Index{1} << 28;
  for (const Trap& trap : traps())
    if (trap.loop == loop && trap.variable == variable) return trap.pages;
  void* pages = mmap(nullptr, kBytes, PROT_NONE, MAP_PRIVATE | MAP_ANONYMOUS | MAP_NORESERVE, -1, 0);
  if (pages == MAP_FAILED) fail(loop, "cannot reserve addresses for '{}'", variable->name);
  if (traps().empty()) {
    struct sigaction action{};
    action.sa_sigaction = onFault;
    action.sa_flags = SA_SIGINFO | SA_ONSTACK;
    sigaction(SIGSEGV, &action, &earlierFaultAction);
  }
  return traps().emplace_back(Trap{loop, variable, addressesOf(pages, kBytes)}).pages;
}

}  // namespace

Index exportPointer(Index pointer, const xmp_rt_site* loop) {
  constexpr Index kLowestAddress = 4096;
  if (pointer < kLowestAddress) return pointer;
  const Index site = addressesOf(loop, 0).begin;
  const auto fileOf = [](Index address) {
    dl_find_object found{};
    return _dl_find_object(pointerTo(address), &found) == 0 ? found.dlfo_link_map : nullptr;
  };
  // It may point just past a variable.
  const link_map* file = fileOf(site);
  const bool isStatic = file != nullptr && (fileOf(pointer) == file || fileOf(pointer - 1) == file);
  return isStatic ? kStaticPointer + (pointer - site) : kUnsharedPointer;
}

Index importPointer(Index exported, const xmp_rt_site* loop, const xmp_rt_label* variable) {
  if (exported < kStaticPointer / 2) return exported;
  if (exported != kUnsharedPointer) return addressesOf(loop, 0).begin + (exported - kStaticPointer);
  const Interval pages = trapFor(loop, variable);
  return pages.begin + (pages.size() / 2);
}

}  // namespace xmp
