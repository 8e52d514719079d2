#include "general/text_copies.h"

#include <llvm/Analysis/ValueTracking.h>

namespace xmp::general {
namespace {

constexpr const char* kTextMetadata = "xmp.text";

/// A mark would not outlive the merging of two loads, but a minimum does, and gives no pointer.
void limitLength(Instruction& load) {
  Builder builder(load.getNextNode());
  Value* limited = builder.CreateBinaryIntrinsic(llvm::Intrinsic::smin, &load, builder.getInt64(XMP_RT_FAR));
  load.replaceUsesWithIf(limited, [&](const llvm::Use& use) { return use.getUser() != limited; });
}

}  // namespace

void markTextCopies(llvm::Module& module) {
  for (Function& function : module) {
    llvm::StringRef name = function.getName();
    if (!name.consume_front("_ZNK") && !name.consume_front("_ZN")) continue;
    if (!name.starts_with("St11char_traitsIcE") && !name.starts_with("St7__cxx1112basic_stringIc")) continue;
    for (Instruction* each : allOf(function)) {
      if (isa<llvm::LoadInst>(each) && each->getType()->isIntegerTy(64) &&
          isa<llvm::GEPOperator>(each->getOperand(0)))
        limitLength(*each);
      if ((isa<llvm::MemTransferInst>(each) && name.starts_with("St11")) ||
          (isa<llvm::StoreInst>(each) && each->getOperand(0)->getType()->isIntegerTy()))
        each->setMetadata(kTextMetadata, llvm::MDNode::get(module.getContext(), {}));
    }
  }
}

bool copiesText(const Instruction& write) {
  const auto* copy = dyn_cast<llvm::MemTransferInst>(&write);
  if (copy == nullptr && !isa<llvm::StoreInst>(write)) return false;
  const Value* source =
      copy != nullptr ? copy->getRawSource() : llvm::getLoadStorePointerOperand(write.getOperand(0));
  const auto* table =
      source != nullptr ? dyn_cast<llvm::GlobalVariable>(llvm::getUnderlyingObject(source)) : nullptr;
  return write.hasMetadata(kTextMetadata) ||
         (table != nullptr && table->isConstant() && table->hasInitializer() &&
          isa<llvm::ConstantDataArray>(table->getInitializer()));
}

}  // namespace xmp::general
