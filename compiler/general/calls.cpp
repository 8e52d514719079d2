// Refuses the calls and the objects that several threads cannot use at once.
#include <llvm/Support/Regex.h>

#include "general/kernel.h"
#include "general/program.h"
#include "general/routines.h"

namespace xmp::general {
namespace {

void checkCall(const Kernel& kernel, const llvm::CallBase& call) {
  if (call.isInlineAsm()) throw Refusal{"it has assembly code" + placeOf(call)};
  const Function* callee = calleeOf(&call);
  if (callee == nullptr) return;
  const std::string name = nameOf(*callee);
  if (callee->getIntrinsicID() == llvm::Intrinsic::threadlocal_address ||
      callee->getName().starts_with("_ZTW"))
    throw Refusal{"it uses a thread-local variable" + placeOf(call)};
  if (name.starts_with("__xmp_") || name.starts_with("xmp_rt_"))
    throw Refusal{"it reaches a directive, a coarray or an array section" + placeOf(call)};
  if (callee->hasFnAttribute(kRefusalAttribute))
    throw Refusal{fmt::format("it calls '{}'{}, which {}", name, placeOf(call),
                              callee->getFnAttribute(kRefusalAttribute).getValueAsString().str())};
  if (callee->getFunctionType() != call.getFunctionType() && !callee->isDeclaration())
    throw Refusal{fmt::format("it calls '{}'{} without a prototype, or with another than its definition has",
                              name, placeOf(call))};
  if (!callee->isDeclaration() || callee->isIntrinsic() || callee->onlyReadsMemory() ||
      callee->getName().starts_with("xmp.") || allocates(&call) || frees(&call) ||
      callee->getName() == "realloc" || isListed(*callee, kernel.outline.threadSafe))
    return;
  if (llvm::Regex("^_*(v?[fd]?printf|f?scanf|f?put[sc]|putchar|f?get[sc]|fwrite|fread|fflush|write|read|s?"
                  "rand|random|[dlm]rand48)(_chk)?$|std::.*stream")
          .match(name))
    throw Refusal{fmt::format("it calls '{}'{}, whose effects must come in order; to run it in parallel, "
                              "move that out of the loop",
                              name, placeOf(call)),
                  !callee->hasFnAttribute(kSystemAttribute)};
  if (name == "__cxa_guard_acquire")
    throw Refusal{"it may initialise a 'static' local" + placeOf(call) + "; move that out of its function"};
  throw Refusal{fmt::format("it calls '{0}'{1}, which xmpcc did not compile; if several threads may call it "
                            "at once, add 'threadsafe({0})'",
                            name, placeOf(call)),
                !callee->hasFnAttribute(kSystemAttribute)};
}

}  // namespace

void checkCalls(const Kernel& kernel, Function& root) {
  std::optional<Refusal> awaited;
  for (Function* function : functionsFrom(root)) {
    const std::set<const BasicBlock*> live = liveBlocksOf(*function);
    for (const llvm::CallBase* call : allOf<llvm::CallBase>(*function)) try {
        if (live.contains(call->getParent())) checkCall(kernel, *call);
      } catch (const Refusal& refusal) {
        if (!refusal.awaitsLink) throw;
        awaited = awaited.value_or(refusal);
      }
  }
  if (awaited) throw Refusal(*awaited);
}

}  // namespace xmp::general
