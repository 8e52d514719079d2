#include "rewrite/indirect/scheme.h"

#include <llvm/ADT/EquivalenceClasses.h>

#include "sema/storage.h"

namespace xmp::indirect {
namespace {

using Site = Scheme::Site;
using Sites = std::vector<Site*>;

class SchemeMaker {
 public:
  SchemeMaker(const Body& body, const Slicer& slicer) : body_(body), slicer_(slicer) {}

  Scheme run() {
    while (!chooseSites()) {
    }
    llvm::sort(scheme_.sites, [&](const Site& one, const Site& other) {
      return body_.precedes(one.access->expr, other.access->expr);
    });
    for (const Site& site : scheme_.sites) {
      scheme_.levels = std::max(scheme_.levels, levelOf(site.access).value() + 1);
      if (llvm::none_of(scheme_.arrays, [&](const Access* each) { return isSameArray(*each, *site.access); }))
        scheme_.arrays.push_back(site.access);
    }
    for (size_t array = 0; array < scheme_.arrays.size(); ++array) addChannels(array);
    for (Site& site : scheme_.sites) addUse(site);
    scheme_.isExhaustive = isExhaustive();
    scheme_.isSelfContained = isSelfContained();
    return scheme_.uses.size() <= XMP_RT_MOST_USES ? std::move(scheme_) : Scheme();
  }

 private:
  bool isExhaustive() const {
    // A launch counts a cycle's iterations upwards, whichever way its loop and its inspector go.
    const bool isCountedAlike = !body_.nest.front().isCyclic || !body_.nest.front().descending;
    return isCountedAlike && body_.outermost == body_.nest.front().statement &&
           !body_.placed.directive.reshaping &&
           llvm::all_of(scheme_.sites, [](const Site& each) { return each.slice.isExact; });
  }

  /// Whether the loop may write what a site reads. A device loop's iterations are independent, so none writes
  /// under another name what another reads.
  bool mayWriteRecordsOf(const Site& site) const {
    const auto writesPart = [&](const Access& access) {
      if (access.array != site.access->array) return false;
      Touches writes = touchesOf(body_, access.expr);
      std::erase_if(writes.list, std::not_fn(std::mem_fn(&Touch::writes)));
      return writes.mayMeet(site.touches);
    };
    if (body_.placed.directive.kind == Directive::Kind::DeviceLoop)
      return llvm::any_of(slicer_.accesses(), writesPart);
    const clang::VarDecl* read = Body::holderOf(site.access->expr);
    return llvm::any_of(body_.stores, [&](const clang::Expr* store) {
      const clang::VarDecl* written = Body::holderOf(store);
      return read == nullptr || written == nullptr || written == read;
    });
  }

  bool isSelfContained() const {
    return !body_.callsUnseen && !body_.mayWait && llvm::none_of(scheme_.sites, [&](const Site& each) {
      return scheme_.channelOf(each).kind == XMP_RT_GHOST_READ && mayWriteRecordsOf(each);
    });
  }

  bool isSameArray(const Access& one, const Access& other) const {
    return one.array == other.array && isSameObject(body_.context, one.base, other.base);
  }

  /// Absent if its sources have no sites, or lead back to it.
  std::optional<int> levelOf(const Access* access, size_t depth = 0) const {
    const Site* site = scheme_.siteAt(access->expr);
    if (site == nullptr || depth > scheme_.sites.size()) return std::nullopt;
    int level = 0;
    for (const Access* source : site->slice.sources) {
      const std::optional<int> below = levelOf(source, depth + 1);
      if (!below) return std::nullopt;
      level = std::max(level, *below + 1);
    }
    return level;
  }

  std::optional<Site> siteFor(const Access& access) const {
    const bool moves = contains(access.base, [&](const clang::Stmt* each) {
      return body_.changes(variableOf(each)) || isa<clang::CallExpr>(each) ||
             slicer_.accessAt(each) != nullptr;
    });
    Touches touches = touchesOf(body_, access.expr);
    std::optional<Slice> slice =
        moves || !touches.span || left_.contains(&access) ? std::nullopt : slicer_.sliceOf(access);
    if (!slice) return std::nullopt;
    return Site{&access, std::move(*slice), std::move(touches)};
  }

  /// Whether a direct write comes after all that the indirect accesses do in its iteration.
  bool comesLast(const Touches& touches, const Site& site) const {
    return llvm::all_of(touches.list, [&](const Touch& touch) {
      if (!touch.writes()) return true;
      const bool isRead = llvm::isa_and_nonnull<clang::CastExpr>(body_.parentOf(site.access->expr)) ||
                          site.touches.list.size() == 1;
      return isRead && touch.statement != nullptr && body_.encloses(body_.outermost, touch.statement) &&
             body_.precedes(site.access->expr, touch.statement) &&
             llvm::none_of(body_.around(touch.statement), [&](const auto& each) {
               return isLoop(each.first) && !body_.isNestLoop(each.first) &&
                      body_.encloses(each.first, site.access->expr);
             });
    });
  }

  /// Whether an access must use the same memory as a site, which may be a copy of the array.
  bool mustJoin(const Access& access, const Site& site) const {
    if (!isSameArray(access, *site.access)) return false;
    const Touches touches = touchesOf(body_, access.expr);
    return touches.mayMeet(site.touches) && (site.touches.writes() || !comesLast(touches, site));
  }

  bool isUsedByCallee(const Site& site) const {
    return llvm::any_of(body_.mentionsOf(site.access->array->declaration), [&](const clang::Expr* each) {
      const clang::Stmt* use = each;
      while (llvm::isa_and_nonnull<clang::CastExpr, clang::ParenExpr, clang::ArraySubscriptExpr>(
                 body_.parentOf(use)) &&
             slicer_.accessAt(use) == nullptr)
        use = body_.parentOf(use);
      return slicer_.accessAt(use) == nullptr;
    });
  }

  /// False if some have turned out to need what cannot be had, and are now left as they are.
  bool chooseSites() {
    std::vector<Site>& sites = scheme_.sites;
    sites.clear();
    for (const Access& access : slicer_.accesses())
      if (std::optional<Site> site = access.isIndirect ? siteFor(access) : std::nullopt)
        sites.push_back(std::move(*site));
    const size_t earlier = left_.size();
    for (size_t next = 0; next < sites.size(); ++next) {
      if (!levelOf(sites[next].access) || (sites[next].touches.writes() && isUsedByCallee(sites[next])))
        left_.insert(sites[next].access);
      for (const Access& access : slicer_.accesses()) {
        if (scheme_.siteAt(access.expr) != nullptr || !mustJoin(access, sites[next])) continue;
        std::optional<Site> joined = siteFor(access);
        joined ? sites.push_back(std::move(*joined)) : void(left_.insert(sites[next].access));
      }
    }
    return left_.size() == earlier;
  }

  bool isSource(const Site& site) const {
    return llvm::any_of(scheme_.sites,
                        [&](const Site& each) { return each.slice.sources.contains(site.access); });
  }

  /// Sites that write, and all that may use the same parts, need the same ghosts.
  void addChannels(size_t array) {
    Sites own;
    for (Site& site : scheme_.sites)
      if (isSameArray(*site.access, *scheme_.arrays[array])) own.push_back(&site);
    llvm::EquivalenceClasses<size_t> groups;
    for (size_t one = 0; one < own.size(); ++one)
      for (size_t other = 0; other <= one; ++other)
        if (one == other || ((own[one]->touches.writes() || own[other]->touches.writes()) &&
                             own[one]->touches.mayMeet(own[other]->touches)))
          groups.unionSets(one, other);
    for (size_t leader = 0; leader < own.size(); ++leader) {
      if (groups.getLeaderValue(leader) != leader) continue;
      Sites group;
      for (size_t each = 0; each < own.size(); ++each)
        if (groups.isEquivalent(leader, each)) group.push_back(own[each]);
      const Scheme::Channel made = channelFor(array, group);
      // Those for different parts can share their ghosts, if they treat them alike.
      const auto known = llvm::find_if(scheme_.channels, [&](const Scheme::Channel& each) {
        return std::tie(each.array, each.kind, each.level, each.span, each.op, each.type) ==
               std::tie(made.array, made.kind, made.level, made.span, made.op, made.type);
      });
      for (const Site* site : group) channels_[site] = known - scheme_.channels.begin();
      if (known == scheme_.channels.end()) scheme_.channels.push_back(made);
    }
  }

  Scheme::Channel channelFor(size_t array, const Sites& group) const {
    using Kind = Touch::Kind;
    Scheme::Channel channel{array, XMP_RT_GHOST_READ, scheme_.levels - 1};
    std::set<Kind> kinds;
    std::set<int> ops;
    std::set<int> types;
    bool isWhole = true;
    for (const Site* site : group) {
      channel.span = std::max(channel.span, site->touches.span.value());
      for (const Touch& touch : site->touches.list) {
        kinds.insert(touch.kind);
        if (touch.kind == Kind::Update) ops.insert(touch.op);
        if (touch.writes()) types.insert(typeOf(*site->access->array, touch.type));
        isWhole &= touch.path.empty() && touch.statement != nullptr && site->slice.isCertain &&
                   touch.statement == body_.parentOf(site->access->expr);
      }
    }
    if (types.empty() && isSource(*group.front()))
      return {array, XMP_RT_GHOST_INDICES, levelOf(group.front()->access).value(), channel.span};
    if (types.empty()) return channel;
    channel.type = types.size() == 1 ? *types.begin() : XMP_RT_TYPES;
    if (ops.size() == 1 && channel.type != XMP_RT_TYPES && !kinds.contains(Kind::Modify))
      channel.op = *ops.begin();
    channel.kind = kinds == std::set{Kind::Update} && channel.op >= 0 ? XMP_RT_GHOST_UPDATE
                   : kinds != std::set{Kind::Assign}                  ? XMP_RT_GHOST_MODIFY
                   : isWhole && channel.span == 1                     ? XMP_RT_GHOST_OVERWRITE
                                                                      : XMP_RT_GHOST_ASSIGN;
    // Where the new values are read, two nodes' updates of one element cannot both be right.
    if (kinds.contains(Kind::Assign) && channel.kind == XMP_RT_GHOST_MODIFY) channel.op = -1;
    return channel;
  }

  /// -1 for the array's own, which may differ among a template's instantiations.
  int typeOf(const DistributedArray& array, clang::QualType type) const {
    if (type.isNull() || type->isIncompleteType()) return XMP_RT_TYPES;
    // A complex sum is two real ones, which need less alignment.
    if (const auto* complex = type->getAs<clang::ComplexType>()) type = complex->getElementType();
    if (!type->isArrayType() && body_.context.getTypeAlign(array.element) < body_.context.getTypeSize(type))
      return XMP_RT_TYPES;
    if (type->isArithmeticType() && body_.context.hasSameUnqualifiedType(type, array.element)) return -1;
    return runtimeTypeOf(body_.context, body_.context.getBaseElementType(type));
  }

  std::vector<const clang::VarDecl*> variablesOf(const Access& access) const {
    std::vector<const clang::VarDecl*> variables;
    forEach<clang::DeclRefExpr>(access.expr, [&](const clang::DeclRefExpr* name) {
      const auto* binding = dyn_cast<clang::BindingDecl>(name->getDecl());
      const auto* variable =
          binding != nullptr ? dyn_cast<clang::VarDecl>(binding->getDecomposedDecl()) : variableOf(name);
      if (body_.changes(variable)) variables.push_back(variable);
    });
    return variables;
  }

  /// The loops around a site, as far in as its subscripts change. Empty unless their counters tell its slot.
  std::vector<NestLoop> loopsOf(const Site& site) const {
    constexpr long kMostStep = 8;
    if (!site.slice.isCertain || body_.placed.directive.reshaping) return {};
    const std::vector<const clang::VarDecl*> variables = variablesOf(*site.access);
    std::vector<NestLoop> loops;
    for (const auto& [each, child] : body_.around(site.access->expr)) {
      const auto* loop = dyn_cast<clang::ForStmt>(each);
      if (!indirect::repeats(body_.context, each) || (loop != nullptr && child != loop->getBody())) continue;
      const auto isSetIn = [&](const clang::Stmt* code, const clang::VarDecl* variable) {
        return llvm::any_of(body_.definitionsOf(variable),
                            [&](const Body::Definition& set) { return body_.encloses(code, set.statement); });
      };
      if (loops.empty() && !body_.isNestLoop(each) &&
          llvm::none_of(variables, std::bind_front(isSetIn, each)))
        continue;
      const auto distributed = std::ranges::find(body_.nest, loop, &NestLoop::statement);
      const std::optional<NestLoop> counted = distributed != body_.nest.end() ? std::optional(*distributed)
                                              : loop != nullptr ? countedLoopOf(body_.context, loop)
                                                                : std::nullopt;
      if (!counted || !counted->constantStep || std::abs(*counted->constantStep) > kMostStep ||
          isSetIn(loop->getBody(), counted->index) || isHiddenAt(counted->index, site.access->expr))
        return {};
      loops.insert(loops.begin(), *counted);
    }
    return loops.size() <= XMP_RT_MOST_COUNTERS ? loops : std::vector<NestLoop>();
  }

  /// Whether the loop declares another variable of this name.
  bool isHiddenAt(const clang::VarDecl* variable, const clang::Stmt* code) const {
    return contains(body_.outermost, [&](const clang::Stmt* each) {
      const auto* declarations = dyn_cast<clang::DeclStmt>(each);
      return declarations != nullptr && body_.encloses(body_.parentOf(each), code) &&
             llvm::any_of(declarations->decls(), [&](const clang::Decl* declared) {
               const auto* other = dyn_cast<clang::VarDecl>(declared);
               return other != nullptr && other != variable &&
                      other->getDeclName() == variable->getDeclName();
             });
    });
  }

  /// Whether a later site has the record of an earlier one, which has been evaluated by then.
  bool repeats(const Site& later, const Site& earlier) const {
    const clang::Stmt* first = earlier.access->expr;
    const clang::Stmt* second = later.access->expr;
    if (channels_.at(&later) != channels_.at(&earlier) ||
        !isSameObject(body_.context, earlier.access->expr, later.access->expr))
      return false;
    for (const auto& [each, child] : body_.around(first)) {
      const bool isConditional = conditionOf(each) != nullptr && !body_.encloses(child, conditionOf(each)) &&
                                 body_.program.placedAt(each) == nullptr;
      if (isConditional || isa<clang::SwitchCase>(each) ||
          llvm::isa_and_nonnull<clang::SwitchStmt>(body_.parentOf(each)))
        return false;
      if (body_.encloses(each, second)) break;
    }
    return llvm::none_of(variablesOf(*later.access), [&](const clang::VarDecl* variable) {
      return llvm::any_of(body_.definitionsOf(variable), [&](const Body::Definition& set) {
        const bool isInLaterLoop = llvm::any_of(body_.around(second), [&](const auto& each) {
          return isLoop(each.first) && !body_.encloses(each.first, first) &&
                 body_.encloses(each.first, set.statement);
        });
        return isInLaterLoop ||
               (body_.precedes(first, set.statement) && body_.precedes(set.statement, second));
      });
    });
  }

  /// The statement that is sure to evaluate a site. Null if it is none that a block can stand around.
  const clang::Stmt* statementOf(const clang::Stmt* expr) const {
    for (const auto& [each, child] : body_.around(expr)) {
      const bool isCondition = child == conditionOf(each);
      if (isa<clang::IfStmt>(each) && isCondition)
        return llvm::cast<clang::IfStmt>(each)->getInit() == nullptr ? each : nullptr;
      if (isa<clang::Expr>(each) && conditionOf(each) != nullptr && !isCondition) return nullptr;
      if (isa<clang::Expr>(each)) continue;
      const auto* loop = dyn_cast<clang::ForStmt>(each);
      const bool isBranch =
          isa<clang::CompoundStmt, clang::IfStmt>(each) || (loop != nullptr && child == loop->getBody());
      return isBranch && !llvm::isa_and_nonnull<clang::StmtExpr>(body_.parentOf(each)) ? child : nullptr;
    }
    return nullptr;
  }

  void addUse(Site& site) {
    for (const Site& earlier : scheme_.sites) {
      if (&earlier == &site) break;
      if (!earlier.isNoted || !repeats(site, earlier)) continue;
      Scheme::Use& shared = scheme_.uses[earlier.use];
      // An update or a reduction names its target twice, and must be seen to.
      const clang::Stmt* statement = statementOf(earlier.access->expr);
      if (shared.loops.empty() && (statement == nullptr || !body_.encloses(statement, site.access->expr)))
        continue;
      if (llvm::any_of(shared.loops,
                       [&](const NestLoop& each) { return isHiddenAt(each.index, site.access->expr); }))
        continue;
      if (shared.loops.empty()) shared.hoistedBefore = statement;
      site.use = earlier.use;
      site.isNoted = false;
      return;
    }
    site.use = scheme_.uses.size();
    scheme_.uses.push_back({site.access, channels_.at(&site), site.slice.isCertain, loopsOf(site)});
  }

  const Body& body_;
  const Slicer& slicer_;
  Scheme scheme_;
  std::set<const Access*> left_;
  std::map<const Site*, size_t> channels_;
};

}  // namespace

Scheme schemeOf(const Body& body, const Slicer& slicer) { return SchemeMaker(body, slicer).run(); }

}  // namespace xmp::indirect
