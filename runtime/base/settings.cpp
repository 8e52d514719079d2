#include "base/settings.h"

#include <fmt/core.h>
#include <strings.h>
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

template <class Number>
std::optional<Number> parseNumber(string_view text, Number least, Number most) {
  Number number{};
  const auto [end, error] = std::from_chars(text.begin(), text.end(), number);
  if (error == std::errc() && end == text.end() && number >= least && number <= most) return number;
  return std::nullopt;
}

std::optional<DeviceKind> parseKind(string_view text) {
  for (const DeviceKind kind : {DeviceKind::Cuda, DeviceKind::OpenCl})
    if (text == nameOf(kind)) return kind;
  return std::nullopt;
}

bool readDevices(string_view text, Settings& settings) {
  DeviceChoice& choice = settings.devices;
  choice = {text == "auto", parseKind(text), {}};
  if (choice.automatic || choice.kind || text == "none") return true;
  for (const auto part : std::views::split(text, ',')) {
    const string_view item(part.begin(), part.end());
    const size_t colon = item.find(':');
    const auto kind = parseKind(item.substr(0, colon));
    const auto index = parseNumber(item.substr(colon + 1), 0, 1023);
    if (!kind || !index || std::ranges::count(choice.listed, DeviceId{*kind, *index}) != 0) return false;
    choice.listed.push_back({*kind, *index});
  }
  return true;
}

bool readRemoteDevices(string_view text, Settings& settings) {
  constexpr size_t kLongestHost = 253;
  settings.remote.ranks = strcasecmp(std::string(text).c_str(), "ranks") == 0;
  if (settings.remote.ranks || text == "none") return true;
  if (text.find(':') != text.npos)
    throw BadSetting(
        fmt::format("XMP_REMOTE_DEVICES is '{}', but it takes no ports, since MPI starts the lenders; "
                    "list the hosts alone, as in node1,node2, or set it to 'ranks' under mpirun",
                    text));
  const auto isOfName = [](unsigned char letter) {
    return std::isalnum(letter) != 0 || letter == '.' || letter == '-' || letter == '_';
  };
  for (const auto part : std::views::split(text, ',')) {
    const string_view host(part.begin(), part.end());
    // It becomes an argument of ssh.
    if (host.empty() || host.size() > kLongestHost || host.front() == '-' ||
        !std::ranges::all_of(host, isOfName))
      return false;
    settings.remote.hosts.emplace_back(host);
  }
  return true;
}

bool readSwitch(string_view text, bool& value) {
  const auto isAny = [word = std::string(text)](std::initializer_list<const char*> words) {
    return std::ranges::any_of(words, [&](const char* each) { return strcasecmp(each, word.c_str()) == 0; });
  };
  value = isAny({"1", "on", "true", "yes"});
  return value || isAny({"0", "off", "false", "no", "none"});
}

struct Variable {
  string_view name;
  string_view expected;
  bool (*read)(string_view text, Settings& settings);
};

constexpr std::array kVariables{
    Variable{"XMP_DEVICES", "auto, none, cuda, opencl, or a list such as cuda:0,cuda:2", readDevices},
    Variable{"XMP_CPU_WORKERS", "a whole number from 1 to 4096",
             [](string_view text, Settings& settings) {
               settings.cpuWorkers = parseNumber(text, 1, 4096);
               return settings.cpuWorkers.has_value();
             }},
    Variable{"XMP_DEVICE_RATIO", "auto or a number from 0 to 1",
             [](string_view text, Settings& settings) {
               settings.deviceRatio = parseNumber(text, 0.0, 1.0);
               return settings.deviceRatio || text == "auto";
             }},
    Variable{"XMP_FALLBACK", "warn or error",
             [](string_view text, Settings& settings) {
               settings.fallbackIsError = text == "error";
               return settings.fallbackIsError || text == "warn";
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
               if (text == "host") settings.stealing = Stealing::ThroughHost;
               if (text == "halves") settings.stealing = Stealing::Halves;
               return text == "auto" || settings.stealing != Stealing::Automatic;
             }},
    Variable{"XMP_QUEUE_MEMORY", "a positive whole number of megabytes",
             [](string_view text, Settings& settings) {
               settings.queueMegabytes = parseNumber(text, 1L, 1L << 30);
               return settings.queueMegabytes.has_value();
             }},
    Variable{"XMP_DEVICE_STACK", "a positive whole number of kilobytes",
             [](string_view text, Settings& settings) {
               settings.stackKilobytes = parseNumber(text, 1L, 1L << 30).value_or(0);
               return settings.stackKilobytes != 0;
             }},
    Variable{"XMP_REMOTE_DEVICES", "ranks, none, or a list of hosts such as node1,node2", readRemoteDevices},
    Variable{"XMP_REMOTE_TIMEOUT", "a whole number of seconds, or 0 for no limit",
             [](string_view text, Settings& settings) {
               settings.remoteTimeout = parseNumber(text, 0, 1 << 30).value_or(-1);
               return settings.remoteTimeout >= 0;
             }},
    Variable{"XMP_TRACE", "a path, such as trace.json",
             [](string_view text, Settings& settings) {
               bool isOn = false;
               if (!readSwitch(text, isOn)) settings.tracePath = text;
               return !isOn;
             }},
};

}  // namespace

const char* nameOf(DeviceKind kind) { return std::array{"cuda", "opencl", "remote"}[static_cast<int>(kind)]; }

Settings parseSettings(const std::map<std::string, std::string>& environment) {
  Settings settings;
  for (const auto& [name, value] : environment) {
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
