// What is particular to one MPI library or another. All else in the runtime uses only the standard, apart
// from launcher.h.
#pragma once

#include <mpi.h>

#include <string>

namespace xmp::vendors {

/// Sets the variables that the library reads as it starts. `spawns`: this process is to start others.
void prepareStart(bool spawns);

/// Asks that a spawned process may use all of its host's cores, whatever else runs there.
void askForWholeHost(MPI_Info place);

/// What to do if it can make no window. It ends a sentence.
std::string oneSidedAdvice();

/// Whether it says that it takes addresses in a CUDA device's memory.
bool takesCudaMemory();

/// Its name and version, on one line.
std::string version();

}  // namespace xmp::vendors
