#include "base/environment.h"

#include <unistd.h>

#include <atomic>
#include <cstdlib>
#include <deque>
#include <vector>

namespace xmp {

void setEnvironment(const std::string& name, const std::string& value, bool overwrites) {
  // An entry that exists is replaced in place.
  if (std::getenv(name.c_str()) != nullptr)
    return void(setenv(name.c_str(), value.c_str(), overwrites ? 1 : 0));
  // These outlive the program's exit handlers.
  static auto& texts = *new std::deque<std::string>;
  static auto& lists = *new std::deque<std::vector<char*>>;
  std::vector<char*>& list = lists.emplace_back();
  for (char** entry = environ; entry != nullptr && *entry != nullptr; ++entry) list.push_back(*entry);
  list.insert(list.end(), {texts.emplace_back(name + "=" + value).data(), nullptr});
  std::atomic_ref(environ).store(list.data());
}

}  // namespace xmp
