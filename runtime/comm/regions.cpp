#include "comm/regions.h"

#include "base/clock.h"
#include "comm/node_set.h"

namespace xmp {

Regions::Regions() {
  const Interval own = addressesOf(&directory_, sizeof directory_);
  window.attach(own);
  directories_ = NodeSet::everyone().gather(own.begin);
}

size_t Regions::expose(size_t name, Interval bytes) {
  auto* const vacant = std::ranges::find(directory_, 0, &Region::key);
  if (!window.isOpen() || vacant == directory_.end()) return 0;
  while (name == 0 || std::ranges::count(directory_, name, &Region::key) != 0) ++name;
  window.attach(bytes);
  // A node that sees the key must see the address.
  vacant->bytes = bytes;
  window.synchronise();
  return vacant->key = name;
}

void Regions::withdraw(size_t key) {
  if (key == 0) return;
  Region& region = *std::ranges::find(directory_, key, &Region::key);
  window.detach(region.bytes);
  region = {};
}

std::vector<Interval> Regions::exposed() const {
  std::vector<Interval> all;
  for (const Region& region : directory_)
    if (region.key != 0) all.push_back(region.bytes);
  return all;
}

std::optional<Index> Regions::addressOn(int peer, size_t key) {
  constexpr double kPatience = 60;
  for (const double deadline = now() + kPatience; key != 0 && now() < deadline;) {
    Directory theirs;
    window.get(peer, Pattern{{directories_[peer], sizeof theirs}}, reinterpret_cast<char*>(&theirs));
    const auto* const region = std::ranges::find(theirs, key, &Region::key);
    if (region != theirs.end() && !region->bytes.empty()) return region->bytes.begin;
  }
  return std::nullopt;
}

}  // namespace xmp
