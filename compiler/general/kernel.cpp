#include "general/kernel.h"

namespace xmp::general {
namespace {

constexpr const char* kTestMetadata = "xmp.test";

}  // namespace

Value* Kernel::word(Builder& builder, llvm::Type* type, long place) const {
  return builder.CreateLoad(type, builder.CreateConstInBoundsGEP1_64(builder.getInt64Ty(), words(), place));
}

std::optional<long> Kernel::wordOf(const Value* value) const {
  const auto* load = dyn_cast<llvm::LoadInst>(value);
  llvm::APInt offset(64, 0);
  if (load == nullptr || load->getPointerOperand()->stripAndAccumulateConstantOffsets(
                             module->getDataLayout(), offset, true) != words())
    return std::nullopt;
  return offset.getSExtValue() / 8;
}

std::string Kernel::variableNameOf(const Value* value) const {
  if (const auto* global = dyn_cast<llvm::GlobalValue>(value)) return nameOf(*global);
  const std::optional<long> place = wordOf(value);
  for (const auto& [number, variable] : llvm::enumerate(outline.variables))
    if (variable.hasWord && outline.wordOf(number) == place) return variable.name;
  return "";
}

int testOf(const Instruction& access) {
  const llvm::MDNode* node = access.getMetadata(kTestMetadata);
  return node != nullptr ? static_cast<int>(
                               llvm::mdconst::extract<llvm::ConstantInt>(node->getOperand(0))->getSExtValue())
                         : 0;
}

void setTest(Instruction& access, int test) {
  llvm::LLVMContext& context = access.getContext();
  access.setMetadata(
      kTestMetadata,
      llvm::MDNode::get(context, llvm::ConstantAsMetadata::get(Builder(context).getInt32(test))));
}

}  // namespace xmp::general
