#include "host/device_loop.h"

#include <llvm/Support/xxhash.h>

#include <filesystem>

#include "emit/sources.h"

#include "host/assumptions.h"
#include "host/instances.h"
#include "host/operands.h"
#include "host/private_copies.h"
#include "host/spawns.h"
#include "kernel/walk.h"

namespace xmp {
namespace {

/// Unique in a program, even if one source is compiled twice with different macros.
std::string symbolFor(Unit& unit, const Placed& placed, const TranslationOptions& options) {
  const std::string identity =
      fmt::format("{} {}", std::filesystem::absolute(options.source).string(), fmt::join(options.flags, " "));
  const unsigned line = unit.context.getSourceManager().getPresumedLineNumber(decode(placed.directive.where));
  return unit.freshName(fmt::format("loop_{}_{:08x}", line, llvm::xxh3_64bits(identity) >> 32)).erase(3, 1);
}

void checkStealing(const Unit& unit, const Placed& placed) {
  const Directive& directive = placed.directive;
  const Placed* spawn = findSpawn(unit, placed.body);
  const auto saying = [&](Location where, const char* what) {
    return UserError{where, fmt::format("this loop's workers steal from each other, so {}", what),
                     spawn != nullptr ? spawn->directive.where : 0,
                     spawn != nullptr ? "it reaches this spawn" : ""};
  };
  if (spawn == nullptr && directive.schedule != XMP_RT_STEAL) return;
  if (directive.ratio) throw saying(directive.ratio->where(), "it cannot have a 'ratio'");
  if ((directive.schedule != XMP_RT_UNSCHEDULED && directive.schedule != XMP_RT_STEAL) || directive.cost ||
      !directive.threadCounts.empty())
    unit.reporter.warn(Warning::IgnoredClause,
                       saying(directive.where, "another schedule, a 'cost' or 'map_threads' has no effect"));
}

void checkClauses(const Unit& unit, const Placed& placed, const std::vector<NestLoop>& nest) {
  const Directive& directive = placed.directive;
  if (directive.condition && !placed[*directive.condition]->getType()->isScalarType())
    throw UserError{directive.condition->where(), "expected a condition"};
  if (directive.ratio) requireShare(unit, placed, *directive.ratio, "ratio");
  if (directive.chunk && unit.integerValue(placed, *directive.chunk).value_or(1) < 1)
    throw UserError{directive.chunk->where(), "expected a chunk of at least 1"};
  long threads = 1;
  for (const auto& [index, count] : directive.threadCounts) {
    if (!constantOf(unit.context, placed[count]) || constantOf(unit.context, placed[count]) < 1)
      throw UserError{count.where(), "expected a positive constant"};
    threads *= std::min(constantOf(unit.context, placed[count]).value(), 2048L);
    if (threads > 1024) throw UserError{count.where(), "a device's block holds at most 1024 threads"};
    if (!contains(placed.body, [&, name = index.text](const clang::Stmt* each) {
          return isa<clang::ForStmt>(each) &&
                 identifierOf(counterOf(llvm::cast<clang::ForStmt>(each))) == name;
        }))
      throw UserError{index.where, fmt::format("'{}' is not the index of a loop of this nest", index.text)};
  }
  if (!directive.cost) return;
  if (!costOf(placed)->getType()->isRealType()) throw UserError{directive.cost->where(), "expected a number"};
  const std::string index = nameOf(nest.front().index);
  forEach<clang::DeclRefExpr>(costOf(placed), [&](const clang::DeclRefExpr* name) {
    const bool isCounter = name->getDecl()->getLocation() == decode(directive.where);
    if (isCounter && nameOf(name->getDecl()) != index)
      throw UserError{at(name), fmt::format("a cost is that of one value of '{}', so it cannot use '{}'",
                                            index, nameOf(name->getDecl()))};
  });
}

/// Looks into the functions that the loop calls too, as far as `seen` does not hold them.
void refuseSharedWords(const clang::Stmt* code, std::set<const clang::FunctionDecl*>& seen) {
  forEach<clang::CallExpr>(code, [&](const clang::CallExpr* call) {
    const clang::FunctionDecl* callee = calleeOf(call);
    const auto* method = dyn_cast_or_null<clang::CXXMethodDecl>(callee);
    if (method != nullptr && identifierOf(method->getParent()) == "_Bit_reference" && !method->isConst())
      throw UserError{at(call),
                      "iterations cannot write a 'std::vector<bool>', whose elements share words; use a "
                      "vector of 'char'"};
    if (callee != nullptr && !callee->isInStdNamespace() && seen.insert(callee).second)
      refuseSharedWords(callee->getBody(), seen);
  });
}

/// Tells where the loop can run, and what was done to it.
void explain(Unit& unit, const Placed& placed, const DeviceKernel& kernel) {
  const Location where = placed.directive.where;
  const ir::Form& form = kernel.compiled.forms.back();
  unit.reporter.remark({where, form.gpu ? "this loop can run on CPU workers and on devices"
                                        : "this loop can run on CPU workers only"});
  std::vector<std::string> names;
  for (const clang::VarDecl* variable : privatisedBy(kernel)) names.push_back("'" + nameOf(variable) + "'");
  if (!names.empty()) unit.reporter.remark({where, fmt::format("privatised: {}", fmt::join(names, ", "))});
  unit.reporter.remark({where, "on CPU workers: " + form.cpu.summary});
  if (!form.gpu) return;
  unit.reporter.remark({where, "on devices: " + form.gpu->summary});

  // Any caller may give a pointer its extent, so only a file with `main` shows that none does.
  if (kernel.compiled.survey.endless.empty()) return;
  const bool isCertain = llvm::any_of(unit.functions, std::mem_fn(&clang::FunctionDecl::isMain)) &&
                         !unit.has(Directive::Kind::Replicate) && !unit.has(Directive::Kind::Allocate);
  for (const auto& [pointer, use] : kernel.compiled.survey.endless) {
    const UserError advice =
        unit.context.getSourceManager().isInSystemHeader(decode(use))
            ? UserError{where,
                        fmt::format(
                            "the library's code gives '{}' no extent, which may keep this loop off devices",
                            pointer->name)}
            : UserError{use, fmt::format("this subscript gives '{0}' no extent, so the loop uses devices "
                                         "only inside 'device replicate ({0}[0:n])'",
                                         pointer->name)};
    isCertain ? unit.reporter.warn(Warning::Extent, advice) : unit.reporter.remark(advice);
  }
}

DeviceKernel compile(Unit& unit, const Mapping& mapping, const Placed& placed,
                     const std::vector<NestLoop>& nest, const TranslationOptions& options,
                     LoweringChoices& choices) {
  const auto observe = [&](const std::string& pass, const ir::Block& body) {
    if (options.printIr)
      fmt::print("// {}, after {}\n{}", unit.source.describe(placed.directive.where), pass,
                 emit::Printer(emit::Dialect::Cpu, "").block(body, 0));
  };
  LoweredLoop lowered = lowerLoop(unit, mapping, placed, nest, choices);
  if (resolveAliases(unit, placed, nest, lowered, choices))
    lowered = lowerLoop(unit, mapping, placed, nest, choices);
  DeviceKernel kernel{ir::compileKernel(std::move(lowered.kernel), observe, placed.directive.onCpuOnly),
                      std::move(lowered.bindings),
                      lowered.step,
                      std::move(lowered.roots),
                      std::move(lowered.stores),
                      std::move(lowered.lateConstants)};
  unit.laidOut.merge(lowered.closures);
  return kernel;
}

/// Which variables are private shows only in a kernel, and may call for another.
DeviceKernel compileWithCopies(Unit& unit, const Mapping& mapping, const Placed& placed,
                               const std::vector<NestLoop>& nest, const TranslationOptions& options,
                               LoweringChoices& choices) {
  DeviceKernel kernel = compile(unit, mapping, placed, nest, options, choices);
  planLastValues(unit, placed, nest, kernel, choices);
  if (choices.kept.empty()) return kernel;
  DeviceKernel keeping = compile(unit, mapping, placed, nest, options, choices);
  keeping.lastValues = kernel.lastValues;
  keeping.lastValues.kept = choices.kept;
  return keeping;
}

bool needsCount(const Unit& unit, const Placed& placed, const NestLoop& loop) {
  return !placed.directive.on &&
         llvm::any_of(std::array{loop.index->getType(), loop.bound->getType()}, [&](clang::QualType type) {
           return !unit.context.hasSameUnqualifiedType(type, unit.context.IntTy);
         });
}

}  // namespace

const clang::Expr* costOf(const Placed& placed) {
  const clang::CompoundStmt* block =
      llvm::cast<clang::StmtExpr>(placed[placed.directive.cost.value()])->getSubStmt();
  return llvm::cast<clang::Expr>(block->body_back())->IgnoreImplicit();
}

std::vector<const clang::VarDecl*> DeviceKernel::privatised() const {
  std::vector<const clang::VarDecl*> found = privatisedBy(*this);
  std::erase_if(found,
                [&](const clang::VarDecl* variable) { return lastValues.restored.contains(variable); });
  return found;
}

std::optional<DeviceKernel> buildKernel(Unit& unit, const Mapping& mapping, const Placed& placed,
                                        const std::vector<NestLoop>& nest,
                                        const TranslationOptions& options) {
  checkClauses(unit, placed, nest);
  checkStealing(unit, placed);
  std::set<const clang::FunctionDecl*> seen;
  refuseSharedWords(placed.body, seen);
  const Location where = placed.directive.where;
  try {
    const std::optional<std::string> test = instanceTest(unit, placed.function);
    if (!test)
      throw NotAKernel{where,
                       "this template's instantiations differ only in local types, or in arguments that are "
                       "neither types nor integers"};
    LoweringChoices choices{options.isWholeProgram, options.hostIsClang};
    DeviceKernel kernel = compileWithCopies(unit, mapping, placed, nest, options, choices);
    kernel.test = *test;
    kernel.assumptions = assumptionsOf(unit, placed, nest, kernel, choices);
    if (needsCount(unit, placed, nest.front())) kernel.count = countText(unit, nest.front());
    kernel.compiled.symbol = symbolFor(unit, placed, options);
    kernel.compiled.origin = unit.source.describe(where);
    if (!kernel.compiled.whyNoGpu.empty() && !placed.directive.onCpuOnly)
      unit.reporter.warn(Warning::CpuOnly,
                         {where, "this loop runs on CPU workers only: " + kernel.compiled.whyNoGpu});
    explain(unit, placed, kernel);
    return kernel;
  } catch (const NotAKernel& refusal) {
    unit.reporter.warn(
        Warning::SerialLoop,
        {refusal.where, "the device loop runs in order on one thread of each node: " + refusal.reason, where,
         "the loop is here"});
    return std::nullopt;
  }
}

}  // namespace xmp
