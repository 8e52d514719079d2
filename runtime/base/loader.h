#pragma once

namespace xmp {

/// Whether the dynamic loader has called this thread's code, as it calls a library's constructors. It may
/// then hold its lock, which a device's thread needs to start, or to build a kernel.
bool isInsideLoader();

/// Keeps the library that holds an address loaded, whatever `dlclose` is told.
void keepLoaded(const void* address);

}  // namespace xmp
