#include "exec/blame.h"

#include <cxxabi.h>
#include <dlfcn.h>
#include <link.h>

#include <memory>

#include "memory/blocks/blocks.h"

namespace xmp {
namespace {

/// Whether some code is the program's, rather than the runtime's or that of a library that it only passes
/// data to.
bool isProgramCode(void* address) {
  dl_find_object found{};
  if (address == nullptr || _dl_find_object(address, &found) != 0) return false;
  const std::string_view path = found.dlfo_link_map->l_name;
  return !path.starts_with("/lib") && !path.starts_with("/usr/lib") && path.find("libxmpdev.so") == path.npos;
}

std::string demangled(const std::string& symbol) {
  const std::unique_ptr<char, decltype(&std::free)> name(
      abi::__cxa_demangle(symbol.c_str(), nullptr, nullptr, nullptr), std::free);
  return symbol.empty() ? "(no symbol)" : name && symbol.starts_with("_Z") ? name.get() : symbol;
}

}  // namespace

void Blame::add(const Callers& callers, const HostTraffic& traffic) {
  const auto* const caller = std::ranges::find_if(callers, isProgramCode);
  if (caller != callers.end()) byAddress_[addressesOf(*caller, 0).begin] += traffic;
}

std::map<std::string, HostTraffic> Blame::totals() const {
  std::map<std::string, HostTraffic> byName;
  for (const auto& [address, traffic] : byAddress_)
    byName[demangled(blocks::functionAround(address))] += traffic;
  return byName;
}

}  // namespace xmp
