#include "base/loader.h"

#include <dlfcn.h>
#include <execinfo.h>
#include <link.h>

#include <algorithm>
#include <array>

namespace xmp {

bool isInsideLoader() {
  std::array<void*, 256> callers{};
  const int count = backtrace(callers.data(), callers.size());
  return std::any_of(callers.begin(), callers.begin() + count, [](void* caller) {
    dl_find_object module{};
    return _dl_find_object(caller, &module) == 0 && module.dlfo_link_map->l_addr == _r_debug.r_ldbase;
  });
}

void keepLoaded(const void* address) {
  dl_find_object module{};
  if (_dl_find_object(const_cast<void*>(address), &module) == 0)
    dlopen(module.dlfo_link_map->l_name, RTLD_LAZY | RTLD_NOLOAD | RTLD_NODELETE);
}

}  // namespace xmp
