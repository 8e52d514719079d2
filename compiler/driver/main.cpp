#include <fmt/core.h>

#include "config.h"
#include "driver/driver.h"

int main(int argc, char** argv) {
  try {
    xmp::Options options = xmp::parseOptions(xmp::Words(argv + 1, argv + argc));
    options.isCxxDriver = std::string_view(argv[0]).ends_with("++");
    if (options.version) fmt::print("xmpcc {}\n", xmp::config::kVersion);
    if (options.help) fmt::print("{}", xmp::helpText());
    if (options.version || options.help) return 0;
    return xmp::drive(options, std::filesystem::canonical("/proc/self/exe").parent_path().parent_path()) ? 0
                                                                                                         : 1;
  } catch (const std::runtime_error& error) {
    std::fprintf(stderr, "xmpcc: error: %s\n", error.what());
  } catch (const std::exception& bug) {
    std::fprintf(stderr, "xmpcc: internal error: %s\n", bug.what());
  }
  return 1;
}
