#pragma once

namespace xmp {

/// Keeps the faults of PoCL 7.1's client from harming the program. Call it on a thread that does nothing but
/// start a client, whose own threads inherit what it sets up.
void containClient();

}  // namespace xmp
