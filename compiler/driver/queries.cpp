#include "driver/queries.h"

#include <fmt/core.h>

#include <algorithm>

#include "driver/environment.h"
#include "driver/jobs.h"
#include "driver/link_line.h"

namespace xmp {

std::optional<bool> answerQuery(const Options& options, const Toolchain& tools) {
  std::string answer;
  if (options.help) answer += helpText();
  if (options.showCompileFlags) answer += shellText(tools.bareCompileFlags()) + "\n";
  if (options.showLinkFlags) answer += shellText(bareLinkFlags(tools.installed)) + "\n";
  if (options.showTools) answer += environmentText(options, tools);
  if (!answer.empty()) return std::fputs(answer.c_str(), stdout) >= 0;

  Words question{tools.backEnd(options.isCxxDriver)};
  if (options.version) {
    // Build systems tell the kind of compiler from the back end's words.
    fmt::print("xmpcc {}\n", tools.installed.version);
    std::fflush(stdout);
    return runAll({joined({question, {"--version"}})});
  }
  if (!options.showCommands || options.asksBackEnd || std::ranges::any_of(options.inputs, &Input::isFile))
    return std::nullopt;
  fmt::print(stderr, "xmpcc {}\n", tools.installed.version);
  return runAll({joined({question, {"-v"}})});
}

}  // namespace xmp
