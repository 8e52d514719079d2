// OpenCL has no recursion, so all of a kernel's functions become one. A call saves the caller's values on the
// thread's stack, and jumps.
#include "general/device/body.h"

#include "general/device/memory.h"
#include "general/routines.h"

namespace xmp::general {
namespace {

/// The values of a call's function that are used after it.
std::vector<Value*> liveAfter(llvm::CallInst& call) {
  const auto isLive = [&](Value& value) {
    const auto* definition = dyn_cast<Instruction>(&value);
    const BasicBlock* home = definition != nullptr ? definition->getParent() : nullptr;
    if (&value == &call || (home == call.getParent() && call.comesBefore(definition))) return false;
    llvm::SetVector<const BasicBlock*> atEnd;
    for (const llvm::Use& use : value.uses()) {
      const auto* user = cast<Instruction>(use.getUser());
      if (const auto* phi = dyn_cast<llvm::PHINode>(user)) {
        atEnd.insert(phi->getIncomingBlock(use));
      } else if (user->getParent() == call.getParent() && call.comesBefore(user)) {
        return true;
      } else if (user->getParent() != home) {
        atEnd.insert(llvm::pred_begin(user->getParent()), llvm::pred_end(user->getParent()));
      }
    }
    for (size_t next = 0; next < atEnd.size(); ++next)
      if (atEnd[next] != home) atEnd.insert(llvm::pred_begin(atEnd[next]), llvm::pred_end(atEnd[next]));
    return atEnd.contains(call.getParent());
  };
  std::vector<Value*> live;
  for (Value& each : call.getFunction()->args())
    if (isLive(each)) live.push_back(&each);
  for (Value& each : llvm::instructions(*call.getFunction()))
    if (isLive(each)) live.push_back(&each);
  return live;
}

class BodyPrinter {
 public:
  BodyPrinter(const Kernel& kernel, const PointsTo& pointers, const Symbols& symbols)
      : kernel_(kernel),
        functions_(pointers.functions),
        names_(kernel.module->getDataLayout(), symbols),
        memory_(kernel, pointers, names_) {}

  DeviceBody run() {
    line(fmt::format("{} = number; {} = 0; {} = SLOT + header[{}];", names_.scalar(kernel_.number()),
                     names_.scalar(kernel_.words()), names_.scalar(kernel_.record()),
                     static_cast<int>(XMP_RT_HEADER_RECORD)));
    for (Function* function : functions_)
      for (BasicBlock& block : *function) {
        text_ += labelOf(&block) + ":;\n";
        for (Instruction& each : block) print(each);
      }
    for (const Function* function : llvm::drop_begin(functions_)) {
      text_ += fmt::format("{}_end:\n", labelOf(&function->front()));
      for (const int site : sites_[function])
        line(fmt::format("if (SAVED(frame, 0) == {0}) goto back{0};", site));
    }
    return {memory_.ranges, names_.declarations + text_, memory_.stackBytes,
            memory_.isStackUnbounded || functions_.size() > 1};
  }

 private:
  void line(const std::string& statements) { text_ += "  " + statements + "\n"; }
  std::string labelOf(const BasicBlock* block) {
    return fmt::format("block{}", labels_.try_emplace(block, labels_.size()).first->second);
  }

  auto scalarsIn(const Value* value) const {
    return scalarsOf(value->getType(), kernel_.module->getDataLayout());
  }
  static std::string assigned(const Texts& targets, const Texts& values) {
    std::string text;
    for (const auto& [target, value] : llvm::zip(targets, values))
      text += fmt::format("{} = {}; ", target, value);
    return text;
  }
  /// Further variables of a value's type, which are kept for `purpose`.
  Texts sparesOf(const Value* purpose, llvm::Type* type) {
    Texts& spares = spares_[purpose];
    if (spares.empty())
      for (const auto& [scalar, offset] : scalarsOf(type, kernel_.module->getDataLayout()))
        spares.push_back(names_.fresh(spellingOf(scalar)));
    return spares;
  }

  std::string jump(const BasicBlock* from, const BasicBlock* to) {
    std::string reading;
    std::string writing;
    for (const llvm::PHINode& phi : to->phis()) {
      reading += assigned(sparesOf(&phi, phi.getType()), names_.of(phi.getIncomingValueForBlock(from)));
      writing += assigned(names_.of(&phi), sparesOf(&phi, phi.getType()));
    }
    return fmt::format("{{ {}{}goto {}; }}", reading, writing, labelOf(to));
  }

  void leave(Instruction& end) {
    const BasicBlock* from = end.getParent();
    Function* function = end.getFunction();
    if (auto* choice = dyn_cast<llvm::SwitchInst>(&end)) {
      for (const auto& each : choice->cases())
        line(fmt::format("if ({} == {}) {}", names_.scalar(choice->getCondition()),
                         names_.scalar(each.getCaseValue()), jump(from, each.getCaseSuccessor())));
      line(jump(from, choice->getDefaultDest()));
    } else if (const auto* branch = dyn_cast<llvm::BranchInst>(&end)) {
      if (branch->isConditional())
        line(fmt::format("if ({}) {}", names_.scalar(branch->getCondition()),
                         jump(from, branch->getSuccessor(0))));
      line(jump(from, branch->getSuccessor(branch->getNumSuccessors() - 1)));
    } else if (isa<llvm::ReturnInst>(end) && function != kernel_.iteration) {
      if (end.getNumOperands() > 0)
        line(assigned(sparesOf(function, function->getReturnType()), names_.of(end.getOperand(0))));
      line(fmt::format("goto {}_end;", labelOf(&function->front())));
    } else if (isa<llvm::ReturnInst, llvm::UnreachableInst>(end)) {
      line("continue;");
    } else {
      throw Obstacle{"it jumps through a pointer" + placeOf(end)};
    }
  }

  /// A frame has the number of the call, the caller's frame, and the caller's values.
  void call(llvm::CallInst& call, Function& callee) {
    if (callee.isVarArg())
      throw Obstacle{fmt::format("'{}' takes a variable number of arguments", nameOf(callee))};
    const int site = sites_[&callee].emplace_back(++calls_);
    std::string saving;
    std::string restoring;
    int words = 2;
    for (const Value* each :
         call.getFunction() == kernel_.iteration ? std::vector<Value*>() : liveAfter(call))
      for (const auto& [name, scalar] : llvm::zip(names_.of(each), scalarsIn(each))) {
        const std::string saved = fmt::format("SAVED(frame, {})", words++);
        saving += fmt::format("{} = {}; ", saved, toBits(scalar.first, name));
        restoring += fmt::format("{} = {}; ", name, fromBits(scalar.first, saved));
      }
    line(fmt::format("PUSH(at, {}, 16); SAVED(at, 0) = {}; SAVED(at, 1) = frame; frame = at; {}", 8 * words,
                     site, saving));
    std::string passing;
    for (const llvm::Argument& parameter : callee.args()) {
      const unsigned position = parameter.getArgNo();
      const Texts spares = sparesOf(&parameter, parameter.getType());
      line(call.isByValArgument(position) ? memory_.passByValue(call, position, spares[0])
                                          : assigned(spares, names_.of(call.getArgOperand(position))));
      passing += assigned(names_.of(&parameter), spares);
    }
    line(fmt::format("{}goto {};", passing, labelOf(&callee.front())));
    text_ += fmt::format("back{}:\n", site);
    line(restoring + "stack = frame; frame = SAVED(frame, 1);");
    if (!call.getType()->isVoidTy()) line(assigned(names_.of(&call), sparesOf(&callee, call.getType())));
  }

  static bool isIgnored(const Instruction& each) {
    const auto* intrinsic = dyn_cast<llvm::IntrinsicInst>(&each);
    return isa<llvm::PHINode, llvm::FenceInst>(each) || calls(&each, kCalleeMarker) ||
           calls(&each, kOmittedMarker) || calls(&each, kReducedMarker) || calls(&each, kOriginalMarker) ||
           (intrinsic != nullptr &&
            (intrinsic->isAssumeLikeIntrinsic() || intrinsic->getIntrinsicID() == llvm::Intrinsic::prefetch));
  }

  /// Whether a pointer is computed from integers alone, so that no inspector would know it for one.
  static bool isDecoded(Instruction& pointer) {
    llvm::SetVector<Value*> sources;
    sources.insert(pointer.getOperand(0));
    for (size_t next = 0; next < sources.size(); ++next)
      if (auto* each = dyn_cast<Instruction>(sources[next]);
          llvm::isa_and_nonnull<llvm::BinaryOperator, llvm::PHINode, llvm::SelectInst, llvm::ZExtInst,
                                llvm::FreezeInst>(each))
        sources.insert(each->op_begin(), each->op_end());
    return llvm::any_of(sources, llvm::IsaPred<llvm::BinaryOperator, llvm::ZExtInst>) &&
           llvm::none_of(sources, llvm::IsaPred<llvm::PtrToIntOperator>);
  }

  void print(Instruction& each) {
    if (isIgnored(each)) return;
    if (each.isTerminator()) return leave(each);
    if (isa<llvm::IntToPtrInst>(each) && isDecoded(each))
      throw Obstacle{"it makes a pointer of an integer's bits" + placeOf(each)};
    if (isIndirectCall(&each))
      return line(fmt::format("FAIL({}, 0);", static_cast<int>(XMP_RT_UNKNOWN_CALLEE)));
    if (calls(&each, kFailureRecord)) return line(names_.scalar(&each) + " = SLOT + 8;");
    if (calls(&each, kIterationFailed)) return line("goto failed;");
    if (const std::optional<std::string> statements = memory_.statementsOf(each)) return line(*statements);
    if (const std::optional<Texts> result = names_.resultOf(each))
      return line(assigned(names_.of(&each), *result));
    Function* callee = calleeOf(&each);
    if (callee == nullptr)
      throw Obstacle{fmt::format("devices lack the operation '{}'{}", each.getOpcodeName(), placeOf(each))};
    if (callee->isDeclaration())
      throw Obstacle{fmt::format("devices lack '{}'{}", nameOf(*callee), placeOf(each))};
    call(cast<llvm::CallInst>(each), *callee);
  }

  const Kernel& kernel_;
  const std::vector<Function*>& functions_;
  ValueNames names_;
  MemoryPrinter memory_;
  std::string text_;
  std::map<const BasicBlock*, size_t> labels_;
  std::map<const Value*, Texts> spares_;
  std::map<const Function*, std::vector<int>> sites_;
  int calls_ = 0;
};

}  // namespace

DeviceBody deviceBodyOf(const Kernel& kernel, const PointsTo& pointers, const Symbols& symbols) {
  return BodyPrinter(kernel, pointers, symbols).run();
}

}  // namespace xmp::general
