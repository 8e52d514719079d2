#include "rewrite/indirect/executor.h"

#include <fmt/ranges.h>

namespace xmp::indirect {
namespace {

class ExecutorWriter {
 public:
  ExecutorWriter(const Body& body, const Scheme& scheme, const Spelling& spelling)
      : body_(body), scheme_(scheme), spelling_(spelling) {}

  Executor run() {
    if (hasHeadStart()) awaitLate();
    for (size_t use = 0; use < scheme_.uses.size(); ++use) hoist(use);
    for (const Scheme::Site& site : scheme_.sites) markUpdates(site);
    for (const Scheme::Site& site : scheme_.sites) {
      const auto isSite = [&](const auto& each) { return scheme_.siteAt(each.first) != nullptr; };
      if (llvm::any_of(body_.around(site.access->expr), isSite)) continue;
      const clang::CharSourceRange range = spelling_.rangeOf(site.access->expr->getSourceRange());
      const auto isHere = [&](const Edit& each) {
        return each.begin == range.getBegin() && each.end == range.getEnd();
      };
      if (llvm::none_of(result_.edits, isHere))
        result_.edits.push_back({range.getBegin(), range.getEnd(), recordOf(site)});
    }
    result_.declarations = fmt::format("{}", fmt::join(declarations_, " "));
    return std::move(result_);
  }

 private:
  /// Whether a plain loop, which keeps its order, can count its iterations as its inspector has.
  bool hasHeadStart() const {
    return !isOnDevices_ && scheme_.isExhaustive && scheme_.isSelfContained && body_.nest.size() == 1 &&
           !body_.usesOpenMp() && llvm::any_of(scheme_.channels, [](const Scheme::Channel& each) {
             return each.kind == XMP_RT_GHOST_READ;
           });
  }

  /// It waits just before the first iteration that needs a ghost.
  void awaitLate() {
    const clang::SourceLocation header = body_.outermost->getRParenLoc();
    const clang::SourceLocation begin = spelling_.rangeOf({header, header}).getEnd();
    const clang::SourceLocation end = spelling_.endOf(body_.outermost);
    declarations_.push_back(fmt::format("long {} = xmp_rt_indirect_head_start({});", kHeadStart, kRun));
    result_.edits.push_back(
        {begin, begin,
         fmt::format(" {{ if (__builtin_expect({}-- == 0, 0)) xmp_rt_indirect_await(); ", kHeadStart)});
    result_.edits.push_back({end, end, " }"});
  }

  /// Returns the name.
  std::string declare(const std::string& type, const std::string& name, const std::string& value) {
    if (declared_.insert(name).second)
      declarations_.push_back(fmt::format("{0} const {1} = ({0}){2};", type, name, value));
    return name;
  }
  static std::string call(const char* function, size_t number) {
    return fmt::format("xmp_rt_indirect_{}({}, {})", function, kRun, number);
  }

  std::string recordOf(const Scheme::Site& site) {
    const Scheme::Use& use = scheme_.uses[site.use];
    const size_t array = scheme_.channelOf(site).array;
    // Nothing else uses the parts that a channel updates. With a pointer of its own, a kernel need not prove
    // that.
    const bool isApart = scheme_.channelOf(site).kind == XMP_RT_GHOST_UPDATE;
    const size_t pointer = isApart ? scheme_.arrays.size() + use.channel : array;
    const std::string slots =
        declare(spelling_.recordTypeOf(*scheme_.arrays[array]) + "*",
                fmt::format("{}{}_{}", kSlotsPrefix, pointer, nameOf(site.access->array->declaration)),
                call("records", array));
    if (use.hoistedBefore != nullptr) return fmt::format("{}[xmp__slot{}]", slots, site.use);
    return fmt::format("{}[{}]", slots, use.loops.empty() ? search(site.use) : listed(site.use));
  }

  std::string listed(size_t number) {
    const Scheme::Use& use = scheme_.uses[number];
    std::string position;
    for (const auto& [level, loop] : llvm::enumerate(use.loops)) {
      const std::string counter = counterOf(body_, loop);
      position =
          level > 0
              ? fmt::format("{} + {}", position, counter)
              : fmt::format("{} - {}", counter,
                            declare("long", fmt::format("xmp__origin{}", number), call("origin", number)));
      position = fmt::format("{}[{}]",
                             declare(level + 1 < use.loops.size() ? "const long*" : "const int*",
                                     fmt::format("xmp__list{}_{}", number, level),
                                     fmt::format("xmp_rt_indirect_list({}, {}, {})", kRun, number, level)),
                             position);
    }
    // The variables that gave the subscripts would otherwise be unused.
    std::set<std::string> names;
    for (const clang::Expr* subscript : use.access->subscripts)
      forEach<clang::DeclRefExpr>(subscript, [&](const clang::DeclRefExpr* name) {
        if ((body_.changes(variableOf(name)) &&
             !body_.encloses(subscript, body_.declarationOf(variableOf(name)))) ||
            isa<clang::BindingDecl>(name->getDecl()))
          names.insert(nameOf(name->getDecl()));
      });
    for (const NestLoop& loop : use.loops) names.erase(nameOf(loop.index));
    for (const std::string& name : names) position += fmt::format(" + 0 * (int)sizeof {}", name);
    return position;
  }

  std::string search(size_t number) {
    const Scheme::Use& use = scheme_.uses[number];
    const Scheme::Channel& channel = scheme_.channels[use.channel];
    std::string first = "0";
    std::string last = "0";
    std::string key = "0";
    for (const auto& [axis, subscript] : llvm::enumerate(use.access->subscripts)) {
      const auto member = [&, axis = axis](const std::string& path) {
        return declare("long",
                       fmt::format("xmp__{}{}_{}", path.substr(path.find('.') + 1), channel.array, axis),
                       fmt::format("xmp_rt_indirect_axis({}, {}, {}).{}", kRun, channel.array, axis, path));
      };
      const auto own = [&, axis = axis](const std::string& outer, std::string index) {
        if (use.access->array->axes[axis].isCyclic) {
          const std::array cycle{member("cycle.start"), member("cycle.period"), member("cycle.phase"),
                                 member("cycle.width")};
          index = fmt::format("xmp_rt_own_turn({}, {})", index, fmt::join(cycle, ", "));
        }
        const std::array part{member("lower"), member("held")};
        return fmt::format("xmp_rt_own_slot({}, {}, {})", outer, index, fmt::join(part, ", "));
      };
      const std::string index = "(long)(" + spelling_.of(subscript, [&](const clang::Expr* each) {
        const Scheme::Site* inner = scheme_.siteAt(each);
        return inner != nullptr ? std::optional(recordOf(*inner)) : std::nullopt;
      }) + ")";
      last = own(first, fmt::format("{} + {}", index, channel.span - 1));
      first = own(first, index);
      key = fmt::format("xmp_rt_key({}, {}, {}, {})", key, index, member("whole"), axis);
    }
    if (channel.span > 1) first = fmt::format("xmp_rt_own_span({}, {}, {})", first, last, channel.span);
    const std::array table{
        declare("const long*", fmt::format("xmp__table{}", use.channel), call("table", use.channel)),
        declare("long", fmt::format("xmp__shift{}", use.channel), call("shift", use.channel))};
    result_.reportsMisses |= isOnDevices_;
    return fmt::format("xmp_rt_search{}({}, {}, {}, {}, {}{})", isOnDevices_ ? "" : "_or_stop", first, key,
                       fmt::join(table, ", "), number, isOnDevices_ ? "&" : "", isOnDevices_ ? kMiss : kRun);
  }

  void hoist(size_t use) {
    const clang::Stmt* statement = scheme_.uses[use].hoistedBefore;
    if (statement == nullptr) return;
    const auto [begin, end] = spelling_.extentOf(statement);
    result_.edits.push_back(
        {begin, begin, fmt::format("{{ const long xmp__slot{} = {};\n", use, search(use))});
    result_.edits.push_back({end, end, " }"});
  }

  /// Updates that may meet are atomic, whether or not the user has said so.
  void markUpdates(const Scheme::Site& site) {
    if (!isOnDevices_ || scheme_.channelOf(site).kind != XMP_RT_GHOST_UPDATE) return;
    for (const Touch& touch : site.touches.list) {
      const clang::Stmt* statement = touch.statement;
      if (statement == nullptr || !body_.encloses(body_.outermost, statement) || !touch.type->isRealType() ||
          body_.atomicOn(statement) != nullptr)
        continue;
      if (llvm::isa_and_nonnull<clang::FullExpr>(body_.parentOf(statement)))
        statement = body_.parentOf(statement);
      const auto* loop = dyn_cast<clang::ForStmt>(body_.parentOf(statement));
      if (isa<clang::Expr>(body_.parentOf(statement)) || (loop != nullptr && statement != loop->getBody()) ||
          !marked_.insert(statement).second)
        continue;
      const clang::SourceLocation begin = spelling_.extentOf(statement).first;
      result_.edits.push_back({begin, begin, spelling_.directive(at(statement), "device atomic")});
    }
  }

  const Body& body_;
  const Scheme& scheme_;
  const Spelling& spelling_;
  const bool isOnDevices_ = body_.placed.directive.kind == Directive::Kind::DeviceLoop;
  Executor result_;
  std::vector<std::string> declarations_;
  std::set<std::string> declared_;
  std::set<const clang::Stmt*> marked_;
};

}  // namespace

Executor executorOf(const Body& body, const Scheme& scheme, const Spelling& spelling) {
  return ExecutorWriter(body, scheme, spelling).run();
}

}  // namespace xmp::indirect
