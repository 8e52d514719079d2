#pragma once

#include "analysis/liveness.h"
#include "analysis/temporaries.h"

namespace xmp {

// The nodes exchange no variable for which one of these holds.
/// Whether a loop's directive, or one around it, names it.
bool isInClause(const Placed& placed, const clang::VarDecl* variable);
/// Whether the program itself adds up the nodes' values.
bool isCombinedLater(const Program& program, const clang::ValueDecl* declaration);

/// For a distributed loop that runs as host code: reports each outer scalar that it leaves different on every
/// node and that is read afterward. That is an error for a device loop. A plain loop's may be combined by
/// hand.
class SharedScalars {
 public:
  SharedScalars(const Program& program, const Mapping& mapping, Reporter& reporter, Liveness& liveness)
      : program_(program), mapping_(mapping), reporter_(reporter), liveness_(liveness) {}
  void check(const Placed& placed, const std::vector<NestLoop>& nest);

 private:
  bool communicatesByHand();
  /// The same for members, elements and pointers' targets.
  void checkPlaces(const Placed& placed, const std::vector<NestLoop>& nest, const Temporaries& temporaries);

  const Program& program_;
  const Mapping& mapping_;
  Reporter& reporter_;
  Liveness& liveness_;
  std::optional<bool> communicatesByHand_;
};

}  // namespace xmp
