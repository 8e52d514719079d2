#pragma once

#include "driver/toolchain.h"
#include "general/finish.h"

/// Compiles general kernels. Those that call other files' functions are finished when the program is linked.
namespace xmp {

/// Writes its sources to a folder, and adds the commands that compile them, and the objects that those make.
void addCommandsFor(const general::Finished& kernel, const Toolchain& tools,
                    const std::filesystem::path& folder, std::vector<Words>& commands, Words& objects);
/// For `--tmp`.
void keepSources(const general::Finished& kernel);

/// Links the user's inputs and flags. If kernels have awaited it, it runs again with those.
bool linkWithGeneralKernels(const Words& link, const Options& options, const Toolchain& tools,
                            const std::filesystem::path& folder);

}  // namespace xmp
