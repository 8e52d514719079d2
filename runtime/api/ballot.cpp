// A device loop's reductions with locations: every iteration puts a candidate forward, and the host chooses.
#include <cstring>

#include "api/process.h"
#include "core/locations.h"

using namespace xmp;

struct xmp_rt_ballot {
  Records records;
  Index lowest, count, step;
  Index keyBytes;
  std::vector<std::vector<char>> columns{};
  std::vector<Index> widths{};
};

xmp_rt_ballot* xmp_rt_ballot_begin(const xmp_rt_reduction* reduction, xmp_rt_index first, xmp_rt_index last,
                                   xmp_rt_index step) {
  const Index count = xmp_rt_trips(first, last, step);
  const std::span locations(reduction->locations->list, reduction->locations->count);
  auto* ballot = new xmp_rt_ballot{Records(*reduction), std::min(first, first + ((count - 1) * step)), count,
                                   std::abs(step), locations[0].count * sizeOf(locations[0].type)};
  ballot->widths.push_back(sizeOf(reduction->type));
  for (const xmp_rt_values& location : locations.subspan(1)) ballot->widths.push_back(sizeOf(location.type));
  for (const Index width : ballot->widths) ballot->columns.emplace_back(count * ballot->step * width);
  return ballot;
}

xmp_rt_index xmp_rt_ballot_column(const xmp_rt_ballot* ballot, int column) {
  return addressesOf(ballot->columns[column].data(), 0).begin - (ballot->lowest * ballot->widths[column]);
}

void xmp_rt_ballot_end(xmp_rt_ballot* ballot, int sign, const xmp_rt_cycle* cycle) {
  const std::unique_ptr<xmp_rt_ballot> owner(ballot);
  for (const std::vector<char>& column : ballot->columns)
    xmp_rt_release(addressesOf(column.data(), 0).begin, std::ssize(column), 1);
  const std::vector<char> before = ballot->records.read();
  std::vector<char> best = before;
  std::vector<char> candidate;
  for (Index at = 0; at < ballot->count * ballot->step; at += ballot->step) {
    candidate = before;
    char* field = candidate.data();
    for (size_t column = 0; column < ballot->columns.size(); ++column) {
      const Index width = ballot->widths[column];
      std::memcpy(field, &ballot->columns[column][at * width], width);
      field += width + (column == 0 ? ballot->keyBytes : 0);
    }
    if (candidate == before) continue;
    const Index iteration =
        sign * (cycle != nullptr ? xmp_rt_global(*cycle, ballot->lowest + at) : ballot->lowest + at);
    std::memcpy(&candidate[ballot->widths[0]], &iteration, sizeof iteration);
    ballot->records.combine(best.data(), candidate.data(), 1);
  }
  ballot->records.write(best);
}
