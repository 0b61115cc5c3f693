#pragma once

// Messages, timers, disk records and facts are plain structs, carried without allocation by a kernel that
// does not know their types. A struct takes part by declaring
//
//   static constexpr std::string_view kind = "MsgApp";        its name in traces and in the digest
//
// and, as needed,
//
//   static constexpr Traffic traffic = Traffic::heartbeat;    messages
//   static constexpr std::string_view text = "wins {term}";   facts: follows the node's name; {} are fields
//   static constexpr bool notable = true;                     facts: belongs in the story of a run
//   void describe(Fields& out) const;
//   std::uint64_t fingerprint() const;                        facts: content that the digest covers

#include <array>
#include <cstddef>
#include <cstring>
#include <new>
#include <string_view>
#include <type_traits>
#include <utility>

#include "sim/error.hpp"
#include "sim/fields.hpp"
#include "sim/hash.hpp"

namespace locksim::sim {

enum class Traffic : std::uint8_t {
  ordinary,
  request,    // Costs the receiver its service time.
  heartbeat,  // Servers checking on each other. Pictures fold it away.
  renewal,    // Keeps a lease or session alive, or answers that. Pictures fold it away.
};

struct PayloadType {
  std::string_view kind;
  std::uint64_t hash = 0;
  std::size_t size = 0;
  Traffic traffic = Traffic::ordinary;
  bool served = false;  // It costs the receiver its service time: a request, or a renewal that says so.
  std::string_view text;
  bool notable = false;
  void (*describe)(const void*, Fields&) = nullptr;
  // These three are null for a trivially copyable type.
  void (*copy)(void*, const void*) = nullptr;
  void (*relocate)(void*, void*) = nullptr;
  void (*destroy)(void*) = nullptr;
};

template <class T>
concept Carried = requires { std::string_view(T::kind); };

template <Carried T>
consteval PayloadType make_payload_type() {
  PayloadType type;
  type.kind = T::kind;
  type.hash = hash_text(T::kind);
  type.size = sizeof(T);
  if constexpr (requires { T::traffic; }) type.traffic = T::traffic;
  type.served = type.traffic == Traffic::request;
  if constexpr (requires { T::served; }) type.served = T::served;
  if constexpr (requires { std::string_view(T::text); }) type.text = T::text;
  if constexpr (requires { T::notable; }) type.notable = T::notable;
  if constexpr (requires { &T::describe; }) {
    type.describe = [](const void* self, Fields& out) { static_cast<const T*>(self)->describe(out); };
  }
  if constexpr (!std::is_trivially_copyable_v<T>) {
    type.copy = [](void* to, const void* from) { new (to) T(*static_cast<const T*>(from)); };
    type.relocate = [](void* to, void* from) {
      new (to) T(std::move(*static_cast<T*>(from)));
      static_cast<T*>(from)->~T();
    };
    type.destroy = [](void* self) { static_cast<T*>(self)->~T(); };
  }
  return type;
}

template <Carried T>
inline constexpr PayloadType payload_type = make_payload_type<T>();

// Refers to a carried struct that lives elsewhere.
class View {
 public:
  View() = default;
  View(const PayloadType* type, const void* data) : type_(type), data_(data) {}
  template <Carried T>
  View(const T& value) : View(&payload_type<T>, &value) {}

  explicit operator bool() const { return type_ != nullptr; }
  const PayloadType& type() const { return *type_; }
  const void* data() const { return data_; }

  template <Carried T>
  bool is() const {
    return type_ == &payload_type<T>;
  }
  template <Carried T>
  const T* get_if() const {
    return is<T>() ? std::launder(static_cast<const T*>(data_)) : nullptr;
  }
  // Calls the handler if the struct is one of those listed, and says whether it was.
  template <Carried... Ts, class Handler>
  bool visit(const Handler& handler) const {
    return ((is<Ts>() && (handler(*get_if<Ts>()), true)) || ...);
  }

  Fields fields() const {
    Fields out;
    if (type_ != nullptr && type_->describe != nullptr) type_->describe(data_, out);
    return out;
  }

 private:
  const PayloadType* type_ = nullptr;
  const void* data_ = nullptr;
};

// Owns a carried struct of up to Size bytes. Put anything larger behind a shared_ptr to const.
template <std::size_t Size>
class Box {
 public:
  static constexpr std::size_t capacity = Size;

  Box() : bytes_{} {}
  template <Carried T>
  Box(T value) {
    fill(std::move(value));
  }
  // Copies what the view refers to, if anything.
  explicit Box(View view) : type_(view ? &view.type() : nullptr) {
    if (type_ == nullptr) return;
    LOCKSIM_ASSERT(type_->size <= Size);
    if (type_->copy != nullptr) {
      type_->copy(bytes_.data(), view.data());
    } else {
      std::memcpy(bytes_.data(), view.data(), type_->size);
    }
  }
  Box(const Box& other) : type_(other.type_) {
    if (type_ != nullptr && type_->copy != nullptr) {
      type_->copy(bytes_.data(), other.bytes_.data());
    } else {
      copy_bytes(other);
    }
  }
  Box(Box&& other) noexcept { take(other); }
  Box& operator=(const Box& other) {
    if (this != &other) *this = Box(other);
    return *this;
  }
  Box& operator=(Box&& other) noexcept {
    if (this != &other) {
      reset();
      take(other);
    }
    return *this;
  }
  ~Box() { reset(); }

  // The box must be empty.
  template <Carried T>
  void fill(T value) {
    static_assert(sizeof(T) <= Size && alignof(T) <= 8, "too large to carry");
    new (bytes_.data()) T(std::move(value));
    type_ = &payload_type<T>;
  }
  void reset() {
    if (type_ != nullptr && type_->destroy != nullptr) type_->destroy(bytes_.data());
    type_ = nullptr;
  }
  View view() const { return {type_, bytes_.data()}; }

 private:
  void take(Box& other) {
    type_ = std::exchange(other.type_, nullptr);
    if (type_ != nullptr && type_->relocate != nullptr) {
      type_->relocate(bytes_.data(), other.bytes_.data());
    } else {
      copy_bytes(other);
    }
  }
  // It copies the bytes beyond the struct too, which are never read, because a fixed size needs no branch.
#pragma GCC diagnostic push
#pragma GCC diagnostic ignored "-Wuninitialized"
#ifndef __clang__
#pragma GCC diagnostic ignored "-Wmaybe-uninitialized"
#endif
  void copy_bytes(const Box& other) { __builtin_memcpy(&bytes_, &other.bytes_, Size); }
#pragma GCC diagnostic pop

  const PayloadType* type_ = nullptr;
  alignas(8) std::array<std::byte, Size> bytes_;
};

// A message or a disk record.
using Payload = Box<88>;
// What a timer or a sync hands back.
using Tag = Box<24>;

}  // namespace locksim::sim
