#pragma once

#include "host/editor.h"
#include "rewrite/loops/device_kernel.h"

namespace xmp {

/// Statements for a device loop that nodes share as host code, by which its temporaries and indices get the
/// values that the serial loop leaves.
struct LastWriters {
  host::Codes before, after;  ///< All the nodes must run these, once.
  host::Codes counters;       ///< They follow the loop too.
  host::Code eachIteration;
  /// The pointers whose targets get those values too, or are never read again.
  std::set<const clang::VarDecl*> scratch;
};

/// Also edits the loop's writes to those, so that each tells the runtime what it wrote.
/// `kernel` is the one for which the host code stands in, or null.
LastWriters followLastWriters(const Program& program, const Mapping& mapping, const Loop& loop,
                              const DeviceKernel* kernel, const TranslationOptions& options,
                              host::Editor& editor);

}  // namespace xmp
