#pragma once

#include "rewrite/models/surroundings.h"

/// What a model's loop must be like to become a device loop.
namespace xmp::models {

/// The loops that a directive shares out.
struct Nest {
  std::vector<const clang::VarDecl*> indices;  ///< None for a loop over a range.
  size_t collapsed = 1;                        ///< How many of them its own clause takes.
  size_t independent = 1;                      ///< With those inside that have directives of their own.
};
/// `directive` may be null. Throws NotAKernel.
Nest nestOf(const File& file, const ModelDirective* directive, const clang::Stmt* loop,
            const Surroundings& around);

/// Whether OpenACC leaves it to the compiler to prove a loop independent. `directive` may be null.
bool needsProof(const ModelDirective* directive, const Surroundings& around);
/// Whether such a proof may succeed. Otherwise the loops inside have the better chance.
bool looksIndependent(const File& file, const clang::Stmt* loop);

/// What must hold for a directive to start more than one thread. Empty if nothing need.
std::string teamConditionOf(const ModelDirective& directive);
bool hasSideEffects(const ModelClause& clause);

/// These throw NotAKernel.
void requireKnownClauses(const ModelDirective& directive);
/// Neither a loop's body, nor what it calls in this file, depends on threads or holds a directive of ours.
void requireNoThreads(const File& file, const ModelDirective* directive, const clang::Stmt* loop);
/// Nothing in a statement, or in what it calls in this file, asks about threads or devices.
void requireNoInquiries(const File& file, const clang::Stmt* statement);

}  // namespace xmp::models
