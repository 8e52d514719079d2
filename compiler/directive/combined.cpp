// Specification 1.4, section 4.1.2.
#include <fmt/core.h>

#include <algorithm>
#include <array>
#include <utility>

#include "directive/cursor.h"

namespace xmp {
namespace {

using Words = std::span<const Token>;

/// In the order in which they must take effect.
constexpr std::array<std::string_view, 5> kAttributes{"nodes", "template", "distribute", "align", "shadow"};

std::vector<Words> splitAt(Words words, std::string_view separator) {
  std::vector<Words> parts;
  auto start = words.begin();
  int depth = 0;
  for (auto word = words.begin(); word != words.end(); depth += depthChange(*word++))
    if (depth == 0 && word->text == separator) parts.emplace_back(std::exchange(start, word + 1), word);
  parts.emplace_back(start, words.end());
  return parts;
}

long orderOf(Words attribute) {
  return std::ranges::find(kAttributes, attribute.empty() ? "" : lowercase(attribute[0].text)) -
         kAttributes.begin();
}

bool mapsArray(Words attribute) { return orderOf(attribute) >= 3; }

/// What follows an attribute's name. An array's dimensions may stand in parentheses here.
std::string restOf(Words attribute) {
  std::vector<Token> rest(attribute.begin() + 1, attribute.end());
  if (!mapsArray(attribute) || rest.empty() || rest[0].text != "(") return spelled(rest);
  int depth = 0;
  for (Token& word : rest) {
    depth += depthChange(word);
    if (depth == 1 && word.text == ",") word.text = "][";
    if (depth > 0) continue;
    rest[0].text = "[";
    word.text = "]";
    break;
  }
  return spelled(rest);
}

}  // namespace

std::vector<std::string> splitCombined(const std::vector<Token>& tokens) {
  const std::vector<Words> halves = splitAt(tokens, "::");
  if (halves.size() != 2 || orderOf(halves[0]) == std::ssize(kAttributes)) return {};
  std::vector<Words> attributes = splitAt(halves[0], ",");
  const Words first = attributes[0];
  if (first.size() > 1 &&
      (first[1].isIdentifier || (attributes.size() == 1 && !(mapsArray(first) && first[1].text == "("))))
    return {};

  const Location colons = tokens[halves[0].size()].where;
  std::ranges::sort(attributes, {}, orderOf);
  std::vector<std::string> plain;
  for (const Words& attribute : attributes) {
    const Location where = attribute.empty() ? colons : attribute[0].where;
    if (orderOf(attribute) == std::ssize(kAttributes))
      throw UserError{where, "expected 'nodes', 'template', 'distribute', 'align' or 'shadow'"};
    if (std::ranges::count(attributes, orderOf(attribute), orderOf) > 1)
      throw UserError{where, fmt::format("'{}' may be given only once", attribute[0].text)};
    for (const Words declared : splitAt(halves[1], ",")) {
      if (declared.empty()) throw UserError{colons, "expected a list of names after '::'"};
      const auto shape =
          orderOf(attribute) < 2 ? declared.end() : std::ranges::find_if(declared, depthChange);
      plain.push_back(
          fmt::format("{} {} {}", attribute[0].text, spelled({declared.begin(), shape}), restOf(attribute)));
    }
  }
  return plain;
}

}  // namespace xmp
