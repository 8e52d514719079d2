#pragma once

#include "frontend/reporter.h"
#include "frontend/respelling.h"

namespace xmp {

/// Respells the directives that others can express: those in `_Pragma`, combined ones, those that stand
/// before a function's body or after an OpenMP loop's pragma, and loops whose `on` needs a task for each
/// iteration.
void desugarDirectives(const clang::Preprocessor& preprocessor, const Recording& recording,
                       Respelling& respelling, Reporter& reporter);

/// Respells OpenMP's and OpenACC's directives in `_Pragma` as lines.
void desugarModelOperators(const clang::Preprocessor& preprocessor, const Recording& recording,
                           Respelling& respelling);

/// Respells XcalableACC's `reflect_do` as a `reflect` with the clauses of its `reflect_init`.
void desugarReflects(const clang::Preprocessor& preprocessor, const Recording& recording,
                     Respelling& respelling, Reporter& reporter);

/// Respells the declarations of coarrays as directives, and the uses of other images' copies as calls.
void desugarCoarrays(const clang::Preprocessor& preprocessor, const Recording& recording,
                     Respelling& respelling, Reporter& reporter);

/// Respells the calls of `xmp_matmul` and its like as calls of the runtime's, with descriptors.
void desugarProcedures(const clang::Preprocessor& preprocessor, const Recording& recording,
                       Respelling& respelling, Reporter& reporter);

/// Respells each assignment to an array section, with its `array` directive, as loops.
void desugarSections(const clang::Preprocessor& preprocessor, const Recording& recording,
                     Respelling& respelling, Reporter& reporter);

/// In C++, Clang takes no two types of variable length for the same. So this respells the cast in
/// `T (*p)[n] = (T (*)[n])q` as one to the type of `p`.
void desugarArrayCasts(const clang::Preprocessor& preprocessor, const Recording& recording,
                       Respelling& respelling, Reporter& reporter);

/// A directive's name, in lower case and without `device`.
std::string nameOf(const clang::Preprocessor& preprocessor, const RawPragma& pragma);

}  // namespace xmp
