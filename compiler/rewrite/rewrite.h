#pragma once

#include <optional>
#include <string>
#include "frontend/parse.h"
#include "general/export.h"
#include "general/finish.h"

namespace xmp {

struct TranslationOptions {
  bool withCuda = false;
  bool withOpenCl = false;
  bool printIr = false;
  bool verifyIr = false;
  bool check = false;             ///< The program checks itself as it runs.
  bool isWholeProgram = false;    ///< No other code is linked that could name what this source defines.
  bool hostIsClang = false;       ///< Otherwise gcc, which evaluates arguments in another order.
  bool hasCommonSymbols = false;  ///< Several files may have tentative definitions of one variable.
  bool sanitizesAddresses = false;
  bool summarises = false;  ///< It prints a line for each device loop.
  bool makesGeneralKernels = false;
  bool exportsCode = false;  ///< The general kernels of other files may call its functions.
  general::ExportOptions emitting;
  ParseOptions parsing;
};

/// The sources that replace one of the user's. One that is not needed is empty.
struct Translation {
  std::string host;  ///< Empty if the source can be compiled as it is.
  std::string cpu;
  std::string cuda;
  std::string openCl;
  bool usesMatrixUnits = false;  ///< The CUDA source has code for those of some architectures.
  general::Exported code;
  std::vector<general::Finished> generalKernels;
};

/// Prints diagnostics to standard error. Absent after an error.
std::optional<Translation> translate(const TranslationOptions& options);

}  // namespace xmp
