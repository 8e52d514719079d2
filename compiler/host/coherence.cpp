#include "host/coherence.h"

#include "host/effects.h"

namespace xmp {
namespace {

using clang::Stmt;

bool isDataDirective(const Placed* placed) {
  return placed != nullptr && (placed->directive.kind == Directive::Kind::Replicate ||
                               placed->directive.kind == Directive::Kind::ReplicateSync);
}

/// Whether control can jump into the middle of a statement.
bool hasEntryInside(const Stmt* statement, bool casesCount = true) {
  if (statement == nullptr) return false;
  if (isa<clang::LabelStmt>(statement) || (casesCount && isa<clang::SwitchCase>(statement))) return true;
  casesCount &= !isa<clang::SwitchStmt>(statement);
  return llvm::any_of(statement->children(),
                      [&](const Stmt* child) { return hasEntryInside(child, casesCount); });
}

/// The statements that a compound statement runs, as opposed to the expressions in its header.
std::vector<const Stmt*> branchesOf(const Stmt* statement) {
  if (const auto* branch = dyn_cast<clang::IfStmt>(statement)) return {branch->getThen(), branch->getElse()};
  if (const auto* loop = dyn_cast<clang::DoStmt>(statement)) return {loop->getBody()};
  std::vector<const Stmt*> children(statement->child_begin(), statement->child_end());
  const bool endsInBody = isa<clang::ForStmt, clang::WhileStmt, clang::SwitchStmt, clang::SwitchCase,
                              clang::LabelStmt, clang::AttributedStmt>(statement);
  return endsInBody ? std::vector{children.back()} : std::vector<const Stmt*>();
}

class Announcer {
 public:
  Announcer(Unit& unit, const Mapping& mapping, const RewrittenLoops& loops)
      : unit_(unit), mapping_(mapping), loops_(loops) {}

  void run() {
    for (size_t known = -1; known != launchers_.size();) {
      known = launchers_.size();
      for (const clang::FunctionDecl* function : unit_.functions) {
        // One that a macro writes cannot be edited, so its callers announce for it.
        const Stmt* body = function->getBody();
        if (body->getBeginLoc().isFileID() ? launches(body) : hasDeviceDirective(body))
          launchers_.insert(function->getCanonicalDecl());
      }
    }
    for (const clang::FunctionDecl* function : unit_.functions) {
      if (!launchers_.contains(function->getCanonicalDecl())) continue;
      function_ = function;
      replicates_ = contains(function->getBody(),
                             [&](const Stmt* each) { return isDataDirective(unit_.placedAt(each)); });
      unit_.entries[function] +=
          "\n  __attribute__((cleanup(xmp_rt_function_end), unused)) const int xmp__returned = "
          "xmp_rt_function_begin();";
      unit_.reporter.attempt([&] { visit(function->getBody(), true); });
    }
  }

 private:
  bool hasDeviceDirective(const Stmt* statement) const {
    return contains(statement, [&](const Stmt* each) {
      return loops_.launches.contains(each) || isDataDirective(unit_.placedAt(each));
    });
  }

  bool launches(const Stmt* statement) const {
    return hasDeviceDirective(statement) || contains(statement, [&](const Stmt* each) {
             const auto* call = dyn_cast<clang::CallExpr>(each);
             return call != nullptr && call->getDirectCallee() != nullptr &&
                    launchers_.contains(call->getDirectCallee()->getCanonicalDecl());
           });
  }

  /// Whether text can be put before each of a statement's branches, and after it, without a macro in the way.
  bool isOpen(const Stmt* statement) const {
    const Source& source = unit_.source;
    if (const auto* block = dyn_cast<clang::CompoundStmt>(statement))
      return block->body_empty() || source.startsText(block->body_front());
    const std::vector<const Stmt*> branches = branchesOf(statement);
    return !branches.empty() && llvm::all_of(branches, [&](const Stmt* branch) {
      return branch == nullptr || isa<clang::SwitchCase>(branch) || source.startsText(branch) ||
             (isa<clang::CompoundStmt>(branch) && isOpen(branch));
    });
  }

  void visit(const Stmt* statement, bool inBlock) {
    if (statement == nullptr) return;
    if (const auto launch = loops_.launches.find(statement); launch != loops_.launches.end())
      return announceBefore(statement, launch->second, inBlock);
    const bool mustOpen =
        launches(statement) || hasEntryInside(statement) || !unit_.source.startsText(statement);
    if (!mustOpen || !isOpen(statement)) return announceWhole({statement}, inBlock);
    if (const auto* block = dyn_cast<clang::CompoundStmt>(statement)) return visitBlock(block);

    const std::vector<const Stmt*> branches = branchesOf(statement);
    const auto* loop = dyn_cast<clang::ForStmt>(statement);
    const bool repeats = isa<clang::ForStmt, clang::WhileStmt, clang::DoStmt>(statement);
    for (const Stmt* part : statement->children()) {
      if (part == nullptr || llvm::is_contained(branches, part)) continue;
      if (!repeats || (loop != nullptr && part == loop->getInit())) {
        announceBefore(statement, {part}, inBlock);
      } else if (const std::string calls = announcement({part}); !calls.empty()) {
        unit_.source.around(part->getSourceRange(), "(" + calls + ", ", ")");
      }
    }
    for (const Stmt* branch : branches)
      visit(branch, inBlock && isa<clang::SwitchCase, clang::LabelStmt>(statement));
  }

  /// Statements that share a macro are announced as one.
  void visitBlock(const clang::CompoundStmt* block) {
    for (const auto* first = block->body_begin(); first != block->body_end();) {
      const auto* next = std::find_if(first + 1, block->body_end(),
                                      [&](const Stmt* each) { return unit_.source.startsText(each); });
      if (next == first + 1) {
        visit(*first, true);
      } else {
        visitShared({first, next});
      }
      first = next;
    }
  }

  void visitShared(std::vector<const Stmt*> statements) {
    while (isa<clang::SwitchCase, clang::LabelStmt>(statements[0]) && isOpen(statements[0]))
      statements[0] = branchesOf(statements[0])[0];
    announceWhole(statements, true);
  }

  void announceWhole(const std::vector<const Stmt*>& statements, bool inBlock) {
    for (const Stmt* each : statements)
      if ((hasDeviceDirective(each) && !isMarker(each)) ||
          (hasEntryInside(each) && !announcement({each}).empty()))
        throw unsupported(at(each),
                          "a device directive or a label in a statement that a macro partly writes");
    announceBefore(statements.front(), statements, inBlock);
  }

  void announceBefore(const Stmt* statement, const std::vector<const Stmt*>& code, bool inBlock) {
    const std::string calls = announcement(code, at(statement));
    if (calls.empty()) return;
    unit_.source.before(statement, (inBlock ? "" : "{ ") + calls + ";");
    if (!inBlock) unit_.source.after(statement, " }");
  }

  /// Calls separated by commas, for the start of `code` or for `where`.
  std::string announcement(const std::vector<const Stmt*>& code, Location where = 0) {
    where_ = where != 0 ? where : at(code.front());
    Effects effects = effectsOf(unit_, launchers_, code);
    std::vector<std::string> calls;
    if (effects.readsAnywhere || effects.writesAnywhere)
      for (const clang::VarDecl* lead : effects.leads) effects.objects[lead] |= effects.writesAnywhere;
    for (const auto& [variable, write] : effects.objects) {
      if (isOutOfSight(variable)) (write ? effects.writesAnywhere : effects.readsAnywhere) = true;
      if (!isOutOfSight(variable) && mayBeOnDevice(variable)) calls.push_back(announceOne(variable, write));
    }
    if (effects.readsAnywhere || effects.writesAnywhere) {
      calls.push_back(fmt::format("xmp_rt_host_any({:d})", effects.writesAnywhere));
      if (effects.loadsPointer)
        calls.push_back(fmt::format("xmp_rt_host_object(0, XMP_RT_FAR, {:d})", effects.writesAnywhere));
    }
    // A launcher that is called in the midst of other accesses must leave nothing on the devices.
    if (effects.callsLauncher)
      calls.push_back(fmt::format("xmp_rt_expect(XMP_RT_RETURN_{})", calls.empty() ? "NOTHING" : "ALL"));
    return fmt::format("{}", fmt::join(calls, ", "));
  }

  bool isOwnLocal(const clang::VarDecl* variable) const {
    return variable->getParentFunctionOrMethod() == function_ && unit_.isBefore(at(variable), where_);
  }

  /// It outlives the code, but has no name or no size here.
  bool isOutOfSight(const clang::VarDecl* variable) const {
    if (variable->hasLocalStorage()) return false;
    return variable->getMostRecentDecl()->getType()->isIncompleteType() ||
           !(variable->isFileVarDecl() || isOwnLocal(variable));
  }

  bool mayBeOnDevice(const clang::VarDecl* variable) const {
    if (variable->isFileVarDecl()) return true;
    if (!isOwnLocal(variable)) return false;
    if (const DistributedArray* array = mapping_.find(variable))
      return unit_.isBefore(array->completion().directive.where, where_);
    // The runtime leaves stack memory on devices only while it is replicated.
    return variable->isStaticLocal() || variable->getType()->isPointerType() ||
           (replicates_ && variable->getStorageClass() != clang::SC_Register);
  }

  std::string announceOne(const clang::VarDecl* variable, bool write) {
    if (const DistributedArray* array = mapping_.find(variable))
      return fmt::format("xmp_rt_host_object({0}->data, {0}->bytes, {1:d})", array->descriptor, write);
    const MemoryText memory = unit_.memoryOf(variable, function_, where_);
    if (variable->getType()->isPointerType())
      return fmt::format("xmp_rt_host_pointer({}, {:d})", memory.address, write);
    return fmt::format("xmp_rt_host_object({}, {}, {:d})", memory.address, memory.bytes, write);
  }

  Unit& unit_;
  const Mapping& mapping_;
  const RewrittenLoops& loops_;
  Functions launchers_;
  const clang::FunctionDecl* function_ = nullptr;
  bool replicates_ = false;
  Location where_ = 0;
};

}  // namespace

void announceHostAccesses(Unit& unit, const Mapping& mapping, const RewrittenLoops& loops) {
  Announcer(unit, mapping, loops).run();
}

}  // namespace xmp
