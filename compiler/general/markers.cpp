#include "general/markers.h"

#include <llvm/Support/JSON.h>

#include "general.h"

namespace xmp::general {
namespace {

auto fieldsOf(Outline::Variable& each) {
  return std::tie(each.name, each.sharing, each.isParameter, each.hasWord, each.bytes, each.isPointer,
                  each.isArray, each.keepsLast, each.isOnlyInLoop, each.mayBeAliased, each.isReduced,
                  each.isPart);
}
auto fieldsOf(Outline::Reduction& each) {
  return std::tie(each.name, each.type, each.op, each.bytes, each.isArray, each.isPart);
}
auto fieldsOf(Outline& each) {
  return std::tie(each.symbol, each.file, each.line, each.step, each.variables, each.reductions,
                  each.threadSafe, each.isInTry, each.isDivided, each.isImplied, each.allowsRaces,
                  each.onCpuOnly, each.withCuda, each.withOpenCl);
}

/// A string is a list of its bytes, since a path need not be UTF-8.
template <class T>
llvm::json::Value encoded(T& value) {
  llvm::json::Array parts;
  if constexpr (std::is_scalar_v<T>) {
    return static_cast<int64_t>(value);
  } else if constexpr (requires { value.size(); }) {
    for (auto& each : value) parts.push_back(encoded(each));
  } else {
    std::apply([&](auto&... field) { (parts.push_back(encoded(field)), ...); }, fieldsOf(value));
  }
  return parts;
}

template <class T>
void decode(const llvm::json::Value& json, T& value) {
  if constexpr (std::is_scalar_v<T>) {
    value = static_cast<T>(json.getAsInteger().value_or(0));
  } else if constexpr (requires { value.size(); }) {
    value.resize(json.getAsArray()->size());
    for (size_t at = 0; at < value.size(); ++at) decode((*json.getAsArray())[at], value[at]);
  } else {
    auto next = json.getAsArray()->begin();
    std::apply([&](auto&... field) { (decode(*next++, field), ...); }, fieldsOf(value));
  }
}

}  // namespace

long Outline::firstVariableWord() const {
  return XMP_RT_WORD_REDUCTIONS + (2 * (std::ssize(reductions) + 1));
}

long Outline::wordOf(size_t variable) const {
  return firstVariableWord() +
         llvm::count_if(llvm::ArrayRef(variables).take_front(variable), std::mem_fn(&Variable::hasWord));
}

std::string textOf(const Outline& outline) {
  Outline copy = outline;
  std::string text;
  llvm::raw_string_ostream(text) << encoded(copy);
  return text;
}

Outline outlineFrom(const std::string& text) {
  Outline outline;
  decode(llvm::cantFail(llvm::json::parse(text)), outline);
  return outline;
}

}  // namespace xmp::general
