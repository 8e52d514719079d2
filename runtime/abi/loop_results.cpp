// What a launch asks of its reductions and its private variables, before and after it runs.
#include <cstring>

#include "abi/process.h"
#include "base/locations.h"
#include "base/reduction.h"
#include "dependence_test.h"

using namespace xmp;

namespace {

/// For what the serial loop would leave in a variable of which each iteration has a copy.
struct LastValueRoom : xmp_rt_last_value {
  Interval variable;
  int indices = 0;
  std::vector<char> slots;
  std::vector<Index> writers;
};

/// A scalar is the host code's own copy.
void fetchArray(const xmp_rt_reduction& reduction, xmp_rt_use use) {
  if (reduction.label != nullptr)
    XMP_RT_HOST(Process::get().workers.memory.acquire(addressesOf(reduction.data, bytesOf(reduction)), use));
}

}  // namespace

int xmp_rt_holds_nan(const xmp_rt_reduction* reduction) {
  fetchArray(*reduction, XMP_RT_READ);
  return holdsNan(*reduction) ? 1 : 0;
}

int xmp_rt_prevails(const xmp_rt_reduction* reduction, const void* value) {
  fetchArray(*reduction, XMP_RT_READ);
  return prevails(*reduction, value) ? 1 : 0;
}

/// For reductions with locations: every iteration stores its values, and the host chooses among them.
struct xmp_rt_candidates {
  Records records;
  Index lowest, count, step;
  Index keyBytes;
  std::vector<std::vector<char>> columns{};
  std::vector<Index> widths{};
};

xmp_rt_candidates* xmp_rt_candidates_begin(const xmp_rt_reduction* reduction, xmp_rt_index first,
                                           xmp_rt_index last, xmp_rt_index step) {
  const Index count = xmp_rt_trips(first, last, step);
  const std::span locations(reduction->locations->list, reduction->locations->count);
  auto* candidates =
      new xmp_rt_candidates{Records(*reduction), std::min(first, first + ((count - 1) * step)), count,
                            std::abs(step), locations[0].count * sizeOf(locations[0].type)};
  candidates->widths.push_back(sizeOf(reduction->type));
  for (const xmp_rt_values& location : locations.subspan(1))
    candidates->widths.push_back(sizeOf(location.type));
  for (const Index width : candidates->widths)
    candidates->columns.emplace_back(count * candidates->step * width);
  return candidates;
}

xmp_rt_index xmp_rt_candidates_column(const xmp_rt_candidates* candidates, int column) {
  return addressesOf(candidates->columns[column].data(), 0).begin -
         (candidates->lowest * candidates->widths[column]);
}

void xmp_rt_candidates_drop(xmp_rt_candidates* candidates) { delete candidates; }

void xmp_rt_candidates_end(xmp_rt_candidates* candidates, int sign, const xmp_rt_cycle* cycle) {
  const std::unique_ptr<xmp_rt_candidates> owner(candidates);
  for (const std::vector<char>& column : candidates->columns)
    xmp_rt_release(addressesOf(column.data(), 0).begin, std::ssize(column), 1);
  const std::vector<char> before = candidates->records.read();
  std::vector<char> best = before;
  std::vector<char> candidate;
  for (Index at = 0; at < candidates->count * candidates->step; at += candidates->step) {
    candidate = before;
    char* field = candidate.data();
    for (size_t column = 0; column < candidates->columns.size(); ++column) {
      const Index width = candidates->widths[column];
      std::memcpy(field, &candidates->columns[column][at * width], width);
      field += width + (column == 0 ? candidates->keyBytes : 0);
    }
    if (candidate == before) continue;
    const Index iteration =
        sign * (cycle != nullptr ? xmp_rt_global(*cycle, candidates->lowest + at) : candidates->lowest + at);
    std::memcpy(&candidate[candidates->widths[0]], &iteration, sizeof iteration);
    candidates->records.combine(best.data(), candidate.data(), 1);
  }
  candidates->records.write(best);
}

xmp_rt_last_value* xmp_rt_last_value_begin(xmp_rt_index address, xmp_rt_index bytes, int indices,
                                           xmp_rt_index slots) {
  slots = std::max<Index>(slots, 1);
  auto* room = new LastValueRoom{{},
                                 {address, address + bytes},
                                 indices,
                                 std::vector<char>(slots * bytes),
                                 std::vector<Index>(slots * indices, XMP_RT_ABSENT)};
  room->value_bytes = slots * bytes;
  room->values = addressesOf(room->slots.data(), 0).begin;
  room->iteration_bytes = slots * indices * Index{sizeof(Index)};
  room->iterations = addressesOf(room->writers.data(), 0).begin;
  // The loop may write only some of its elements.
  Process::get().workers.memory.acquire(room->variable, XMP_RT_READ);
  std::memcpy(room->slots.data(), pointerTo(address), bytes);
  return room;
}

void xmp_rt_last_value_end(const xmp_rt_site* site, xmp_rt_last_value* room, int is_divided) {
  const std::unique_ptr<LastValueRoom> last(static_cast<LastValueRoom*>(room));
  xmp_rt_release(last->values, last->value_bytes, 1);
  xmp_rt_release(last->iterations, last->iteration_bytes, 1);
  Index best = 0;
  for (Index slot = 1; slot < std::ssize(last->writers) / last->indices; ++slot)
    if (last->writers[slot * last->indices] > last->writers[best * last->indices]) best = slot;
  const Index bytes = last->variable.size();
  Index* writer = &last->writers[best * last->indices];
  char* value = &last->slots[best * bytes];

  Process& process = Process::at(site);
  if (is_divided != 0) {
    const std::array<xmp_rt_values, 2> list{
        {{writer + 1, last->indices - 1, XMP_RT_I64}, {value, bytes, XMP_RT_U8}}};
    const xmp_rt_locations rest{1, list.size(), list.data()};
    Process::lockedAt(site)->collectives.reduce(site, *Process::openLoops().back().executing,
                                                {writer, 1, XMP_RT_I64, XMP_RT_MAX, 0, nullptr, &rest});
  }
  if (*writer == XMP_RT_ABSENT) return;
  process.workers.memory.acquire(last->variable, XMP_RT_WRITE);
  std::memcpy(pointerTo(last->variable.begin), value, bytes);
}
