#include "common/ranks.h"

#include <cstdlib>

#include "common/fail.h"

#ifdef WITH_MPI
#include <mpi.h>
#endif

namespace apps {
namespace {

/// Open MPI sets the first, and MPICH the second.
bool has_peers() {
  for (const char* name : {"OMPI_COMM_WORLD_SIZE", "PMI_SIZE"})
    if (const char* size = std::getenv(name)) return std::strtol(size, nullptr, 10) > 1;
  return false;
}

}  // namespace

#ifdef WITH_MPI

Ranks::Ranks() {
  if (!has_peers()) return;
  int provided = 0;
  MPI_Init_thread(nullptr, nullptr, MPI_THREAD_FUNNELED, &provided);  // OpenCL drivers have threads of their own.
  MPI_Comm_rank(MPI_COMM_WORLD, &index_);
  MPI_Comm_size(MPI_COMM_WORLD, &count_);
}

Ranks::~Ranks() {
  // A rank that fails must not wait for the others. It just exits, and mpirun ends them.
  if (count_ > 1 && std::uncaught_exceptions() == 0) MPI_Finalize();
}

// Messages are a frame, a batch of rows or a share of particles, so their sizes fit in an int.
void Ranks::send_to_root(std::span<const std::byte> data) const {
  MPI_Send(data.data(), static_cast<int>(data.size()), MPI_BYTE, 0, 0, MPI_COMM_WORLD);
}

void Ranks::receive(size_t rank, std::span<std::byte> data) const {
  MPI_Recv(data.data(), static_cast<int>(data.size()), MPI_BYTE, static_cast<int>(rank), 0, MPI_COMM_WORLD,
           MPI_STATUS_IGNORE);
}

bool Ranks::broadcast(bool value) const {
  if (count_ > 1) MPI_Bcast(&value, 1, MPI_C_BOOL, 0, MPI_COMM_WORLD);
  return value;
}

#else

Ranks::Ranks() {
  if (has_peers()) fail("this build has no MPI support, so it cannot run as several ranks");
}
Ranks::~Ranks() = default;
void Ranks::send_to_root(std::span<const std::byte> /*data*/) const { fail("there is only one rank"); }
void Ranks::receive(size_t /*rank*/, std::span<std::byte> /*data*/) const { fail("there is only one rank"); }
bool Ranks::broadcast(bool value) const { return value; }

#endif

}  // namespace apps
