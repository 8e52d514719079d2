#pragma once

/// How failing nodes choose the one that reports.
namespace xmp::notices {

/// Collective. Until then, and after stop(), a node acts alone.
void start();
void stop();

/// Whether this node is the one to report that the job fails. Takes up to half a second on the main thread,
/// and two on another.
bool claimFailure();

}  // namespace xmp::notices
