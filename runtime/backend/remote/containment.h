#pragma once

namespace xmp {

/// Keeps the faults of PoCL 7.1's client from harming the program. Call it on a thread that does nothing but
/// start a client, whose own threads inherit what it sets up.
void containClient();

/// Whether the client that this thread started took a daemon's port for other daemons as its port for data.
/// It does not notice that itself, and its first transfer would never end.
bool hasMetPeerPort();

}  // namespace xmp
