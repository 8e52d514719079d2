#pragma once

#include <functional>
#include <map>
#include <set>
#include <unordered_set>

#include "base/settings.h"
#include "comm/node_set.h"
#include "layout/template.h"

namespace xmp {

struct Described;

/// The node arrays, templates and arrays that are alive, so that a descriptor of the program's can be
/// checked.
struct Descriptors {
  /// Null unless the descriptor is that of a live object of this kind.
  template <class Kind>
  Kind* find(void* descriptor) const {
    return live.contains(descriptor) ? dynamic_cast<Kind*>(static_cast<Described*>(descriptor)) : nullptr;
  }

  std::unordered_set<void*> live;
  std::set<Siblings> siblings;  ///< Their grids point here.
};

/// What an xmp_desc_t points to.
struct Described {
  explicit Described(Descriptors& all) : all_(all) { all.live.insert(this); }
  Described(Described&&) = delete;
  virtual ~Described() { all_.live.erase(this); }

 private:
  Descriptors& all_;
};

}  // namespace xmp

/// A node array or a template.
struct xmp_rt_space : xmp::Template, xmp::Described {
  using Described::Described;

  bool isNodes = false;
  bool hasBounds = false;
  bool isFixed = false;  ///< Until then, it has no grid.
  std::vector<xmp_rt_format> formats;
  const xmp_rt_space* nodes = nullptr;  ///< What it is distributed onto, or made of.
  std::vector<xmp::Section> sections;   ///< Of those, for a node array.
  bool isExecutingSet = false;
  mutable std::map<const void*, std::function<void()>> whenFixed;  ///< By whoever waits.
};

namespace xmp {

/// The directives `nodes`, `template`, `distribute` and `template_fix`, as abi.h describes them.
xmp_rt_space* makeNodes(const xmp_rt_site* site, std::span<const Index> extents, const xmp_rt_reference* from,
                        const NodeSet& executing, const Settings& settings, Descriptors& descriptors);
xmp_rt_space* makeTemplate(int rank, const Index* bounds, Descriptors& descriptors);
void distributeTemplate(const xmp_rt_site* site, xmp_rt_space* target, const xmp_rt_format* formats,
                        const xmp_rt_space* nodes);
void fixTemplate(const xmp_rt_site* site, xmp_rt_space* target, const xmp_rt_format* formats,
                 const Index* bounds);

/// Stops the run if a template is not fixed yet.
void requireFixed(const xmp_rt_site* site, const xmp_rt_space& space);
/// A file's nodes and templates are null until its directives have taken effect.
void requireDeclared(const xmp_rt_site* site, const xmp_rt_space* space);
bool namesExecutingSet(const xmp_rt_site* site, const xmp_rt_reference& reference);

/// The indices that a subscript other than a loop's selects. Stops the run if they are out of range.
Section sectionOf(const xmp_rt_site* site, const xmp_rt_reference& reference, int axis);
std::vector<Section> sectionsOf(const xmp_rt_site* site, const xmp_rt_reference& reference);

/// Those of a node array.
const NodeSet& membersOf(const xmp_rt_space& nodes);

/// The nodes that a reference names, or, if it is null, the executing ones.
/// Stops the run if some of them are not executing.
const NodeSet& nodesOf(const xmp_rt_site* site, const xmp_rt_reference* reference, const NodeSet& executing);

}  // namespace xmp
