// Node arrays, templates and distributed arrays.
#include "abi/lending.h"
#include "abi/process.h"
#include "xmp.h"

using namespace xmp;

xmp_rt_space* xmp_rt_nodes(const xmp_rt_site* site, int rank, const xmp_rt_index* extents,
                           const xmp_rt_reference* from) {
  Process& process = Process::at(site);
  lending::refuse(process.settings, site, "declares nodes");
  return makeNodes(site, std::span(extents, rank), from, process.executing.nodes(), process.settings,
                   process.descriptors);
}

xmp_rt_space* xmp_rt_template(const xmp_rt_site* site, int rank, const xmp_rt_index* bounds) {
  return makeTemplate(rank, bounds, Process::at(site).descriptors);
}

void xmp_rt_distribute(const xmp_rt_site* site, xmp_rt_space* target, const xmp_rt_format* formats,
                       const xmp_rt_space* nodes) {
  distributeTemplate(site, target, formats, nodes);
}

void xmp_rt_template_fix(const xmp_rt_site* site, xmp_rt_space* target, const xmp_rt_format* formats,
                         const xmp_rt_index* bounds) {
  Process::at(site);
  fixTemplate(site, target, formats, bounds);
}

void xmp_rt_free_space(xmp_rt_space** space) { delete *space; }
void* xmp_rt_describe_space(xmp_rt_space* space) { return static_cast<Described*>(space); }

void xmp_rt_align(const xmp_rt_site* site, const xmp_rt_label* label, xmp_rt_array** home,
                  const xmp_rt_space* with, xmp_rt_index element_bytes, int rank,
                  const xmp_rt_alignment* axes) {
  Process::get().arrays.align(site, label, home, with, element_bytes, std::span(axes, rank));
}

void xmp_rt_not_aligned(const xmp_rt_label* label) {
  fail(&label->site, "'{}' is used before a function has aligned it", label->name);
}

void xmp_rt_used_early(const xmp_rt_site* site, const xmp_rt_label* label) {
  fail(site,
       "a constructor runs this code, but the directives of '{}' wait for the file's constructors to give it "
       "a shape",
       label->name);
}

void xmp_rt_align_pointer(const xmp_rt_site* site, const xmp_rt_label* label, xmp_rt_array** home,
                          const xmp_rt_space* with, xmp_rt_index element_bytes, int rank,
                          const xmp_rt_alignment* axes) {
  *home = Process::get().arrays.makeView(site, label, with, element_bytes, std::span(axes, rank));
}

void xmp_rt_check_argument(const xmp_rt_site* site, const xmp_rt_array* view, xmp_rt_index address) {
  const auto& self = static_cast<const Array&>(*view);
  if (self.with->isFixed) Process::get().arrays.allocationAt(site, self, address);
}

xmp_rt_array* xmp_rt_bind(const xmp_rt_site* site, xmp_rt_array* view, xmp_rt_index address) {
  return Process::at(site).arrays.bind(site, static_cast<Array&>(*view), address);
}

void xmp_rt_free_array(xmp_rt_array** array) { Process::get().arrays.free(static_cast<Array*>(*array)); }

void* xmp_rt_describe_array(xmp_rt_array* array, xmp_rt_index address, int type) {
  return static_cast<Array*>(array)->describe(address, type);
}

void* xmp_rt_describe_ordinary(const xmp_rt_label* label, xmp_rt_index address, xmp_rt_index element_bytes,
                               int type, int rank, const xmp_rt_index* extents) {
  Process& process = Process::at(nullptr);
  return process.arrays
      .wrapOrdinary(label, address, element_bytes, std::span(extents, rank), process.executing.nodes())
      .describe(0, type);
}

void* xmp_malloc(xmp_desc_t pointer, size_t size, ...) {
  auto* view = Process::described<Array>(pointer);
  if (view == nullptr || !view->isView)
    fail(view != nullptr ? view->site : nullptr, "xmp_malloc needs the descriptor of an aligned pointer");
  return Process::at(view->site).arrays.allocate(view, size);
}
