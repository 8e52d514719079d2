#include "general/program.h"

#include <llvm/Analysis/TypeMetadataUtils.h>
#include <llvm/Bitcode/BitcodeReader.h>
#include <llvm/IR/DiagnosticInfo.h>
#include <llvm/IR/MDBuilder.h>
#include <llvm/Linker/Linker.h>

#include "general/library_code.h"
#include "general/markers.h"
#include "general/routines.h"
#include "general/text_copies.h"

namespace xmp::general {
namespace {

bool isVirtualTable(const Value* value) {
  return isa<llvm::GlobalVariable>(value) && value->getName().starts_with("_ZT");
}

/// Whether anything but a call or a virtual table uses it.
bool isPointedTo(const Value* value) {
  return llvm::any_of(value->uses(), [](const llvm::Use& use) {
    const llvm::User* user = use.getUser();
    if (const auto* call = dyn_cast<llvm::CallBase>(user)) return !call->isCallee(&use);
    if (isa<Instruction, llvm::GlobalVariable>(user)) return !isVirtualTable(user);
    return !isa<Function>(user) && isPointedTo(user);
  });
}

bool testsType(const Value* value) {
  const auto* call = dyn_cast<llvm::IntrinsicInst>(value);
  return call != nullptr && (call->getIntrinsicID() == llvm::Intrinsic::type_test ||
                             call->getIntrinsicID() == llvm::Intrinsic::public_type_test);
}

/// Absent unless the call is virtual. Clang has marked its table with the static type, which this notes on
/// the call.
std::optional<llvm::SetVector<Function*>> overridersOf(llvm::CallBase& call, llvm::Module& module) {
  auto* slot = dyn_cast<llvm::LoadInst>(call.getCalledOperand());
  if (slot == nullptr) return std::nullopt;
  llvm::APInt offset(64, 0);
  Value* table =
      slot->getPointerOperand()->stripAndAccumulateConstantOffsets(module.getDataLayout(), offset, true);
  const auto test = llvm::find_if(table->users(), testsType);
  if (test == table->user_end()) return std::nullopt;
  const llvm::Metadata* type = cast<llvm::MetadataAsValue>(test->getOperand(1))->getMetadata();
  // A class that is local to its file has no name here.
  const auto* name = dyn_cast<llvm::MDString>(type);
  call.addFnAttr(
      llvm::Attribute::get(call.getContext(), kClassAttribute, name != nullptr ? name->getString() : ""));
  llvm::SetVector<Function*> found;
  for (llvm::GlobalVariable& each : module.globals()) {
    llvm::SmallVector<llvm::MDNode*> types;
    if (each.hasInitializer()) each.getMetadata(llvm::LLVMContext::MD_type, types);
    for (const llvm::MDNode* entry : types) {
      if (entry->getOperand(1) != type) continue;
      const uint64_t start = llvm::mdconst::extract<llvm::ConstantInt>(entry->getOperand(0))->getZExtValue();
      auto* target = dyn_cast_or_null<Function>(
          llvm::getPointerAtOffset(each.getInitializer(), start + offset.getZExtValue(), module));
      if (target != nullptr && !target->getName().starts_with("__cxa_")) found.insert(target);
    }
  }
  return found;
}

/// A pointer to a member function holds either an address or a place in a virtual table.
bool callsThroughMember(const llvm::CallBase& call) {
  const auto* either = dyn_cast<llvm::PHINode>(call.getCalledOperand());
  return either != nullptr && llvm::any_of(either->incoming_values(), llvm::IsaPred<llvm::IntToPtrInst>);
}

void addMentioned(const Value* value, llvm::SetVector<const llvm::GlobalValue*>& found) {
  if (const auto* global = dyn_cast<llvm::GlobalValue>(value)) return void(found.insert(global));
  if (const auto* constant = dyn_cast<llvm::Constant>(value))
    for (const Value* part : constant->operands()) addMentioned(part, found);
}

}  // namespace

Program::Program(llvm::ArrayRef<std::string> files) {
  // Files whose flags differ are linked all the same.
  context_.setDiagnosticHandlerCallBack([](const llvm::DiagnosticInfo*, void*) {});
  const auto add = [&](llvm::StringRef bitcode, bool isLibrary) {
    auto read = llvm::expectedToOptional(llvm::parseBitcodeFile({bitcode, ""}, context_));
    if (!read) return;
    if (!module_) return void(module_ = std::move(*read));
    if (llvm::NamedMDNode* flags = (*read)->getModuleFlagsMetadata()) flags->eraseFromParent();
    for (Function& function : **read) {
      if (!isLibrary || function.hasLocalLinkage()) continue;
      function.setComdat(nullptr);
      function.isDeclaration() ? function.addFnAttr(kSystemAttribute)
                               : function.setLinkage(llvm::GlobalValue::LinkOnceODRLinkage);
    }
    llvm::Linker::linkModules(*module_, std::move(*read),
                              isLibrary ? llvm::Linker::LinkOnlyNeeded : llvm::Linker::None);
  };
  for (const std::string& file : files) add(file, false);
  const auto lacksStrings = [](const Function& each) {
    return each.isDeclaration() && each.getName().contains("NSt7__cxx1112basic_stringIc");
  };
  if (llvm::any_of(*module_, lacksStrings)) add(kTemplatesCode, true);
  add(kLibraryCode, true);
  for (Function& function : *module_) {
    if (isMath(function)) {
      function.setDoesNotAccessMemory();
      function.setDoesNotThrow();
      function.setWillReturn();
    }
    if (function.getName() == "MPI_Abort") function.setDoesNotReturn();
  }
  markTextCopies(*module_);
  listCallees();
}

void Program::listCallees() {
  std::vector<Function*> pointedTo;
  std::vector<Function*> orVirtual;
  for (Function& function : *module_) {
    if (isPointedTo(&function)) pointedTo.push_back(&function);
    if (function.hasAddressTaken()) orVirtual.push_back(&function);
  }
  for (Function& function : *module_) {
    for (llvm::CallBase* call : allOf<llvm::CallBase>(function)) {
      if (!call->isIndirectCall()) continue;
      const auto overriders = overridersOf(*call, *module_);
      std::vector<Function*> callees = overriders ? std::vector(overriders->begin(), overriders->end())
                                       : callsThroughMember(*call) ? orVirtual
                                                                   : pointedTo;
      std::erase_if(callees,
                    [&](const Function* each) { return each->getFunctionType() != call->getFunctionType(); });
      call->setMetadata(llvm::LLVMContext::MD_callees, llvm::MDBuilder(context_).createCallees(callees));
    }
    for (Instruction* test : allOf(function)) {
      if (!testsType(test)) continue;
      test->replaceAllUsesWith(llvm::ConstantInt::getTrue(context_));
      test->eraseFromParent();
    }
  }
}

std::vector<Function*> Program::bodies() const {
  std::vector<Function*> found;
  for (Function& function : *module_)
    if (function.hasFnAttribute(kOutlineAttribute)) found.push_back(&function);
  return found;
}

std::set<std::string> Program::indirectCallees() const {
  std::set<std::string> symbols;
  for (const Function& function : *module_)
    if (!function.isDeclaration() && function.hasAddressTaken()) symbols.insert(hostSymbolOf(function));
  return symbols;
}

std::unique_ptr<llvm::Module> Program::extract(const Function& body,
                                               llvm::ArrayRef<std::string> opaque) const {
  llvm::SetVector<const llvm::GlobalValue*> reached;
  reached.insert(&body);
  const auto isDefined = [&](const llvm::GlobalValue* each) {
    return !isa<Function>(each) || !each->hasExternalLinkage() || !isListed(*cast<Function>(each), opaque);
  };
  for (size_t next = 0; next < reached.size(); ++next) {
    if (const auto* variable = dyn_cast<llvm::GlobalVariable>(reached[next]);
        variable != nullptr && variable->hasInitializer())
      addMentioned(variable->getInitializer(), reached);
    const auto* function = dyn_cast<Function>(reached[next]);
    if (function == nullptr || !isDefined(function)) continue;
    for (const Instruction& each : llvm::instructions(*function)) {
      for (const Value* operand : each.operands()) addMentioned(operand, reached);
      for (const Function* callee : possibleCalleesOf(each)) reached.insert(callee);
    }
  }
  llvm::ValueToValueMapTy copies;
  return llvm::CloneModule(*module_, copies, [&](const llvm::GlobalValue* each) {
    return reached.contains(each) && isDefined(each);
  });
}

std::vector<Function*> possibleCalleesOf(const Instruction& call) {
  std::vector<Function*> callees;
  if (const llvm::MDNode* list =
          isIndirectCall(&call) ? call.getMetadata(llvm::LLVMContext::MD_callees) : nullptr)
    for (const llvm::MDOperand& each : list->operands())
      if (auto* callee = llvm::mdconst::dyn_extract_or_null<Function>(each)) callees.push_back(callee);
  return callees;
}

std::string hostSymbolOf(const Function& function) {
  return function.hasFnAttribute(kAliasAttribute)
             ? function.getFnAttribute(kAliasAttribute).getValueAsString().str()
             : function.getName().str();
}

bool isListed(const Function& function, llvm::ArrayRef<std::string> names) {
  if (names.empty()) return false;
  const std::string name = "::" + nameOf(function);
  return llvm::any_of(names, [&](const std::string& each) {
    return name.ends_with("::" + each) || name.find("::" + each + "<") != std::string::npos;
  });
}

}  // namespace xmp::general
