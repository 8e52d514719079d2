#pragma once

#include <llvm/ADT/MapVector.h>
#include <llvm/ADT/SetVector.h>

#include "host/unit.h"

namespace xmp {

using Functions = std::set<const clang::FunctionDecl*>;

/// What some host code, with the functions that it calls, may do to memory.
struct Effects {
  llvm::MapVector<const clang::VarDecl*, bool>
      objects;  ///< Arrays and structs used by name; true if written.
  llvm::SetVector<const clang::VarDecl*>
      leads;                   ///< Arrays, structs and pointers that it may make a pointer of.
  bool readsAnywhere = false;  ///< Through a pointer, or in code out of sight.
  bool writesAnywhere = false;
  bool loadsPointer = false;  ///< From memory, so that `leads` do not tell where its pointers go.
  bool callsLauncher = false;
};

/// `launchers` are the functions that announce their own accesses, by canonical declaration.
Effects effectsOf(const Unit& unit, const Functions& launchers, const std::vector<const clang::Stmt*>& code);

}  // namespace xmp
