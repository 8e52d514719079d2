#include "rewrite/indirect/calls.h"

#include <clang/AST/QualTypeNames.h>
#include <llvm/ADT/StringExtras.h>
#include <llvm/Support/Regex.h>

#include "frontend/standard_types.h"
#include "rewrite/indirect/offsets.h"

namespace xmp::indirect {
namespace {

using Variables = std::set<const clang::ValueDecl*>;

/// Whether a function, or one that it calls, subscripts a dimension without a shadow by something from an
/// array. `loaded` are the parameters that hold such a value.
bool hidesAccess(const Mapping& mapping, const clang::FunctionDecl* function, Variables loaded,
                 int depth = 0) {
  constexpr int kDeepest = 8;
  const auto isLoaded = [&](const clang::Stmt* code) {
    return contains(code, [&](const clang::Stmt* each) {
      return isa<clang::ArraySubscriptExpr>(each) || containerCallOf(each) || ownerUsedBy(each) != nullptr ||
             loaded.contains(variableOf(each));
    });
  };
  forEach<clang::Stmt>(function->getBody(), [&](const clang::Stmt* each) {
    if (const auto* declarations = dyn_cast<clang::DeclStmt>(each))
      for (const clang::Decl* declared : declarations->decls())
        if (const auto* variable = dyn_cast<clang::VarDecl>(declared);
            variable != nullptr && isLoaded(variable->getInit()))
          loaded.insert(variable);
    if (const clang::VarDecl* variable = variableOf(assignedBy(each)); variable != nullptr && isLoaded(each))
      loaded.insert(variable);
  });
  return contains(function->getBody(), [&](const clang::Stmt* each) {
    if (const auto* element = dyn_cast<clang::ArraySubscriptExpr>(each)) {
      const Subscripted use(element);
      const DistributedArray* array = mapping.find(use.base);
      if (array == nullptr || use.subscripts.size() > array->axes.size()) return false;
      const DistributedArray::Axis& axis = array->axes[use.subscripts.size() - 1];
      return mapping.mayStray(axis, element->getIdx()) && !axis.hasPartialShadow() &&
             isLoaded(element->getIdx());
    }
    const auto* call = dyn_cast<clang::CallExpr>(each);
    const clang::FunctionDecl* callee = call != nullptr && depth < kDeepest ? definitionRunBy(call) : nullptr;
    if (callee == nullptr || isInSystemHeader(callee->getASTContext(), callee->getLocation())) return false;
    Variables passed;
    for (const auto& [parameter, argument] : llvm::zip(callee->parameters(), Arguments(call).values))
      if (isLoaded(argument)) passed.insert(parameter);
    return hidesAccess(mapping, callee, passed, depth + 1);
  });
}

/// Whether a function's body only declares variables and returns, so that a slice can hold it.
bool isFormula(const clang::Stmt* block) {
  return llvm::all_of(block->children(),
                      [](const clang::Stmt* each) { return isa<clang::DeclStmt, clang::ReturnStmt>(each); });
}

bool callsItself(const clang::FunctionDecl* function) {
  llvm::SetVector<const clang::FunctionDecl*> reached;
  const auto addCallees = [&](const clang::FunctionDecl* caller) {
    forEach<clang::CallExpr>(caller->getBody(), [&](const clang::CallExpr* call) {
      if (const clang::FunctionDecl* callee = definitionRunBy(call)) reached.insert(callee);
    });
  };
  addCallees(function);
  for (size_t next = 0; next < reached.size(); ++next) addCallees(reached[next]);
  return reached.contains(function);
}

/// The names and the arguments of the parameters of the templates that some code is in.
std::vector<std::pair<std::string, clang::TemplateArgument>> bindingsAround(const clang::DeclContext* scope) {
  std::vector<std::pair<std::string, clang::TemplateArgument>> bindings;
  const auto add = [&](const clang::TemplateParameterList* parameters,
                       const clang::TemplateArgumentList& arguments) {
    for (const auto& [parameter, argument] : llvm::zip(*parameters, arguments.asArray()))
      if (!parameter->isImplicit() && !parameter->getName().empty())
        bindings.emplace_back(nameOf(parameter), argument);
  };
  for (; scope != nullptr; scope = scope->getParent()) {
    const auto* function = dyn_cast<clang::FunctionDecl>(scope);
    const clang::FunctionDecl* pattern =
        function != nullptr ? function->getTemplateInstantiationPattern() : nullptr;
    if (pattern != nullptr && pattern->getDescribedFunctionTemplate() != nullptr)
      add(pattern->getDescribedFunctionTemplate()->getTemplateParameters(),
          *function->getTemplateSpecializationArgs());
    const auto* record = dyn_cast<clang::ClassTemplateSpecializationDecl>(scope);
    const clang::CXXRecordDecl* written =
        record != nullptr ? record->getTemplateInstantiationPattern() : nullptr;
    if (written != nullptr && written->getDescribedTemplateParams() != nullptr)
      add(written->getDescribedTemplateParams(), record->getTemplateInstantiationArgs());
  }
  return bindings;
}

/// One call, as a statement expression that declares the parameters and runs the callee's own text.
class CallWriter {
 public:
  CallWriter(const Body& body, const Spelling& spelling, const clang::CallExpr* call)
      : body_(body), spelling_(spelling), call_(call) {}

  /// Whether the callee's text means the same in the loop.
  bool isPossible() const {
    const clang::QualType result = callee_->getReturnType();
    // The arguments would not be evaluated in the host compiler's order.
    const auto mayAct = [](const clang::Expr* argument) {
      return contains(argument, [](const clang::Stmt* each) {
        return isa<clang::CallExpr>(each) && !containerCallOf(each);
      });
    };
    return (result->isVoidType() || result->isRealType()) && !callee_->isVariadic() &&
           !callee_->isTemplated() && templateArguments() && isa<clang::CompoundStmt>(callee_->getBody()) &&
           arguments_.values.size() == callee_->getNumParams() &&
           llvm::none_of(arguments_.values,
                         [&](const clang::Expr* each) {
                           return isa<clang::CXXDefaultArgExpr>(each) ||
                                  isa<clang::InitListExpr>(each->IgnoreImplicit()) ||
                                  each->HasSideEffects(context_, false);
                         }) &&
           llvm::count_if(arguments_.values, mayAct) <= 1 && isInScope() && !callsItself(callee_) &&
           !contains(callee_->getBody(), [&](const clang::Stmt* each) { return isTiedToItsPlace(each); });
  }

  void addEdits(std::vector<Edit>& edits) const {
    const bool isCxx = body_.program.isCxx;
    std::string outer = isLambda_ ? fmt::format("(void)sizeof({}); ", spelling_.of(arguments_.object)) : "";
    std::string inner = templateArguments().value();
    for (const auto& [number, argument, parameter] :
         llvm::enumerate(arguments_.values, callee_->parameters())) {
      // A parameter may have the name of something in an argument.
      const std::string name = fmt::format("xmp__argument{}_{}", at(call_), number);
      const clang::QualType type = pattern_->getParamDecl(number)->getType();
      const std::string deduced = !isCxx ? "__auto_type " : type->isReferenceType() ? "auto&& " : "auto ";
      // The template's parameters are not declared yet. A null pointer constant would lose its meaning.
      const bool isNull =
          parameter->getType()->isPointerType() &&
          argument->isNullPointerConstant(body_.context, clang::Expr::NPC_ValueDependentIsNotNull) !=
              clang::Expr::NPCK_NotNull;
      outer += fmt::format(
          "{} = {}; ",
          type->isVariablyModifiedType() || type->isInstantiationDependentType() ? deduced + name
                                                                                 : declarationOf(type, name),
          isNull && type->isInstantiationDependentType() ? "nullptr" : spelling_.of(argument));
      inner += parameter->getName().empty()
                   ? fmt::format("(void){}; ", name)
                   : fmt::format(
                         "{} __attribute__((__unused__)) = {}{}; ", declarationOf(type, nameOf(parameter)),
                         parameter->getType()->isRValueReferenceType() ? "(__typeof__(" + name + ")&&)" : "",
                         name);
    }
    const clang::CharSourceRange range = spelling_.rangeOf(call_->getSourceRange());
    edits.push_back({range.getBegin(), range.getEnd(),
                     fmt::format("__extension__({{ {}\n#pragma GCC diagnostic push\n#pragma GCC diagnostic "
                                 "ignored \"-Wshadow\"{}{}{}"
                                 "\n#pragma GCC diagnostic pop{}{} }})",
                                 outer, spelling_.lineOf(at(callee_->getBody())), inner, statements(),
                                 spelling_.lineOf(at(call_)), result())});
    const Edit unused{callee_->getInnerLocStart(), callee_->getInnerLocStart(), kUnused};
    if (!isLambda_ && pattern_ == callee_ && !callee_->isExternallyVisible() && unused.begin.isFileID() &&
        !callee_->hasAttr<clang::UnusedAttr>())
      edits.push_back(unused);
  }

 private:
  /// Declares the names of a function template's parameters. Absent if that cannot be done.
  std::optional<std::string> templateArguments() const {
    // Outside a template, both arms must compile.
    const auto mayDiscard = [](const clang::Stmt* each) {
      return isa<clang::IfStmt>(each) && llvm::cast<clang::IfStmt>(each)->isConstexpr();
    };
    if (pattern_->getNumParams() != callee_->getNumParams() ||
        (pattern_ != callee_ && contains(callee_->getBody(), mayDiscard)))
      return std::nullopt;
    std::string text;
    const clang::FunctionTemplateDecl* own = pattern_->getDescribedFunctionTemplate();
    if (own == nullptr) return text;
    const std::vector<std::pair<std::string, clang::TemplateArgument>> outer =
        bindingsAround(body_.placed.function);
    for (const auto& [parameter, argument] :
         llvm::zip(*own->getTemplateParameters(), callee_->getTemplateSpecializationArgs()->asArray())) {
      const bool isType = argument.getKind() == clang::TemplateArgument::Type;
      if (!isType && argument.getKind() != clang::TemplateArgument::Integral) return std::nullopt;
      if (parameter->isImplicit() || parameter->getName().empty()) continue;
      const std::string name = nameOf(parameter);
      const auto isSame = [&, &given = argument](const auto& each) {
        return each.second.structurallyEquals(given);
      };
      // The parameter of a template around the loop cannot be declared again. Its name also serves all of its
      // instantiations.
      if (const auto taken = llvm::find_if(outer, [&](const auto& each) { return each.first == name; });
          taken != outer.end()) {
        if (!isSame(*taken)) return std::nullopt;
        continue;
      }
      const auto same = llvm::find_if(outer, isSame);
      const std::string type = qualified(isType ? argument.getAsType() : argument.getIntegralType());
      const std::string value =
          same != outer.end() ? same->first
          : isType            ? type
                              : fmt::format("({}){}", type, llvm::toString(argument.getAsIntegral(), 10));
      if (llvm::Regex(R"(\((lambda|unnamed|anonymous) )").match(value)) return std::nullopt;
      text += fmt::format(isType ? fmt::runtime("using {} __attribute__((__unused__)) = {}; ")
                                 : fmt::runtime("constexpr auto {} __attribute__((__unused__)) = {}; "),
                          name, value);
    }
    return text;
  }

  std::string qualified(clang::QualType type) const {
    return declarationOf(clang::TypeName::getFullyQualifiedType(type, context_), "");
  }

  bool isInScope() const {
    const clang::FunctionDecl* caller = body_.placed.function;
    if (isLambda_)
      return variableOf(arguments_.object) != nullptr && method_->getParent()->getDeclContext() == caller &&
             llvm::all_of(method_->getParent()->captures(), [](const clang::LambdaCapture& each) {
               return each.getCaptureKind() == clang::LCK_This ||
                      (each.capturesVariable() && !each.getCapturedVar()->isInitCapture() &&
                       (each.getCaptureKind() == clang::LCK_ByRef ||
                        each.getCapturedVar()->getType().isConstQualified()));
             });
    if (method_ != nullptr)
      return method_->getParent() == caller->getDeclContext() &&
             (arguments_.object == nullptr ||
              isa<clang::CXXThisExpr>(arguments_.object->IgnoreParenImpCasts()));
    return callee_->getDeclContext()->Encloses(caller) &&
           isBefore(context_, at(callee_), body_.placed.directive.where);
  }

  bool isTiedToItsPlace(const clang::Stmt* code) const {
    if (const Placed* placed = body_.program.placedAt(code))
      return placed->directive.kind != Directive::Kind::Atomic;
    if (const auto* declarations = dyn_cast<clang::DeclStmt>(code))
      return llvm::any_of(declarations->decls(), [](const clang::Decl* each) {
        const auto* variable = dyn_cast<clang::VarDecl>(each);
        return variable != nullptr && !variable->hasLocalStorage() && !variable->getType().isConstQualified();
      });
    if (isa<clang::ReturnStmt>(code))
      return llvm::any_of(body_.around(code), [](const auto& each) {
        return isLoop(each.first) || isa<clang::SwitchStmt, clang::Expr>(each.first);
      });
    const auto* member = dyn_cast<clang::MemberExpr>(code);
    const bool isName = isa<clang::DeclRefExpr>(code) || (member != nullptr && member->isImplicitAccess());
    const clang::ValueDecl* named = isName ? xmp::declarationOf(llvm::cast<clang::Expr>(code)) : nullptr;
    return isa<clang::LabelStmt, clang::LambdaExpr>(code) ||
           (named != nullptr && named->getDeclContext() != callee_ && isHidden(named));
  }

  /// Whether the loop's function has something else of this name.
  bool isHidden(const clang::ValueDecl* named) const {
    const auto isOther = [&](const clang::Decl* each) {
      const auto* other = dyn_cast<clang::NamedDecl>(each);
      return other != nullptr && other->getCanonicalDecl() != named &&
             other->getDeclName() == named->getDeclName();
    };
    const clang::DeclContext* caller = body_.placed.function;
    for (; caller != nullptr && caller != callee_->getDeclContext() && !caller->isTranslationUnit();
         caller = caller->getParent())
      if (const auto* function = dyn_cast<clang::FunctionDecl>(caller);
          llvm::any_of(caller->decls(), isOther) ||
          (function != nullptr && llvm::any_of(function->parameters(), isOther)))
        return true;
    return false;
  }

  std::string declarationOf(clang::QualType type, const std::string& name) const {
    std::string text;
    llvm::raw_string_ostream stream(text);
    clang::PrintingPolicy policy = context_.getPrintingPolicy();
    policy.SuppressUnwrittenScope = true;
    policy.Restrict = false;
    type.print(stream, policy, name);
    return text;
  }

  std::string result() const {
    return callee_->getReturnType()->isVoidType() ? "(void)0;" : resultName_ + ";";
  }

  /// The callee's body, in which a `return` leaves the result in a variable.
  std::string statements() const {
    const auto* block = llvm::cast<clang::CompoundStmt>(callee_->getBody());
    const clang::QualType written = pattern_->getDeclaredReturnType();
    const clang::QualType type =
        (written->getContainedAutoType() != nullptr || callee_->getReturnType()->isVoidType()
             ? callee_->getReturnType()
             : written)
            .getUnqualifiedType();
    const bool returnsEarly = contains(block, [&](const clang::Stmt* each) {
      return isa<clang::ReturnStmt>(each) && each != block->body_back();
    });
    std::string text;
    clang::SourceLocation copied = spelling_.rangeOf({block->getLBracLoc(), block->getLBracLoc()}).getEnd();
    forEach<clang::ReturnStmt>(block, [&](const clang::ReturnStmt* exit) {
      const clang::SourceLocation begin =
          spelling_.rangeOf({exit->getReturnLoc(), exit->getReturnLoc()}).getBegin();
      const std::string value =
          exit->getRetValue() != nullptr ? "(" + spelling_.of(exit->getRetValue()) + ")" : "";
      const std::string target =
          type->isVoidType() ? "" : (returnsEarly ? resultName_ : declarationOf(type, resultName_)) + " = ";
      text += spelling_.textOf(clang::CharSourceRange::getCharRange(copied, begin)) +
              (returnsEarly ? fmt::format("{{ {}{}; break; }}", target, value) : target + value + ";");
      copied = spelling_.endOf(exit);
      text += spelling_.lineOf(at(copied));
    });
    text += spelling_.textOf(clang::CharSourceRange::getCharRange(
        copied, spelling_.rangeOf({block->getRBracLoc(), block->getRBracLoc()}).getBegin()));
    if (!returnsEarly) return text;
    return fmt::format("{} do {{ {} }} while (0);",
                       type->isVoidType() ? "" : declarationOf(type, resultName_) + " = 0;", text);
  }

  const Body& body_;
  const Spelling& spelling_;
  const clang::CallExpr* call_;
  const clang::ASTContext& context_ = body_.context;
  const Arguments arguments_{call_};
  const clang::FunctionDecl* callee_ = definitionRunBy(call_);
  /// As it is written, if it is an instantiation.
  const clang::FunctionDecl* pattern_ = callee_->getTemplateInstantiationPattern() != nullptr
                                            ? callee_->getTemplateInstantiationPattern()
                                            : callee_;
  const clang::CXXMethodDecl* method_ = dyn_cast<clang::CXXMethodDecl>(callee_);
  const bool isLambda_ = method_ != nullptr && method_->getParent()->isLambda();
  const std::string resultName_ = fmt::format("xmp__returned{}", at(call_));
};

}  // namespace

std::vector<Edit> writtenOutCalls(const Body& body, const Slicer& slicer, const Scheme& scheme,
                                  const RoamingPointers& pointers, const Spelling& spelling) {
  std::vector<Edit> edits;
  std::vector<const clang::Stmt*> written;
  forEach<clang::CallExpr>(body.outermost->getBody(), [&](const clang::CallExpr* call) {
    const clang::FunctionDecl* callee = body.parentOf(call) != nullptr ? definitionRunBy(call) : nullptr;
    if (callee == nullptr || isInSystemHeader(body.context, callee->getLocation())) return;
    const auto isAround = [&](const auto& each) {
      const Placed* placed = body.program.placedAt(each.first);
      const auto* loop = dyn_cast<clang::ForStmt>(each.first);
      return llvm::is_contained(written, each.first) ||
             (placed != nullptr && !placed->directive.isLoop() &&
              placed->directive.kind != Directive::Kind::Atomic) ||
             (body.isNestLoop(loop) && each.second != loop->getBody());
    };
    Variables loaded;
    for (const auto& [parameter, argument] : llvm::zip(callee->parameters(), Arguments(call).values))
      if (slicer.comesFromMemory(argument)) loaded.insert(parameter);
    const bool findsIndex = llvm::any_of(
        scheme.sites, [&](const Scheme::Site& each) { return each.slice.unseenCalls.contains(call); });
    const CallWriter writer(body, spelling, call);
    if (llvm::any_of(body.around(call), isAround) ||
        !((findsIndex && isFormula(callee->getBody())) || pointers.arePassedTo(call) ||
          passesPartAndIndex(body, call, callee) || hidesAccess(body.mapping, callee, loaded)) ||
        !writer.isPossible())
      return;
    writer.addEdits(edits);
    written.push_back(call);
  });
  return edits;
}

}  // namespace xmp::indirect
