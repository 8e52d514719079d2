#include "sema/reduced_structs.h"

#include <fmt/ranges.h>

#include "frontend/standard_types.h"
#include "sema/update.h"
#include "support/reductions.h"

namespace xmp {
namespace {

class ReducedMembers {
 public:
  ReducedMembers(const Placed& placed, xmp_rt_operator op) : context_(placed.context) {
    forEach<clang::CXXOperatorCallExpr>(placed.body, [&](const clang::CXXOperatorCallExpr* call) {
      if (op == XMP_RT_SUM && call->getOperator() == clang::OO_PlusEqual) findOperators(calleeOf(call));
    });
  }

  /// False if it holds anything but numbers that can be named.
  bool add(clang::QualType type, const std::string& path, xmp_rt_operator op) {
    if (context_.getBaseElementType(plainType(context_, type))->isArithmeticType()) {
      paths[op].push_back(path);
      return true;
    }
    if (const auto* array = context_.getAsConstantArrayType(type);
        array != nullptr && array->getZExtSize() <= 64) {
      for (uint64_t at = 0; at < array->getZExtSize(); ++at)
        if (!add(array->getElementType(), fmt::format("{}[{}]", path, at), op)) return false;
      return true;
    }
    return type->isStructureOrClassType() && !containerOf(type) &&
           llvm::all_of(fieldsOf(type->getAsRecordDecl()), [&](const clang::FieldDecl* field) {
             return field->getAccess() != clang::AS_private && field->getAccess() != clang::AS_protected &&
                    add(field->getType(), path + "." + nameOf(field),
                        operators_.contains(field) ? operators_.at(field) : op);
           });
  }

  std::map<xmp_rt_operator, std::vector<std::string>> paths;

 private:
  /// The kernel's own checks refuse a member whose other uses do not suit the operator.
  void findOperators(const clang::FunctionDecl* function) {
    if (function == nullptr || isInSystemHeader(context_, function->getLocation()) ||
        !entered_.insert(function).second)
      return;
    forEach<clang::Stmt>(function->getBody(), [&](const clang::Stmt* each) {
      findOperators(calleeOf(each));
      if (!isa<clang::IfStmt>(each) && assignedBy(each) == nullptr) return;
      const std::optional<Update> update = plainUpdateOf(context_, each);
      if (!update || update->op == XMP_RT_SUM) return;
      operators_[declarationOf(Subscripted(update->target).base)] = update->op == XMP_RT_FMAX   ? XMP_RT_MAX
                                                                    : update->op == XMP_RT_FMIN ? XMP_RT_MIN
                                                                                                : update->op;
    });
  }

  const clang::ASTContext& context_;
  std::set<const clang::FunctionDecl*> entered_;
  std::map<const clang::ValueDecl*, xmp_rt_operator> operators_;
};

/// The distance from a character to the nearest before or after it, on its line, that is one of these. Else
/// 0.
int distanceTo(const char* from, int step, llvm::StringRef wanted) {
  for (int distance = step; from[distance] != '\n' && from[distance] != '\0'; distance += step)
    if (wanted.contains(from[distance])) return distance;
  return 0;
}

}  // namespace

void respellStruct(const Placed& placed, const ReductionItem& reduction, Respelling& respelling) {
  const Expression& object = reduction.item.object;
  const clang::QualType type = placed[object]->getType();
  const clang::SourceLocation first = decode(object.where());
  const clang::SourceLocation last =
      decode(object.tokens.back().where)
          .getLocWithOffset(static_cast<int>(object.tokens.back().text.size()) - 1);
  if (!plainType(placed.context, type)->isStructureOrClassType() || !reduction.item.sections.empty() ||
      !reduction.locations.empty() || !first.isFileID() || !last.isFileID())
    return;
  ReducedMembers members(placed, reduction.op);
  if (!members.add(type, spelled(object.tokens), reduction.op) || members.paths.empty()) return;
  if (members.paths.size() == 1 && members.paths.contains(reduction.op))
    return respelling.replace(first, last.getLocWithOffset(1),
                              fmt::format("{}", fmt::join(members.paths[reduction.op], ", ")));

  // The clause is cut in two around the struct. What stands before it is a comma, or else `(+:`.
  const clang::SourceManager& sources = placed.context.getSourceManager();
  const char* start = sources.getCharacterData(first);
  const char* end = sources.getCharacterData(last);
  const int before = distanceTo(start, -1, ",(");
  const int after = distanceTo(end, 1, ",)");
  if (before == 0 || after == 0) return;
  std::vector<std::string> clauses;
  for (const auto& [op, paths] : members.paths)
    clauses.push_back(fmt::format("({}: {})", spellingOf(op), fmt::join(paths, ", ")));
  respelling.replace(first.getLocWithOffset(before), last.getLocWithOffset(after + 1),
                     fmt::format("{}{}{}", start[before] == ',' ? ") reduction" : "",
                                 fmt::join(clauses, " reduction"), end[after] == ',' ? " reduction(+:" : ""));
}

}  // namespace xmp
