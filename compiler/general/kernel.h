#pragma once

#include "general/llvm.h"
#include "general/markers.h"

namespace xmp::general {

/// A general kernel on its way through the steps of finish.cpp.
struct Kernel {
  Outline outline;
  std::unique_ptr<llvm::Module> module;
  /// Runs one iteration, given its number, the words, and a record of the reductions.
  Function* iteration = nullptr;
  std::vector<Function*> failures{};  ///< Each ends the program, given a failure's record.
  /// The functions that it can call through a pointer.
  llvm::SetVector<Function*> callees{};
  bool testsCalls = false;
  std::set<std::string> uncalled{};  ///< As xmp_rt_general_kernel has them, by symbol.
  bool asksThreadNumber = false;
  bool hasAtomics = false;
  int tests = 0;

  Value* number() const { return iteration->getArg(0); }
  Value* words() const { return iteration->getArg(1); }
  Value* record() const { return iteration->getArg(2); }
  /// Reads one of the words.
  Value* word(Builder& builder, llvm::Type* type, long place) const;
  /// Which word a value is read from, if it is.
  std::optional<long> wordOf(const Value* value) const;
  /// The name of the variable or the global that is all of a value, or else empty.
  std::string variableNameOf(const Value* value) const;
};

/// An instruction's number as in xmp_rt_access::test.
int testOf(const Instruction& access);
void setTest(Instruction& access, int test);

// The steps, in their order. Any may throw a Refusal.

/// Makes `iteration`, with all that is not recursive inlined, and calls through pointers made direct.
void makeIteration(Kernel& kernel, bool isWholeProgram);
void simplify(Kernel& kernel);
/// Gives an iteration its own copies of variables. It cuts the failures too, which may print those.
void privatise(Kernel& kernel);
/// Moves the code that can only end the program to `failures`, and leaves a record for it instead.
void cutFailures(Kernel& kernel);
/// Ends a block with a failure. `fill` may add stores to its record.
void endWithFailure(Builder& builder, long kind, const std::function<void(Value*)>& fill = [](Value*) {});
/// Takes out the calls that checkCalls() would refuse, where the data may show that they are not made.
void omitCalls(Kernel& kernel, bool isWholeProgram);
/// Refuses what cannot run in several threads at once.
void checkCalls(const Kernel& kernel, Function& root);
/// Makes the updates of reductions go to the record.
void redirectReductions(Kernel& kernel);
/// Finds where iterations may meet, and has those accesses tested, or made atomic.
void guardUpdates(Kernel& kernel);

}  // namespace xmp::general
