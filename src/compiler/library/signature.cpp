#include "compiler/library/signature.h"

#include <llvm/ADT/StringExtras.h>

namespace heddle::compiler::library {
namespace {

using Kind = Parameter::Kind;

struct Scalar {
  llvm::StringLiteral code;
  Kind kind;
  unsigned bits;
};

constexpr Scalar kScalars[] = {
    {"f", Kind::Float, 32},    {"i", Kind::Signed, 32}, {"j", Kind::Unsigned, 32}, {"d", Kind::Float, 64},
    {"c", Kind::Signed, 8},    {"a", Kind::Signed, 8},  {"h", Kind::Unsigned, 8},  {"s", Kind::Signed, 16},
    {"t", Kind::Unsigned, 16}, {"l", Kind::Signed, 64}, {"m", Kind::Unsigned, 64}, {"Dh", Kind::Float, 16},
    {"b", Kind::Unsigned, 8},  {"v", Kind::Other, 0},
};

class Parser {
 public:
  explicit Parser(llvm::StringRef text) : text_(text) {}

  bool done() const { return text_.empty(); }

  std::optional<llvm::StringRef> identifier() {
    size_t length = 0;
    if (text_.consumeInteger(10, length) || length > text_.size()) return std::nullopt;
    llvm::StringRef name = text_.take_front(length);
    text_ = text_.drop_front(length);
    return name;
  }

  std::optional<Parameter> type(unsigned depth = 0) {
    constexpr unsigned kMaxDepth = 8;
    if (done() || depth > kMaxDepth) return std::nullopt;
    for (const Scalar& scalar : kScalars)
      if (text_.consume_front(scalar.code)) return Parameter{.kind = scalar.kind, .bits = scalar.bits};
    if (text_.consume_front("S")) return substitution();
    std::optional<Parameter> result = compound(depth + 1);
    if (result) seen_.push_back(*result);
    return result;
  }

 private:
  std::optional<Parameter> substitution() {
    size_t index = 0;
    if (!text_.starts_with("_")) {
      if (text_.consumeInteger(10, index)) return std::nullopt;
      index++;
    }
    if (!text_.consume_front("_")) return std::nullopt;
    // Clang also counts a private pointee, which it does not spell. Only enumerations ever follow such a pointer.
    return index < seen_.size() ? seen_[index] : Parameter{.name = "unknown"};
  }

  /// A type that a later substitution can name.
  std::optional<Parameter> compound(unsigned depth) {
    if (text_.consume_front("P")) {
      std::optional<Parameter> pointee = type(depth);
      if (pointee) pointee->pointer = true;
      return pointee;
    }
    if (text_.consume_front("Dv")) {
      unsigned lanes = 0;
      if (text_.consumeInteger(10, lanes) || !text_.consume_front("_")) return std::nullopt;
      std::optional<Parameter> element = type(depth);
      if (element) element->lanes = lanes;
      return element;
    }
    if (text_.consume_front("U7_Atomic")) return type(depth);
    if (llvm::isDigit(text_.front())) {
      std::optional<llvm::StringRef> name = identifier();
      return name ? std::optional(Parameter{.name = *name}) : std::nullopt;
    }
    // An address space and the qualifiers after it count as one substitution.
    const size_t before = text_.size();
    if (text_.consume_front("U") && !identifier()) return std::nullopt;
    text_ = text_.ltrim("rVK");
    return text_.size() == before ? std::nullopt : type(depth);
  }

  llvm::StringRef text_;
  llvm::SmallVector<Parameter, 8> seen_;
};

}  // namespace

std::optional<Signature> parse_signature(llvm::StringRef symbol) {
  if (!symbol.consume_front("_Z")) return Signature{.name = symbol};
  Parser parser(symbol);
  std::optional<llvm::StringRef> name = parser.identifier();
  if (!name) return std::nullopt;
  Signature signature{.name = *name};
  while (!parser.done()) {
    std::optional<Parameter> parameter = parser.type();
    if (!parameter) return std::nullopt;
    const bool is_void = parameter->bits == 0 && !parameter->pointer && parameter->name.empty();
    if (!is_void) signature.parameters.push_back(*parameter);
  }
  return signature;
}

}  // namespace heddle::compiler::library
