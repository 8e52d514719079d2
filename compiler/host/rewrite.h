#pragma once

#include "frontend/token_stream.h"
#include "frontend/translate.h"

namespace clang {
class ASTContext;
}

namespace xmp {

/// Makes the sources that replace a parsed translation unit. They mean nothing if an error was reported.
Translation rewriteUnit(clang::ASTContext& context, const TokenStream& stream, Respelling& respelling,
                        Reporter& reporter, const TranslationOptions& options);

}  // namespace xmp
