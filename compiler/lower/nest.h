#pragma once

#include "lower/tasks.h"

namespace xmp {

/// Lowers the directive's own loops, and its clauses.
class NestLowering {
 public:
  NestLowering(const Placed& placed, const std::vector<NestLoop>& nest, const Mapping& mapping,
               const LoweringChoices& choices, Builder& builder, Types& types, Inputs& inputs,
               LastValues& lastValues, Objects& objects, DistributedArrays& arrays, BodyLowering& body,
               Tasks& tasks)
      : placed_(placed),
        nest_(nest),
        mapping_(mapping),
        choices_(choices),
        builder_(builder),
        types_(types),
        inputs_(inputs),
        lastValues_(lastValues),
        objects_(objects),
        arrays_(arrays),
        body_(body),
        tasks_(tasks) {}

  void run(bool hasSpawns);

 private:
  ir::Stmt nestLoop(const NestLoop& loop);
  void innerBounds(const NestLoop& loop, ir::Stmt& header);

  // clauses.cpp
  void bindClauses();
  void bindReduction(const ReductionItem& reduction);
  const clang::ValueDecl* listed(const Item& item);
  /// Makes a listed variable or member mean something else from now on.
  void rebind(const Item& item, const Place& replacement);
  /// Has each iteration's copy start with the original's value.
  void keepValue(const Item& item, const clang::ValueDecl* declaration);
  ir::Block withFirstPrivates(const clang::Stmt* body);
  ir::Block withCandidates(const ir::Stmt& header, const std::function<ir::Block()>& lowerBody);

  const Placed& placed_;
  const std::vector<NestLoop>& nest_;
  const Mapping& mapping_;
  const LoweringChoices& choices_;
  Builder& builder_;
  Types& types_;
  Inputs& inputs_;
  LastValues& lastValues_;
  Objects& objects_;
  DistributedArrays& arrays_;
  BodyLowering& body_;
  Tasks& tasks_;
  std::vector<const clang::Expr*> firstPrivates_;
  clang::ASTContext& context_ = placed_.context;
  ir::Kernel& kernel_ = builder_.kernel;
};

}  // namespace xmp
