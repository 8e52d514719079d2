#include "rewrite/loops/instances.h"

#include <clang/AST/QualTypeNames.h>
#include <llvm/Support/SaveAndRestore.h>
#include <llvm/Support/xxhash.h>

namespace xmp {
namespace {

using namespace host;

/// A number that the text can evaluate, with its value in one instantiation.
struct Feature {
  long value = 0;
  clang::QualType tagged{};  ///< The type that must be given this value as its tag, if any.
};
using Features = std::map<Code, Feature>;

bool isNameable(clang::QualType type);

bool isNameable(const clang::TemplateArgument& argument) {
  using Kind = clang::TemplateArgument;
  if (argument.getKind() == Kind::Pack)
    return llvm::all_of(argument.pack_elements(), [](const Kind& each) { return isNameable(each); });
  return argument.getKind() == Kind::Type ? isNameable(argument.getAsType())
                                          : argument.getKind() == Kind::Integral;
}

/// At the end of the file.
bool isNameable(clang::QualType type) {
  if (!type->getPointeeType().isNull()) return isNameable(type->getPointeeType());
  if (type->isArrayType()) return isNameable(type->getAsArrayTypeUnsafe()->getElementType());
  for (const clang::TagDecl* tag = type->getAsTagDecl(); tag != nullptr;
       tag = dyn_cast<clang::TagDecl>(tag->getParent())) {
    const auto* instance = dyn_cast<clang::ClassTemplateSpecializationDecl>(tag);
    if (!tag->hasNameForLinkage() || tag->getParentFunctionOrMethod() != nullptr ||
        tag->getAccess() == clang::AS_private || tag->getAccess() == clang::AS_protected ||
        (instance != nullptr &&
         !llvm::all_of(instance->getTemplateArgs().asArray(),
                       [](const clang::TemplateArgument& each) { return isNameable(each); })))
      return false;
  }
  return type->isBuiltinType() || type->getAsTagDecl() != nullptr;
}

class Telling {
 public:
  explicit Telling(const Program& program) : program_(program), policy_(program.context.getPrintingPolicy()) {
    policy_.SuppressUnwrittenScope = true;
  }

  Features featuresOf(const clang::FunctionDecl* function) const {
    Features features;
    // A definition outside its class names the class's parameters anew.
    const clang::FunctionDecl* outside = nullptr;
    unsigned lists = 0;
    for (const clang::DeclContext* scope = function; scope != nullptr; scope = scope->getParent()) {
      if (const auto* each = dyn_cast<clang::FunctionDecl>(scope)) {
        outside = each->getTemplateInstantiationPattern();
        lists = outside != nullptr ? outside->getNumTemplateParameterLists() : 0;
        if (outside == nullptr || outside->getDescribedFunctionTemplate() == nullptr ||
            each->getTemplateSpecializationArgs() == nullptr)
          continue;
        add(features, *outside->getDescribedFunctionTemplate()->getTemplateParameters(),
            *each->getTemplateSpecializationArgs());
        for (const auto& [written, actual] : llvm::zip(outside->parameters(), each->parameters())) {
          // The type of an `auto` parameter has no name of its own.
          if (each == function && written->getType().getNonReferenceType()->isTemplateTypeParmType() &&
              !written->isParameterPack() && !nameOf(written).empty())
            addType(features, "decltype(" + nameOf(written) + ")", actual->getType());
        }
      } else if (const auto* record = dyn_cast<clang::ClassTemplateSpecializationDecl>(scope);
                 record != nullptr && !record->isExplicitSpecialization()) {
        const clang::TemplateParameterList* own =
            record->getTemplateInstantiationPattern()->getDescribedTemplateParams();
        add(features, lists > 0 ? *outside->getTemplateParameterList(--lists) : *own,
            record->getTemplateInstantiationArgs());
      }
    }
    return features;
  }

  /// Makes the type get its tag before main.
  void tag(const Feature& feature, Editor& editor, std::set<long>& tags) const {
    if (feature.tagged.isNull()) return;
    const auto isIt = [&](const clang::LambdaExpr* lambda) {
      return lambda->getLambdaClass() == feature.tagged->getAsCXXRecordDecl();
    };
    const auto lambda = llvm::find_if(program_.lambdas, isIt);
    if (!tags.insert(feature.value).second) return;
    const llvm::SaveAndRestore<const clang::FunctionDecl*> once(editor.source.instance, nullptr);
    if (lambda != program_.lambdas.end() && makerOf((*lambda)->getLambdaClass()) != nullptr) {
      // One edit serves all of the instantiations.
      const clang::CXXRecordDecl* closure = (*lambda)->getLambdaClass();
      Code sum = as<unsigned long>(Long(placeTagOf(closure)));
      for (const auto& [text, each] : featuresOf(makerOf(closure))) {
        tag(each, editor, tags);
        sum = binary(ir::Op::Add, binary(ir::Op::Mul, sum, Long(kMixer)), as<unsigned long>(text));
      }
      if (tags.insert(placeTagOf(closure)).second)
        editor.surround(*lambda, call(word("xmp_rt_retagged"), {sum, hole()}));
      return;
    }
    if (lambda != program_.lambdas.end())
      return editor.surround(*lambda, call(instance("xmp_rt_tagged", {Long(feature.value)}), {hole()}));
    const Long setting(assign(valueOf("xmp_rt_tag", spelled(feature.tagged)), Long(feature.value)));
    editor.printer.addToEpilogue(
        declare(own<long>(fmt::format("tag_{}", tags.size())), setting, {Traits::Linkage::Static, true}));
  }

 private:
  static Code valueOf(const char* trait, const std::string& type) {
    return nested(instance(trait, {word(type)}), "value");
  }

  std::string spelled(clang::QualType type) const {
    return clang::TypeName::getFullyQualifiedName(type, program_.context, policy_,
                                                  /*WithGlobalNsPrefix=*/true);
  }

  void add(Features& features, const clang::TemplateParameterList& parameters,
           const clang::TemplateArgumentList& arguments) const {
    using Kind = clang::TemplateArgument;
    for (const auto& [parameter, argument] : llvm::zip(parameters, arguments.asArray())) {
      const std::string name = identifierOf(parameter).str();
      if (name.empty() || parameter->isImplicit()) continue;
      if (argument.getKind() == Kind::Type) addType(features, name, argument.getAsType());
      if (argument.getKind() == Kind::Integral)
        features[as<long>(word(name))] = {argument.getAsIntegral().extOrTrunc(64).getSExtValue()};
      if (argument.getKind() != Kind::Pack) continue;
      features[call(word("sizeof..."), {word(name)})] = {argument.pack_size()};
      for (const auto& [position, each] : llvm::enumerate(argument.pack_elements()))
        if (each.getKind() == Kind::Type)
          addTag(features,
                 nested(nested(instance("xmp_rt_nth", {Long(position)}), "tag<" + name + "...>"), "value"),
                 each.getAsType());
    }
  }

  void addType(Features& features, const std::string& name, clang::QualType type) const {
    addTag(features, valueOf("xmp_rt_tag", name), type);
    const bool refers = type->isLValueReferenceType();
    features[valueOf("xmp_rt_refers", name)] = {!refers                                     ? 0
                                                : type->getPointeeType().isConstQualified() ? 2
                                                                                            : 1};
  }

  /// Tags are hashes, since all of a program's files must agree on them.
  void addTag(Features& features, const Code& tag, clang::QualType type) const {
    type = type.getNonReferenceType().getCanonicalType().getUnqualifiedType();
    const clang::CXXRecordDecl* closure = type->getAsCXXRecordDecl();
    if (closure == nullptr || !closure->isLambda() ||
        isInSystemHeader(program_.context, closure->getLocation())) {
      if (isNameable(type)) features[tag] = {static_cast<long>(llvm::xxh3_64bits(spelled(type)) >> 1), type};
      return;
    }
    auto value = static_cast<unsigned long>(placeTagOf(closure));
    if (const clang::FunctionDecl* maker = makerOf(closure))
      for (const auto& [text, each] : featuresOf(maker)) value = (value * kMixer) + each.value;
    features[tag] = {static_cast<long>(value), type};
  }

  long placeTagOf(const clang::CXXRecordDecl* closure) const {
    return static_cast<long>(
        llvm::xxh3_64bits(closure->getLocation().printToString(program_.context.getSourceManager())) >> 1);
  }

  /// The function that makes a closure, if several instantiations share its text, and the same features tell
  /// them all apart.
  const clang::FunctionDecl* makerOf(const clang::CXXRecordDecl* closure) const {
    const auto* function = dyn_cast<clang::FunctionDecl>(closure->getDeclContext());
    if (function == nullptr || !llvm::is_contained(program_.functions, function) ||
        !program_.isShared(function) || function->isConstexpr())
      return nullptr;
    const Features own = featuresOf(function);
    return llvm::all_of(program_.instancesOf(function),
                        [&](const clang::FunctionDecl* other) {
                          const Features theirs = featuresOf(other);
                          return llvm::equal(llvm::make_first_range(own), llvm::make_first_range(theirs));
                        })
               ? function
               : nullptr;
  }

  static constexpr long kMixer = 1'000'003;

  const Program& program_;
  clang::PrintingPolicy policy_;
};

}  // namespace

InstanceTest instanceTest(const Program& program, const Placed& placed, Editor& editor,
                          std::set<long>& tags) {
  if (!placed.isShared) return {};
  const clang::FunctionDecl* function = placed.function;
  const Telling telling(program);
  const Features own = telling.featuresOf(function);
  std::set<Code> features;
  bool isExact = true;
  for (const clang::FunctionDecl* other : program.instancesOf(function)) {
    if (other == function) continue;
    const Features theirs = telling.featuresOf(other);
    const auto differing = llvm::find_if(own, [&](const auto& each) {
      return !theirs.contains(each.first) || theirs.at(each.first).value != each.second.value;
    });
    isExact &= differing != own.end();
    if (differing != own.end()) features.insert(differing->first);
  }
  // Another file's instantiation has its own copy of the text, so only those of this file need telling apart.
  Codes tests;
  for (const Code& feature : features) {
    telling.tag(own.at(feature), editor, tags);
    tests.push_back(test(ir::Op::Eq, feature, Long(own.at(feature).value)));
  }
  return {all(tests), isExact};
}

}  // namespace xmp
