#pragma once

#include <clang/Basic/Diagnostic.h>
#include <clang/Basic/SourceManager.h>
#include <fmt/core.h>

#include <functional>
#include <set>

#include "support/diagnostics.h"
#include "support/warnings.h"

namespace xmp {

/// Starts the names of the pointers to an indirect loop's arrays. A number and the array's name follow.
inline constexpr std::string_view kSlotsPrefix = "xmp__slots";

/// Prints our diagnostics as Clang prints its own.
class Reporter {
 public:
  Reporter(clang::DiagnosticsEngine& engine, WarningPolicy warnings, bool remarks)
      : engine_(engine), warnings_(std::move(warnings)), remarks_(remarks) {}

  bool failed() const { return engine_.hasErrorOccurred(); }

  /// Runs `action`, and reports the UserError that it throws, if any.
  void attempt(const std::function<void()>& action) {
    try {
      action();
    } catch (const UserError& error) {
      report(clang::DiagnosticsEngine::Error, error);
    }
  }

  void warn(Warning kind, UserError warning) {
    const WarningPolicy::Level level = warnings_.levelOf(kind);
    if (level == WarningPolicy::Level::Hidden) return;
    const bool isError = level == WarningPolicy::Level::Error;
    warning.message += fmt::format(" [-W{}{}]", isError ? "error=" : "", nameOf(kind));
    report(isError ? clang::DiagnosticsEngine::Error : clang::DiagnosticsEngine::Warning, warning);
  }

  /// A remark that is shown unless the warning about loops that run in order is hidden.
  void inform(const UserError& remark) {
    if (warnings_.levelOf(Warning::SerialLoop) != WarningPolicy::Level::Hidden)
      report(clang::DiagnosticsEngine::Remark, remark);
  }
  bool wantsRemarks() const { return remarks_; }
  void remark(const UserError& remark) {
    // One about a variable of ours would mean nothing to the user.
    if (remarks_ && remark.message.find("'xmp__") == std::string::npos)
      report(clang::DiagnosticsEngine::Remark, {remark.where, remark.message + " [-Rpass=xmp]"});
  }

 private:
  /// An indirect loop takes the array `x` through the pointer `xmp__slots0_x`.
  static std::string asTheUserNames(std::string message) {
    for (size_t at = 0; (at = message.find(kSlotsPrefix, at)) != std::string::npos;)
      message.erase(at, message.find('_', at + kSlotsPrefix.size()) + 1 - at);
    return message;
  }

  void report(clang::DiagnosticsEngine::Level level, const UserError& error) {
    // A template's instantiations may all have the same to say.
    // So may the copies that respelling makes of a statement.
    const clang::SourceManager& sources = engine_.getSourceManager();
    const clang::PresumedLoc place =
        sources.getPresumedLoc(clang::SourceLocation::getFromRawEncoding(error.where));
    const bool isWarning = level == clang::DiagnosticsEngine::Warning && place.isValid();
    const std::string key =
        isWarning ? fmt::format("{}:{}", place.getFilename(), place.getLine()) : std::to_string(error.where);
    if (level != clang::DiagnosticsEngine::Note && !said_.emplace(key, error.message).second) return;
    engine_.Report(clang::SourceLocation::getFromRawEncoding(error.where),
                   engine_.getCustomDiagID(level, "%0"))
        << asTheUserNames(error.message);
    if (!error.note.empty()) report(clang::DiagnosticsEngine::Note, {error.noteWhere, error.note});
  }

  clang::DiagnosticsEngine& engine_;
  WarningPolicy warnings_;
  bool remarks_;
  std::set<std::pair<std::string, std::string>> said_;
};

}  // namespace xmp
