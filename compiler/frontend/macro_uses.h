#pragma once

#include "frontend/recording.h"

namespace clang {
class MacroArgs;
class MacroInfo;
}  // namespace clang

namespace xmp {

/// Absent unless other text could stand in its place. The system's macros are never expanded, since Clang's
/// are not gcc's.
std::optional<MacroUse> macroUseOf(clang::Preprocessor& preprocessor, const clang::Token& name,
                                   const clang::MacroInfo& macro, clang::SourceRange range,
                                   const clang::MacroArgs* arguments);

}  // namespace xmp
