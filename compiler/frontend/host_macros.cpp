#include "frontend/host_macros.h"

#include <clang/Lex/Preprocessor.h>
#include <fmt/core.h>

namespace xmp {
namespace {

constexpr llvm::StringLiteral kHostPrefix = "__xmp_host_";
constexpr std::array kComplexMakers{std::pair("CMPLXF", "float"), std::pair("CMPLX", "double"),
                                    std::pair("CMPLXL", "long double")};

/// Swaps the definitions that differ whenever the text passes between a system header and a file of the
/// user's.
class MacroSwap : public clang::PPCallbacks {
 public:
  MacroSwap(clang::Preprocessor& preprocessor, std::vector<std::string> names)
      : preprocessor_(preprocessor), names_(std::move(names)) {}

  void FileChanged(clang::SourceLocation location, FileChangeReason /*reason*/,
                   clang::SrcMgr::CharacteristicKind kind, clang::FileID /*previous*/) override {
    if (!names_.empty() && definitionOf((kHostPrefix + names_.back()).str()) != nullptr) findDifferences();
    if (!names_.empty() || (kind == clang::SrcMgr::C_User) == showsHosts_) return;
    showsHosts_ = !showsHosts_;
    for (auto& [name, hidden] : hidden_) {
      clang::MacroInfo* shown = std::exchange(hidden, preprocessor_.getMacroInfo(name));
      if (shown != nullptr) {
        preprocessor_.appendDefMacroDirective(name, shown);
      } else if (hidden != nullptr) {
        auto* room = preprocessor_.getPreprocessorAllocator().Allocate<clang::UndefMacroDirective>();
        preprocessor_.appendMacroDirective(name, std::construct_at(room, location));
      }
    }
  }

  /// <complex.h> defines these only for a newer gcc than Clang claims to be.
  void MacroDefined(const clang::Token& name, const clang::MacroDirective* /*directive*/) override {
    if (name.getIdentifierInfo()->getName() != "_Complex_I" || definitionOf("__USE_ISOC11") == nullptr)
      return;
    for (const auto& [maker, type] : kComplexMakers)
      preprocessor_.appendDefMacroDirective(preprocessor_.getIdentifierInfo(maker),
                                            definitionOf((kHostPrefix + maker).str()));
  }

 private:
  clang::MacroInfo* definitionOf(const std::string& name) const {
    return preprocessor_.getMacroInfo(preprocessor_.getIdentifierInfo(name));
  }

  void findDifferences() {
    for (const std::string& name : std::exchange(names_, {})) {
      const clang::MacroInfo* own = definitionOf(name);
      clang::MacroInfo* hosts = definitionOf((kHostPrefix + name).str());
      const bool stays =
          own != nullptr &&
          (own->isBuiltinMacro() ||
           preprocessor_.getSourceManager().isWrittenInCommandLineFile(own->getDefinitionLoc()) ||
           (hosts != nullptr && own->isIdenticalTo(*hosts, preprocessor_, true)));
      if (!stays) hidden_.emplace_back(preprocessor_.getIdentifierInfo(name), hosts);
    }
  }

  clang::Preprocessor& preprocessor_;
  std::vector<std::string> names_;  ///< Until the host's definitions have been read.
  std::vector<std::pair<clang::IdentifierInfo*, clang::MacroInfo*>> hidden_;  ///< Null: not defined.
  bool showsHosts_ = false;
};

}  // namespace

void adoptHostMacros(clang::Preprocessor& preprocessor, const HostView& host) {
  if (host.macros.empty()) return;
  std::vector<std::string> names;
  if (!host.macros.contains("__clang__"))
    names = {"__clang__",         "__clang_major__", "__clang_minor__", "__clang_patchlevel__",
             "__clang_version__", "__llvm__"};
  std::string definitions;
  if (!host.macros.contains("__clang__") && !host.macros.contains("__cplusplus"))
    definitions = "#define __PRETTY_FUNCTION__ __func__\n";
  for (const auto& [maker, type] : kComplexMakers)
    definitions += fmt::format("#define {0}{1}(x, y) __builtin_complex(({2})(x), ({2})(y))\n",
                               kHostPrefix.data(), maker, type);
  for (const auto& [name, value] : host.macros) {
    names.push_back(name);
    definitions += fmt::format("#define {}{} {}\n", kHostPrefix.data(), name, value);
  }
  // They follow the command line's macros, and precede its -include files.
  std::string predefines = preprocessor.getPredefines();
  const llvm::StringRef marker = "# 1 \"<built-in>\" 2\n";
  preprocessor.setPredefines(predefines.insert(predefines.find(marker), definitions));
  preprocessor.addPPCallbacks(std::make_unique<MacroSwap>(preprocessor, std::move(names)));
}

}  // namespace xmp
