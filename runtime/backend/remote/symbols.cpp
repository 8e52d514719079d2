#include "backend/remote/symbols.h"

#include <link.h>

namespace xmp {
namespace {

struct LoadedFile {
  size_t identity = 0;
  Index base = 0;
  Interval bytes{};
};

/// The program first.
std::vector<LoadedFile> loadedFiles() {
  std::vector<LoadedFile> files;
  dl_iterate_phdr(
      [](dl_phdr_info* loaded, size_t, void* list) {
        LoadedFile file{0, static_cast<Index>(loaded->dlpi_addr)};
        std::string marks;
        for (const ElfW(Phdr) & segment : std::span(loaded->dlpi_phdr, loaded->dlpi_phnum)) {
          const Interval bytes = addressesOf(pointerTo(file.base) + segment.p_vaddr, segment.p_memsz);
          if (segment.p_type == PT_NOTE) marks.append(pointerTo(bytes.begin), bytes.size());
          if (segment.p_type == PT_LOAD) file.bytes = file.bytes.hull(bytes);
        }
        file.identity = std::hash<std::string>()(marks) + file.bytes.size();
        static_cast<std::vector<LoadedFile>*>(list)->push_back(file);
        return 0;
      },
      &files);
  return files;
}

}  // namespace

order::Symbol symbolOf(const void* address) {
  const Index place = addressesOf(address, 0).begin;
  for (const LoadedFile& file : loadedFiles())
    if (file.bytes.contains(place)) return {file.identity, place - file.base};
  return {};
}

const void* addressOf(order::Symbol symbol) {
  // Later ones are only those of the devices' drivers.
  static const std::vector<LoadedFile> kFiles = loadedFiles();
  const auto found = std::ranges::find(kFiles, symbol.file, &LoadedFile::identity);
  return found != kFiles.end() ? pointerTo(found->base + symbol.offset) : nullptr;
}

size_t buildOfProcess() {
  return loadedFiles().front().identity ^ symbolOf(reinterpret_cast<const void*>(&loadedFiles)).file;
}

}  // namespace xmp
