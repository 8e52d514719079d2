#include "driver/objects.h"

#include <llvm/ADT/StringExtras.h>
#include <llvm/ADT/StringMap.h>
#include <llvm/ObjCopy/ConfigManager.h>
#include <llvm/ObjCopy/ObjCopy.h>
#include <llvm/Object/ELFObjectFile.h>

#include <filesystem>
#include <fstream>

#include "driver/options.h"
#include "general/markers.h"

namespace xmp {
namespace {

namespace copying = llvm::objcopy;
using Object = llvm::object::OwningBinary<llvm::object::ObjectFile>;

/// The linker joins these. Each has strings, with their lengths first.
constexpr llvm::StringRef kCodeSection = ".xmp.code", kAwaitedSection = ".xmp.awaited";

/// Absent unless it is a file of ELF.
std::optional<Object> opened(const std::string& path) {
  if (!std::filesystem::is_regular_file(path)) return std::nullopt;
  std::optional<Object> object =
      llvm::expectedToStdOptional(llvm::object::ObjectFile::createObjectFile(path));
  return object && object->getBinary()->isELF() ? std::move(object) : std::nullopt;
}

void rewrite(const std::string& path, Object& object, const copying::ConfigManager& changes) {
  std::string bytes;
  llvm::raw_string_ostream stream(bytes);
  if (llvm::Error error = copying::executeObjcopyOnBinary(changes, *object.getBinary(), stream))
    throw DriverError(path + ": " + llvm::toString(std::move(error)));
  if (!std::ofstream(path, std::ios::binary).write(bytes.data(), std::ssize(bytes)).flush())
    throw DriverError("cannot write '" + path + "'");
}

void addStrings(copying::ConfigManager& changes, llvm::StringRef section,
                const std::vector<std::string>& strings) {
  std::string bytes;
  for (const std::string& each : strings) bytes += std::to_string(each.size()) + ":" + each;
  if (!bytes.empty())
    changes.Common.AddSection.emplace_back(section, llvm::MemoryBuffer::getMemBufferCopy(bytes));
}

std::vector<std::string> stringsIn(const Object& object, llvm::StringRef name) {
  std::vector<std::string> strings;
  for (const llvm::object::SectionRef section : object.getBinary()->sections()) {
    if (llvm::expectedToStdOptional(section.getName()) != name) continue;
    llvm::StringRef rest = llvm::expectedToStdOptional(section.getContents()).value_or("");
    for (size_t length = 0;
         !rest.consumeInteger(10, length) && rest.consume_front(":") && length <= rest.size();
         rest = rest.drop_front(length))
      strings.push_back(rest.take_front(length).str());
  }
  return strings;
}

}  // namespace

void annotateObject(const std::string& path, const ObjectNotes& notes) {
  std::optional<Object> object = opened(path);
  if (!object) return;
  llvm::StringMap<std::vector<llvm::object::SymbolRef>> locals;
  for (const llvm::object::ELFSymbolRef symbol :
       llvm::cast<llvm::object::ELFObjectFileBase>(object->getBinary())->symbols()) {
    const llvm::StringRef name = llvm::expectedToStdOptional(symbol.getName()).value_or("");
    if (symbol.getBinding() != llvm::ELF::STB_LOCAL) continue;
    locals[name].push_back(symbol);
    // In C, gcc calls a static local `name.3`, and Clang `function.name`.
    if (const auto [stem, number] = name.split('.'); !number.empty() && llvm::all_of(number, llvm::isDigit))
      locals["." + stem.str()].push_back(symbol);
  }
  copying::ConfigManager changes;
  for (const std::string& alias : notes.aliases) {
    const llvm::StringRef name = llvm::StringRef(alias).split(general::kAliasInfix).first;
    const auto& found = locals[locals.contains(name) ? name : name.substr(name.find('.'))];
    const auto section =
        found.size() == 1 ? llvm::expectedToStdOptional(found[0].getSection()) : std::nullopt;
    if (!section || *section == object->getBinary()->section_end()) continue;
    changes.Common.SymbolsToAdd.push_back({alias,
                                           llvm::cantFail((*section)->getName()),
                                           llvm::cantFail(found[0].getValue()),
                                           {copying::SymbolFlag::Global, copying::SymbolFlag::Hidden},
                                           {}});
  }
  if (!notes.code.empty()) addStrings(changes, kCodeSection, {notes.code});
  addStrings(changes, kAwaitedSection, notes.awaited);
  rewrite(path, *object, changes);
}

LinkedCode codeIn(const std::string& program) {
  const std::optional<Object> object = opened(program);
  return object ? LinkedCode{stringsIn(*object, kCodeSection), stringsIn(*object, kAwaitedSection)}
                : LinkedCode();
}

void removeCode(const std::string& program) {
  std::optional<Object> object = opened(program);
  copying::ConfigManager changes;
  for (const llvm::StringRef name : {kCodeSection, kAwaitedSection})
    llvm::cantFail(changes.Common.ToRemove.addMatcher(copying::NameOrPattern::create(
        name, copying::MatchStyle::Literal, [](llvm::Error error) { return error; })));
  if (object) rewrite(program, *object, changes);
}

}  // namespace xmp
