#pragma once

#include "abi.h"
#include "core/pages.h"
#include "device/shadows.h"

namespace xmp {

struct Array : xmp_rt_array {
  ArrayLayout layout;
  Index elementBytes = 0;
  std::unique_ptr<Pages> pages;
  std::map<std::pair<std::vector<Width>, bool>, HaloExchange> exchanges;
};

}  // namespace xmp
