#include "rewrite/models/device_loop.h"

namespace xmp::models {

using HostForm = Directive::HostForm;

LoopSpelling::LoopSpelling(const File& file, const ModelDirective* directive, const clang::Stmt* loop,
                           const Surroundings& around, HostForm form)
    : nest(nestOf(file, directive, loop, around)),
      sharing(sharingOf(file, directive, loop, nest.indices, around, form >= HostForm::Team)),
      file_(file),
      directive_(directive),
      loop_(loop),
      around_(around),
      form_(form) {}

std::string LoopSpelling::condition() const {
  const std::string own = directive_ != nullptr ? teamConditionOf(*directive_) : "";
  return around_.condition + (around_.condition.empty() || own.empty() ? "" : " && ") + own;
}

std::string LoopSpelling::deviceLoop() const {
  requireNoThreads(file_, directive_, loop_);
  if (!sharing.carried.empty())
    throw NotAKernel{at(loop_), fmt::format("each thread may carry its '{}' from one iteration to the next",
                                            sharing.carried)};
  const Directive* divided = around_.divided != nullptr ? &around_.divided->directive : nullptr;
  const bool keepsLast = !sharing.lastPrivates.empty() || !sharing.lastAssigned.empty();
  if (divided != nullptr && (form_ >= HostForm::Team || divided->byTasks || divided->reshaping || keepsLast))
    throw NotAKernel{
        divided->where,
        "its 'xmp loop' is in a parallel region, has a general 'on' clause, or keeps last values"};
  if (form_ >= HostForm::Team && llvm::any_of(nest.indices, [&](const clang::VarDecl* index) {
        return llvm::is_contained(sharing.lastPrivates, nameOf(index));
      }))
    throw NotAKernel{at(loop_), "its index is read after it"};
  std::string words = "device " + (divided != nullptr ? divided->text : "loop");
  if (nest.independent > 1 && (divided == nullptr || divided->indices.empty()))
    words += fmt::format(" collapse({})", nest.independent);
  words += sharing.clauses(false);
  for (const auto& [op, item] : sharing.reductions) {
    const auto isSame = [&, &item = item](const ReductionItem& each) {
      return llvm::StringRef(item).split(' ').first == each.item.object.tokens[0].text;
    };
    if (divided == nullptr || llvm::none_of(divided->reductions, isSame))
      words += fmt::format(" {}reduction({}: {})", divided != nullptr ? "__local_" : "", op, item);
  }
  const ModelClause* schedule = directive_ != nullptr ? directive_->find({"schedule"}) : nullptr;
  if (schedule != nullptr &&
      (schedule->argument().starts_with("dynamic") || schedule->argument().starts_with("guided")))
    words += " schedule(dynamic)";
  if (schedule != nullptr && schedule->items.size() > 1 && spelled(schedule->items[1]) != "1")
    words += " __chunked";
  if (!condition().empty()) words += " if(" + condition() + ")";
  constexpr std::array kForms{"", " __in_order", " __parallel", " __team", " __team_nowait"};
  return words + kForms.at(static_cast<size_t>(form_));
}

std::string LoopSpelling::parallelFor() const {
  const auto hasBraces = [&](const clang::VarDecl* index) {
    return index->getInitStyle() != clang::VarDecl::CInit && isWithin(file_.context, at(index), loop_);
  };
  if (sharing.exceedsOpenMp ||
      llvm::any_of(llvm::ArrayRef(nest.indices).take_front(nest.collapsed), hasBraces))
    return "";
  std::string words = directive_->is({"simd"}) ? "parallel for simd" : "parallel for";
  if (nest.collapsed > 1) words += fmt::format(" collapse({})", nest.collapsed);
  Sharing own = sharing;
  // `simd` gives its index a meaning of its own.
  if (directive_->is({"simd"}) && nest.collapsed == 1 && !nest.indices.empty())
    llvm::erase(own.privates, nameOf(nest.indices[0]));
  words += own.clauses(true);
  for (const auto& [op, item] : sharing.reductions) words += fmt::format(" reduction({}: {})", op, item);
  for (const ModelClause& clause : directive_->clauses)
    if (clause.name == "schedule" || clause.name == "num_threads" || clause.name == "safelen")
      words += " " + clause.text();
  return condition().empty() ? words : words + " if(parallel: " + condition() + ")";
}

}  // namespace xmp::models
