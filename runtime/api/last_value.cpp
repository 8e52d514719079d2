// What the serial loop would leave in a variable of which each iteration has a copy.
#include <algorithm>
#include <cstring>

#include "api/collectives.h"
#include "api/loop.h"
#include "api/process.h"
#include "core/reduction.h"

using namespace xmp;

namespace {

struct LastValueRoom : xmp_rt_last_value {
  Interval variable;
  int indices = 0;
  std::vector<char> slots;
  std::vector<Index> writers;
};

}  // namespace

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
  Process::get().node().useOnHost(room->variable, XMP_RT_READ);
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
    reduceAmong(site, nodesOfLoop(), {writer, 1, XMP_RT_I64, XMP_RT_MAX, 0, nullptr, &rest});
  }
  if (*writer == XMP_RT_ABSENT) return;
  process.node().useOnHost(last->variable, XMP_RT_WRITE);
  std::memcpy(pointerTo(last->variable.begin), value, bytes);
}
