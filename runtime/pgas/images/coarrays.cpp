// Declaring coarrays, and finding their images.
#include "base/messages.h"
#include "pgas/images/images.h"

namespace xmp {

Coarray& Images::coarrayAt(const xmp_rt_site* site, Index address) {
  const auto found = coarrays_.find(address);
  if (found == coarrays_.end()) fail(site, "this variable is not a coarray, or hides one");
  return found->second;
}

void Coarray::refuseSubscript(const xmp_rt_site& site) const {
  fail(&site, "a subscript is outside the coarray '{}'", label->name);
}

void Images::declare(const xmp_rt_site* site, const Coarray& declared, bool hasOwnPages) {
  const auto [known, isNew] = coarrays_.try_emplace(declared.bytes.begin, declared);
  if (known->second.bytes != declared.bytes || known->second.extents != declared.extents)
    fail(site, "the coarray '{}' has another shape at {}", declared.label->name,
         placeOf(&known->second.label->site));
  if (std::ranges::any_of(declared.extents, [](Index extent) { return extent < 1; }))
    fail(site, "a codimension needs an extent of at least 1");
  Coarray& coarray = known->second;
  const bool shares = hasOwnPages && coarray.copies.empty();
  if (world::size() == 1 || (!isNew && !shares)) return;
  // A network may hold on to a window's pages, so they are replaced while there is none.
  if (!isNew) coarray.window->close();
  if (shares) coarray.copies = sharedPages.share(coarray.bytes);
  coarray.window.emplace(coarray.bytes);
  if (!isNew) return;
  windows_.push_back(&*coarray.window);
  const std::lock_guard working(memory_.gate);
  memory_.share(&coarray, coarray.bytes);
}

xmp_rt_image Images::imageOf(const xmp_rt_site& site, Index address, int count, va_list cosubscripts) {
  const Coarray& coarray = coarrayAt(&site, address);
  if (count == 0) return {reinterpret_cast<Index>(&coarray), world::rank()};
  if (count != std::ssize(coarray.extents) + 1)
    fail(&site, "'{}' has {} codimensions", coarray.label->name, coarray.extents.size() + 1);
  const NodeSet& images = coarray.images != nullptr ? *coarray.images : executing_.taskNodes();
  Index image = 0;
  Index stride = 1;
  for (int axis = 0; axis < count; ++axis) {
    const Index cosubscript = va_arg(cosubscripts, Index);
    const Index extent = axis + 1 < count ? coarray.extents[axis] : XMP_RT_FAR;
    image += std::clamp<Index>(cosubscript, 0, images.size()) * stride;
    if (cosubscript < 0 || cosubscript >= extent || image >= images.size())
      fail(&site, "the cosubscript {} of '{}' names none of the {} images, which count from 0", cosubscript,
           coarray.label->name, images.size());
    if (axis + 1 < count) stride *= extent;
  }
  return {reinterpret_cast<Index>(&coarray), images.ranks()[image]};
}

void Images::closeWindows() {
  for (Window* window : windows_) window->close();
}

}  // namespace xmp
