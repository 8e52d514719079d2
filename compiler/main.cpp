#include "driver/driver.h"
#include "driver/queries.h"

int main(int argc, char** argv) {
  try {
    const xmp::Options options = xmp::parseOptions(xmp::Words(argv, argv + argc));
    const xmp::Toolchain tools(options,
                               std::filesystem::canonical("/proc/self/exe").parent_path().parent_path());
    const std::optional<bool> answered = xmp::answerQuery(options, tools);
    return (answered ? *answered : xmp::drive(options, tools)) ? 0 : 1;
  } catch (const std::runtime_error& error) {
    std::fprintf(stderr, "xmpcc: error: %s\n", error.what());
  } catch (const std::exception& bug) {
    std::fprintf(stderr, "xmpcc: internal error: %s\n", bug.what());
  }
  return 1;
}
