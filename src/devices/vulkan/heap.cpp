#include "devices/vulkan/heap.h"

#include <algorithm>

#include "devices/gpu/driver_exit.h"

namespace heddle::vulkan {
namespace {

/// A new block is as large as its pool is so far, within these.
constexpr uint64_t kSmallestBlock = 4 << 20, kLargestBlock = 128 << 20;
/// A larger buffer gets a block of its own size. With its slack, one of 64 MiB would leave half of a shared block
/// empty.
constexpr uint64_t kLargestSharer = kLargestBlock / 8;
/// Of blocks that nothing uses, kept for programs that allocate in a loop.
constexpr uint64_t kMostIdleBytes = 256 << 20;
/// Pinning fewer costs more than copying them.
constexpr uint64_t kLeastImportedBytes = 16 << 10;
constexpr auto kHostHandle = VK_EXTERNAL_MEMORY_HANDLE_TYPE_HOST_ALLOCATION_BIT_EXT;

uint64_t round_up(uint64_t value, uint64_t step) { return (value + step - 1) / step * step; }

}  // namespace

Heap::Heap(VkPhysicalDevice gpu, VkDevice device, const GpuInfo& info) : device_(device), info_(info) {
  vk().GetPhysicalDeviceMemoryProperties(gpu, &types_);
}

uint32_t Heap::choose_type(Pool pool, uint32_t allowed) const {
  constexpr VkMemoryPropertyFlags kVisible = VK_MEMORY_PROPERTY_HOST_VISIBLE_BIT | VK_MEMORY_PROPERTY_HOST_COHERENT_BIT;
  const VkMemoryPropertyFlags needed = pool == kOwn ? 0 : kVisible;
  const VkMemoryPropertyFlags wished =
      pool == kOwn ? VK_MEMORY_PROPERTY_DEVICE_LOCAL_BIT : VK_MEMORY_PROPERTY_HOST_CACHED_BIT;
  // Drivers list the faster types first.
  for (const VkMemoryPropertyFlags flags : {needed | wished, needed})
    for (uint32_t index = 0; index < types_.memoryTypeCount; ++index)
      if ((allowed >> index & 1) && (types_.memoryTypes[index].propertyFlags & flags) == flags) return index;
  throw Error(CL_MEM_OBJECT_ALLOCATION_FAILURE, "the GPU has no type of memory that suits a buffer");
}

uint64_t Heap::create(Block& block) {
  const bool is_imported = block.pool == kImported;
  const VkExternalMemoryBufferCreateInfo external{.sType = VK_STRUCTURE_TYPE_EXTERNAL_MEMORY_BUFFER_CREATE_INFO,
                                                  .handleTypes = kHostHandle};
  const VkBufferCreateInfo buffer{.sType = VK_STRUCTURE_TYPE_BUFFER_CREATE_INFO,
                                  .pNext = is_imported ? &external : nullptr,
                                  .size = block.size,
                                  .usage = VK_BUFFER_USAGE_TRANSFER_SRC_BIT | VK_BUFFER_USAGE_TRANSFER_DST_BIT |
                                           VK_BUFFER_USAGE_STORAGE_BUFFER_BIT |
                                           VK_BUFFER_USAGE_SHADER_DEVICE_ADDRESS_BIT};
  const std::string action = format("allocate {} bytes", block.size);
  check(vk().CreateBuffer(device_, &buffer, nullptr, &block.buffer), action);
  try {
    VkMemoryRequirements needs{};
    vk().GetBufferMemoryRequirements(device_, block.buffer, &needs);
    if (is_imported) {
      VkMemoryHostPointerPropertiesEXT pointer{VK_STRUCTURE_TYPE_MEMORY_HOST_POINTER_PROPERTIES_EXT};
      check(vk().GetMemoryHostPointerPropertiesEXT(device_, kHostHandle, block.host, &pointer), action);
      needs.memoryTypeBits &= needs.size == block.size ? pointer.memoryTypeBits : 0;
    }
    const VkImportMemoryHostPointerInfoEXT source{.sType = VK_STRUCTURE_TYPE_IMPORT_MEMORY_HOST_POINTER_INFO_EXT,
                                                  .handleType = kHostHandle,
                                                  .pHostPointer = block.host};
    const VkMemoryAllocateFlagsInfo flags{.sType = VK_STRUCTURE_TYPE_MEMORY_ALLOCATE_FLAGS_INFO,
                                          .pNext = is_imported ? &source : nullptr,
                                          .flags = VK_MEMORY_ALLOCATE_DEVICE_ADDRESS_BIT};
    const VkMemoryAllocateInfo memory{VK_STRUCTURE_TYPE_MEMORY_ALLOCATE_INFO, &flags, needs.size,
                                      choose_type(block.pool, needs.memoryTypeBits)};
    VkDeviceMemory made = nullptr;
    check(vk().AllocateMemory(device_, &memory, nullptr, &made), action);
    block.memory = made;
    check(vk().BindBufferMemory(device_, block.buffer, block.memory, 0), action);
    if (block.pool == kMapped)
      check(vk().MapMemory(device_, block.memory, 0, VK_WHOLE_SIZE, 0, reinterpret_cast<void**>(&block.host)), action);
  } catch (...) {
    destroy(block);
    throw;
  }
  const VkBufferDeviceAddressInfo query{.sType = VK_STRUCTURE_TYPE_BUFFER_DEVICE_ADDRESS_INFO, .buffer = block.buffer};
  return vk().GetBufferDeviceAddress(device_, &query);
}

void Heap::destroy(const Block& block) {
  const auto alive = gpu::delay_exit();
  if (!alive) return;
  vk().DestroyBuffer(device_, block.buffer, nullptr);
  vk().FreeMemory(device_, block.memory, nullptr);
}

void Heap::add_gap(Pool pool, uint64_t address, uint64_t size) {
  if (size == 0) return;
  gaps_.emplace(address, size);
  gaps_by_size_[pool].emplace(size, address);
}

uint64_t Heap::remove_gap(Pool pool, uint64_t address) {
  const uint64_t size = gaps_.extract(address).mapped();
  gaps_by_size_[pool].erase({size, address});
  return size;
}

void Heap::add_block(uint64_t size, Pool pool) {
  // Some drivers promise more than they have, and the system then ends the process.
  if (const bool is_counted = pool == kOwn || info_.shares_memory; is_counted && bytes_[pool] + size > info_.memory)
    check(VK_ERROR_OUT_OF_DEVICE_MEMORY, format("allocate {} bytes", size));
  Block block{pool, size};
  const uint64_t address = create(block), start = round_up(address, kSlack);
  blocks_.emplace(address, block);
  bytes_[pool] += size;
  add_gap(pool, start, (address + size - start) / kSlack * kSlack);
}

void Heap::remove_block(Blocks::iterator block) {
  const auto& [address, own] = *block;
  if (own.pool != kImported) {
    remove_gap(own.pool, round_up(address, kSlack));
    bytes_[own.pool] -= own.size;
  }
  destroy(own);
  blocks_.erase(block);
}

void Heap::trim(uint64_t most_idle_bytes) {
  uint64_t kept = 0;
  for (auto block = blocks_.begin(); block != blocks_.end();) {
    const auto here = block++;
    if (here->second.users > 0) continue;
    kept + here->second.size <= most_idle_bytes ? void(kept += here->second.size) : remove_block(here);
  }
}

uint64_t Heap::allocate(uint64_t size, Pool pool) {
  size = round_up(size, kSlack) + kSlack;
  const std::lock_guard lock(mutex_);
  const auto& gaps = gaps_by_size_[pool];
  if (gaps.lower_bound({size, 0}) == gaps.end()) {
    const uint64_t least = size + kSlack;  // The block itself may not be aligned.
    const uint64_t shared = std::max(least, std::clamp(bytes_[pool], kSmallestBlock, kLargestBlock));
    try {
      add_block(size > kLargestSharer ? least : shared, pool);
    } catch (const Error&) {
      trim(0);
      add_block(least, pool);
    }
  }
  const uint64_t address = gaps.lower_bound({size, 0})->second;
  add_gap(pool, address + size, remove_gap(pool, address) - size);
  used_.emplace(address, size);
  ++block_of(address)->second.users;
  return address;
}

uint64_t Heap::import(char* host, uint64_t size) noexcept try {
  const auto start = reinterpret_cast<uint64_t>(host);
  if (info_.import_alignment == 0 || size < kLeastImportedBytes || start % protocol::kAlignment != 0) return 0;
  const uint64_t lead = start % info_.import_alignment;
  Block block{
      .pool = kImported, .size = round_up(lead + size, info_.import_alignment), .host = host - lead, .users = 1};
  const std::lock_guard lock(mutex_);
  const uint64_t address = create(block);
  // Where device addresses are the host's, two buffers on one page would have the same.
  if (const auto next = blocks_.lower_bound(address + block.size);
      next != blocks_.begin() && std::prev(next)->first + std::prev(next)->second.size > address) {
    destroy(block);
    return 0;
  }
  blocks_.emplace(address, block);
  return address + lead;
} catch (...) {
  return 0;
}

void Heap::free(uint64_t address) noexcept {
  const std::lock_guard lock(mutex_);
  const auto block = block_of(address);
  const Pool pool = block->second.pool;
  if (pool == kImported) return remove_block(block);
  uint64_t end = address + used_.extract(address).mapped();
  if (end < block->first + block->second.size && gaps_.contains(end)) end += remove_gap(pool, end);
  if (const auto next = gaps_.lower_bound(address); next != gaps_.begin())
    if (const auto [start, size] = *std::prev(next); start >= block->first && start + size == address)
      remove_gap(pool, address = start);
  add_gap(pool, address, end - address);
  if (--block->second.users == 0) trim(kMostIdleBytes);
}

Heap::Place Heap::locate(uint64_t address) {
  const std::lock_guard lock(mutex_);
  const auto& [start, block] = *block_of(address);
  return {block.buffer, address - start, block.host ? block.host + (address - start) : nullptr};
}

}  // namespace heddle::vulkan
