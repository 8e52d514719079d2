#pragma once

#include "general/llvm.h"

namespace xmp::general {

/// The code of all the files that a kernel can see.
class Program {
 public:
  /// Each is as exportModule() has made it.
  explicit Program(llvm::ArrayRef<std::string> files);

  /// Of its loops.
  std::vector<Function*> bodies() const;
  /// The symbols of the functions that it defines and whose addresses it takes.
  std::set<std::string> indirectCallees() const;
  /// A copy of a function and of all that it may call, directly or through pointers. Each call through a
  /// pointer lists the functions that it may reach as its `callees`. The `opaque` ones lose their
  /// definitions.
  std::unique_ptr<llvm::Module> extract(const Function& body, llvm::ArrayRef<std::string> opaque) const;

 private:
  void listCallees();

  llvm::LLVMContext context_;
  std::unique_ptr<llvm::Module> module_;
};

/// Of a call through a pointer.
std::vector<Function*> possibleCalleesOf(const Instruction& call);
/// Whether a `threadsafe` clause names it.
bool isListed(const Function& function, llvm::ArrayRef<std::string> names);

/// What the host's copy of a function is called.
std::string hostSymbolOf(const Function& function);

}  // namespace xmp::general
