// The sizes of static variables, from the symbol tables of the program and its libraries.
#include <dlfcn.h>
#include <link.h>

#include <cstring>
#include <fstream>
#include <map>
#include <vector>

#include "memory/blocks/blocks.h"

namespace xmp::blocks {
namespace {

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
  return around(entry->second, address - base).shift(base);
}

}  // namespace xmp::blocks
