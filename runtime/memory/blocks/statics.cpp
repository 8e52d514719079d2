// The sizes of static variables, from the symbol tables of the program and its libraries.
#include <dlfcn.h>
#include <link.h>
#include <sys/auxv.h>

#include <algorithm>
#include <cstring>
#include <fstream>
#include <map>
#include <mutex>
#include <set>
#include <span>
#include <vector>

#include "base/inside_runtime.h"
#include "memory/blocks/blocks.h"

namespace xmp::blocks {
namespace {

/// The pages of static data that the program has protected, and the blocks in which it has protected some.
struct Guards {
  std::mutex mutex;
  std::set<std::pair<Index, Index>> pages;
};
Guards& guards() {
  static auto& all = *new Guards;  // Outlives exit handlers.
  return all;
}

/// Empty if the file is too short.
template <class Entry>
std::vector<Entry> entriesAt(std::ifstream& file, size_t offset, size_t count) {
  std::vector<Entry> entries(count);
  file.seekg(static_cast<std::streamoff>(offset));
  file.read(reinterpret_cast<char*>(entries.data()), static_cast<std::streamsize>(count * sizeof(Entry)));
  return file ? entries : std::vector<Entry>();
}

/// Offsets in a loaded file.
struct Symbols {
  Ends variables;                          ///< Those that overlap count as one.
  std::map<Index, std::string> functions;  ///< By their starts.
};

Symbols readSymbols(const char* path, const void* loadedHeader, bool wantsFunctions) {
  std::ifstream file(path, std::ios::binary);
  const auto headers = entriesAt<ElfW(Ehdr)>(file, 0, 1);
  // The file may have been replaced since it was loaded.
  if (headers.empty() || std::memcmp(headers.data(), loadedHeader, sizeof headers[0]) != 0) return {};
  Symbols symbols;
  std::multimap<Index, Index> all;
  const auto sections = entriesAt<ElfW(Shdr)>(file, headers[0].e_shoff, headers[0].e_shnum);
  for (const auto& section : sections) {
    if (section.sh_type != SHT_SYMTAB && section.sh_type != SHT_DYNSYM) continue;
    const auto& strings = sections.at(section.sh_link);
    const std::vector<char> names =
        entriesAt<char>(file, strings.sh_offset, wantsFunctions ? strings.sh_size : 0);
    for (const auto& symbol :
         entriesAt<ElfW(Sym)>(file, section.sh_offset, section.sh_size / sizeof(ElfW(Sym)))) {
      if (symbol.st_shndx == SHN_UNDEF || symbol.st_size == 0) continue;
      if (ELF64_ST_TYPE(symbol.st_info) == STT_OBJECT)
        all.emplace(symbol.st_value, symbol.st_value + symbol.st_size);
      if (ELF64_ST_TYPE(symbol.st_info) == STT_FUNC && section.sh_type == SHT_SYMTAB &&
          symbol.st_name < names.size())
        symbols.functions.emplace(symbol.st_value, &names[symbol.st_name]);
    }
  }
  Ends& ends = symbols.variables;
  for (const auto& [begin, end] : all) {
    const bool isApart = ends.empty() || ends.rbegin()->second <= begin;
    Index& last = isApart ? ends[begin] : ends.rbegin()->second;
    last = std::max(last, end);
  }
  return symbols;
}

/// The loaded file that holds an address.
struct Module {
  explicit Module(Index address) : isFound(_dl_find_object(pointerTo(address), &found) == 0) {}

  Index base() const { return static_cast<Index>(found.dlfo_link_map->l_addr); }
  /// If the program's segments have gaps between them, as on AArch64, the loader gives only the one segment.
  const ElfW(Ehdr) * header() const {
    dl_find_object first = found;
    if (*found.dlfo_link_map->l_name == 0) _dl_find_object(std::bit_cast<void*>(getauxval(AT_PHDR)), &first);
    return static_cast<const ElfW(Ehdr)*>(first.dlfo_map_start);
  }
  std::span<const ElfW(Phdr)> segments() const {
    const Index first = addressesOf(header(), 0).begin + static_cast<Index>(header()->e_phoff);
    return {std::bit_cast<const ElfW(Phdr)*>(first), header()->e_phnum};
  }
  Interval bytesOf(const ElfW(Phdr) & segment) const {
    return Interval{0, static_cast<Index>(segment.p_memsz)}.shift(base() +
                                                                  static_cast<Index>(segment.p_vaddr));
  }
  const Symbols& symbols(bool withFunctions = false) const {
    // By the file's header, which another library that is loaded in its place does not share.
    static auto& known = *new std::map<std::pair<std::string, bool>, Symbols>;  // Outlives exit handlers.
    const char* path = found.dlfo_link_map->l_name;
    const InsideRuntime inside;
    const std::lock_guard lock(guards().mutex);
    const auto [entry, isNew] = known.try_emplace(
        {path + std::string(reinterpret_cast<const char*>(header()), sizeof(ElfW(Ehdr))), withFunctions});
    if (isNew) entry->second = readSymbols(*path != 0 ? path : "/proc/self/exe", header(), withFunctions);
    return entry->second;
  }

  dl_find_object found{};
  bool isFound;
};

}  // namespace

bool holdsGuard(Interval bytes) {
  const std::lock_guard lock(guards().mutex);
  return std::ranges::any_of(guards().pages,
                             [&](const auto& each) { return bytes.overlaps({each.first, each.second}); });
}

void noteGuard(Interval pages) {
  if (const Interval block = allocatedAround(pages.begin); !block.empty()) {
    announceEnd(block.begin, true);
    forget(block.begin);
    pages = block;
  } else if (!Module(pages.begin).isFound) {
    return;
  } else if (const auto hook = onEnd.load()) {
    hook(objectAround(pages.begin).hull(pages), true);
  }
  const std::lock_guard lock(guards().mutex);
  guards().pages.emplace(pages.begin, pages.end);
}

Interval staticAround(Index address) {
  const Module module(address);
  if (!module.isFound) return {};
  const Interval variable = around(module.symbols().variables, address - module.base()).shift(module.base());
  return holdsGuard(variable) ? Interval() : variable;
}

std::optional<bool> isWritableStatic(Interval bytes) {
  const Module module(bytes.begin);
  if (!module.isFound || holdsGuard(bytes)) return std::nullopt;
  std::optional<bool> isWritable;
  for (const auto& segment : module.segments()) {
    const Interval own = module.bytesOf(segment);
    if (segment.p_type == PT_GNU_RELRO && own.contains(bytes)) return false;
    if (segment.p_type == PT_LOAD && own.contains(bytes)) isWritable = (segment.p_flags & PF_W) != 0;
  }
  return isWritable;
}

bool isCode(Index address) {
  const Module module(address);
  return module.isFound && std::ranges::any_of(module.segments(), [&](const ElfW(Phdr) & each) {
           return (each.p_flags & PF_X) != 0 && module.bytesOf(each).contains(address);
         });
}

Interval objectAround(Index address) {
  if (const Interval block = allocatedAround(address); !block.empty()) return block;
  const Module module(address);
  const Interval variable = staticAround(address);
  if (!module.isFound || !variable.empty()) return variable;
  return {addressesOf(module.found.dlfo_map_start, 0).begin, addressesOf(module.found.dlfo_map_end, 0).begin};
}

std::string functionAround(Index address) {
  const Module module(address);
  if (!module.isFound) return "";
  const auto& functions = module.symbols(true).functions;
  const auto next = functions.upper_bound(address - module.base());
  return next != functions.begin() ? std::prev(next)->second : "";
}

}  // namespace xmp::blocks
