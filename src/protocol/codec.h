#pragma once
#include <array>
#include <cstdint>
#include <cstring>
#include <optional>
#include <string>
#include <string_view>
#include <type_traits>
#include <vector>

/// Turns structs into bytes and back. A struct lists its members in `fields`. Each struct is prefixed with its
/// length, so a member added at the end reads as its default from older bytes: append, never reorder or remove.
namespace heddle::protocol {

template <class T>
concept Plain = std::is_arithmetic_v<T> || std::is_enum_v<T>;

class Encoder {
 public:
  template <class... T>
  void operator()(const T&... values) {
    (put(values), ...);
  }
  std::string take() { return std::move(bytes_); }

 private:
  template <class T>
  void put(const T& value) {
    if constexpr (Plain<T>) {
      bytes_.append(reinterpret_cast<const char*>(&value), sizeof value);
    } else {
      const size_t start = bytes_.size();
      put(uint32_t{0});
      const_cast<T&>(value).fields(*this);
      const auto length = static_cast<uint32_t>(bytes_.size() - start - sizeof(uint32_t));
      std::memcpy(&bytes_[start], &length, sizeof length);
    }
  }
  void put(const std::string& text) {
    put(static_cast<uint32_t>(text.size()));
    bytes_ += text;
  }
  template <class T>
  void put(const std::vector<T>& items) {
    put(static_cast<uint32_t>(items.size()));
    for (const T& item : items) put(item);
  }
  template <class T, size_t N>
  void put(const std::array<T, N>& items) {
    for (const T& item : items) put(item);
  }

  std::string bytes_;
};

class Decoder {
 public:
  explicit Decoder(std::string_view bytes) : rest_(bytes) {}
  template <class... T>
  void operator()(T&... values) {
    ((rest_.empty() ? void() : get(values)), ...);
  }
  bool failed() const { return failed_; }

 private:
  std::string_view take(size_t size) {
    if (size > rest_.size()) {
      failed_ = true;
      return rest_ = {};
    }
    const std::string_view part = rest_.substr(0, size);
    rest_.remove_prefix(size);
    return part;
  }
  uint32_t length() {
    uint32_t value = 0;
    get(value);
    return value;
  }
  template <class T>
  void get(T& value) {
    if constexpr (Plain<T>) {
      const std::string_view part = take(sizeof value);
      if (!part.empty()) std::memcpy(&value, part.data(), sizeof value);
    } else {
      // An encoded struct always has a member; without this, four bytes could stand for a large struct.
      Decoder inner(take(length()));
      failed_ |= inner.rest_.empty();
      value.fields(inner);
      failed_ |= inner.failed_;
    }
  }
  void get(bool& value) {
    uint8_t byte = 0;
    get(byte);
    value = byte != 0;
  }
  void get(std::string& text) { text = take(length()); }
  template <class T>
  void get(std::vector<T>& items) {
    for (uint32_t left = length(); left > 0 && !failed_; --left) get(items.emplace_back());
  }
  template <class T, size_t N>
  void get(std::array<T, N>& items) {
    for (T& item : items) get(item);
  }

  std::string_view rest_;
  bool failed_ = false;
};

template <class T>
std::string encode(const T& value) {
  Encoder encoder;
  encoder(value);
  return encoder.take();
}

/// Empty when the bytes are damaged. Enumerators and indices are not range-checked.
template <class T>
std::optional<T> decode(std::string_view bytes) {
  Decoder decoder(bytes);
  T value{};
  decoder(value);
  if (bytes.empty() || decoder.failed()) return std::nullopt;
  return value;
}

}  // namespace heddle::protocol
