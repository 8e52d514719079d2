#include "plan/dependences/element_uses.h"

#include <algorithm>
#include <bit>

namespace xmp {

void ElementUses::enter(int depth) {
  leave(depth + 1);
  if (loops_.empty() || loops_.back().depth < depth) loops_.push_back({depth, now_ + 1});
  loops_.back().current = ++now_;
  isOutOfTime_ |= now_ == 0;
}

void ElementUses::leave(int depth) {
  while (!loops_.empty() && loops_.back().depth >= depth) loops_.pop_back();
}

bool ElementUses::isConcurrent(Time time) const {
  return std::ranges::any_of(loops_,
                             [&](const Loop& each) { return each.started <= time && time < each.current; });
}

bool ElementUses::meets(int array, Index offset, int bytes, bool isStore) {
  constexpr size_t kSizes = 5;
  const int size = std::countr_zero<unsigned>(bytes);
  const Index place = offset >> size;
  const size_t table = (array * kSizes) + size;
  if (table >= tables_.size()) tables_.resize(table + 1);
  if (!tables_[table]) tables_[table] = std::make_unique<Pages>();
  Pages& pages = *tables_[table];
  auto& [number, page] = pages.recent[(place >> kPageBits) & (pages.recent.size() - 1)];
  if (page == nullptr || number != place >> kPageBits) page = &pages.all[number = place >> kPageBits];
  auto& [used, stored] = (*page)[place & (page->size() - 1)];
  const bool isShared = isConcurrent(used);
  if (isOutOfTime_ || isConcurrent(stored) || (isStore && isShared)) return true;
  // Any earlier use that is in order with this one is in order with all later ones that this is.
  if (!isShared) used = now_;
  if (isStore) stored = now_;
  return false;
}

}  // namespace xmp
