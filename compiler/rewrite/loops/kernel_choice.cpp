#include "rewrite/loops/kernel_choice.h"

#include "analysis/aliases.h"
#include "analysis/status_tests.h"
#include "rewrite/loops/instances.h"
#include "rewrite/loops/private_copies.h"

namespace xmp {

void KernelChoice::tryAffine(std::set<long>& tags, const ReductionList& reductions) {
  if (!loop_.isOnDevices()) return;
  if (const clang::Expr* test = laterStatusTestOf(program_, placed_)) {
    refusal_ = {
        at(test),
        "the program goes on to test what only its own thread has of 'errno' or of the floating-point flags",
        true};
    return;
  }
  const InstanceTest telling = instanceTest(program_, placed_, editor_, tags);
  instanceCondition = telling.condition;
  if (telling.isExact) return buildAffine(reductions, {});
  refusal_ = {directive_.where,
              "this template's instantiations differ only in local types, or in arguments that are neither "
              "types nor integers",
              !reducesPart() || directive_.needsProof()};
}

void KernelChoice::keepWhatIsRead(Liveness& liveness, const ReductionList& reductions) {
  if (!affine) return;
  std::vector<const clang::VarDecl*> lost = affine->privatised();
  for (const NestLoop& inner : llvm::drop_begin(loop_.nest))
    if (!inner.declaresIndex && !affine->lastValues.restored.contains(inner.index))
      lost.push_back(inner.index);
  std::set<const clang::VarDecl*> read;
  for (const clang::VarDecl* variable : lost)
    if (!isListedPrivate(placed_, variable) &&
        liveness.readAfter(placed_.function, loop_.nest.front().statement, variable) != nullptr)
      read.insert(variable);
  if (!read.empty()) buildAffine(reductions, read);
}

void KernelChoice::buildAffine(const ReductionList& reductions,
                               const std::set<const clang::VarDecl*>& readLater) try {
  affine.reset();
  assumptions = {};
  guards.reset();
  affine = buildKernel(program_, mapping_, reporter_, loop_, options_, readLater, testsUpdates_);
  assumptions = assumptionsOf(program_, loop_, *affine, reductions, editor_);
  guards.emplace(loop_, *affine, reductions);
  affine->compiled.symbol = freshSymbol();
} catch (const TooLong& refusal) {
  refusal_ = refusal;
  isTooLong = true;
} catch (const UpdatesMayMeet& refusal) {
  refusal_ = refusal;
  refusal_->needsOrder = directive_.needsProof();
  mayTestUpdates_ = !directive_.on && !directive_.isImplied();
} catch (const NotAKernel& refusal) {
  affine.reset();
  refusal_ = refusal;
  refusal_->needsOrder &= !reducesPart();
  refusal_->needsOrder |= directive_.needsProof();
} catch (const UserError& error) {
  // An affine kernel takes each use of the array for one of the section.
  const bool mayBeGeneral = reducesPart() && options_.makesGeneralKernels && !directive_.needsProof();
  if (!mayBeGeneral && !directive_.isImplied()) throw;
  affine.reset();
  if (!directive_.isImplied()) error_ = error;
  refusal_ = {error.where, error.message, !mayBeGeneral};
}

const outline::OutlinedLoop* KernelChoice::outlineBody(Liveness& liveness) try {
  const bool isKeptOffDevices =
      affine && !affine->compiled.whyNoGpu.empty() && !directive_.onCpuOnly && !directive_.needsProof();
  if (!options_.makesGeneralKernels || (!isKeptOffDevices && (!refusal_ || refusal_->needsOrder)))
    return nullptr;
  const auto mayReadLater = [&](const clang::VarDecl* variable) {
    return liveness.readAfter(placed_.function, loop_.nest.front().statement, variable) != nullptr ||
           mayBeReadUnnamed(program_, placed_, variable, options_.isWholeProgram);
  };
  const auto keepAddress = [&](const clang::VarDecl* variable) {
    return isAddressKept(program_, variable, placed_.body);
  };
  outlined.emplace(outline::capturesOf(program_, mapping_, loop_, {mayReadLater, keepAddress}));
  outlined->outline.symbol = freshSymbol();
  outlined->outline.withCuda = options_.withCuda;
  outlined->outline.withOpenCl = options_.withOpenCl;
  return &*outlined;
} catch (const NotAKernel& refusal) {
  if (affine) return nullptr;
  // What the affine kernel could not hold tells what to make simpler.
  if (!refusal.reason.starts_with("only a simpler")) refusal_ = refusal;
  if (refusal.reason.starts_with("only a simpler")) refusal_->reason += "; " + refusal.reason;
  return nullptr;
}

void KernelChoice::testUpdatesInstead(const std::vector<general::Finished>& kernels, Liveness& liveness,
                                      const ReductionList& reductions) {
  const auto mayRun = [&](const general::Finished& each) {
    return uses(each) && (each.refusal.empty() || each.awaitsLink);
  };
  if (!mayTestUpdates_ || llvm::any_of(kernels, mayRun)) return;
  testsUpdates_ = true;
  const std::optional<NotAKernel> first = refusal_;
  try {
    buildAffine(reductions, {});
    keepWhatIsRead(liveness, reductions);
  } catch (const UserError&) {
    // It can still run in order.
    affine.reset();
  }
  refusal_ = first;
}

void KernelChoice::settle(const std::vector<general::Finished>& kernels) {
  const auto finished = llvm::find_if(kernels, [&](const general::Finished& each) { return uses(each); });
  if (affine) {
    if (finished == kernels.end() || !finished->refusal.empty() || !finished->obstacle.empty())
      outlined.reset();
    const std::string& obstacle = affine->compiled.whyNoGpu;
    if (!outlined && !obstacle.empty() && !directive_.onCpuOnly)
      warn(Warning::CpuOnly, {directive_.where, general::kOnCpuOnly + obstacle});
    summarise(outlined || obstacle.empty() ? general::kOnAllWorkers : general::kOnCpuWorkers);
    return explain(program_, reporter_, placed_, *affine);
  }
  if (finished != kernels.end() && (finished->refusal.empty() || finished->awaitsLink)) {
    if (!finished->obstacle.empty() && !directive_.onCpuOnly)
      warn(Warning::CpuOnly, {directive_.where, general::kOnCpuOnly + finished->obstacle});
    summarise(general::summaryOf(*finished));
    return reporter_.remark({refusal_->where, "this makes its kernel a general one: " + refusal_->reason});
  }
  // A file that has an error gets no general kernels, so nothing is known of this one.
  const bool isUnfinished = outlined && finished == kernels.end() && reporter_.failed();
  outlined.reset();
  if (error_) throw UserError(*error_);
  if (isUnfinished) return;
  if (refusal_) summarise(directive_.isOffered() ? general::kRunsWithOpenMp : general::kRunsInOrder);
  const char* outcome = directive_.isOffered() ? general::kStays : general::kInOrder;
  if (finished != kernels.end()) {
    reporter_.remark({refusal_->where, "this leaves it no affine kernel: " + refusal_->reason});
    return warn(Warning::SerialLoop, {directive_.where, outcome + finished->refusal});
  }
  if (!refusal_) return;
  const bool isElsewhere = refusal_->where != directive_.where && refusal_->where != 0;
  warn(Warning::SerialLoop, {directive_.where, outcome + refusal_->reason, refusal_->where,
                             isElsewhere ? "the cause is here" : ""});
}

bool KernelChoice::uses(const general::Finished& kernel) const {
  return outlined && outlined->outline.symbol == kernel.outline.symbol;
}

std::string KernelChoice::freshSymbol() const {
  const unsigned line = placed_.context.getSourceManager().getPresumedLineNumber(decode(directive_.where));
  return editor_.printer.freshName(fmt::format("loop_{}_{}", line, options_.emitting.identity)).erase(3, 1);
}

void KernelChoice::warn(Warning kind, const UserError& warning) const {
  directive_.isImplied() ? reporter_.inform(warning) : reporter_.warn(kind, warning);
}

bool KernelChoice::reducesPart() const {
  return llvm::any_of(directive_.reductions,
                      [](const ReductionItem& each) { return !each.item.sections.empty(); });
}

void KernelChoice::summarise(const std::string& summary) const {
  reporter_.remark({directive_.where, summary});
  const clang::PresumedLoc place =
      placed_.context.getSourceManager().getPresumedLoc(decode(directive_.where));
  if (options_.summarises)
    fmt::print(stderr, "{}:{}: remark: {} [-Rpass=xmp-summary]\n", place.getFilename(), place.getLine(),
               summary);
}

}  // namespace xmp
