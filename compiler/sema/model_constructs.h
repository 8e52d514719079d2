#pragma once

#include "directive/model.h"
#include "sema/program.h"

namespace xmp {

/// Where the directives of OpenMP and OpenACC stand in the AST. Clang has parsed the code without them.
class ModelConstructs {
 public:
  using Directives = std::vector<const ModelDirective*>;

  ModelConstructs(const Program& program, const TokenStream& stream);

  /// The constructs whose statement this is, outermost first.
  Directives before(const clang::Stmt* statement) const { return byStatement_.lookup(statement); }
  /// Whether `device atomic` says the same as an `atomic` or a `critical`.
  bool isUpdate(const ModelDirective& directive, const clang::Stmt* statement) const;

  /// The first thing in some code, but not in what it calls, whose meaning depends on OpenMP's threads. Its
  /// reason starts with a verb. Calls for which `isHarmless` holds do not count, and nor do loops if they
  /// `mayNest`.
  std::optional<NotAKernel> threadUseIn(const clang::Stmt* code, bool mayNest = false,
                                        const std::function<bool(const clang::Stmt*)>& isHarmless = {}) const;

  Directives all;  ///< In source order.

 private:
  bool needsThreads(const ModelDirective& directive, const clang::Stmt* statement, bool mayNest) const;

  const Program& program_;
  llvm::DenseMap<const clang::Stmt*, Directives> byStatement_;
  std::set<std::string> threadPrivate_;
};

}  // namespace xmp
