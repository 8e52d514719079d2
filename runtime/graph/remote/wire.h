// Values as bytes, between processes of one build. Equal values give equal bytes.
#pragma once

#include <cstring>
#include <string>
#include <tuple>
#include <variant>

/// Lists the members of a struct that has padding or owns memory.
#define XMP_ON_WIRE(...)                           \
  auto members() { return std::tie(__VA_ARGS__); } \
  auto members() const { return std::tie(__VA_ARGS__); }

namespace xmp::wire {

template <class Value>
concept Plain = std::has_unique_object_representations_v<Value> || std::is_arithmetic_v<Value>;
template <class Value>
concept Variant = requires(Value value) { value.valueless_by_exception(); };

template <class Value>
void put(std::string& bytes, const Value& value) {
  if constexpr (Plain<Value>) {
    bytes.append(reinterpret_cast<const char*>(&value), sizeof value);
  } else if constexpr (Variant<Value>) {
    put(bytes, static_cast<char>(value.index()));
    std::visit([&](const auto& held) { put(bytes, held); }, value);
  } else if constexpr (std::ranges::range<Value>) {
    put(bytes, static_cast<unsigned>(value.size()));
    if constexpr (std::same_as<Value, std::string>) bytes += value;
    if constexpr (!std::same_as<Value, std::string>)
      for (const auto& each : value) put(bytes, each);
  } else if constexpr (!std::is_empty_v<Value>) {
    std::apply([&](const auto&... each) { (put(bytes, each), ...); }, value.members());
  }
}

template <class Value>
void take(const char*& next, Value& value) {
  if constexpr (Plain<Value>) {
    std::memcpy(&value, next, sizeof value);
    next += sizeof value;
  } else if constexpr (Variant<Value>) {
    [&, index = size_t{static_cast<unsigned char>(*next++)}]<size_t... kAll>(std::index_sequence<kAll...>) {
      ((index == kAll ? take(next, value.template emplace<kAll>()) : void()), ...);
    }(std::make_index_sequence<std::variant_size_v<Value>>());
  } else if constexpr (std::ranges::range<Value>) {
    unsigned size = 0;
    take(next, size);
    value.resize(size);
    if constexpr (std::same_as<Value, std::string>)
      next += std::string_view(next, size).copy(value.data(), size);
    if constexpr (!std::same_as<Value, std::string>)
      for (auto& each : value) take(next, each);
  } else if constexpr (!std::is_empty_v<Value>) {
    std::apply([&](auto&... each) { (take(next, each), ...); }, value.members());
  }
}

template <class Value>
std::string encode(const Value& value) {
  std::string bytes;
  put(bytes, value);
  return bytes;
}

template <class Value>
Value decode(const std::string& bytes) {
  Value value{};
  const char* next = bytes.data();
  take(next, value);
  return value;
}

}  // namespace xmp::wire
