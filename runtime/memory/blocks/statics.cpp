// The sizes of static variables, from the symbol tables of the program and its libraries.
#include <dlfcn.h>
#include <link.h>

#include <algorithm>
#include <cstring>
#include <fstream>
#include <map>
#include <mutex>
#include <set>
#include <vector>

#include "memory/blocks/blocks.h"

namespace xmp::blocks {
namespace {

/// The pages of static data that the program has protected.
struct Guards {
  std::mutex mutex;
  std::set<std::pair<Index, Index>> pages;
};
Guards& guards() {
  static auto& all = *new Guards;  // Outlives exit handlers.
  return all;
}

bool holdsGuard(Interval bytes) {
  const std::lock_guard lock(guards().mutex);
  return std::ranges::any_of(guards().pages,
                             [&](const auto& each) { return bytes.overlaps({each.first, each.second}); });
}

/// Empty if the file is too short.
template <class Entry>
std::vector<Entry> entriesAt(std::ifstream& file, size_t offset, size_t count) {
  std::vector<Entry> entries(count);
  file.seekg(static_cast<std::streamoff>(offset));
  file.read(reinterpret_cast<char*>(entries.data()), static_cast<std::streamsize>(count * sizeof(Entry)));
  return file ? entries : std::vector<Entry>();
}

/// The variables' offsets in their loaded file. Those that overlap count as one.
Ends variablesOf(const char* path, const void* loadedHeader) {
  std::ifstream file(path, std::ios::binary);
  const auto headers = entriesAt<ElfW(Ehdr)>(file, 0, 1);
  // The file may have been replaced since it was loaded.
  if (headers.empty() || std::memcmp(headers.data(), loadedHeader, sizeof headers[0]) != 0) return {};
  std::multimap<Index, Index> all;
  for (const auto& section : entriesAt<ElfW(Shdr)>(file, headers[0].e_shoff, headers[0].e_shnum))
    if (section.sh_type == SHT_SYMTAB || section.sh_type == SHT_DYNSYM)
      for (const auto& symbol :
           entriesAt<ElfW(Sym)>(file, section.sh_offset, section.sh_size / sizeof(ElfW(Sym))))
        if (ELF64_ST_TYPE(symbol.st_info) == STT_OBJECT && symbol.st_shndx != SHN_UNDEF &&
            symbol.st_size != 0)
          all.emplace(symbol.st_value, symbol.st_value + symbol.st_size);
  Ends ends;
  for (const auto& [begin, end] : all) {
    const bool isApart = ends.empty() || ends.rbegin()->second <= begin;
    Index& last = isApart ? ends[begin] : ends.rbegin()->second;
    last = std::max(last, end);
  }
  return ends;
}

}  // namespace

void noteGuard(Interval pages) {
  if (const Interval block = allocatedAround(pages.begin); !block.empty()) return forget(block.begin);
  dl_find_object found{};
  if (_dl_find_object(pointerTo(pages.begin), &found) != 0) return;
  const std::lock_guard lock(guards().mutex);
  guards().pages.emplace(pages.begin, pages.end);
}

Interval staticAround(Index address) {
  dl_find_object found{};
  if (_dl_find_object(pointerTo(address), &found) != 0) return {};
  const link_map& module = *found.dlfo_link_map;
  // By the file's header, which another library that is loaded in its place does not share.
  static auto& known = *new std::map<std::string, Ends>;  // Outlives exit handlers.
  const auto [entry, isNew] = known.try_emplace(
      module.l_name + std::string(static_cast<char*>(found.dlfo_map_start), sizeof(ElfW(Ehdr))));
  if (isNew)
    entry->second = variablesOf(*module.l_name != 0 ? module.l_name : "/proc/self/exe", found.dlfo_map_start);
  const auto base = static_cast<Index>(module.l_addr);
  const Interval variable = around(entry->second, address - base).shift(base);
  return holdsGuard(variable) ? Interval() : variable;
}

}  // namespace xmp::blocks
