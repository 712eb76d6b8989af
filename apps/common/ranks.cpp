#include "common/ranks.h"

#include <cstdlib>

#include "common/compute.h"
#include "common/fail.h"

#ifdef WITH_MPI
#include <mpi.h>
#endif

namespace apps {
namespace {

long number_in(const char* name) {
  const char* text = std::getenv(name);
  return text ? std::strtol(text, nullptr, 10) : -1;
}

/// As Open MPI, MPICH or srun say.
bool has_peers() {
  for (const char* name : {"OMPI_COMM_WORLD_SIZE", "PMI_SIZE", "SLURM_STEP_NUM_TASKS"})
    if (number_in(name) >= 0) return number_in(name) > 1;
#ifdef WITH_MPI
  return number_in("PMIX_RANK") >= 0;  // PMIx tells the number of ranks only to its library.
#else
  return number_in("PMIX_RANK") > 0;
#endif
}

}  // namespace

#ifdef WITH_MPI

Ranks::Ranks() {
  if (!has_peers()) return;
  int provided = 0;
  MPI_Init_thread(nullptr, nullptr, MPI_THREAD_FUNNELED, &provided);  // OpenCL drivers have threads of their own.
  MPI_Comm_rank(MPI_COMM_WORLD, &index_);
  MPI_Comm_size(MPI_COMM_WORLD, &count_);
  if (count_ == 1) {
    MPI_Finalize();
    if (number_in("SLURM_STEP_NUM_TASKS") > 1 && number_in("OMPI_COMM_WORLD_SIZE") < 0 && number_in("PMI_SIZE") < 0)
      fail("srun started several tasks that MPI cannot connect; try srun --mpi=pmix");
    return;
  }
  MPI_Comm host = MPI_COMM_NULL;
  int on_host = 0;
  MPI_Comm_split_type(MPI_COMM_WORLD, MPI_COMM_TYPE_SHARED, index_, MPI_INFO_NULL, &host);
  MPI_Comm_rank(host, &on_host);
  MPI_Comm_free(&host);
  prefer_gpu(on_host);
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
