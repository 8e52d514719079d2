#include "rewrite/constructs.h"
#include "frontend/standard_types.h"
#include "rewrite/gmove.h"
#include "rewrite/host_data.h"
#include "rewrite/local_view.h"
#include "rewrite/operands.h"
#include "rewrite/spaces.h"
#include "sema/start_up.h"

namespace xmp {
namespace {

using namespace host;

/// Whether an item is a function's own variable, or lies within one.
bool endsWithBlock(const clang::ASTContext& context, const Storage& item) {
  const clang::Expr* root = Subscripted(item.object.expr).base;
  if (const clang::VarDecl* variable = variableOf(root)) return variable->hasLocalStorage();
  if (!item.isScalar() && !plainType(context, item.type)->isArrayType()) return false;
  for (root = item.object.expr->IgnoreParenImpCasts(); takenFrom(root) != nullptr; root = takenFrom(root))
    if (takenFrom(root)->getType()->isPointerType()) return false;
  const clang::VarDecl* variable = variableOf(root);
  return variable != nullptr && variable->hasLocalStorage() && !variable->getType()->isReferenceType();
}

/// Gives the code for each kind of construct.
struct ConstructCode {
  const Program& program;
  const Construct& whole;
  bool isEarly;
  Editor& editor;
  const Placed& placed = whole.placed;
  const Site site = siteOf(placed);
  const Typed<const xmp_rt_reference*> on = referenceTo(placed, whole.on);

  template <class Each>
  static Code forEachOf(const std::vector<Each>& items,
                        const std::function<Code(const std::type_identity_t<Each>&)>& make) {
    Codes code;
    llvm::transform(items, std::back_inserter(code), make);
    return block(code);
  }

  Int name(const char* stem) const { return own<int>(stem, placed.directive.where); }
  static Typed<xmp_rt_reference> earlyNodesOf(const Placed& task) {
    return own<xmp_rt_reference>("on", task.directive.where);
  }

  /// Declarations may stand wherever the directive does, after a label too.
  Code anywhere(const Code& statements) const {
    return placed.function != nullptr ? sequence({line(";"), statements})
                                      : editor.startingWith(placed, statements, isEarly);
  }

  Typed<xmp_rt_memory> memoryOf(const Storage& item, const Label& label = nullptr,
                                bool isBorrowed = false) const {
    const Stretch stretch = stretchOf(placed, item);
    return memoryRecord(stretch.address, stretch.bytes, label, isBorrowed);
  }

  Typed<xmp_rt_replica> replicaOf(const Storage& item) const {
    return record<xmp_rt_replica>(MEMBER(memory) = memoryOf(item),
                                  MEMBER(origin) = stretchOf(placed, item).origin);
  }

  Code operator()(const construct::Nothing& /*nothing*/) const { return {}; }
  Code operator()(const construct::Barrier& /*barrier*/) const { return RT(xmp_rt_barrier)(site, on); }
  Code operator()(const construct::TemplateFix& fix) const { return codeOf(placed, fix.fixed); }
  Code operator()(const Gmove& gmove) const { return codeOf(placed, gmove); }
  Code operator()(const construct::ResetWeight& reset) const {
    return RT(xmp_rt_reset_weight)(site, as<double>(valueOf(reset.weight)));
  }

  Code operator()(const construct::Task& task) const {
    const Int begin = RT(xmp_rt_task_begin)(site, task.isEvaluatedEarly ? address(earlyNodesOf(placed)) : on,
                                            placed.directive.nocomm);
    return block({guard(name("task"), begin, RT(xmp_rt_task_end)),
                  ifThen(prefix("!", name("task")), block({}), hole())});
  }

  Code operator()(const construct::Tasks& tasks) const {
    Codes early;
    for (const auto& [task, nodes] : tasks.early)
      early.push_back(declare(earlyNodesOf(*task), referenceOf(*task, nodes), kConstant));
    return block({sequence(early), hole()});
  }

  Code operator()(const construct::WaitAsync& /*wait*/) const {
    return forEachOf(whole.asyncs,
                     [&](const Operand& id) { return RT(xmp_rt_wait_async)(site, integerOf(id), on); });
  }

  Code operator()(const construct::Reflect& reflect) const {
    std::vector<Typed<xmp_rt_width>> widths;
    for (const auto& [below, above, isPeriodic] : reflect.widths)
      widths.push_back(record<xmp_rt_width>(MEMBER(below) = integerOf(below),
                                            MEMBER(above) = integerOf(above), MEMBER(periodic) = isPeriodic));
    return forEachOf(reflect.arrays, [&](const Storage& item) {
      const Descriptor array = boundDescriptorOf(*item.array, valueOf(item.object), placed);
      const bool isOrthogonal = placed.directive.orthogonal;
      return placed.directive.kind == Directive::Kind::Reflect
                 ? RT(xmp_rt_reflect)(site, array, list(widths), isOrthogonal, reflect.leavesDataOnDevices,
                                      asyncOf(placed))
                 : RT(xmp_rt_reduce_shadow)(site, array, list(widths), isOrthogonal,
                                            elementTypeOf(placed, item), asyncOf(placed));
    });
  }

  Code operator()(const construct::Reduction& reduction) const {
    return forEachOf(reduction.items, [&](const Reduced& item) {
      std::vector<Typed<xmp_rt_values>> values;
      for (const Storage& location : item.locations) values.push_back(valuesOf(placed, location));
      const auto locations =
          record<xmp_rt_locations>(MEMBER(prefers_greatest) = item.keepsLast, MEMBER(count) = values.size(),
                                   MEMBER(list) = list(values));
      return RT(xmp_rt_reduce)(site,
                               pointerToTemporary(reductionOf(
                                   placed, item, values.empty() ? nullptr : pointerToTemporary(locations))),
                               on, asyncOf(placed));
    });
  }

  Code operator()(const construct::Bcast& bcast) const {
    return forEachOf(bcast.items, [&](const Storage& item) {
      return RT(xmp_rt_bcast)(site, temporary(memoryOf(item, labelOf(item))), referenceTo(placed, bcast.from),
                              on, asyncOf(placed));
    });
  }

  Code operator()(const construct::Replicate& replicate) const {
    std::vector<Typed<xmp_rt_replica>> items;
    for (const Storage& item : replicate.items) items.push_back(replicaOf(item));
    return block({guard(name("replicate"), RT(xmp_rt_replicate_begin)(items.size(), list(items)),
                        RT(xmp_rt_replicate_end)),
                  hole()});
  }

  /// Anything that does not end with its block is replicated until it is freed.
  Code operator()(const construct::Allocate& allocate) const {
    Codes code;
    for (const Storage& item : allocate.items)
      code.push_back(endsWithBlock(placed.context, item)
                         ? guard(own<int>("allocate", item.object.where),
                                 RT(xmp_rt_replicate_begin)(1, pointerToTemporary(replicaOf(item))),
                                 RT(xmp_rt_replicate_end))
                         : RT(xmp_rt_allocate)(temporary(replicaOf(item))));
    return anywhere(sequence(code));
  }

  Code operator()(const construct::HostData& data) const {
    std::vector<Typed<xmp_rt_memory>> items;
    std::vector<Typed<xmp_rt_use>> uses;
    for (const Storage& item : data.items) {
      redirectItem(program, placed, item.object.expr, name("host_data") + items.size(), editor);
      items.push_back(memoryOf(item, labelOf(item), true));
      uses.push_back(item.element.isConstQualified() ? RT(XMP_RT_READ) : RT(XMP_RT_WRITE));
    }
    return block(
        {guard(name("host_data"), RT(xmp_rt_host_data_begin)(site, items.size(), list(items), list(uses)),
               RT(xmp_rt_host_data_end)),
         hole()});
  }

  /// What the host writes is noticed in any case, so `in` does nothing.
  Code operator()(const construct::ReplicateSync& sync) const {
    Codes code;
    for (const Storage& item : sync.out) code.push_back(RT(xmp_rt_sync_out)(temporary(memoryOf(item))));
    return block(code);
  }

  Code operator()(const construct::Image& /*image*/) const {
    return block({guard(name("images"), RT(xmp_rt_images_begin)(site, variableOf(*whole.on.value().space)),
                        RT(xmp_rt_images_end)),
                  hole()});
  }

  Code operator()(const construct::Coarrays& coarrays) const {
    declareSignals(editor);
    return anywhere(coarrayCodeOf(whole, coarrays, editor));
  }

  Code operator()(const construct::Post& post) const {
    declareSignals(editor);
    return (placed.directive.kind == Directive::Kind::Post ? RT(xmp_rt_post) : RT(xmp_rt_await_post))(
        site, on, integerOr(post.tag, kAbsent));
  }

  Code operator()(const construct::Lock& lock) const {
    declareSignals(editor);
    return codeOf(placed, lock);
  }
};

}  // namespace

void rewriteConstruct(const Program& program, const Construct& construct, const Placed* firstLate,
                      Editor& editor) {
  editor.replaceDirective(
      construct.placed,
      std::visit(ConstructCode{program, construct, isEarly(construct.placed, firstLate), editor},
                 construct.details));
}

}  // namespace xmp
