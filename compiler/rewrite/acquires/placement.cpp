#include "rewrite/acquires/placement.h"

#include <llvm/Support/SaveAndRestore.h>

#include "analysis/library_calls.h"
#include "rewrite/acquires/calls.h"
#include "rewrite/acquires/functions.h"
#include "rewrite/acquires/insertions.h"
#include "rewrite/acquires/local_guards.h"

namespace xmp {
namespace {

using clang::Stmt;

constexpr const char* kLanded = "xmp_rt_landed((long)__builtin_frame_address(0))";

/// Whether control can jump into the middle of a statement.
bool hasEntryInside(const Stmt* statement, bool casesCount = true) {
  if (statement == nullptr) return false;
  if (isa<clang::LabelStmt>(statement) || (casesCount && isa<clang::SwitchCase>(statement))) return true;
  casesCount &= !isa<clang::SwitchStmt>(statement);
  return llvm::any_of(partsOf(statement),
                      [&](const Stmt* child) { return hasEntryInside(child, casesCount); });
}

/// The statements that a compound statement runs, as opposed to the expressions in its header.
std::vector<const Stmt*> branchesOf(const Stmt* statement) {
  if (const auto* branch = dyn_cast<clang::IfStmt>(statement)) return {branch->getThen(), branch->getElse()};
  if (const auto* loop = dyn_cast<clang::DoStmt>(statement)) return {loop->getBody()};
  std::vector<const Stmt*> children(statement->child_begin(), statement->child_end());
  if (isa<clang::CXXTryStmt>(statement)) return children;
  const bool endsInBody =
      isa<clang::ForStmt, clang::WhileStmt, clang::SwitchStmt, clang::SwitchCase, clang::LabelStmt,
          clang::AttributedStmt, clang::CXXCatchStmt, clang::CXXForRangeStmt>(statement);
  return endsInBody ? std::vector{children.back()} : std::vector<const Stmt*>();
}

/// Whether a range-based loop touches no data, and frees none, between its iterations.
bool advancesQuietly(const clang::CXXForRangeStmt* loop) {
  const clang::Expr* range = loop->getRangeInit();
  const clang::QualType element = loop->getLoopVariable()->getType();
  if (loop->getInit() != nullptr) return false;
  if (standardName(range->getType()) == "initializer_list") return element->isScalarType();
  return (containerOf(range->getType()) || range->getType()->isArrayType()) && range->isLValue() &&
         element->isReferenceType() && !contains(loop->getLoopVariable()->getInit(), [](const Stmt* each) {
           return isa<clang::MaterializeTemporaryExpr>(each);
         });
}

/// Puts the acquires into one function.
class Placement {
 public:
  Placement(const FileFacts& file, const AcquiringFunctions& functions, const RewrittenLoops& loops,
            Insertions& insertions, const clang::FunctionDecl* function)
      : insertions_(insertions),
        file_(file),
        program_(file.program),
        functions_(functions),
        loops_(loops),
        function_(function),
        acquires_(file, loops.inKernels, function, functions.launches(function->getBody())),
        isLate_(!function->isMain()) {}

  void run() { visit(function_->getBody(), true); }

 private:
  /// Whether text can be put before each of a statement's branches, and after it, without a macro in the way.
  bool isOpen(const Stmt* statement) const {
    const Source& source = file_.editor.source;
    if (const auto* block = dyn_cast<clang::CompoundStmt>(statement))
      return block->body_empty() || source.startsText(block->body_front());
    const std::vector<const Stmt*> branches = branchesOf(statement);
    return !branches.empty() && llvm::all_of(branches, [&](const Stmt* branch) {
      return branch == nullptr || isa<clang::SwitchCase>(branch) || source.startsText(branch) ||
             (isa<clang::CompoundStmt>(branch) && isOpen(branch));
    });
  }

  /// Whether a choice can acquire branch by branch, so that one that is rarely taken rarely costs.
  bool isOpenChoice(const Stmt* statement) const {
    const Source& source = file_.editor.source;
    const Placed* placed = program_.placedAt(statement);
    if (!isa<clang::IfStmt, clang::SwitchStmt, clang::CompoundStmt>(statement) ||
        program_.followsOpenMp(statement) || (placed != nullptr && placed->directive.isLoop()))
      return false;
    const auto endsText = [&](const Stmt* branch) {
      return branch == nullptr || isa<clang::CompoundStmt>(branch) || source.endsText(branch);
    };
    const auto isHiddenCase = [&](const Stmt* each) {
      return isa<clang::SwitchCase>(each) && (each->getBeginLoc().isMacroID() || !isOpen(each));
    };
    return llvm::all_of(branchesOf(statement), endsText) && !contains(statement, isHiddenCase);
  }

  void visit(const Stmt* statement, bool inBlock) {
    // A marker's empty branch has no text of its own.
    if (statement == nullptr ||
        (isa<clang::CompoundStmt>(statement) && statement->getBeginLoc() == statement->getEndLoc()))
      return;
    const bool launches = functions_.launches(statement);
    const bool repeats = isLoop(statement);
    // Other threads cannot acquire, so they count as code that is not followed.
    if (launches && (!isConcurrent_ || (repeats && !isInOpenMpLoop_)) && program_.followsOpenMp(statement) &&
        !loops_.launches.contains(statement))
      insertBefore(statement, "XMP_RT_HOST(xmp_rt_host_any(1))", inBlock);
    if (const auto launch = loops_.launches.find(statement); launch != loops_.launches.end()) {
      acquireBefore(statement, launch->second, inBlock);
      if (mayLand_) insertBefore(statement, kLanded, inBlock);
      isLate_ = true;
      return;
    }
    const llvm::SaveAndRestore concurrent(isConcurrent_, isConcurrent_ || program_.followsOpenMp(statement));
    const bool mustOpen = launches || hasEntryInside(statement) || !file_.editor.source.startsText(statement);
    // Nothing can stand between the parts of a `try`.
    if (isa<clang::CXXCatchStmt>(statement))
      return visitBlock(llvm::cast<clang::CompoundStmt>(branchesOf(statement)[0]));
    if (!isOpen(statement) || !(mustOpen || isOpenChoice(statement))) {
      acquireWhole({statement}, inBlock);
      isLate_ |= launches;
      return;
    }
    if (const auto* block = dyn_cast<clang::CompoundStmt>(statement)) return visitBlock(block);

    isLate_ |= launches && repeats;
    const std::vector<const Stmt*> branches = branchesOf(statement);
    const auto* loop = dyn_cast<clang::ForStmt>(statement);
    const auto* range = dyn_cast<clang::CXXForRangeStmt>(statement);
    // OpenMP lets nothing into a loop's header, or between collapsed loops. All has been handed over there.
    const llvm::SaveAndRestore inOpenMpLoop(
        isInOpenMpLoop_, isInOpenMpLoop_ || (repeats && program_.followsOpenMp(statement)));
    Statements once;
    for (const Stmt* part : partsOf(statement)) {
      if (part == nullptr || llvm::is_contained(branches, part) || (repeats && isInOpenMpLoop_)) continue;
      const auto* declarations = dyn_cast<clang::DeclStmt>(part);
      if (declarations != nullptr && launches && range == nullptr && needsCleanupGuard(declarations))
        throw unsupported(
            at(part),
            "a variable with a cleanup or a destructor in the header of a statement that holds device loops");
      if (!repeats || (loop != nullptr && part == loop->getInit()) || range != nullptr) {
        once.push_back(part);
      } else if (const std::string calls = acquiresFor({part}, at(part)); !calls.empty()) {
        if (declarations != nullptr)
          throw unsupported(at(part), "a declaration in the condition of a loop that holds device loops");
        insertions_.add(function_, part, Insertions::Form::InHeader, calls);
      }
    }
    if (!once.empty()) acquireBefore(statement, once, inBlock);
    if (range != nullptr && !advancesQuietly(range)) {
      file_.editor.wrap(range->getBody(), host::block({cleanupGuard(at(range)), host::hole()}));
    }
    for (const Stmt* branch : branches)
      visit(branch, inBlock && isa<clang::SwitchCase, clang::LabelStmt>(statement));
  }

  /// Statements that share a macro acquire as one.
  void visitBlock(const clang::CompoundStmt* block) {
    const auto lastLaunch = std::find_if(block->body_rbegin(), block->body_rend(),
                                         [&](const Stmt* each) { return functions_.launches(each); });
    for (const auto* first = block->body_begin(); first != block->body_end();) {
      const auto* next = std::find_if(first + 1, block->body_end(),
                                      [&](const Stmt* each) { return file_.editor.source.startsText(each); });
      if (next == first + 1) {
        visit(*first, true);
        if (const auto* declarations = dyn_cast<clang::DeclStmt>(*first)) {
          if (lastLaunch != block->body_rend() && lastLaunch.base() > next)
            guardArrays(file_, acquires_, function_, declarations, block);
          guardCleanups(file_, function_, declarations);
        }
      } else {
        visitShared({first, next});
        for (const Stmt* each : Statements(first, next))
          if (const auto* declarations = dyn_cast<clang::DeclStmt>(each))
            guardCleanups(file_, function_, declarations);
      }
      first = next;
    }
  }

  void visitShared(Statements statements) {
    while (isa<clang::SwitchCase, clang::LabelStmt>(statements[0]) && isOpen(statements[0]))
      statements[0] = branchesOf(statements[0])[0];
    acquireWhole(statements, true);
  }

  void acquireWhole(const Statements& statements, bool inBlock) {
    for (const Stmt* each : statements)
      if ((functions_.hasDeviceDirective(each) && !isMarker(each)) ||
          (hasEntryInside(each) &&
           !acquires_.textOf(effectsOf(file_, {each}, function_, at(each)), at(each), false).empty()))
        file_.editor.source.refuseInMacro(
            each->getBeginLoc(),
            "a device directive or a label in a statement expression, or in a statement that a "
            "macro partly writes,");
    acquireBefore(statements.front(), statements, inBlock);
  }

  void acquireBefore(const Stmt* statement, Statements code, bool inBlock) {
    llvm::erase(code, nullptr);
    insertBefore(statement, acquiresFor(code, at(statement)), inBlock);
  }

  void insertBefore(const Stmt* statement, const std::string& calls, bool inBlock) {
    insertions_.add(function_, statement, inBlock ? Insertions::Form::InBlock : Insertions::Form::InBraces,
                    calls);
  }

  /// An expression for `where`, which is just before `code`.
  std::string acquiresFor(const Statements& code, Location where) {
    const Effects effects = effectsOf(file_, code, function_, where);
    std::string uses = acquires_.textOf(effects, where, isLate_);
    std::vector<const clang::CallExpr*> launching = effects.acquiringCalls;
    std::erase_if(launching, [&](const clang::CallExpr* call) {
      return !functions_.launches(call) && !effects.acquiresInCallee;
    });
    std::string expected = effects.callsUnseen ? "0" : "";
    if (!launching.empty()) {
      const bool isPlain = !effects.callsUnseen && !effects.acquiresInCallee && !isConcurrent_;
      expected = isPlain && (uses.empty() || repeatAfter(launching, code, uses)) ? "1" : "0";
    }
    if (mayLand_ && !launching.empty()) uses += (uses.empty() ? "" : ", ") + std::string(kLanded);
    if (expected.empty()) return uses;
    return fmt::format("{}{}xmp_rt_expect({})", uses, uses.empty() ? "" : ", ", expected);
  }

  /// A launcher that is called in the midst of other accesses may leave their data on devices again. False if
  /// a macro is in the way, or if the acquire might mean something else there.
  bool repeatAfter(const std::vector<const clang::CallExpr*>& calls, const Statements& code,
                   const std::string& uses) {
    const auto isSimple = [](const Stmt* part) {
      const auto* declarations = dyn_cast<clang::DeclStmt>(part);
      return isa<clang::Expr, clang::ReturnStmt>(part) ||
             (declarations != nullptr && declarations->isSingleDecl());
    };
    const auto isText = [&](const clang::CallExpr* call) {
      return isPlainText(call) && call->isPRValue() &&
             (!program_.isCxx || call->getType()->isScalarType() || call->getType()->isVoidType());
    };
    if (program_.isShared(function_) || code.size() > 1 || !isSimple(code[0]) ||
        !llvm::all_of(calls, isText) ||
        contains(code[0], [](const Stmt* each) { return isa<clang::StmtExpr>(each) || isMarker(each); }))
      return false;
    for (const clang::CallExpr* call : calls) {
      const bool isVoid = call->getType()->isVoidType();
      const std::string result = file_.editor.printer.freshName("result");
      file_.editor.source.around(
          call->getSourceRange(),
          isVoid ? "("
                 : fmt::format("__extension__({{ {} {} = ", program_.isCxx ? "auto" : "__auto_type", result),
          isVoid ? fmt::format(", {})", uses) : fmt::format("; {}; {}; }})", uses, result));
    }
    return true;
  }

  Insertions& insertions_;
  const FileFacts& file_;
  const Program& program_;
  const AcquiringFunctions& functions_;
  const RewrittenLoops& loops_;
  const clang::FunctionDecl* function_;
  AcquireCalls acquires_;
  bool isLate_;  ///< A device loop may have run before this point.
  bool isConcurrent_ = false, isInOpenMpLoop_ = false;
  /// It calls `setjmp`, so frames below it may have ended without their guards running.
  bool mayLand_ = contains(function_->getBody(),
                           [](const Stmt* each) { return identifierOf(calleeOf(each)).contains("setjmp"); });
};

/// The runtime's own versions drop the block's copies on devices.
void replaceReleases(const Program& program, Source& source, const clang::FunctionDecl* function) {
  forEach<clang::CallExpr>(function->getBody(), [&](const clang::CallExpr* call) {
    const auto library = libraryCallOf(program.context, call);
    if (library && library->releases && isReplaceable(program, call))
      source.replaceName(call->getCallee()->IgnoreParenImpCasts()->getSourceRange(),
                         "xmp_rt_" + nameOf(calleeOf(call)));
  });
}

}  // namespace

void insertAcquires(const Program& program, const Mapping& mapping, const RewrittenLoops& loops,
                    host::Editor& editor, Reporter& reporter) {
  const AcquiringFunctions functions(program, loops);
  const bool acquires = !functions.launchers.empty();
  if (acquires || !llvm::all_of(mapping.arrays(), std::mem_fn(&DistributedArray::isOwned)))
    for (const clang::FunctionDecl* function : program.functions)
      editor.within(function, [&] { replaceReleases(program, editor.source, function); });
  if (!acquires) return;
  Insertions insertions(program, editor);
  FileFacts file{program, mapping, editor, reporter};
  file.acquiring = functions.launchers;
  file.acquiring.insert(functions.choosers.begin(), functions.choosers.end());
  for (const clang::FunctionDecl* function : program.functions) {
    const clang::FunctionDecl* canonical = function->getCanonicalDecl();
    if (functions.launchers.contains(canonical) && !isa<clang::CompoundStmt>(function->getBody())) {
      reporter.attempt([&] {
        throw unsupported(at(function), "a device directive in a function-try-block or a coroutine");
      });
      continue;
    }
    if (functions.launchers.contains(canonical))
      editor.atEntry(
          function,
          host::declare(host::own<xmp_rt_frame>("frame"), RT(xmp_rt_function_begin)(host::frameAddress()),
                        {.isConst = true, .mayBeUnused = true, .cleanup = RT(xmp_rt_function_end)}));
    if (file.acquiring.contains(canonical))
      editor.within(function, [&] { Placement(file, functions, loops, insertions, function).run(); });
  }
  insertions.finish();
}

}  // namespace xmp
