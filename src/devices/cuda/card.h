#pragma once
#include "devices/cuda/card_memory.h"
#include "devices/cuda/staged_reads.h"
#include "devices/cuda/textures.h"

namespace heddle::cuda {

/// What work in a stream needs until it has finished.
using Resources = std::vector<std::shared_ptr<const void>>;

/// What all queues and programs of an open card share. It lasts until the process ends.
struct Card {
  explicit Card(int device)
      : most_shared_bytes(attribute(device, Attribute::kMostSharedBytes)),
        session(device),
        memory(session, attribute(device, Attribute::kConcurrentManagedAccess) != 0) {}

  const int most_shared_bytes;  ///< In one block.
  Session session;
  CardMemory memory;
  StagedReads reads;
  Textures textures{session, memory};
};

}  // namespace heddle::cuda
