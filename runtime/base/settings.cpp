#include "base/settings.h"

#include <fmt/core.h>
#include <unistd.h>

#include <algorithm>
#include <array>
#include <cctype>
#include <charconv>
#include <cstring>
#include <ranges>
#include <string_view>

#include "base/messages.h"

namespace xmp {
namespace {

using std::string_view;

string_view trimmed(string_view text) {
  constexpr string_view kBlanks = " \t\r\n";
  text.remove_prefix(std::min(text.find_first_not_of(kBlanks), text.size()));
  return text.substr(0, text.find_last_not_of(kBlanks) + 1);
}

/// Whether it is one of some words, which are in lower case, in any case.
bool isAny(string_view text, std::initializer_list<string_view> words) {
  return std::ranges::any_of(words, [&](string_view word) {
    return std::ranges::equal(text, word, {}, [](unsigned char letter) {
      return static_cast<char>(letter >= 'A' && letter <= 'Z' ? letter - 'A' + 'a' : letter);
    });
  });
}
bool isOn(string_view text) { return isAny(text, {"on", "true", "yes"}); }
bool isOff(string_view text) { return isAny(text, {"off", "false", "no", "none"}); }

bool readSwitch(string_view text, bool& value) {
  value = text == "1" || isOn(text);
  return value || text == "0" || isOff(text);
}

template <class Number>
std::optional<Number> parseNumber(string_view text, Number least, Number most) {
  Number number{};
  const auto [end, error] = std::from_chars(text.begin(), text.end(), number);
  if (error == std::errc() && end == text.end() && number >= least && number <= most) return number;
  return std::nullopt;
}

std::optional<DeviceKind> parseKind(string_view text) {
  for (const DeviceKind kind : {DeviceKind::Cuda, DeviceKind::OpenCl})
    if (isAny(text, {nameOf(kind)})) return kind;
  return std::nullopt;
}

bool readDevices(string_view text, Settings& settings) {
  DeviceChoice& choice = settings.devices;
  choice = {isAny(text, {"auto"}) || isOn(text), parseKind(text), {}};
  if (choice.automatic || choice.kind || isOff(text)) return true;
  for (const auto part : std::views::split(text, ',')) {
    const string_view item = trimmed({part.begin(), part.end()});
    const size_t colon = item.find(':');
    const auto kind = parseKind(trimmed(item.substr(0, colon)));
    const auto index = parseNumber(trimmed(item.substr(colon + 1)), 0, 1023);
    if (!kind || !index || std::ranges::count(choice.listed, DeviceId{*kind, *index}) != 0) return false;
    choice.listed.push_back({*kind, *index});
  }
  return true;
}

bool readRemoteDevices(string_view text, Settings& settings) {
  constexpr size_t kLongestHost = 253;
  settings.remote.ranks = isAny(text, {"ranks"});
  if (settings.remote.ranks || text == "0" || isOff(text)) return true;
  // Neither says which lenders, and neither is meant as a host.
  if (text == "1" || isOn(text)) return false;
  if (text.find(':') != text.npos)
    throw BadSetting(
        fmt::format("XMP_REMOTE_DEVICES is '{}', but it takes no ports, since MPI starts the lenders; "
                    "list the hosts alone, as in node1,node2, or set it to 'ranks' under mpirun",
                    text));
  const auto isOfName = [](unsigned char letter) {
    return std::isalnum(letter) != 0 || letter == '.' || letter == '-' || letter == '_';
  };
  for (const auto part : std::views::split(text, ',')) {
    const string_view host = trimmed({part.begin(), part.end()});
    // It becomes an argument of ssh.
    if (host.empty() || host.size() > kLongestHost || host.front() == '-' ||
        !std::ranges::all_of(host, isOfName))
      return false;
    settings.remote.hosts.emplace_back(host);
  }
  return true;
}

bool readRatio(string_view text, Settings& settings) {
  const bool isPercentage = text.ends_with('%');
  const double whole = isPercentage ? 100 : 1;
  const auto part = parseNumber(trimmed(text.substr(0, text.size() - (isPercentage ? 1 : 0))), 0.0, whole);
  if (part) settings.deviceRatio = *part / whole;
  return part || isAny(text, {"auto"});
}

struct Variable {
  string_view name;
  string_view expected;
  bool (*read)(string_view text, Settings& settings);
};

constexpr std::array kVariables{
    Variable{"XMP_DEVICES", "auto, none, cuda, opencl, or a list such as cuda:0,cuda:2", readDevices},
    Variable{"XMP_CPU_WORKERS", "auto, or a whole number from 1 to 4096",
             [](string_view text, Settings& settings) {
               settings.cpuWorkers = parseNumber(text, 1, 4096);
               return settings.cpuWorkers || isAny(text, {"auto"});
             }},
    Variable{"XMP_DEVICE_RATIO", "auto, a number from 0 to 1, or a percentage such as 50%", readRatio},
    Variable{"XMP_FALLBACK", "warn or error",
             [](string_view text, Settings& settings) {
               settings.fallbackIsError = isAny(text, {"error"});
               return settings.fallbackIsError || isAny(text, {"warn"});
             }},
    Variable{"XMP_REPORT", "0, 1 or a path",
             [](string_view text, Settings& settings) {
               if (!readSwitch(text, settings.reportTable)) settings.reportPath = text;
               return true;
             }},
    Variable{"XMP_VERBOSE", "0 or 1",
             [](string_view text, Settings& settings) { return readSwitch(text, settings.verbose); }},
    Variable{"XMP_REPRODUCIBLE", "0 or 1",
             [](string_view text, Settings& settings) { return readSwitch(text, settings.isReproducible); }},
    Variable{"XMP_HISTORY", "0 or 1",
             [](string_view text, Settings& settings) { return readSwitch(text, settings.keepsHistory); }},
    Variable{"XMP_PIN", "0 or 1",
             [](string_view text, Settings& settings) { return readSwitch(text, settings.pinsThreads); }},
    Variable{"XMP_PROTECT", "0 or 1",
             [](string_view text, Settings& settings) { return readSwitch(text, settings.protectsPages); }},
    Variable{"XMP_STEAL", "auto, host or halves",
             [](string_view text, Settings& settings) {
               if (isAny(text, {"host"})) settings.stealing = Stealing::ThroughHost;
               if (isAny(text, {"halves"})) settings.stealing = Stealing::Halves;
               return isAny(text, {"auto"}) || settings.stealing != Stealing::Automatic;
             }},
    Variable{"XMP_QUEUE_MEMORY", "a positive whole number of megabytes",
             [](string_view text, Settings& settings) {
               settings.queueMegabytes = parseNumber(text, 1L, 1L << 30);
               return settings.queueMegabytes.has_value();
             }},
    Variable{"XMP_CACHE_SIZE", "a whole number of kilobytes, or 0 to hold no loop back",
             [](string_view text, Settings& settings) {
               settings.cacheKilobytes = parseNumber(text, 0L, 1L << 30);
               return settings.cacheKilobytes.has_value();
             }},
    Variable{"XMP_DEVICE_STACK", "a positive whole number of kilobytes",
             [](string_view text, Settings& settings) {
               settings.stackKilobytes = parseNumber(text, 1L, 1L << 30).value_or(0);
               return settings.stackKilobytes != 0;
             }},
    Variable{"XMP_REMOTE_DEVICES", "ranks, none, or a list of hosts such as node1,node2", readRemoteDevices},
    Variable{"XMP_REMOTE_TIMEOUT", "a whole number of seconds, or 0 for no limit",
             [](string_view text, Settings& settings) {
               settings.remoteTimeout = isOff(text) ? 0 : parseNumber(text, 0, 1 << 30).value_or(-1);
               return settings.remoteTimeout >= 0;
             }},
    Variable{"XMP_TRACE", "a path, such as trace.json",
             [](string_view text, Settings& settings) {
               bool lacksPath = false;
               if (!readSwitch(text, lacksPath)) settings.tracePath = text;
               return !lacksPath;
             }},
};

}  // namespace

const char* nameOf(DeviceKind kind) { return std::array{"cuda", "opencl", "remote"}[static_cast<int>(kind)]; }

Settings parseSettings(const std::map<std::string, std::string>& environment) {
  Settings settings;
  for (const auto& [name, typed] : environment) {
    const string_view value = trimmed(typed);
    if (!name.starts_with("XMP_") || value.empty()) continue;
    const auto* variable = std::ranges::find(kVariables, name, &Variable::name);
    constexpr string_view kNodeSize = "XMP_NODE_SIZE";
    const auto dimension = name.starts_with(kNodeSize)
                               ? parseNumber(string_view(name).substr(kNodeSize.size()), 0, 6)
                               : std::nullopt;
    if (dimension) {
      const auto size = parseNumber(value, 1, 1 << 30);
      if (!size) throw BadSetting(fmt::format("{} is '{}'; expected a number of nodes", name, value));
      settings.nodeSizes[*dimension] = *size;
    } else if (variable == kVariables.end()) {
      settings.unknownNames.push_back(name);
    } else if (!variable->read(value, settings)) {
      throw BadSetting(fmt::format("{} is '{}'; expected {}", name, value, variable->expected));
    }
  }
  return settings;
}

Settings readSettings() {
  std::map<std::string, std::string> environment;
  for (char** entry = environ; *entry != nullptr; ++entry)
    if (const char* equals = std::strchr(*entry, '='))
      environment[std::string(*entry, equals - *entry)] = equals + 1;
  try {
    return parseSettings(environment);
  } catch (const BadSetting& bad) {
    fail(nullptr, bad.what());
  }
}

}  // namespace xmp
