// Loops whose subscripts come from index arrays.
#include <cstdarg>

#include "abi/interposed/interposing.h"
#include "memory/blocks/blocks.h"
#include "pgas/indirect/run.h"

using namespace xmp;

struct xmp_rt_indirect final : indirect::Run {
  using Run::Run;
};

namespace {

/// Index arrays are watched by their pages, even where there is no device.
[[gnu::constructor]] void keepBlocksForGhosts() {
  if (&xmp_rt_has_ghosts != nullptr) blocks::isNeeded = true;
}

/// What a thread keeps of its indirect loops. It outlives the program's exit handlers.
struct IndirectLoops {
  static IndirectLoops& get() {
    static thread_local auto& loops = *new IndirectLoops;
    return loops;
  }

  std::map<std::pair<Index, const NodeSet*>, indirect::Plans> plans;
  std::map<Index, xmp_rt_site> sites;
  std::vector<std::unique_ptr<xmp_rt_indirect>> open;  ///< Outermost first.
};

/// Holds the gate, on the main thread.
template <class Work>
auto working(const xmp_rt_indirect* run, Work work) {
  if (!Process::isMainThread()) return work();
  const Process::Locked process = Process::lockedAt(run->loop.site);
  return work();
}

const Array& arrayOf(const xmp_rt_indirect* run, void* descriptor) {
  // A team of threads may be binding one view.
  static auto& binding = *new std::mutex;
  const std::lock_guard alone(binding);
  const Array* array = Process::get().arrays.described(descriptor);
  // A node that holds nothing need not have allocated it.
  if (const Array* view = Process::described<Array>(descriptor);
      array == nullptr && view != nullptr && view->bytes == 0)
    array = view;
  if (array == nullptr)
    fail(run->loop.site, "an aligned pointer of this loop points to no distributed array");
  return *array;
}

const NodeSet& aloneSet() {
  static const NodeSet& kAlone = NodeSet::of({world::rank()});
  return kAlone;
}

}  // namespace

xmp_rt_indirect* xmp_rt_indirect_begin(const char* file, int line, xmp_rt_index identity, void* space,
                                       int replicated_axes, int is_exhaustive, int is_self_contained) {
  IndirectLoops& loops = IndirectLoops::get();
  const xmp_rt_site* site = &loops.sites.try_emplace(identity, xmp_rt_site{file, line}).first->second;
  const bool isMain = !Process::hasStarted() || Process::isMainThread();
  Process& process = isMain ? Process::at(site) : Process::get();
  const auto* on = process.descriptors.find<xmp_rt_space>(space);
  requireDeclared(site, on);
  requireFixed(site, *on);
  // An exception has left these.
  const auto left = std::ranges::find(loops.open, site, [](const auto& each) { return each->loop.site; });
  for (auto count = Process::openLoops().empty() ? std::ssize(loops.open) : loops.open.end() - left;
       count > 0; --count)
    loops.open.pop_back();
  const NodeSet& alone = aloneSet();
  const NodeSet& nodes = isMain ? process.executing.nodes() : alone;
  if (isMain) {
    interposed::startProtecting(process.workers);
    process.collectives.meet(site, nodes);
  }
  return loops.open
      .emplace_back(std::make_unique<xmp_rt_indirect>(
          indirect::Description{site, on, &nodes, static_cast<unsigned>(replicated_axes), is_exhaustive != 0,
                                is_self_contained != 0 && !process.checker},
          loops.plans[{identity, &nodes}], isMain ? &process.workers.memory : nullptr))
      .get();
}

void xmp_rt_indirect_array(xmp_rt_indirect* loop, void* descriptor, int axes) {
  loop->loop.arrays.push_back({&arrayOf(loop, descriptor), axes});
}

void xmp_rt_indirect_channel(xmp_rt_indirect* loop, int array, int kind, int level, xmp_rt_index span, int op,
                             int type) {
  loop->loop.channels.push_back(
      {array, kind, level, span, op >= 0 ? std::optional(static_cast<xmp_rt_operator>(op)) : std::nullopt,
       type >= 0 ? static_cast<xmp_rt_type>(type) : loop->loop.arrays[array].array->type});
}

void xmp_rt_indirect_use(xmp_rt_indirect* loop, int channel, int line, int depth, int is_certain) {
  loop->loop.uses.push_back({channel, line, depth, is_certain != 0});
}

void xmp_rt_indirect_depend(xmp_rt_indirect* loop, xmp_rt_index value) { loop->loop.values.push_back(value); }

void xmp_rt_indirect_depend_on(xmp_rt_indirect* loop, void* descriptor) {
  const Array& array = arrayOf(loop, descriptor);
  std::vector<Index>& values = loop->loop.values;
  values.push_back(array.addresses().begin);
  for (size_t axis = 0; axis < array.layout.axes.size(); ++axis) {
    const auto [start, period, phase, width] = array.cycles[axis];
    values.insert(values.end(), {array.lower[axis], array.held[axis], start, period, phase, width});
  }
}

xmp_rt_cycle xmp_rt_indirect_turns(const xmp_rt_indirect* loop, int axis) {
  return loop->loop.space->cycleOf(axis, world::rank());
}

int xmp_rt_indirect_is_stale(xmp_rt_indirect* loop, int reads_unseen) {
  return working(loop, [&] { return loop->choosePlan(reads_unseen == 0) ? 1 : 0; });
}

xmp_rt_reading* xmp_rt_indirect_inspect(xmp_rt_indirect* loop, int readings) {
  return loop->beginInspecting(readings).readings.recent();
}

xmp_rt_index xmp_rt_indirect_load_elsewhere(xmp_rt_indirect* loop, xmp_rt_reading* reading,
                                            xmp_rt_index address, xmp_rt_index bytes) {
  const InsideRuntime inside;
  return loop->inspector().readings.load(*reading, {address, address + bytes});
}

xmp_rt_index* xmp_rt_indirect_subscripts(xmp_rt_indirect* loop, int use) {
  return loop->inspector().subscriptsOf(use);
}

xmp_rt_index* xmp_rt_indirect_take_notes(xmp_rt_indirect* loop, int use, xmp_rt_index count,
                                         const xmp_rt_index* runs) {
  // The lists need no pages of their own, which they would have to be copied between as they grow.
  const InsideRuntime inside;
  return loop->inspector().takeNotes(use, count, runs);
}

xmp_rt_index xmp_rt_indirect_record(xmp_rt_indirect* loop, int use, ...) {
  std::array<Index, XMP_RT_MAX_RANK> subscripts{};
  va_list arguments;
  va_start(arguments, use);
  for (int at = 0; at < loop->loop.axesOf(use); ++at) subscripts[at] = va_arg(arguments, Index);
  va_end(arguments);
  return loop->recordOf(use, subscripts.data());
}

void xmp_rt_indirect_end_pass(xmp_rt_indirect* loop, xmp_rt_index iterations) {
  working(loop, [&] { loop->endPass(iterations); });
}

void xmp_rt_indirect_start(xmp_rt_indirect* loop) {
  working(loop, [&] {
    loop->start();
    // A check runs the loop several times, from one state.
    if (Process::get().checker) loop->await(kAnywhere);
  });
}

void xmp_rt_indirect_await() {
  // The first thread of a team has done so for the others.
  if (!Process::isMainThread()) return;
  xmp_rt_indirect* loop = IndirectLoops::get().open.back().get();
  if (loop->isAwaited()) working(loop, [&] { loop->await(kAnywhere); });
}

xmp_rt_index xmp_rt_indirect_head_start(const xmp_rt_indirect* loop) { return loop->headStart(); }

xmp_rt_index xmp_rt_indirect_records(const xmp_rt_indirect* loop, int array) {
  return loop->recordsOf(array);
}

xmp_rt_index xmp_rt_indirect_origin(const xmp_rt_indirect* loop, int use) {
  return loop->plan().lists[use].value().origin();
}

xmp_rt_index xmp_rt_indirect_list(const xmp_rt_indirect* loop, int use, int counter) {
  return loop->plan().lists[use].value().addressesOfList(counter).begin;
}

xmp_rt_axis xmp_rt_indirect_axis(const xmp_rt_indirect* loop, int array, int axis) {
  return loop->plan().parts[array].records.axis(axis);
}

xmp_rt_index xmp_rt_indirect_table(const xmp_rt_indirect* loop, int channel) {
  return addressesOf(loop->plan().channels[channel].table.pairs().data(), 0).begin;
}

xmp_rt_index xmp_rt_indirect_shift(const xmp_rt_indirect* loop, int channel) {
  return loop->plan().channels[channel].table.shift();
}

void xmp_rt_indirect_missed(const xmp_rt_indirect* loop, xmp_rt_index miss) {
  loop->plan().refuse(loop->loop, static_cast<int>((miss - 1) % XMP_RT_MOST_USES),
                      unfolded((miss - 1) / XMP_RT_MOST_USES));
}

void xmp_rt_indirect_end(xmp_rt_indirect* loop) {
  working(loop, [&] {
    auto& open = IndirectLoops::get().open;
    while (open.back().get() != loop) open.pop_back();
    loop->end();
    open.pop_back();
  });
}
