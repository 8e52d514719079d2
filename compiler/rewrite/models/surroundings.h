#pragma once

#include "analysis/liveness.h"
#include "sema/model_constructs.h"

/// Respells the directives of OpenMP and OpenACC as ours.
namespace xmp::models {

/// What is known of the whole file.
struct File {
  const Program& program;
  const ModelConstructs& constructs;
  Liveness& liveness;
  const clang::ASTContext& context = program.context;
};

/// The constructs around a statement, in its own function.
struct Surroundings {
  const clang::FunctionDecl* function = nullptr;
  /// The innermost that gives its threads, teams or gangs their own variables, and its statement.
  const ModelDirective* region = nullptr;
  const clang::Stmt* regionBody = nullptr;
  /// The outermost of those that are meant for a device, if it has become plain host code.
  const ModelDirective* offload = nullptr;
  const clang::Stmt* offloadBody = nullptr;
  std::set<const clang::VarDecl*> copied{};  ///< That host code has its own copies of these.
  std::string condition{};                   ///< Unless empty, it has this `if`.
  ModelConstructs::Directives data{};        ///< OpenACC's `data` constructs.
  const Placed* divided = nullptr;           ///< The `xmp loop` whose own statement this is.
  std::set<std::string> dividedIndices{};    ///< Those of all the `xmp loop`s around it.
  bool isInLoop = false;                     ///< In one whose iterations are already shared out.
  std::set<std::string> privates{};          ///< Those of that loop.
  bool isForeign = false;  ///< In OpenMP that is left as it is, for the reason that follows.
  std::string obstacle{};

  bool isInTeam() const {
    return region != nullptr && region->model == Model::OpenMp && region->is({"parallel"});
  }
};

}  // namespace xmp::models
