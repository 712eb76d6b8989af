#pragma once
#include <algorithm>
#include <cstddef>
#include <memory>
#include <utility>

namespace heddle {

/// A vector whose first N items need no allocation. It stays where it was made.
template <class T, size_t N>
class SmallVector {
 public:
  SmallVector() {}  // NOLINT(modernize-use-equals-default): value-initialisation would zero the whole buffer.
  SmallVector(const SmallVector&) = delete;
  SmallVector& operator=(const SmallVector&) = delete;
  ~SmallVector() {
    clear();
    free_heap();
  }

  void push_back(T item) {
    if (size_ == capacity_) grow(2 * capacity_);
    std::construct_at(data_ + size_++, std::move(item));
  }
  void assign(const T* items, size_t count) {
    clear();
    if (count > capacity_) grow(count);
    std::uninitialized_copy_n(items, count, data_);
    size_ = count;
  }
  void resize(size_t count) {
    while (size_ > count) pop_back();
    if (count > capacity_) grow(count);
    std::uninitialized_value_construct_n(data_ + size_, count - size_);
    size_ = count;
  }
  void pop_back() { std::destroy_at(data_ + --size_); }
  void clear() { std::destroy_n(data_, std::exchange(size_, 0)); }

  size_t size() const { return size_; }
  bool empty() const { return size_ == 0; }
  T* data() { return data_; }
  const T* data() const { return data_; }
  T* begin() { return data_; }
  T* end() { return data_ + size_; }
  const T* begin() const { return data_; }
  const T* end() const { return data_ + size_; }
  T& operator[](size_t index) { return data_[index]; }
  const T& operator[](size_t index) const { return data_[index]; }

 private:
  void grow(size_t capacity) {
    T* larger = std::allocator<T>().allocate(capacity);
    std::uninitialized_move_n(data_, size_, larger);
    std::destroy_n(data_, size_);
    free_heap();
    data_ = larger;
    capacity_ = capacity;
  }
  void free_heap() {
    if (capacity_ > N) std::allocator<T>().deallocate(data_, capacity_);
  }

  alignas(T) std::byte inline_[sizeof(T[N])];
  T* data_ = reinterpret_cast<T*>(inline_);
  size_t size_ = 0;
  size_t capacity_ = N;
};

}  // namespace heddle
