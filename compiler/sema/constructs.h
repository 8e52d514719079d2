#pragma once

#include <variant>
#include "sema/gmove.h"
#include "sema/storage.h"

namespace xmp {

/// The executable directives other than loops, checked. Each has what its names and expressions turned out to
/// be.
namespace construct {

struct Nothing {};  ///< `atomic` and `spawn` need no host code.
struct Task {
  bool isEvaluatedEarly = false;  ///< Its `on` is, where its `tasks` starts.
};
struct Tasks {
  std::vector<std::pair<const Placed*, NodeReference>> early;
};
struct TemplateFix {
  SpaceDeclaration fixed;
};
struct Reflect {  ///< Or `reduce_shadow`.
  struct Width {
    Operand below, above;
    bool isPeriodic = false;
  };
  std::vector<Storage> arrays;
  std::vector<Width> widths;
  bool leavesDataOnDevices = false;
};
struct Reduction {
  std::vector<Reduced> items;
};
struct Bcast {
  std::vector<Storage> items;
  std::optional<NodeReference> from;
};
struct Barrier {};
struct WaitAsync {};
struct Replicate {
  std::vector<Storage> items;
};
struct Allocate : Replicate {};
struct HostData : Replicate {};
struct ReplicateSync {
  std::vector<Storage> in, out;
};
struct ResetWeight {
  Operand weight;
};
struct Image {};
struct Coarrays {
  std::vector<const clang::VarDecl*> variables;
  std::vector<Operand> extents;
};
struct Post {  ///< Or `wait`.
  std::optional<Operand> tag;
};
struct Lock {  ///< Or `unlock`.
  Operand lock;
  const clang::VarDecl* coarray = nullptr;
  std::vector<Operand> image;
  std::optional<Operand> status, acquired;
};

}  // namespace construct

struct Construct {
  const Placed& placed;
  std::variant<construct::Nothing, construct::Task, construct::Tasks, construct::TemplateFix,
               construct::Reflect, construct::Reduction, construct::Bcast, construct::Barrier,
               construct::WaitAsync, Gmove, construct::Replicate, construct::Allocate, construct::HostData,
               construct::ReplicateSync, construct::ResetWeight, construct::Image, construct::Coarrays,
               construct::Post, construct::Lock>
      details;
  std::optional<NodeReference> on;
  std::vector<Operand> asyncs;
};

/// Throws UserError.
Construct constructOf(const Program& program, const Mapping& mapping, Reporter& reporter,
                      const Placed& placed);

}  // namespace xmp
