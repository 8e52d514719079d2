// What is particular to one MPI library or another. All else in the runtime uses only the standard, apart
// from launcher.h.
#pragma once

#include <mpi.h>

#include <string>

namespace xmp::vendors {

/// Sets the variables that the library reads as it starts. `spawns`: this process is to start others.
void prepareStart(bool spawns);

/// Asks that a spawned process runs on a host, and may use all of its cores, whatever else runs there.
void placeOn(MPI_Info place, const std::string& host);
/// What to do if it cannot spawn. It ends a sentence.
std::string spawnAdvice();

/// Collective, among the ranks of `together`. Ends MPI.
void finalize(MPI_Comm together);

/// What to do if it can make no window. It ends a sentence.
std::string oneSidedAdvice();

/// Whether it says that it takes addresses in a CUDA device's memory.
bool takesCudaMemory();

/// Its name and version, on one line.
std::string version();

}  // namespace xmp::vendors
