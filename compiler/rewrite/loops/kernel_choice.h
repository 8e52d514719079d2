#pragma once

#include "analysis/liveness.h"
#include "outline/captures.h"
#include "rewrite/loops/assumptions.h"
#include "rewrite/loops/kernel_guards.h"

namespace xmp {

/// Finds which kernels a device loop can have, and tells the user. Its steps are in their order.
class KernelChoice {
 public:
  KernelChoice(const Program& program, const Mapping& mapping, host::Editor& editor, Reporter& reporter,
               const TranslationOptions& options, const Loop& loop)
      : program_(program),
        mapping_(mapping),
        editor_(editor),
        reporter_(reporter),
        options_(options),
        loop_(loop) {}

  void tryAffine(std::set<long>& tags, const ReductionList& reductions);
  /// Makes the affine kernel again if the program reads, by name, a variable whose value it loses. That shows
  /// only once all loops have their private variables.
  void keepWhatIsRead(Liveness& liveness, const ReductionList& reductions);
  /// For a loop whose affine kernel is missing, or for CPU workers only. Null if it can have no general one.
  const outline::OutlinedLoop* outlineBody(Liveness& liveness);
  /// If updates that may meet were left to a general kernel, and there is none, makes an affine one that runs
  /// where they do not.
  void testUpdatesInstead(const std::vector<general::Finished>& kernels, Liveness& liveness,
                          const ReductionList& reductions);
  /// Tells where the loop runs, once it is known what has become of its outline.
  void settle(const std::vector<general::Finished>& kernels);
  bool uses(const general::Finished& kernel) const;

  std::optional<DeviceKernel> affine;
  std::optional<outline::OutlinedLoop> outlined;
  bool isTooLong = false;  ///< Nothing else keeps it from having an affine kernel.
  host::Code instanceCondition;
  // If there is an affine kernel.
  Assumptions assumptions;
  std::optional<KernelGuards> guards;

 private:
  void buildAffine(const ReductionList& reductions, const std::set<const clang::VarDecl*>& readLater);
  /// Unique in a program, even if one source is compiled twice with different macros.
  std::string freshSymbol() const;
  /// Nobody has asked for an implied loop to run on a device, so its build must not fail for that.
  void warn(Warning kind, const UserError& warning) const;
  bool reducesPart() const;
  void summarise(const std::string& summary) const;

  const Program& program_;
  const Mapping& mapping_;
  host::Editor& editor_;
  Reporter& reporter_;
  const TranslationOptions& options_;
  const Loop& loop_;
  const Placed& placed_ = loop_.placed;
  const Directive& directive_ = placed_.directive;
  std::optional<NotAKernel> refusal_;  ///< Why there is no affine one.
  std::optional<UserError> error_;     ///< It stands, unless there is a general one.
  bool mayTestUpdates_ = false, testsUpdates_ = false;
};

}  // namespace xmp
