#include "general/llvm.h"

#include <llvm-c/Transforms/PassBuilder.h>
#include <llvm/Demangle/Demangle.h>
#include <llvm/IR/DebugInfoMetadata.h>

#include "general/markers.h"

namespace xmp::general {

std::string placeOf(const Instruction& instruction) {
  for (const llvm::DILocation* place = instruction.getDebugLoc(); place != nullptr;
       place = place->getInlinedAt())
    if (place->getLine() != 0 && !place->getFilename().starts_with("/usr/"))
      return fmt::format(" ({}:{})", place->getFilename().str(), place->getLine());
  return "";
}

std::string nameOf(const llvm::GlobalValue& global) {
  const std::string name = llvm::demangle(global.getName().split(kAliasInfix).first.str());
  const size_t dot = name.find('.');
  return name.substr(0, name.find('(', 1))
      .substr(isa<Function>(global) || dot == std::string::npos ? 0 : dot + 1);
}

std::set<const BasicBlock*> liveBlocksOf(const Function& function) {
  std::vector<const BasicBlock*> waiting;
  for (const BasicBlock& block : function)
    if (isa<llvm::ReturnInst>(block.getTerminator())) waiting.push_back(&block);
  std::set<const BasicBlock*> live;
  while (!waiting.empty()) {
    const BasicBlock* block = waiting.back();
    waiting.pop_back();
    if (live.insert(block).second) llvm::append_range(waiting, llvm::predecessors(block));
  }
  return live;
}

std::vector<Function*> functionsFrom(Function& root) {
  llvm::SetVector<Function*> found;
  found.insert(&root);
  for (size_t next = 0; next < found.size(); ++next) {
    const std::set<const BasicBlock*> live = liveBlocksOf(*found[next]);
    for (const Instruction& each : llvm::instructions(*found[next]))
      if (Function* callee = calleeOf(&each);
          callee != nullptr && !callee->isDeclaration() && live.contains(each.getParent()))
        found.insert(callee);
  }
  return {found.begin(), found.end()};
}

void callMarker(Builder& builder, const char* name, llvm::ArrayRef<Value*> arguments) {
  const auto types = llvm::map_to_vector(arguments, [](Value* each) { return each->getType(); });
  llvm::FunctionCallee marker = builder.GetInsertBlock()->getModule()->getOrInsertFunction(
      name, llvm::FunctionType::get(builder.getVoidTy(), types, false));
  cast<Function>(marker.getCallee())->setOnlyAccessesInaccessibleMemory();
  builder.CreateCall(marker, arguments);
}

void runPasses(llvm::Module& module, const char* pipeline) {
  LLVMPassBuilderOptionsRef options = LLVMCreatePassBuilderOptions();
  LLVMErrorRef error = LLVMRunPasses(llvm::wrap(&module), pipeline, nullptr, options);
  LLVMDisposePassBuilderOptions(options);
  if (error != nullptr) throw std::logic_error(LLVMGetErrorMessage(error));
}

}  // namespace xmp::general
