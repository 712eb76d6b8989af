#pragma once
#include <map>

#include "devices/cuda/card_memory.h"
#include "runtime/memory/image.h"

namespace heddle::cuda {

/// Whether the texture units can read the image where it lies.
bool can_be_texture(const Image& image);

/// The texture objects of one image, and their table on the card. See protocol/gpu_textures.h.
class TextureTable;
uint64_t address_of(const TextureTable& table);

/// A texture object only describes memory, so a later image of the same shape at the same address can use it too.
class Textures {
 public:
  Textures(Session& session, CardMemory& memory) : session_(session), memory_(memory) {}

  /// Throws Error.
  std::shared_ptr<const TextureTable> table_for(const ImageLayout& layout, uint64_t address);

 private:
  Session& session_;
  CardMemory& memory_;
  std::mutex mutex_;  ///< Guards tables_.
  std::map<std::array<uint64_t, 5>, std::shared_ptr<const TextureTable>> tables_;
};

}  // namespace heddle::cuda
