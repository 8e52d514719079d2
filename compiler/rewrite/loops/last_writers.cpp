#include "rewrite/loops/last_writers.h"

#include <llvm/ADT/SetVector.h>
#include "frontend/standard_types.h"

#include "analysis/liveness.h"
#include "analysis/temporaries.h"
#include "rewrite/loops/private_copies.h"
#include "rewrite/loops/reductions.h"

namespace xmp {
namespace {

using namespace host;

bool isInClause(const Placed& placed, const clang::VarDecl* variable) {
  return mentions(placed.marker, variable) ||
         (placed.parent != nullptr && isInClause(*placed.parent, variable));
}

/// Whether it is one of the loop's surroundings, and its bytes mean the same on every node.
bool canTravel(const Mapping& mapping, const Placed& placed, const clang::VarDecl* variable) {
  const clang::QualType type = variable->getMostRecentDecl()->getType();
  return (variable->isFileVarDecl() || variable->getParentFunctionOrMethod() == placed.function) &&
         !isWithin(placed.context, at(variable), placed.body) && mapping.firstOf(variable) == nullptr &&
         variable->getTLSKind() == clang::VarDecl::TLS_None &&
         variable->getStorageClass() != clang::SC_Register && !type->isIncompleteType() &&
         !type->isPointerType() && !type->isReferenceType() && !holdsPointers(placed.context, type);
}

}  // namespace

LastWriters followLastWriters(const Program& program, const Mapping& mapping, const Loop& whole,
                              const DeviceKernel* kernel, const TranslationOptions& options, Editor& editor) {
  const Placed& placed = whole.placed;
  const std::vector<NestLoop>& nest = whole.nest;
  const Temporaries temporaries(program, mapping, nest.back().statement->getBody());
  const auto isNeeded = [&](const clang::VarDecl* variable) {
    if (kernel != nullptr) return kernel->lastValues.restored.contains(variable);
    return !isInClause(placed, variable) && !program.isReducedApart(variable) &&
           temporaries.isTemporary(variable) && canTravel(mapping, placed, variable) &&
           (mayBeReadUnnamed(program, placed, variable, options.isWholeProgram) ||
            (isAggregate(variable) &&
             Liveness(program).readAfter(placed.function, nest.front().statement, variable) != nullptr));
  };
  LastWriters writers;
  // Some nodes may run the kernel, so this must communicate only where that does.
  const bool mirrorsKernel = kernel != nullptr && !options.check;
  llvm::SetVector<const clang::VarDecl*> watched;
  std::map<const clang::VarDecl*, int> stores;
  for (const auto& [variable, writes] : temporaries.writes) {
    stores[variable] = writes.count;
    if (mirrorsKernel ? kernel->choices.kept.contains(variable) : isNeeded(variable))
      watched.insert(variable);
  }
  if (mirrorsKernel) {
    for (const clang::VarDecl* variable : privatisedBy(*kernel))
      if (kernel->choices.kept.contains(variable)) watched.insert(variable);
    writers.after = kernel->lastValues.counters;
  } else {
    Counters counters(placed, nest, stores);
    for (const NestLoop& loop : llvm::reverse(nest))
      if (!loop.declaresIndex && mayBeReadUnnamed(program, placed, loop.index, options.isWholeProgram))
        writers.after.push_back(counters.lastValueOf(loop.index).value_or(Code()));
  }

  const std::vector<Long> numbers = iterationNumbersOf(whole);
  for (const clang::VarDecl* variable : watched) {
    if (!canTravel(mapping, placed, variable)) continue;
    const auto [start, bytes] = memoryOf(variable, placed.point());
    const Temporaries::Writes writes = temporaries.writes.lookup(variable);
    const bool isNoted = writes.count > 0 && std::ssize(writes.editable) == writes.count;
    writers.before.push_back(RT(xmp_rt_loop_watch)(as<long>(start), bytes, isNoted, numbers.size()));
    writers.eachIteration = RT(xmp_rt_loop_iteration)(list(numbers));
    for (const clang::BinaryOperator* assignment : writes.editable) {
      const Code target = original(assignment->getLHS());
      editor.surround(assignment,
                      comma({RT(xmp_rt_loop_wrote)(as<long>(address(target)), sizeOf(target)), hole()}));
    }
  }
  return writers;
}

}  // namespace xmp
