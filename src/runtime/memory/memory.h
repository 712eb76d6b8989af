#pragma once
#include "runtime/base/context.h"
#include "runtime/memory/storage.h"

namespace heddle {

/// A buffer, and the base of images and pipes: a range of some storage.
class Memory : public Object {
 public:
  using ApiHandle = cl_mem;
  static constexpr Kind kKind = Kind::Memory;

  struct Mapping {
    void* pointer;
    uint64_t offset;
    uint64_t size;
    bool writes;
  };

  /// With storage of its own, which is `host` if the flags say to use it.
  Memory(Context& context, cl_mem_object_type type, cl_mem_flags flags, uint64_t size, void* host);
  /// The whole of `storage`.
  Memory(Context& context, cl_mem_object_type type, cl_mem_flags flags, const Ref<Storage>& storage);
  /// A view of part of `parent`.
  Memory(Memory& parent, cl_mem_object_type type, cl_mem_flags flags, uint64_t offset, uint64_t size);
  ~Memory() override;

  Context& context() const { return *context_; }
  cl_mem_object_type type() const { return type_; }
  bool is_buffer() const { return type_ == CL_MEM_OBJECT_BUFFER; }
  bool is_image() const { return !is_buffer() && type_ != CL_MEM_OBJECT_PIPE; }
  cl_mem_flags flags() const { return flags_; }
  uint64_t size() const { return size_; }
  Memory* parent() const { return parent_.get(); }
  Storage& storage() const { return *storage_; }
  /// In the storage.
  uint64_t offset() const { return offset_; }
  /// Where the bytes are on the host, new or stale.
  char* host() const { return storage_->host() + offset_; }

  /// See Storage::acquire().
  uint64_t acquire(Device* device, Access access) const { return storage_->acquire(device, offset_, size_, access); }
  /// For one who then uses host().
  void acquire_on_host(Access access) const { storage_->acquire_on_host(offset_, size_, access); }

  void add_mapping(const Mapping& mapping);
  std::optional<Mapping> remove_mapping(void* pointer);
  std::vector<Mapping> mappings() const;

  /// As given at creation, with the closing zero.
  std::vector<cl_mem_properties> properties;
  DestructorCallbacks destructor_callbacks;

 private:
  const Ref<Context> context_;
  const Ref<Memory> parent_;
  const cl_mem_object_type type_;
  const cl_mem_flags flags_;
  const uint64_t offset_ = 0;
  const uint64_t size_;
  const Ref<Storage> storage_;

  mutable std::mutex mutex_;  ///< Guards mappings_.
  std::vector<Mapping> mappings_;
};

class Pipe final : public Memory {
 public:
  Pipe(Context& context, cl_mem_flags flags, cl_uint packet_size, cl_uint capacity);
  static uint64_t bytes_for(cl_uint packet_size, cl_uint capacity);

  const cl_uint packet_size;
  const cl_uint capacity;
};

}  // namespace heddle
