#pragma once

namespace xmp {

/// For XMP_VERBOSE. Each rank tells where it runs, and the first tells the versions and the settings.
void describeSurroundings();

}  // namespace xmp
