#include "base/report/trace.h"

#include <fmt/format.h>

#include <nlohmann/json.hpp>

namespace xmp {
namespace {

constexpr size_t kMostEvents = 200'000;

}  // namespace

Trace& Trace::get() {
  static auto& trace = *new Trace;  // Outlives the program's exit handlers.
  return trace;
}

void Trace::begin(double origin) {
  isOn_ = true;
  origin_ = origin;
  nameTrack(kMpiTrack, "MPI");
  nameTrack(kHaloTrack, "shadows under way");
}

void Trace::nameTrack(int track, std::string name) {
  const std::scoped_lock lock(mutex_);
  tracks_.emplace_back(track, std::move(name));
}

void Trace::add(const Entry& event) {
  if (!isOn_) return;
  const std::scoped_lock lock(mutex_);
  if (events_.size() < kMostEvents) events_.push_back(event);
}

bool Trace::isCutShort() const {
  const std::scoped_lock lock(mutex_);
  return events_.size() == kMostEvents;
}

std::string Trace::encode(int rank) const {
  using Json = nlohmann::json;
  const std::scoped_lock lock(mutex_);
  std::string text;
  const auto append = [&](Json event) {
    event["pid"] = rank;
    text += (text.empty() ? "" : ",\n") + event.dump(-1, ' ', false, Json::error_handler_t::replace);
  };
  append({{"ph", "M"}, {"name", "process_name"}, {"args", {{"name", fmt::format("rank {}", rank)}}}});
  for (const auto& [track, name] : tracks_)
    append({{"ph", "M"}, {"name", "thread_name"}, {"tid", track}, {"args", {{"name", name}}}});
  for (const Entry& event : events_)
    append({{"ph", "X"},
            {"tid", event.track},
            {"cat", event.category},
            {"name", event.line == 0 ? event.name : fmt::format("{}:{}", event.name, event.line)},
            {"ts", (event.start - origin_) * 1e6},
            {"dur", (event.end - event.start) * 1e6},
            {"args", {{event.unit, event.amount}}}});
  return text;
}

std::string Trace::formatJson(const std::vector<std::string>& ranks) {
  return fmt::format("{{\"traceEvents\": [\n{}\n]}}\n", fmt::join(ranks, ",\n"));
}

}  // namespace xmp
