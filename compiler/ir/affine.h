#pragma once

#include <isl/cpp.h>

#include <memory>
#include <vector>

#include "ir/walk.h"

namespace xmp::ir {

/// The one affine analysis: it turns a kernel's integers into isl's functions, for bounds.h, coverage.h and
/// dependences.h to put their questions. Every variable, and whatever is not affine, becomes a parameter,
/// which may have any value. Its isl objects must end before it does.
///
/// isl throws isl::exception once a question has taken too many operations. The asker then assumes the worst.
class Affine {
 public:
  Affine();

  /// What a parameter stands for. Null for one from fresh().
  struct Unknown {  // NOLINT(bugprone-exception-escape): isl::id is copied when it is moved.
    Expr expr;
    int copy = 0;
    isl::id id;
  };
  const std::vector<Unknown>& unknowns() const { return unknowns_; }

  /// Exact: arithmetic that may wrap is unknown.
  isl::pw_aff of(const Expr& expr);
  /// Multiplied out first, and so taken not to wrap, as suits an address or a loop's bound.
  isl::pw_aff ofIndex(const Expr& expr);
  /// From now on, what depends on these variables has parameters of its own, as in another iteration.
  void startCopy(Variables varying);

  isl::id idOf(const Expr& expr);
  isl::id fresh();
  isl::pw_aff valueOf(const isl::id& id) const { return isl::pw_aff::param_on_domain(always(), id); }
  isl::set always() const { return isl::space::unit(context_.get()).universe_set(); }
  isl::set never() const { return isl::set::empty(always().space()); }
  /// The values that a parameter has in a set, as a set of one dimension.
  static isl::set along(const isl::set& set, const isl::id& id);
  /// Starts the count of operations again.
  void beginQuestion() const { isl_ctx_reset_operations(context_.get()); }

 private:
  isl::pw_aff number(long value) const { return always().pw_aff_on_domain(value); }

  std::unique_ptr<isl_ctx, void (*)(isl_ctx*)> context_;
  std::vector<Unknown> unknowns_;
  Variables varying_;
  int copy_ = 0;
};

}  // namespace xmp::ir
