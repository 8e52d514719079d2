#pragma once

#include "rewrite/models/surroundings.h"

namespace xmp::models {

/// The data-sharing clauses of a device loop that means the same as a loop of a model's.
///
/// A model leaves open which thread runs which iteration. So the variables of a thread that the loop uses may
/// all be the first thread's.
struct Sharing {
  using Items = std::vector<std::string>;

  Items privates, firstPrivates, lastPrivates;
  Items lastAssigned;  ///< Private, but they keep the last value that any iteration has assigned.
  std::vector<std::pair<std::string, std::string>> reductions;  ///< Operators and items.
  Items alike;                                                  ///< As in a Directive.
  std::string carried;         ///< Unless empty, a firstprivate variable that may hold a thread's state, as a
                               ///< generator does.
  bool exceedsOpenMp = false;  ///< Its clauses cannot take some item, such as a private section.
  const clang::VarDecl* lostTotal =
      nullptr;  ///< One that the loop updates only a copy of, and that is read later.

  /// All but the reductions.
  std::string clauses(bool forOpenMp) const;
};

/// `directive` is null for a loop of `acc kernels` that has none. `indices` are those of the loops that it
/// shares out. Throws NotAKernel.
Sharing sharingOf(const File& file, const ModelDirective* directive, const clang::Stmt* loop,
                  const std::vector<const clang::VarDecl*>& indices, const Surroundings& around,
                  bool isOfTeam);

}  // namespace xmp::models
